// Shortens the names that the wasm and its JS glue know each other by, and minifies the glue.
// wasm-bindgen puts a hash in each name, which gzip can do nothing with.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { ScriptError } from "../process.js";
import { joinSections, number, Reader, SECTION, sized, splitSections } from "./binary.js";

const FUNCTION = 0;
/** What wasm-bindgen and its classes' methods are called. No property of WebGPU or of JavaScript is. */
const GENERATED = /^(__wb|__externref|wasm_bindgen_|webgpucontext_|jsload_|load_|\.\/\w+_bg\.js$)/;

/**
 * Rewrites both files in place.
 * @param {string} wasmFile
 * @param {string} glueFile
 */
export async function shortenNames(wasmFile, glueFile) {
  const wasm = readFileSync(wasmFile);
  // Short names would fit the wasm of any version. This one makes a stale copy fail to load.
  const module = `sluice-${createHash("sha256").update(wasm).digest("hex").slice(0, 8)}`;
  /** @type {Record<string, string>} */
  const names = {};
  let count = 0;
  /** @param {Buffer} bytes */
  const shorten = (bytes) => {
    const name = bytes.toString();
    if (!GENERATED.test(name)) return sized(bytes);
    names[name] ??= name.endsWith(".js") ? module : `$${(count++).toString(36)}`;
    return sized(Buffer.from(names[name]));
  };

  const sections = splitSections(wasm).map(({ id, bytes }) => {
    if (id !== SECTION.import && id !== SECTION.export) return { id, bytes };
    const reader = new Reader(bytes);
    const entries = reader.list(() => {
      const path = id === SECTION.import ? [reader.sized(), reader.sized()] : [reader.sized()];
      const [kind, index] = [reader.byte(), reader.number()];
      if (id === SECTION.import && kind !== FUNCTION)
        throw new ScriptError("The wasm imports something that is no function.");
      return Buffer.concat([...path.map(shorten), number(kind), number(index)]);
    });
    return { id, bytes: Buffer.concat([number(entries.length), ...entries]) };
  });

  const { transform } = await import("esbuild");
  const { code } = await transform(readFileSync(glueFile, "utf8"), {
    minify: true,
    // Node prints the whole line that an uncaught error was thrown from.
    lineLimit: 100,
    format: "esm",
    target: "es2022",
    mangleProps: GENERATED,
    mangleQuoted: true,
    mangleCache: names,
  });
  writeFileSync(wasmFile, joinSections(sections));
  writeFileSync(glueFile, code);
}
