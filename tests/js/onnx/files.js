// Writes ONNX files, field by field, so that a test can also write one that is wrong.

import { loadOnnx } from "sluice-gpu/onnx";
import { afterTest } from "../support/cleanup.js";

export const [FLOAT, UINT8, INT8, INT32, INT64, STRING, BOOL, FLOAT16, DOUBLE, FLOAT8] = [
  1, 2, 3, 6, 7, 8, 9, 10, 11, 17,
];

export function join(parts) {
  const all = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((at, part) => (all.set(part, at), at + part.length), 0);
  return all;
}

export const bytesOf = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

export function varint(number) {
  const bytes = [];
  for (let rest = BigInt.asUintN(64, BigInt(number)); bytes.length === 0 || rest > 0n; rest >>= 7n) {
    bytes.push(Number(rest & 127n) | (rest > 127n ? 128 : 0));
  }
  return Uint8Array.from(bytes);
}

/** By field number. A value is a whole number, text, bytes, `{ float }`, undefined, or a list of those. */
export function message(fields) {
  const field = (number, value) => {
    if (typeof value === "number" || typeof value === "bigint") return [varint(number * 8), varint(value)];
    if (value.float !== undefined) return [varint(number * 8 + 5), bytesOf(Float32Array.of(value.float))];
    const bytes = typeof value === "string" ? new TextEncoder().encode(value) : bytesOf(value);
    return [varint(number * 8 + 2), varint(bytes.length), bytes];
  };
  return join(
    Object.entries(fields).flatMap(([number, value]) =>
      [value ?? []].flat().flatMap((it) => field(Number(number), it)),
    ),
  );
}

/** `fields` has its elements, in whichever encoding. */
export const tensor = (name, type, shape, fields) => message({ 1: shape, 2: type, 8: name, ...fields });
export const floats = (name, values, shape = [values.length]) =>
  tensor(name, FLOAT, shape, { 9: Float32Array.from(values) });
export const ints = (name, values, shape = [values.length]) => tensor(name, INT64, shape, { 7: values });

export function external(name, shape, entries) {
  const pairs = Object.entries(entries).map(([key, value]) => message({ 1: key, 2: String(value) }));
  return tensor(name, FLOAT, shape, { 13: pairs, 14: 1 });
}

/** An attribute is text, a whole number or a list of them, `{ float }`, `{ tensor }` or `{ graph }`. */
export function node(operator, inputs, outputs, attributes = {}) {
  const attribute = ([name, value]) => {
    const [number, content] =
      typeof value === "string"
        ? [4, value]
        : Array.isArray(value)
          ? [8, value]
          : value.tensor
            ? [5, value.tensor]
            : value.graph
              ? [6, value.graph]
              : [value.float === undefined ? 3 : 2, value];
    return message({ 1: name, [number]: content, 20: number - 1 });
  };
  const dot = operator.lastIndexOf(".");
  const [name, domain] = [operator.slice(dot + 1), operator.slice(0, Math.max(dot, 0))];
  return message({
    1: inputs.split(" ").filter((_, __, all) => all.join()),
    2: outputs.split(" "),
    4: name,
    5: Object.entries(attributes).map(attribute),
    7: domain,
  });
}

/** Each is a type, or a type and a shape, by name. */
function ports(all) {
  return Object.entries(all).map(([name, port]) => {
    const [type, shape] = typeof port === "number" ? [port] : port;
    const sides =
      shape && message({ 1: shape.map((side) => message({ [typeof side === "string" ? 2 : 1]: side })) });
    return message({ 1: name, 2: message({ 1: message({ 1: type, 2: sides }) }) });
  });
}

export function graph({ nodes = [], constants, sparse, inputs = {}, outputs = { y: FLOAT } }) {
  return message({ 1: nodes, 2: "test", 5: constants, 11: ports(inputs), 12: ports(outputs), 15: sparse });
}

export function model({ opset = 17, functions, metadata = {}, ...parts }) {
  const opsets = [message({ 2: opset }), message({ 1: "com.microsoft", 2: 1 })];
  const entries = Object.entries(metadata).map(([key, value]) => message({ 1: key, 2: value }));
  return message({ 1: 8, 7: graph(parts), 8: opsets, 14: entries, 25: functions });
}

/** A model that is disposed of when the test ends. */
export async function open(gpu, parts, options) {
  const loaded = await loadOnnx(gpu, parts instanceof Uint8Array ? parts : model(parts), options);
  afterTest(() => loaded.dispose());
  return loaded;
}

/** The output `y`, as nested arrays. */
export async function resultOf(loaded, feeds = {}) {
  const outputs = await loaded.run(feeds);
  const values = outputs.y.array();
  Object.values(outputs).forEach((output) => output.dispose());
  return values;
}

export function inChunks(bytes, size) {
  let at = 0;
  // One array serves for every chunk, as a reader of files may have it.
  const chunk = new Uint8Array(size);
  const pull = (controller) => {
    const piece = bytes.subarray(at, (at += size));
    chunk.set(piece);
    return piece.length > 0 ? controller.enqueue(chunk.subarray(0, piece.length)) : controller.close();
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}
