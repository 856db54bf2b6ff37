// Shaped f32 data on the CPU, and the reordering of its axes.

export interface Input {
  shape: number[];
  data: Float32Array<ArrayBuffer>;
}

export const sizeOf = (shape: number[]): number => shape.reduce((size, length) => size * length, 1);

export const TO_NHWC = [0, 2, 3, 1];
export const TO_NCHW = [0, 3, 1, 2];

/** So that a peer can be given, outside the timing, the layout that suits it. */
export function permute({ shape, data }: Input, axes: number[]): Input {
  const strides = axes.map((axis) => sizeOf(shape.slice(axis + 1)));
  const result = { shape: axes.map((axis) => shape[axis]), data: new Float32Array(data.length) };
  let next = 0;
  const copy = (axis: number, from: number) => {
    for (let i = 0; i < result.shape[axis]; i++, from += strides[axis]) {
      if (axis === axes.length - 1) result.data[next++] = data[from];
      else copy(axis + 1, from);
    }
  };
  copy(0, 0);
  return result;
}

/** Puts a channels-last result into the order of `shape`, which is NCHW. */
export function fromNhwc(data: Float32Array, shape: number[]): Float32Array {
  return permute({ shape: TO_NHWC.map((axis) => shape[axis]), data: data as Input["data"] }, TO_NCHW).data;
}
