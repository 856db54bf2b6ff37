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
  return `${camelCase(name)}${optional ? "?" : ""}: ${KINDS[kind]?.typescript ?? kind}`;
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

/**
 * Its signature, and a body that hands on all the arguments, so that surplus ones are seen.
 * @param {Operation} operation
 */
export function typescriptMethod({ name, doc, parameters, results }) {
  const [method, given] = [camelCase(name), parameters.length > 0 ? ", given" : ""];
  const [type, body] = [
    ["void", `this.#call("${method}"${given});`],
    ["Tensor", `return this.#tensor(this.#call("${method}"${given}));`],
    [
      `{ ${results.map((result) => `${result}: Tensor`).join("; ")} }`,
      `const id = this.#call("${method}"${given});
       return { ${results[0]}: this.#tensor(id), ${results[1]}: this.#tensor(id + 1) };`,
    ],
  ][results.length];
  return [
    comment(doc + parameters.map((each) => defaultOf(each, `\`${camelCase(each.name)}\``)).join("")),
    ...(given ? [`${method}(${parameters.map(declare).join(", ")}): ${type};`] : []),
    `${method}(${given && "...given: unknown[]"}): ${type} {\n${body}\n}`,
  ].join("\n");
}

/** @param {Operation} options */
export function typescriptInterface({ name, doc, parameters }) {
  const fields = parameters.map(
    (field) => `${comment(field.doc + defaultOf(field, "It"))}\n${declare(field)};`,
  );
  return `${comment(doc)}\nexport interface ${name} {\n${fields.join("\n")}\n}`;
}
