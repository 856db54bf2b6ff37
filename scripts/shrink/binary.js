// The pieces of the wasm binary format: numbers, sized bytes and sections.

/** @typedef {{ id: number, bytes: Buffer }} Section */

export const SECTION = { custom: 0, import: 2, export: 7, code: 10 };
const HEADER = Buffer.from("\0asm\x01\0\0\0");

export class Reader {
  /** @param {Buffer} bytes */
  constructor(bytes, at = 0) {
    this.bytes = bytes;
    this.at = at;
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  byte() {
    return this.bytes[this.at++];
  }

  /** An unsigned LEB128. */
  number() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  /** Bytes that follow their length. */
  sized() {
    const size = this.number();
    return this.bytes.subarray(this.at, (this.at += size));
  }

  /**
   * Items that follow their count.
   * @template T
   * @param {() => T} item
   */
  list(item) {
    return Array.from({ length: this.number() }, item);
  }
}

/**
 * @param {number} value
 * @returns {Buffer}
 */
export function number(value) {
  return value < 128 ? Buffer.of(value) : Buffer.of(value | 128, ...number(value >>> 7));
}

/** @param {Buffer} bytes */
export function sized(bytes) {
  return Buffer.concat([number(bytes.length), bytes]);
}

/** @param {Buffer} file */
export function splitSections(file) {
  /** @type {Section[]} */
  const sections = [];
  const reader = new Reader(file, HEADER.length);
  while (!reader.done) sections.push({ id: reader.byte(), bytes: reader.sized() });
  return sections;
}

/** @param {Section[]} sections */
export function joinSections(sections) {
  return Buffer.concat([HEADER, ...sections.flatMap(({ id, bytes }) => [number(id), sized(bytes)])]);
}
