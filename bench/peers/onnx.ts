// Writes a small ONNX model as protobuf. The numbers are those of the fields in ONNX's schema.

/** Attributes are integers, lists of them, floats or texts. An op of ONNX Runtime's own starts with `com.microsoft.`. */
export type Node = [
  op: string,
  inputs: string[],
  outputs: string[],
  attributes?: Record<string, number | number[] | { float: number } | string>,
];

export interface Constant {
  shape: number[];
  data: Float32Array | Int32Array | BigInt64Array;
}

/** A value's name, or "" for an optional input that is left out, or a constant. */
export type Operand = string | Constant;

export const integers = (...values: number[]): Constant => ({
  shape: [values.length],
  data: BigInt64Array.from(values, BigInt),
});

/** Collects a graph's nodes and constants, and names them. */
export class GraphWriter {
  readonly nodes: Node[] = [];
  readonly constants: Record<string, Constant> = {};

  /** Gives the name of the node's first output. */
  op = (name: string, inputs: Operand[], attributes?: Node[3], outputs = 1): string => {
    const id = `node${this.nodes.length}`;
    const names = inputs.map((input, index) => {
      if (typeof input === "string") return input;
      this.constants[`${id}.${index}`] = input;
      return `${id}.${index}`;
    });
    this.nodes.push([name, names, Array.from({ length: outputs }, (_, i) => `${id}:${i}`), attributes]);
    return `${id}:0`;
  };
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
const [ATTRIBUTE_FLOAT, ATTRIBUTE_INT, ATTRIBUTE_STRING, ATTRIBUTE_INTS] = [1, 2, 3, 7];

/** Only for values from zero up. */
function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

/** Pieces of bytes, which are joined only once, as weights are large. */
type Bytes = Uint8Array[];

const lengthOf = (pieces: Bytes) => pieces.reduce((sum, piece) => sum + piece.length, 0);

function integer(field: number, value: number): Bytes {
  return [Uint8Array.from([...varint(field * 8), ...varint(value)])];
}

function float(field: number, value: number): Bytes {
  return [Uint8Array.from(varint(field * 8 + 5)), new Uint8Array(Float32Array.of(value).buffer)];
}

function message(field: number, ...parts: Bytes[]): Bytes {
  const body = parts.flat();
  return [Uint8Array.from([...varint(field * 8 + 2), ...varint(lengthOf(body))]), ...body];
}

const text = (field: number, value: string) => message(field, [new TextEncoder().encode(value)]);

function node([op, inputs, outputs, attributes = {}]: Node): Bytes {
  const encoded = Object.entries(attributes).map(([name, value]) =>
    typeof value === "number"
      ? message(5, text(1, name), integer(3, value), integer(20, ATTRIBUTE_INT))
      : Array.isArray(value)
        ? message(5, text(1, name), ...value.map((item) => integer(8, item)), integer(20, ATTRIBUTE_INTS))
        : typeof value === "string"
          ? message(5, text(1, name), text(4, value), integer(20, ATTRIBUTE_STRING))
          : message(5, text(1, name), float(2, value.float), integer(20, ATTRIBUTE_FLOAT)),
  );
  const type = op.startsWith(CONTRIB)
    ? [text(4, op.slice(CONTRIB.length + 1)), text(7, CONTRIB)]
    : [text(4, op)];
  return message(
    1,
    ...inputs.map((input) => text(1, input)),
    ...outputs.map((output) => text(2, output)),
    ...type,
    ...encoded,
  );
}

function initializer(name: string, { shape, data }: Constant): Bytes {
  const type = integer(2, data instanceof Float32Array ? FLOAT : data instanceof Int32Array ? INT32 : INT64);
  const raw = message(9, [new Uint8Array(data.buffer, data.byteOffset, data.byteLength)]);
  return message(5, ...shape.map((length) => integer(1, length)), type, text(8, name), raw);
}

function valueInfo(field: number, name: string, shape: number[], type = FLOAT): Bytes {
  const dimensions = shape.map((length) => message(1, integer(1, length)));
  return message(field, text(1, name), message(2, message(1, integer(1, type), message(2, ...dimensions))));
}

export function writeModel({ nodes, inputs, integers, constants, outputs }: Graph): Uint8Array {
  const graph = message(
    7,
    ...nodes.map(node),
    text(2, "bench"),
    ...Object.entries(constants).map(([name, constant]) => initializer(name, constant)),
    ...Object.entries(inputs).map(([name, shape]) =>
      valueInfo(11, name, shape, integers?.includes(name) ? INT32 : FLOAT),
    ),
    ...Object.entries(outputs).map(([name, shape]) => valueInfo(12, name, shape)),
  );
  const opsets = [message(8, integer(2, OPSET)), message(8, text(1, CONTRIB), integer(2, 1))];
  const pieces = [integer(1, IR_VERSION), graph, ...opsets].flat();
  const model = new Uint8Array(lengthOf(pieces));
  pieces.reduce((at, piece) => (model.set(piece, at), at + piece.length), 0);
  return model;
}
