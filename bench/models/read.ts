// Reads a model's folder, in Node or in a page whose server has it under the same path.
import { type Input, sizeOf } from "../harness/arrays.js";

export type Header = Record<string, { dtype: string; shape: number[]; data_offsets: number[] }>;

export interface Checkpoint<Config> {
  config: Config;
  bytes: Uint8Array<ArrayBuffer>;
}

export const CONFIG = "config.json";
export const WEIGHTS = "model.safetensors";

export async function read(path: string): Promise<Uint8Array<ArrayBuffer>> {
  if ("document" in globalThis) return new Uint8Array(await (await fetch(path)).arrayBuffer());
  return (await import("node:fs/promises")).readFile(path);
}

const parse = <Value>(bytes: Uint8Array) => JSON.parse(new TextDecoder().decode(bytes)) as Value;

export async function readCheckpoint<Config>(folder: string): Promise<Checkpoint<Config>> {
  return { config: parse(await read(`${folder}/${CONFIG}`)), bytes: await read(`${folder}/${WEIGHTS}`) };
}

/** Where the weights start, after the header. */
export const weightsStart = (bytes: Uint8Array) =>
  8 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);

/** Views of the tensors in an f32 file that checkpoint.ts wrote. */
export function floatTensors(bytes: Uint8Array<ArrayBuffer>): Record<string, Input> {
  const start = weightsStart(bytes);
  const tensors = Object.entries(parse<Header>(bytes.subarray(8, start))).map(
    ([name, { shape, data_offsets }]): [string, Input] => [
      name,
      {
        shape,
        data: new Float32Array(bytes.buffer, bytes.byteOffset + start + data_offsets[0], sizeOf(shape)),
      },
    ],
  );
  return Object.fromEntries(tensors);
}
