// Reads the table of operations, which is in crates/plan/src/table/.
import { execFileSync } from "node:child_process";
import { root } from "../process.js";

/**
 * @typedef {object} Parameter
 * @property {string} name In snake case.
 * @property {string} doc
 * @property {string} kind A key of KINDS, or the name of a struct of options.
 * @property {boolean} optional It may be left out.
 * @property {unknown} [fallback] Its default.
 * @property {Parameter[]} [fields] Its members, if it is a struct of options.
 *
 * @typedef {object} Operation
 * @property {string} name In snake case.
 * @property {string} doc
 * @property {Parameter[]} parameters
 * @property {string[]} results The names of its tensors: none, just "Tensor", or two.
 * @property {boolean} givesList It gives any number of them.
 *
 * @typedef {Record<"elementwise" | "methods" | "functions" | "options", Operation[]>} Table
 * @typedef {{ name: string, doc: string, kind: string, default: string }} RawParameter
 * @typedef {{ name: string, doc: string, parameters: RawParameter[], result: string }} RawOperation
 */

/** @returns {Table} */
export function loadTable() {
  const command = ["run", "--quiet", "--package", "sluice-plan", "--example", "operations"];
  /** @type {Record<keyof Table, RawOperation[]>} */
  const raw = JSON.parse(execFileSync("cargo", command, { cwd: root, encoding: "utf8" }));
  const options = raw.options.map((row) => operation(row, []));
  const section = (/** @type {keyof Table} */ name) => raw[name].map((row) => operation(row, options));
  return {
    elementwise: section("elementwise"),
    methods: section("methods"),
    functions: section("functions"),
    options,
  };
}

/**
 * @param {RawOperation} row
 * @param {Operation[]} options
 * @returns {Operation}
 */
function operation({ name, doc, parameters, result }, options) {
  return {
    name: name === "copy" ? "clone" : name.replace("r#", ""),
    doc: doc.trim(),
    results: result.match(/\w+/g) ?? [],
    givesList: result.startsWith("["),
    parameters: parameters.map((given) => {
      const kind = given.kind.replace(/\W/g, "");
      return {
        name: given.name,
        doc: given.doc.trim(),
        kind,
        optional: kind !== given.kind || given.default !== "",
        fallback: given.default ? JSON.parse(given.default.replace("- ", "-")) : undefined,
        fields: options.find((struct) => struct.name === kind)?.parameters,
      };
    }),
  };
}

/** @param {string} name */
export const camelCase = (name) =>
  name.replace("_nan", "NaN").replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/**
 * Lines of at most `width` characters.
 * @param {string} text
 * @param {number} width
 */
export function wrap(text, width) {
  return (text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)`, "g")) ?? []).map((line) => line.trim());
}
