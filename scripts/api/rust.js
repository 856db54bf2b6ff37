// Describes a crate's public API, an item a line, from the pages that rustdoc writes for it.
// Unlike the source, those show what macros make and what other crates lend. rustdoc's JSON needs a nightly Rust.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../process.js";
import { WASM_TARGET } from "../setup/rust.js";

export const RUST_RECORD = join(root, "api/rust.txt");

const HEADING = "# The crate as it was released. Written by `npm run api:record`.";
/** The other automatic traits come and go with Rust's versions. */
const AUTOMATIC = /^impl(<.*>)? (Send|Sync|Unpin) for /;
/** Marks of the compiler's own, which `derive` adds. */
const UNSTABLE = / (StructuralPartialEq|TrivialClone) for /;
const ENTITIES = /** @type {Record<string, string>} */ ({
  lt: "<",
  gt: ">",
  amp: "&",
  quot: '"',
  "#39": "'",
});

/** @param {string} [folder] the crate's */
export function describeCrate(folder = root) {
  /** @param {string[]} args */
  const cargo = (...args) => execFileSync("cargo", args, { cwd: folder, encoding: "utf8", stdio: "pipe" });
  cargo("doc", "--no-deps", "--no-default-features", "--target", WASM_TARGET);
  /** @type {{ target_directory: string, packages: { name: string, features: object, manifest_path: string }[] }} */
  const { target_directory, packages } = JSON.parse(cargo("metadata", "--no-deps", "--format-version=1"));
  const [crate] = packages.filter(({ manifest_path }) => manifest_path === join(folder, "Cargo.toml"));
  /** @param {string} page */
  const read = (page) =>
    readFileSync(join(target_directory, WASM_TARGET, "doc", crate.name.replaceAll("-", "_"), page), "utf8");

  const items = read("all.html").matchAll(/<a href="([\w/]+\.\w+\.html)">([\w:]+)<\/a>/g);
  const lines = [
    ...Object.keys(crate.features).map((feature) => `${crate.name}: feature ${feature}`),
    ...[...items].flatMap(([, page, path]) => describeItem(read(page)).map((line) => `${path}: ${line}`)),
  ];
  return [HEADING, ...new Set(lines.sort()), ""].join("\n");
}

/**
 * The recorded lines that the crate no longer has.
 * @param {string} record
 * @param {string} current
 */
export function findRustLosses(record, current) {
  const lines = new Set(current.split("\n"));
  return record.split("\n").flatMap((line) => (lines.has(line) ? [] : `${line} is gone or has changed`));
}

/** @param {string} page */
function describeItem(page) {
  const sections = page.split("<h2 ");
  /** @param {string} id */
  const section = (id) => sections.find((html) => html.startsWith(`id="${id}"`)) ?? "";
  /** @type {(html: string, pattern: RegExp) => string[]} */
  const all = (html, pattern) => [...html.matchAll(pattern)].map(([, found]) => signature(found));
  /** @param {string} id */
  const headers = (id) => all(section(id), /<h[34] class="code-header">(.*?)<\/h[34]>/gs);

  const [declaration] = all(page, /<pre class="rust item-decl">(.*?)<\/pre>/gs);
  if (!declaration) throw new Error("rustdoc's pages have changed their form: there is no declaration.");
  const fields = all(section("fields"), /<span id="structfield\..*?<code>(.*?)<\/code>/gs);
  const variants = section("variants")
    .split('<section id="variant.')
    .slice(1)
    .map((html) =>
      all(
        html,
        /(?:<h3 class="code-header">|\.field\.\w+" class="anchor field">§<\/a><code>)(.*?)<\/(?:h3|code)>/gs,
      ),
    )
    .map((parts) => parts.join(" "));
  const required = ["associated-consts", "associated-types", "methods"].flatMap((id) =>
    headers(`required-${id}`),
  );
  const members = [...fields, ...variants, ...required];
  // A user may construct it, match on it or implement it, so that one more member would break their code.
  const isClosed = /^(struct|enum|trait) /.test(declaration) && !/private fields/.test(declaration);

  return [
    declaration
      .replace(/^#\[non_exhaustive\] ?/, "")
      .replace(/(?<=^(?:struct|enum|trait) .*?) ?(\{.*|\(\/\*.*)$/, ""),
    ...(isClosed ? [`has exactly { ${members.toSorted().join("; ")} }`] : members),
    ...headers("provided-methods"),
    ...membersOfImpls(headers("implementations"), true),
    ...membersOfImpls(
      [...headers("trait-implementations"), ...headers("foreign-impls"), ...headers("implementors")],
      false,
    ),
    ...headers("synthetic-implementations").filter((line) => AUTOMATIC.test(line)),
  ].filter((line) => !UNSTABLE.test(line));
}

/**
 * What `impl` blocks add. Which methods a trait's has is the trait's own affair.
 * @param {string[]} headers each block's, followed by those of its members
 * @param {boolean} inherent
 */
function membersOfImpls(headers, inherent) {
  let block = "";
  return headers.flatMap((header) => {
    if (/^impl\b/.test(header)) {
      block = header;
      return inherent ? [] : header;
    }
    if (inherent) return block.includes("<") ? `${header} in ${block}` : header;
    return header.startsWith("type ") ? `${header} in ${block}` : [];
  });
}

/**
 * As one line of text, and without the names of parameters, which no caller depends on.
 * @param {string} html
 */
function signature(html) {
  const text = html
    .replace(/<(summary)[^]*?<\/\1>|ⓘ/g, "")
    .replace(/<\/?div[^>]*>/g, " ")
    .replace(/<[^>]*>/g, "")
    .replace(/&(#?\w+);/g, (entity, name) => ENTITIES[name] ?? entity)
    .replace(/\s+/g, " ")
    .replace(/\bpub |(?<=\() |,? (?=\))|,? $|^ /g, "");
  return /^(\w+ )*fn /.test(text) ? text.replace(/(?<=\(|, )[a-z_]\w*: /g, "") : text;
}
