// Writes a small ONNX model as protobuf. The numbers are those of the fields in ONNX's schema.

/** Attributes are integers, lists of them, or floats. An op of ONNX Runtime's own starts with `com.microsoft.`. */
export type Node = [
  op: string,
  inputs: string[],
  output: string,
  attributes?: Record<string, number | number[] | { float: number }>,
];

export interface Constant {
  shape: number[];
  data: Float32Array | BigInt64Array;
}

export interface Graph {
  nodes: Node[];
  inputs: Record<string, number[]>;
  /** The inputs that are int32. The rest, and the outputs, are f32. */
  integers?: string[];
  constants: Record<string, Constant>;
  outputs: Record<string, number[]>;
}

const IR_VERSION = 8;
// The first with LayerNormalization.
const OPSET = 17;
const CONTRIB = "com.microsoft";
const [FLOAT, INT32, INT64] = [1, 6, 7];
const [ATTRIBUTE_FLOAT, ATTRIBUTE_INT, ATTRIBUTE_INTS] = [1, 2, 7];

/** Only for values from zero up. */
function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

function integer(field: number, value: number): Uint8Array {
  return Uint8Array.from([...varint(field * 8), ...varint(value)]);
}

function float(field: number, value: number): Uint8Array {
  return Uint8Array.from([...varint(field * 8 + 5), ...new Uint8Array(Float32Array.of(value).buffer)]);
}

function message(field: number, ...parts: Uint8Array[]): Uint8Array {
  const body = Buffer.concat(parts);
  return Buffer.concat([Uint8Array.from([...varint(field * 8 + 2), ...varint(body.length)]), body]);
}

const text = (field: number, value: string) => message(field, Buffer.from(value));

function node([op, inputs, output, attributes = {}]: Node): Uint8Array {
  const encoded = Object.entries(attributes).map(([name, value]) =>
    typeof value === "number"
      ? message(5, text(1, name), integer(3, value), integer(20, ATTRIBUTE_INT))
      : Array.isArray(value)
        ? message(5, text(1, name), ...value.map((item) => integer(8, item)), integer(20, ATTRIBUTE_INTS))
        : message(5, text(1, name), float(2, value.float), integer(20, ATTRIBUTE_FLOAT)),
  );
  const type = op.startsWith(CONTRIB)
    ? [text(4, op.slice(CONTRIB.length + 1)), text(7, CONTRIB)]
    : [text(4, op)];
  return message(1, ...inputs.map((input) => text(1, input)), text(2, output), ...type, ...encoded);
}

function initializer(name: string, shape: number[], data: Float32Array | BigInt64Array): Uint8Array {
  const type = integer(2, data instanceof Float32Array ? FLOAT : INT64);
  const raw = message(9, new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  return message(5, ...shape.map((length) => integer(1, length)), type, text(8, name), raw);
}

function valueInfo(field: number, name: string, shape: number[], type = FLOAT): Uint8Array {
  const dimensions = shape.map((length) => message(1, integer(1, length)));
  return message(field, text(1, name), message(2, message(1, integer(1, type), message(2, ...dimensions))));
}

export function writeModel({ nodes, inputs, integers, constants, outputs }: Graph): Uint8Array {
  const graph = message(
    7,
    ...nodes.map(node),
    text(2, "bench"),
    ...Object.entries(constants).map(([name, { shape, data }]) => initializer(name, shape, data)),
    ...Object.entries(inputs).map(([name, shape]) =>
      valueInfo(11, name, shape, integers?.includes(name) ? INT32 : FLOAT),
    ),
    ...Object.entries(outputs).map(([name, shape]) => valueInfo(12, name, shape)),
  );
  const opsets = [message(8, integer(2, OPSET)), message(8, text(1, CONTRIB), integer(2, 1))];
  return Buffer.concat([integer(1, IR_VERSION), graph, ...opsets]);
}
