// Reads a wasm object file, as far as the linker script needs, and writes it back with fewer relocations.
// The format is that of Linking.md in WebAssembly's tool conventions.
import { joinSections, number, Reader, SECTION, splitSections } from "./binary.js";

/** @typedef {{ offset: number, symbol: number, entry: Buffer }} Relocation `offset` is within its section. */
/** @typedef {{ bytes: Buffer, relocations: Relocation[] }} Relocated */
/** @typedef {{ name: string, at?: number, size: number }} Symbol `at` is within the data section. */

const SYMBOL = { data: 1, section: 3 };
const SYMBOL_TABLE = 8;
const UNDEFINED = 0x10;
const EXPLICIT_NAME = 0x40;
const TYPE_INDEX = 6;
const WITH_ADDEND = [3, 4, 5, 8, 9, 11, 14, 15, 16, 17, 21, 22, 23, 25];

export class WasmObject {
  /** @param {Buffer} file */
  constructor(file) {
    this.sections = splitSections(file);
    this.code = this.#relocated(SECTION.code, "reloc.CODE");
    this.data = this.#relocated(SECTION.data, "reloc.DATA");
    this.symbols = this.#symbols();
  }

  toBytes() {
    this.#store("reloc.CODE", this.code);
    this.#store("reloc.DATA", this.data);
    return joinSections(this.sections);
  }

  /**
   * A custom section, and a reader that has passed its name.
   * @param {string} name
   */
  #custom(name) {
    for (const section of this.sections) {
      const reader = new Reader(section.bytes);
      if (section.id === SECTION.custom && reader.sized().toString() === name) return { section, reader };
    }
  }

  /**
   * @param {number} id
   * @param {string} name
   * @returns {Relocated}
   */
  #relocated(id, name) {
    const bytes = this.sections.find((section) => section.id === id)?.bytes ?? number(0);
    const reader = this.#custom(name)?.reader;
    if (!reader) return { bytes, relocations: [] };
    reader.number();
    const relocations = reader.list(() => {
      const start = reader.at;
      const [type, offset, index] = [reader.byte(), reader.number(), reader.number()];
      if (WITH_ADDEND.includes(type)) reader.number();
      return {
        offset,
        symbol: type === TYPE_INDEX ? -1 : index,
        entry: reader.bytes.subarray(start, reader.at),
      };
    });
    return { bytes, relocations };
  }

  /**
   * @param {string} name
   * @param {Relocated} relocated
   */
  #store(name, { relocations }) {
    const { section, reader } = this.#custom(name) ?? {};
    if (!section || !reader) return;
    reader.number();
    const entries = relocations.map(({ entry }) => entry);
    section.bytes = Buffer.concat([section.bytes.subarray(0, reader.at), number(entries.length), ...entries]);
  }

  /** @returns {Symbol[]} */
  #symbols() {
    const linking = this.#custom("linking")?.reader;
    if (linking?.number() !== 2) throw new Error("The object file has no linking section of version 2.");
    while (!linking.done) {
      const [type, reader] = [linking.byte(), new Reader(linking.sized())];
      if (type !== SYMBOL_TABLE) continue;
      const segments = segmentStarts(this.data.bytes);
      return reader.list(() => readSymbol(reader, segments));
    }
    return [];
  }
}

/** @param {Buffer} data */
function segmentStarts(data) {
  const reader = new Reader(data);
  return reader.list(() => {
    if (reader.number() !== 0) throw new Error("The object file has a passive data segment.");
    // Its address: `i32.const`, a number, `end`.
    for (let part = 0; part < 3; part++) reader.number();
    return reader.sized().byteOffset - data.byteOffset;
  });
}

/**
 * @param {Reader} reader
 * @param {number[]} segments
 * @returns {Symbol}
 */
function readSymbol(reader, segments) {
  const [kind, flags] = [reader.byte(), reader.number()];
  const defined = !(flags & UNDEFINED);
  if (kind === SYMBOL.data) {
    const name = reader.sized().toString();
    if (!defined) return { name, size: 0 };
    return { name, at: segments[reader.number()] + reader.number(), size: reader.number() };
  }
  reader.number();
  const named = kind !== SYMBOL.section && (defined || flags & EXPLICIT_NAME);
  return { name: named ? reader.sized().toString() : "", size: 0 };
}

/**
 * Each direct call, with the instructions before it that neither branch, nor are branched to, nor call.
 * Whatever reaches `start` reaches the call, unless it traps.
 * @param {Buffer} code
 */
export function* straightRuns(code) {
  const reader = new Reader(code);
  for (let functions = reader.number(); functions > 0; functions--) {
    const end = reader.number() + reader.at;
    reader.list(() => [reader.number(), reader.byte()]);
    for (let start = reader.at; reader.at < end;) {
      const at = reader.at;
      const opcode = reader.byte();
      skipImmediates(reader, opcode);
      if (opcode === CALL) yield { start, call: at, end: reader.at };
      if (opcode <= LAST_CONTROL) start = reader.at;
    }
    if (reader.at !== end) throw new Error("A function's instructions run past its end.");
  }
}

const CALL = 0x10;
const LAST_CONTROL = 0x13;

/** The first and last opcodes of a group, and how many numbers follow each. */
const IMMEDIATES = [
  [0x00, 0x01, 0], // unreachable, nop
  [0x02, 0x04, 1], // block, loop, if
  [0x05, 0x05, 0], // else
  [0x0b, 0x0b, 0], // end
  [0x0c, 0x0d, 1], // br, br_if
  [0x0f, 0x0f, 0], // return
  [0x10, 0x10, 1], // call
  [0x11, 0x11, 2], // call_indirect
  [0x1a, 0x1b, 0], // drop, select
  [0x20, 0x26, 1], // locals, globals, tables
  [0x28, 0x3e, 2], // loads, stores
  [0x3f, 0x42, 1], // memory.size, memory.grow, integer constants
  [0x45, 0xc4, 0], // arithmetic
];

/** The same after the prefix 0xfc, by opcode: the saturating conversions, then bulk memory. */
const PREFIXED_IMMEDIATES = [0, 0, 0, 0, 0, 0, 0, 0, 2, 1, 2, 1];

/**
 * @param {Reader} reader
 * @param {number} opcode
 */
function skipImmediates(reader, opcode) {
  if (opcode === 0x43 || opcode === 0x44) {
    // f32.const, f64.const
    reader.at += opcode === 0x43 ? 4 : 8;
    return;
  }
  let numbers = IMMEDIATES.find(([first, last]) => first <= opcode && opcode <= last)?.[2];
  if (opcode === 0xfc) numbers = PREFIXED_IMMEDIATES[reader.number()];
  // br_table: its labels, and the default.
  if (opcode === 0x0e) numbers = reader.number() + 1;
  if (numbers === undefined)
    throw new Error(`The object file has an unknown opcode, 0x${opcode.toString(16)}.`);
  while (numbers-- > 0) reader.number();
}
