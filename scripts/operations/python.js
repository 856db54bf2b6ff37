// The table's operations as Python, laid out as ruff would.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../process.js";
import { KINDS } from "./kinds.js";
import { camelCase, wrap } from "./table.js";

/** @typedef {import("./table.js").Parameter} Parameter */

const WIDTH = 110;

/** @param {unknown} value */
function literal(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number" && value % 1) return value.toExponential();
  return JSON.stringify(value) ?? "None";
}

/** @param {Parameter} parameter @returns {string[]} */
function declare({ name, kind, optional, fallback, fields }) {
  if (fields) return ["*", ...fields.flatMap(declare)];
  const { python, spread } = KINDS[kind];
  if (spread || !optional) return [`${spread ? "*" : ""}${name}: ${python}`];
  const takesNone = fallback !== undefined || ["Data", "Axes", "object"].includes(python);
  return [`${name}: ${python}${takesNone ? "" : " | None"} = ${literal(fallback)}`];
}

/** @param {Parameter} parameter */
function pass({ name, kind, optional }) {
  const { pass, spread } = KINDS[kind] ?? {};
  const passed = pass?.replaceAll("$", name) ?? name;
  return pass && optional && !spread ? `None if ${name} is None else ${passed}` : passed;
}

/**
 * On one line if that fits, and else an item to a line.
 * @param {string} indent
 * @param {string} open
 * @param {string[]} items
 * @param {string} close
 */
function bracketed(indent, open, items, close) {
  const line = `${indent}${open}${items.join(", ")}${close}`;
  return line.length <= WIDTH
    ? [line]
    : [indent + open, ...items.map((item) => `${indent}    ${item},`), indent + close];
}

/**
 * @param {string} indent
 * @param {string} text
 */
function docstring(indent, text) {
  const lines = wrap(text.replace(/"(\w+)"/g, "'$1'"), WIDTH - indent.length - 6);
  const quoted = lines.length > 1 ? [`"""${lines[0]}`, ...lines.slice(1), '"""'] : [`"""${lines[0]}"""`];
  return quoted.map((line) => indent + line);
}

/**
 * @param {import("./table.js").Operation} operation
 * @param {boolean} isMethod
 */
function pythonFunction({ name, doc, parameters, results, givesList }, isMethod) {
  const [outer, inner] = isMethod ? ["    ", "        "] : ["", "    "];
  const [type, open, ...first] = isMethod
    ? [
        ["None", "call(", "self._id"],
        ["Tensor", "return self._op("],
        ["TopK", "return self._pair("],
        ["list[Tensor]", "return self._list("],
      ][givesList ? 3 : results.length]
    : ["Tensor", "return _create.made("];
  const options = parameters.find(({ fields }) => fields)?.fields;
  const entries = options?.map((field) => `"${camelCase(field.name)}": ${pass(field)}`);
  const passed = [...first, `"${camelCase(name)}"`, ...parameters.map(pass)];
  return [
    ...bracketed(
      outer,
      `def ${name}(`,
      [...(isMethod ? ["self"] : []), ...parameters.flatMap(declare)],
      `) -> ${type}:`,
    ),
    ...docstring(inner, doc),
    ...(entries ? bracketed(inner, "options = {", entries, "}") : []),
    ...bracketed(inner, open, passed, ")"),
  ].join("\n");
}

/**
 * The operations that the module does not define by hand.
 * @param {import("./table.js").Operation[]} operations
 * @param {boolean} areMethods
 */
export function pythonRegion(operations, areMethods) {
  const files = areMethods ? ["_base.py", "_tensor.py"] : ["_create.py"];
  const byHand = files.map((name) => readFileSync(join(root, "python/sluice_gpu", name), "utf8")).join("");
  return (/** @type {string} */ rest) =>
    operations
      .filter(({ name }) => !(byHand + rest).includes(`def ${name}(`))
      .map((each) => pythonFunction(each, areMethods));
}
