// A kernel as the function that TVM calls, with handles, scalars and extents by position.

import type { DeviceBuffer } from "../buffer.js";
import type { Kernel } from "../kernel.js";
import type { BufferTable } from "./buffers.js";
import { refusal, type Signature } from "./signature.js";

/** Takes a kernel's buffers and scalars, then its launch extents, and dispatches it. */
export type Shader = (...args: number[]) => void;

/** TVM folds at WebGPU's default limit on every device, and what its kernels compute depends on the fold. */
const MOST_WORKGROUPS = 65535;

const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);
const workgroups: [number, number, number] = [1, 1, 1];

function bitsOf(value: number): number {
  float[0] = value;
  return floatBits[0];
}

/** Halves x and doubles z until x fits. The kernel skips the workgroups that rounding adds. */
function fold(x: number, y: number): number | typeof workgroups {
  // A number crosses into the wasm faster than an array.
  if (x <= MOST_WORKGROUPS && y === 1) return x;
  let z = 1;
  for (; x > MOST_WORKGROUPS; z *= 2) x = Math.ceil(x / 2);
  workgroups[0] = x;
  workgroups[1] = y;
  workgroups[2] = z;
  return workgroups;
}

/**
 * Binding n of group 0 is the nth buffer. The one after them is a uniform with a word for each scalar, and a last
 * word for the unfolded x. Only what differs from the previous call is set again.
 * @internal
 */
export function toShader(
  name: string,
  kernel: Kernel,
  { count, buffers, scalars, grid }: Signature,
  table: BufferTable,
  tally: { launches: number },
): Shader {
  const { core } = kernel.$home;
  const bound = kernel.bind();
  const namesAt = (place: number, uniform: boolean) =>
    kernel.bindings
      .filter(
        ({ group, binding, kind }) => group === 0 && binding === place && (kind === "uniform") === uniform,
      )
      .map(({ name }) => name);
  const slots = buffers.map((at, place) => ({
    at,
    names: namesAt(place, false),
    held: undefined as DeviceBuffer | undefined,
  }));
  const words = [...scalars, { at: grid.x, float: false }].map(({ at, float }, place) => ({
    at,
    float,
    members: namesAt(buffers.length, true).map((uniform) => core.kernelWord(kernel.$id, uniform, place * 4)),
    held: -1,
  }));

  return (...args) => {
    if (args.length !== count) throw refusal(name, `it takes ${count} arguments, not ${args.length}.`);
    const x = grid.x === undefined ? 1 : args[grid.x];
    if (!Number.isSafeInteger(x)) throw refusal(name, `blockIdx.x must be a whole number, not ${x}.`);
    if (grid.z !== undefined && args[grid.z] !== 1) {
      throw refusal(name, `blockIdx.z must be 1, not ${args[grid.z]}, since a long x is folded into z.`);
    }
    for (const slot of slots) {
      const buffer = table.use(args[slot.at]);
      if (buffer === slot.held) continue;
      for (const binding of slot.names) bound.set(binding, buffer);
      slot.held = buffer;
    }
    for (const word of words) {
      const value = word.at === undefined ? 1 : args[word.at];
      if (typeof value !== "number") throw refusal(name, `argument ${word.at} must be a number.`);
      const bits = word.float ? bitsOf(value) : value >>> 0;
      if (bits === word.held) continue;
      for (const member of word.members) core.boundSetNumber(bound.$id, member, bits);
      word.held = bits;
    }
    bound.dispatch(fold(x, grid.y === undefined ? 1 : args[grid.y]));
    tally.launches++;
  };
}
