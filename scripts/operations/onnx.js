// Writes the manual's list of ONNX operators from the importer's own table.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { root } from "../process.js";

export const ONNX_OPERATORS = join(root, "docs/onnx-operators.md");

/**
 * What a node of each operator may have, as crates/onnx/src/ops/mod.rs spells it.
 * @returns {Promise<Map<string, string>>}
 */
export async function loadOperators() {
  const { Bridge } = await import(pathToFileURL(join(root, "dist/onnx/bridge.js")).href);
  const [bridge, table] = [new Bridge(), new Map()];
  bridge.host.note = (/** @type {string} */ name, /** @type {string} */ spec) => void table.set(name, spec);
  await bridge.start(await WebAssembly.compile(readFileSync(join(root, "dist/onnx/onnx.wasm"))));
  bridge.check().operators();
  return table;
}

/** @param {Map<string, string>} table */
export function writeOperators(table) {
  const theirs = "com.microsoft.";
  const names = [...table.keys()].sort();
  /** @param {string[]} list */
  const listed = (list) =>
    list
      .map((name) => name.replace(theirs, ""))
      .join(", ")
      .replace(/(.{1,120})(?: |$)/g, "$1\n");
  const limits = names.flatMap((name) => {
    const words = (table.get(name) ?? "").split(" ").map((word) => word.split("="));
    const limited = words.filter(([key, values]) => values && values !== "type" && key !== "auto_pad");
    const text = limited.map(([key, values]) => `\`${key}\`: ${values.replaceAll("|", ", ")}`).join("; ");
    return text
      ? [`| ${name.replace(theirs, "")}${name.startsWith(theirs) ? " (com.microsoft)" : ""} | ${text} |`]
      : [];
  });
  return `# ONNX operators

The ${names.length} operators that [\`loadOnnx\`](onnx.md) runs. \`npm run docs\` writes this page.

## The default domain

${listed(names.filter((name) => !name.startsWith(theirs)))}
## com.microsoft

${listed(names.filter((name) => name.startsWith(theirs)))}
## Attributes with a set of values

A node with any other value is refused when the model is loaded.

| Operator | Values |
|---|---|
${limits.join("\n")}
`;
}
