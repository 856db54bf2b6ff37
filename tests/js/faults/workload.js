// A fixed workload that takes every path to the GPU, and says how each of its parts ended.

import { expect } from "chai";
import { expectBytes, KiB, pattern, u32, u8 } from "../support/bytes.js";
import { shader } from "../textures/support.js";

export const SAMPLE = shader(
  ["src: texture_2d<f32>", "how: sampler", "dst: texture_storage_2d<rgba8unorm, write>"],
  "textureStore(dst, id.xy, textureSampleLevel(src, how, vec2f(0.25, 0.5), 0));",
);

/**
 * Each job checks its own bytes. They depend on `salt`, so that what an earlier run left in a
 * pooled buffer is never the right answer. `keep` registers an object for disposal.
 */
const JOBS = {
  async chain({ gpu, keep, salt, scale }) {
    const [a, b, c] = [gpu.buffer(u32(salt, 2)), gpu.buffer(8), gpu.buffer(8)].map(keep);
    scale(a, b, 2);
    a.write(u32(5), 4);
    scale(a, c, 3);
    b.copyTo(c, { size: 4 });
    expectBytes(await c.read(), u32(2 * salt, 15));
  },

  async unaligned({ gpu, keep, salt }) {
    const buffer = keep(gpu.buffer(8));
    buffer.fill(0x01010101 * salt, "uint32");
    buffer.write(u8(201, 202, 203), 1);
    buffer.copyTo(buffer, { from: 1, to: 2, size: 3 });
    expectBytes(await buffer.read(Uint8Array, 1, 5), u8(201, 201, 202, 203, salt));
  },

  async largeWrite({ gpu, keep, salt }) {
    const [source, copy] = [gpu.buffer(pattern(8 * KiB, salt)), gpu.buffer(8 * KiB)].map(keep);
    source.copyTo(copy);
    source.write(pattern(8 * KiB, salt + 100));
    source.copyTo(copy, { size: 16 });
    source.dispose();
    const expected = pattern(8 * KiB, salt);
    expected.set(pattern(16, salt + 100));
    expectBytes(await copy.read(), expected);
  },

  async textures({ gpu, keep, salt, sample }) {
    const made = () => keep(gpu.texture({ size: [2, 1], format: "rgba8unorm" }));
    const [src, dst] = [made(), made()];
    src.write(u32(salt, 1));
    sample.run({ src, how: {}, dst }, 1);
    dst.dispose();
    const again = made();
    src.write(u32(salt + 50, 1));
    sample.run({ src, how: {}, dst: again }, 1);
    expectBytes(await again.read(), u32(salt + 50, 0));
  },

  async linearMemory({ gpu, keep, salt }) {
    const { memory } = gpu;
    const [pointer, buffer] = [memory.alloc(2 * KiB), keep(gpu.buffer(KiB))];
    keep({ dispose: () => memory.free(pointer) });
    memory.storeRawBytes(pointer, pattern(KiB, salt));
    memory.upload(pointer, KiB, buffer);
    await memory.download(buffer, 0, pointer + KiB, KiB);
    expectBytes(memory.viewRawBytes(pointer + KiB, KiB), pattern(KiB, salt));
  },

  async replay({ gpu, keep, salt, increment }) {
    const [data, target] = [keep(gpu.buffer(u32(salt, 0))), u32(0, 0)];
    const sequence = gpu.record((recording) => {
      data.write(u32(salt + 1), 4);
      increment(data, 10);
      recording.download(data, target);
    });
    keep(sequence).submit();
    sequence.submit();
    await sequence.wait();
    expectBytes(target, u32(salt + 20, salt + 11));
  },

  async profile({ gpu, keep, salt, increment, report }) {
    const data = keep(gpu.buffer(u32(salt)));
    const { available, entries, dropped } = await gpu.profile(() => increment(data, 30));
    report.profiled = available && dropped === 0;
    if (report.profiled) expect(entries.map(({ calls }) => calls)).to.deep.equal([1]);
    expectBytes(await data.read(), u32(salt + 30));
  },

  async syncThenRead({ gpu, keep, salt, increment }) {
    const data = keep(gpu.buffer(u32(salt)));
    increment(data, 40);
    await gpu.sync();
    expectBytes(await data.read(), u32(salt + 40));
  },
};

// The jobs of a phase start together. Later phases reuse what earlier ones gave back to the pool.
const PHASES = [
  ["chain", "unaligned", "largeWrite"],
  ["replay"],
  ["textures"],
  ["profile"],
  ["linearMemory", "syncThenRead"],
];

/** Resolves to `{ errors, profiled }`, with everything that it made disposed. */
export async function runWorkload(gpu, kernels, salt) {
  const report = { errors: [], profiled: false };
  const note = (error) => report.errors.push(error);
  for (const phase of PHASES) {
    const made = [];
    const keep = (object) => {
      made.push(object);
      return object;
    };
    const tools = { gpu, keep, salt, report, ...kernels };
    await Promise.all(phase.map((name) => JOBS[name](tools).catch(note)));
    for (const object of made) object.dispose();
  }
  await gpu.sync().catch(note);
  return report;
}
