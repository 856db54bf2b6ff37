// `npm run api:record`: adds what is new in the API to the record in api/. It refuses to record a loss.
import * as fs from "node:fs";
import { buildPackage } from "./package.js";
import { main, ScriptError } from "./process.js";

await main(async () => {
  await buildPackage({ quick: true });
  // Imported late: a fresh clone has no npm dependencies until the package is built.
  const { findLosses } = await import("./api/compare.js");
  const { ENTRIES, loadTypes } = await import("./api/declarations.js");
  const { loadSurface, PYTHON_RECORD } = await import("./api/python.js");
  const { describeCrate, findRustLosses, RUST_RECORD } = await import("./api/rust.js");
  const { writeRecord } = await import("./api/record.js");

  const [types, python] = [loadTypes(), await loadSurface()];
  const [module, crate] = [python.describe(), describeCrate()];
  const losses = [
    ...findLosses(types),
    ...python.findLosses(fs.readFileSync(PYTHON_RECORD, "utf8"), module),
    ...findRustLosses(fs.readFileSync(RUST_RECORD, "utf8"), crate),
  ];
  if (losses.length > 0) throw new ScriptError(`The released API must be kept:\n${losses.join("\n")}`);
  for (const entry of ENTRIES) fs.writeFileSync(entry.record, await writeRecord(types, entry));
  fs.writeFileSync(PYTHON_RECORD, module);
  fs.writeFileSync(RUST_RECORD, crate);
});
