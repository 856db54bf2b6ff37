// Shaped f32 data on the CPU, and the reordering of its axes.

export interface Input {
  shape: number[];
  data: Float32Array<ArrayBuffer>;
}

/** An input, or indices. */
export interface Source {
  shape: number[];
  data: Input["data"] | Int32Array<ArrayBuffer>;
}

export const sizeOf = (shape: number[]): number => shape.reduce((size, length) => size * length, 1);

export const TO_NHWC = [0, 2, 3, 1];
export const TO_NCHW = [0, 3, 1, 2];
/** Between [batch, heads, length, size] and [batch, length, heads, size]. */
export const SWAP_HEADS = [0, 2, 1, 3];

/** So that a peer can be given, outside the timing, the layout that suits it. */
export function permute({ shape, data }: Input, axes: number[]): Input {
  const strides = axes.map((axis) => sizeOf(shape.slice(axis + 1)));
  const result = { shape: axes.map((axis) => shape[axis]), data: new Float32Array(data.length) };
  let next = 0;
  const copy = (axis: number, from: number) => {
    const [length, stride, to] = [result.shape[axis], strides[axis], result.data];
    if (axis < axes.length - 1) for (let i = 0; i < length; i++) copy(axis + 1, from + i * stride);
    else for (let i = 0; i < length; i++) to[next++] = data[from + i * stride];
  };
  copy(0, 0);
  return result;
}

/** Puts a result whose axes are in the order of `layout` back into that of `shape`. */
export function restore(data: ArrayLike<number>, shape: number[], layout: number[]): Float32Array {
  const laidOut = { shape: layout.map((axis) => shape[axis]), data: data as Input["data"] };
  return permute(
    laidOut,
    shape.map((_, axis) => layout.indexOf(axis)),
  ).data;
}
