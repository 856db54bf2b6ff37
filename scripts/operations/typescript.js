// The table's operations and options as TypeScript.
import { KINDS } from "./kinds.js";
import { camelCase, wrap } from "./table.js";

/** @typedef {import("./table.js").Operation} Operation */
/** @typedef {import("./table.js").Parameter} Parameter */

/** @param {string} text */
function comment(text) {
  const lines = wrap(text, 101);
  return lines.length > 1 ? `/**\n${lines.map((line) => ` * ${line}\n`).join("")} */` : `/** ${text} */`;
}

/** @param {Parameter} parameter */
function declare({ name, kind, optional }) {
  return `${KINDS[kind]?.rest ? "..." : ""}${camelCase(name)}${optional ? "?" : ""}: ${KINDS[kind]?.typescript ?? kind}`;
}

/**
 * The types cannot show a default, so the comment does.
 * @param {Parameter} parameter
 * @param {string} subject
 */
function defaultOf({ fallback }, subject) {
  const shown = typeof fallback === "number" && fallback % 1 ? fallback.toExponential() : fallback;
  return fallback === undefined || fallback === false ? "" : ` ${subject} defaults to ${shown}.`;
}

/** Where the types say more than a row can. @type {Record<string, string>} */
const SIGNATURES = {
  arange: `/** From 0 up to \`stop\`, which is left out. int32 if \`stop\` is whole, and float32 otherwise. */
    arange(stop: number): Tensor;
    /** From \`start\` towards \`stop\`, which is left out. Without a dtype, int32 if all the numbers are whole. */
    arange(start: number, stop: number, step?: number, dtype?: DType): Tensor;`,
};

/**
 * The type of its result, and what js/operate.ts calls that.
 * @param {Operation} operation
 */
function resultOf({ results, givesList }) {
  if (givesList) return ["Tensor[]", "list"];
  if (results.length < 2) return results.length ? ["Tensor", "one"] : ["void", "none"];
  return [`{ ${results.map((result) => `${result}: Tensor`).join("; ")} }`, results.join(" ")];
}

/** @param {Operation} operation */
function signature(operation) {
  const { name, doc, parameters } = operation;
  const defaults = parameters.map((each) => defaultOf(each, `\`${camelCase(each.name)}\``)).join("");
  const call = `${camelCase(name)}(${parameters.map(declare).join(", ")}): ${resultOf(operation)[0]};`;
  return SIGNATURES[name] ?? `${comment(doc + defaults)}\n${call}`;
}

/**
 * An interface of each class's operations, and their names.
 * @param {Record<string, Operation[]>} classes
 * @param {string} types the text of js/types.ts
 */
export function typescriptOperations(classes, types) {
  const items = Object.entries(classes).flatMap(([owner, operations]) => {
    /** @type {Record<string, string[]>} */
    const names = {};
    for (const each of operations) {
      const hasRest = each.parameters.some(({ kind }) => KINDS[kind]?.rest);
      (names[resultOf(each)[1]] ??= []).push(camelCase(each.name) + (hasRest ? "..." : ""));
    }
    const lists = Object.entries(names).map(([result, list]) => `"${result}": "${list.join(" ")}",`);
    return [
      `export interface ${owner}Operations {\n${operations.map(signature).join("\n")}\n}`,
      `/** @internal */\nexport const ${owner.toUpperCase()}_OPERATIONS = {\n${lists.join("\n")}\n};`,
    ];
  });
  const words = new Set(
    items
      .join("")
      .replace(/\/\*[^]*?\*\//g, "")
      .match(/\w+/g),
  );
  const used = types.match(/(?<=^export \w+ )\w+/gm)?.filter((name) => words.has(name));
  return [`import type { ${used?.sort().join(", ")} } from "./types.js";`, ...items];
}

/** @param {Operation} options */
export function typescriptInterface({ name, doc, parameters }) {
  const fields = parameters.map(
    (field) => `${comment(field.doc + defaultOf(field, "It"))}\n${declare(field)};`,
  );
  return `${comment(doc)}\nexport interface ${name} {\n${fields.join("\n")}\n}`;
}
