// Shortens the names that the wasm and its JS glue know each other by, and minifies the glue.
// wasm-bindgen puts a hash in each name, which gzip can do nothing with.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { ScriptError } from "../process.js";
import { joinSections, number, Reader, SECTION, sized, splitSections } from "./binary.js";

const FUNCTION = 0;

/**
 * Rewrites both files in place.
 * @param {string} wasmFile
 * @param {string} glueFile
 */
export async function shrinkGlue(wasmFile, glueFile) {
  const wasm = readFileSync(wasmFile);
  // Short names would fit the wasm of any version. This one makes a stale copy fail to load.
  const module = `sluice-${createHash("sha256").update(wasm).digest("hex").slice(0, 8)}`;
  /** @type {Map<string, string>[]} */
  const [imports, exports] = [new Map(), new Map()];
  const sections = splitSections(wasm).map(({ id, bytes }) => {
    if (id === SECTION.import) return { id, bytes: renameImports(bytes, module, imports) };
    if (id === SECTION.export) return { id, bytes: renameExports(bytes, exports) };
    return { id, bytes };
  });
  writeFileSync(wasmFile, joinSections(sections));

  let glue = readFileSync(glueFile, "utf8");
  glue = replace(glue, /"\.\/\w+_bg\.js"(?=: import0)/g, () => `"${module}"`);
  // An import that wasm-opt found no use for goes altogether.
  glue = replace(glue, /^ {8}(__wb\w+)(: function[^]*?^ {8}\}.*\n)/gm, (_, name, rest) => {
    const short = imports.get(name);
    imports.delete(name);
    return short ? short + rest : "";
  });
  if (imports.size > 0) throw new ScriptError(`The glue does not define ${[...imports.keys()].join(", ")}.`);
  glue = replace(glue, /\bwasm\.(\w+)/g, (_, name) => `wasm.${exports.get(name) ?? name}`);
  glue = quicken(glue);
  // js/load.ts always says where the wasm is, and bundlers should find one reference to it.
  glue = replace(glue, /new URL\('\w+\.wasm', import\.meta\.url\)/g, () => "undefined");

  const { transform } = await import("esbuild");
  const { code } = await transform(glue, { minify: true, format: "esm", target: "es2022" });
  writeFileSync(glueFile, code);
}

/**
 * Two of wasm-bindgen's helpers are on the path of every dispatch, and do more than they need to.
 * @param {string} glue
 */
function quicken(glue) {
  // `handleError` takes a new closure and `arguments` at each call.
  glue = replace(
    glue,
    /function\(\) \{ return handleError\(function (\(.*\)) \{$([^]*?)\}, arguments\); \}/gm,
    (_, parameters, body) => `function${parameters} { try {${body}} catch (e) { passException(e); } }`,
  );
  glue = replace(glue, /^function handleError\([^]*?catch \(e\) (\{[^]*?\})\s*^\}/gm, (_, handler) => {
    return `function passException(e) ${handler}`;
  });
  if (glue.includes("handleError"))
    throw new ScriptError("wasm-bindgen's glue uses handleError in a new way.");
  // To notice that the memory has grown, the DataView calls slow getters. The byte view only reads its length.
  return replace(glue, /^function getDataViewMemory0\([^]*?^\}/gm, () => {
    return `let viewedBytes;
      function getDataViewMemory0() {
        const bytes = getUint8ArrayMemory0();
        if (bytes !== viewedBytes) cachedDataViewMemory0 = new DataView((viewedBytes = bytes).buffer);
        return cachedDataViewMemory0;
      }`;
  });
}

/**
 * @param {Buffer} section
 * @param {string} module
 * @param {Map<string, string>} names
 */
function renameImports(section, module, names) {
  const reader = new Reader(section);
  const entries = reader.list(() => {
    reader.sized();
    const name = shorten(reader.sized(), names);
    if (reader.byte() !== FUNCTION) throw new ScriptError("The wasm imports something that is no function.");
    return Buffer.concat([sized(Buffer.from(module)), name, number(FUNCTION), number(reader.number())]);
  });
  return Buffer.concat([number(entries.length), ...entries]);
}

/**
 * @param {Buffer} section
 * @param {Map<string, string>} names
 */
function renameExports(section, names) {
  const reader = new Reader(section);
  const entries = reader.list(() => {
    const [name, kind, index] = [reader.sized(), reader.byte(), reader.number()];
    return Buffer.concat([
      kind === FUNCTION ? shorten(name, names) : sized(name),
      number(kind),
      number(index),
    ]);
  });
  return Buffer.concat([number(entries.length), ...entries]);
}

/**
 * Notes a short name for `name`, and returns it as the wasm stores it.
 * @param {Buffer} name
 * @param {Map<string, string>} names
 */
function shorten(name, names) {
  const short = names.get(name.toString()) ?? `$${names.size.toString(36)}`;
  names.set(name.toString(), short);
  return sized(Buffer.from(short));
}

/**
 * @param {string} glue
 * @param {RegExp} pattern
 * @param {(match: string, ...groups: string[]) => string} replacement
 */
function replace(glue, pattern, replacement) {
  if (glue.search(pattern) < 0)
    throw new ScriptError(`wasm-bindgen's glue has no match for ${String(pattern)}.`);
  return glue.replace(pattern, replacement);
}
