// Writes safetensors files, sound or not, and streams them.

import { bytesOf } from "../../support/bytes.js";

export const textBytes = (text) => new TextEncoder().encode(text);

export function joined(parts) {
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + part.byteLength, 0));
  parts.reduce((offset, part) => (bytes.set(bytesOf(part), offset), offset + part.byteLength), 0);
  return bytes;
}

/** A header, as an object or as text, after its length and before the data. */
export function fileWithHeader(header, ...data) {
  const text = textBytes(typeof header === "string" ? header : JSON.stringify(header));
  return joined([BigUint64Array.of(BigInt(text.length)), text, ...data]);
}

/** `tensors` maps names to [dtype, shape, data]. Nothing is aligned, and the header lists them backwards. */
export function fileOf(tensors, extra = {}) {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, [dtype, shape, data]]) => {
    return [name, { dtype, shape, data_offsets: [end, (end += data.byteLength)] }];
  });
  const data = Object.values(tensors).map((tensor) => tensor[2]);
  return fileWithHeader({ ...extra, ...Object.fromEntries(entries.reverse()) }, ...data);
}

/** A stream of an iterator's chunks, made as they are asked for. `onCancel` hears when the reader gives up. */
export function streamOf(chunks, onCancel) {
  const source = {
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: onCancel,
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

export function* piecesOf(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

const SCRAPS = [...'{}[]",:-.\\0 1249', "1e400", "null", "[]", "4294967296", "\\ud800", "../", "U8"];

/** `text` with a few pieces changed, added or taken out. */
export function mangled(text, random) {
  for (let edits = random.between(1, 3); edits > 0; edits--) {
    const at = random.between(0, text.length);
    const scrap = random.chance(0.8) ? random.pick(SCRAPS) : "";
    text = text.slice(0, at) + scrap + text.slice(at + random.pick([0, 0, 1, 1, 5]));
  }
  return text;
}
