// `npm run docs`: writes the table of operations into the other languages, and then the API reference.
import { writeFileSync } from "node:fs";
import { buildPackage } from "./package.js";
import { main } from "./process.js";
import { setUpNpm } from "./setup/npm.js";
import { setUpRust } from "./setup/rust.js";

await main(async () => {
  await setUpNpm();
  await setUpRust();
  // Imported late: a fresh clone has no npm dependencies until now.
  const { loadTable } = await import("./operations/table.js");
  const { writeOperations } = await import("./operations/index.js");
  for (const [path, text] of await writeOperations(loadTable())) writeFileSync(path, text);

  await buildPackage({ quick: true });
  const { loadTypes } = await import("./api/declarations.js");
  const { REFERENCE, writeReference } = await import("./api/reference.js");
  writeFileSync(REFERENCE, writeReference(loadTypes()));
  const { loadOperators, ONNX_OPERATORS, writeOperators } = await import("./operations/onnx.js");
  writeFileSync(ONNX_OPERATORS, writeOperators(await loadOperators()));
});
