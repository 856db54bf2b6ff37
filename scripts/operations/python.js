// The table's operations as Python, laid out as ruff would.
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
export function pythonFunction({ name, doc, parameters, results }, isMethod) {
  const [outer, inner] = isMethod ? ["    ", "        "] : ["", "    "];
  const [type, open, ...first] = isMethod
    ? [
        ["None", "call(", "self._id"],
        ["Tensor", "return self._op("],
        ["TopK", "return self._pair("],
      ][results.length]
    : ["_tensor.Tensor", "return _made("];
  const options = parameters.find(({ fields }) => fields)?.fields;
  const entries = options?.map((field) => `"${camelCase(field.name)}": ${pass(field)}`);
  // The functions are written into that very module.
  const local = (/** @type {string} */ code) => (isMethod ? code : code.replaceAll("_create.", ""));
  const passed = [...first, `"${camelCase(name)}"`, ...parameters.map(pass).map(local)];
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
