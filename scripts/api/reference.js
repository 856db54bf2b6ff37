// Writes the API reference in Markdown, from the declarations and their doc comments.
import { join } from "node:path";
import ts from "typescript";
import { root, ScriptError } from "../process.js";
import { ENTRIES, print } from "./declarations.js";

export const REFERENCE = join(root, "docs/api.md");

const PREFACE = `# API reference

\`npm run docs\` writes this page from the package's types. The [topic pages](../README.md#manual) give the rules that
hold across calls, and examples. Wherever there is a \`dispose()\` there is \`Symbol.dispose\` too, for \`using\`.`;

/**
 * Throws if a public name has no doc comment.
 * @param {import("./declarations.js").Types} types
 */
export function writeReference({ contentsOf }) {
  const sections = ENTRIES.flatMap(({ name, built }) => {
    const { exported, unnamed } = contentsOf(built);
    const nodes = [...exported.values()].flatMap(({ symbol }) => symbol.declarations ?? []);
    const others = unnamed.flatMap((symbol) => symbol.declarations ?? []);
    const headed = nodes.filter(hasMembers).sort((a, b) => rank(a) - rank(b));
    const aliases = nodes.filter(ts.isTypeAliasDeclaration);
    return [
      `## \`${name}\``,
      headed.map(({ name }) => `[${name?.text}](#${name?.text.toLowerCase()})`).join(" · "),
      list(nodes.filter(ts.isFunctionDeclaration)),
      ...headed.flatMap((node) => [`### ${node.name?.text}`, describe(node), list(membersOf(node))]),
      ...(aliases.length > 0 ? ["### Other types", list(aliases)] : []),
      ...(others.length > 0 ? [`### Types that \`${name}\` uses but does not export`, list(others)] : []),
    ];
  });
  return `${[PREFACE, ...sections].filter(Boolean).join("\n\n")}\n`;
}

/** @typedef {ts.ClassDeclaration | ts.InterfaceDeclaration} Owner */

/**
 * @param {ts.Node} node
 * @returns {node is Owner}
 */
function hasMembers(node) {
  return ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node);
}

/**
 * Programs start at the context, so it comes first. Then the other classes, and then the interfaces.
 * @param {Owner} node
 */
function rank(node) {
  return node.name?.text === "WebGpuContext" ? 0 : ts.isClassDeclaration(node) ? 1 : 2;
}

/** @param {Owner} node */
function describe(node) {
  const heading = print(node).split(" {\n")[0].replace("declare ", "");
  return `\`${heading}\`. ${commentOf(node)}`;
}

/** @param {Owner} node */
function membersOf(node) {
  const isDispose = (/** @type {ts.Node} */ member) => Number(print(member).startsWith("dispose("));
  return [...node.members]
    .filter((member) => !/^(#private|private |set |\[Symbol\.dispose\])/.test(print(member)))
    .sort((a, b) => isDispose(a) - isDispose(b));
}

/**
 * @param {readonly ts.Node[]} nodes
 * @returns {string}
 */
function list(nodes, indent = "") {
  const items = nodes.map((node) => {
    const head = hasMembers(node) ? `interface ${node.name?.text}` : signatureOf(node);
    const parts = hasMembers(node) ? membersOf(node) : documentedParts(node);
    const item = `${indent}- \`${head}\`<br>${commentOf(node)}`;
    return parts.length > 0 ? `${item}\n${list(parts, `${indent}  `)}` : item;
  });
  return items.join("\n");
}

/**
 * @param {ts.Node} getter
 * @param {string} name
 */
function hasSetter({ parent }, name) {
  return hasMembers(parent) && parent.members.some((member) => print(member).startsWith(`set ${name}(`));
}

/** @param {ts.Node} node */
function signatureOf(node) {
  return print(node)
    .replace(/\s+/g, " ")
    .replace(/;( \}|$)/g, "$1")
    .replace(/\[ (.*?) \]/g, "[$1]")
    .replace(/^(declare|abstract) /, "")
    .replace(/^get (\w+)\(\)/, (_, name) => (hasSetter(node, name) ? name : `readonly ${name}`));
}

/**
 * The members of a result's type that is written in place, where they have comments of their own.
 * @param {ts.Node} node
 */
function documentedParts(node) {
  const result = ts.isFunctionLike(node) ? node.type : undefined;
  const members = result && ts.isTypeLiteralNode(result) ? result.members : [];
  return members.filter((member) => ts.getJSDocCommentsAndTags(member).length > 0);
}

/** @param {ts.Node} node */
function commentOf(node) {
  const text = ts.getTextOfJSDocComment(ts.getJSDocCommentsAndTags(node).at(-1)?.comment);
  if (!text) throw new ScriptError(`This is public, and has no doc comment: ${print(node).split("\n")[0]}`);
  return text.replace(/\s+/g, " ");
}
