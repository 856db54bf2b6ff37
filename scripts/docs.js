// `npm run docs`: writes the API reference.
import { writeFileSync } from "node:fs";
import { buildPackage } from "./package.js";
import { main } from "./process.js";

await main(async () => {
  await buildPackage({ quick: true });
  // Imported late: a fresh clone has no npm dependencies until the package is built.
  const { loadTypes } = await import("./api/declarations.js");
  const { REFERENCE, writeReference } = await import("./api/reference.js");
  writeFileSync(REFERENCE, writeReference(loadTypes()));
});
