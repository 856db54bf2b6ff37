// Reads the README and docs/ as Markdown.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { root } from "../../../scripts/process.js";

const docs = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
export const PAGES = ["README.md", ...docs.map((name) => `docs/${name}`)];

export const read = (file) => readFileSync(join(root, file), "utf8");

/** A page's tokens of these types, at any depth. */
export function tokensOf(file, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(read(file)), (token) => types.includes(token.type) && found.push(token));
  return found;
}
