// Holds the TypeScript, the Python and the tests' list of names to the table of operations.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { writeOperations } from "../../scripts/operations/index.js";
import { loadOperators, ONNX_OPERATORS, writeOperators } from "../../scripts/operations/onnx.js";
import { loadTable } from "../../scripts/operations/table.js";

async function staleFiles(table) {
  const files = [...(await writeOperations(table))];
  return files
    .filter(([path, text]) => readFileSync(path, "utf8") !== text)
    .map(([path]) => path.split("/").at(-1));
}

describe("the table of operations", function () {
  this.timeout(600_000);
  let table;
  before(() => void (table = loadTable()));

  it("is what `npm run docs` wrote the other languages from", async () => {
    assert.deepEqual(await staleFiles(table), []);
  });

  it("makes them stale with a new row", async () => {
    const elementwise = [...table.elementwise, { ...table.elementwise.at(-1), name: "brand_new" }];
    assert.deepEqual(await staleFiles({ ...table, elementwise }), [
      "operations.ts",
      "_elementwise.py",
      "operations.js",
    ]);
  });
});

describe("the list of ONNX operators", () => {
  it("is what `npm run docs` wrote from the importer's table", async () => {
    assert.equal(readFileSync(ONNX_OPERATORS, "utf8"), writeOperators(await loadOperators()));
  });
});
