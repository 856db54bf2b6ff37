// The commands of a random program that use textures. A texture is `{ real, words, name }`.

import { shader } from "../textures/support.js";

const MOST_TEXTURES = 4;
/** Few shapes, so that freed textures are reused. Two have the same bytes, and one takes writes too big to stage. */
const SIZES = [
  [3, 2],
  [2, 3],
  [64, 1],
  [70, 16],
];

/** Mixes a texture and a buffer into a texture, and the result back into the buffer. */
export const STAMP = shader(
  [
    "src: texture_2d<u32>",
    "dst: texture_storage_2d<r32uint, read_write>",
    "<storage, read_write> data: array<u32>",
  ],
  `let i = id.y * textureDimensions(dst).x + id.x;
   var value = textureLoad(dst, id.xy).x * 31u + textureLoad(src, id.xy % textureDimensions(src), 0).x + 1;
   if (i < arrayLength(&data)) {
     value += data[i];
     data[i] = value * 7u;
   }
   textureStore(dst, id.xy, vec4u(value));`,
);

export const COMMANDS = {
  newTexture({ gpu, random, log, textures, steps }) {
    if (textures.length === MOST_TEXTURES) {
      const [old] = textures.splice(random.between(0, MOST_TEXTURES - 1), 1);
      log(`free ${old.name}`);
      old.real.dispose();
    }
    const [size, name] = [random.pick(SIZES), `t${steps.length}`];
    const words = new Uint32Array(size[0] * size[1]);
    log(`allocate ${name}, ${size.join(" by ")}`);
    textures.push({ real: gpu.texture({ size, format: "r32uint" }), words, name });
    return () => words.fill(0);
  },

  writeTexture({ random, log, textures }) {
    const target = random.pick(textures);
    if (!target) return undefined;
    const data = new Uint32Array(random.bytes(target.words.byteLength).buffer);
    const given = data.slice();
    log(`write ${target.name}`);
    target.real.write(given);
    given.fill(0xee);
    return () => target.words.set(data);
  },

  stampTexture({ random, choose, log, textures, stamp }) {
    const dst = random.pick(textures);
    const src = random.pick(textures.filter((other) => other !== dst));
    const buffer = choose(({ bytes }) => bytes.length >= 4 && bytes.length % 4 === 0);
    if (!src || !buffer) return undefined;
    log(`stamp ${src.name} and ${buffer.name} on ${dst.name}`);
    stamp.run({ src: src.real, dst: dst.real, data: buffer.real }, dst.real.size);
    const [[width], [across, down], data] = [
      dst.real.size,
      src.real.size,
      new Uint32Array(buffer.bytes.buffer),
    ];
    return () =>
      dst.words.forEach((word, i) => {
        const from = src.words[(Math.floor(i / width) % down) * across + ((i % width) % across)];
        dst.words[i] = Math.imul(word, 31) + from + 1 + (data[i] ?? 0);
        data[i] = Math.imul(dst.words[i], 7);
      });
  },
};
