// What the tests of textures share.

/** `GPUTextureUsage`, which Node does not have as a global. */
export const TextureUsage = { COPY_SRC: 1, COPY_DST: 2, SAMPLED: 4, STORAGE: 8, RENDER: 16 };

/** Declares each of `variables` in group 0, in order. `id` is the thread's place. */
export function shader(variables, body, workgroup = "1") {
  const declare = (variable, at) =>
    `@group(0) @binding(${at}) var${variable[0] === "<" ? "" : " "}${variable};`;
  return `${variables.map(declare).join("\n")}
    @compute @workgroup_size(${workgroup}) fn main(@builtin(global_invocation_id) id: vec3u) { ${body} }`;
}

export const INVERT = shader(
  ["src: texture_2d<f32>", "dst: texture_storage_2d<rgba8unorm, write>"],
  "let color = textureLoad(src, id.xy, 0); textureStore(dst, id.xy, vec4f(1 - color.rgb, color.a));",
);

export const inverted = (bytes) => bytes.map((byte, at) => (at % 4 === 3 ? byte : 255 - byte));

/** A texture that holds `data`. */
export function filled(gpu, size, format, data, options) {
  const texture = gpu.texture({ size, format, ...options });
  texture.write(data);
  return texture;
}

/** A function of bindings that gives the four floats of each of `expressions`. */
export async function prober(gpu, variables, ...expressions) {
  const body = expressions.map((expression, at) => `out[${at}] = vec4f(${expression});`).join(" ");
  const kernel = await gpu.kernel(shader([...variables, "<storage, read_write> out: array<vec4f>"], body));
  const probe = (bindings) => {
    const out = gpu.buffer(16 * expressions.length);
    kernel.run({ ...bindings, out }, 1);
    return out.read(Float32Array).then((floats) => [...floats]);
  };
  return Object.assign(probe, { kernel });
}
