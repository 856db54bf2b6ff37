// A user's module for any host: it runs a kernel and a matmul, and makes one mistake.
import { type ContextOptions, SluiceError, WebGpuContext } from "sluice-gpu";

export interface Computed {
  tripled: number[];
  product: number[];
  refusal: string;
}

export async function compute(options?: ContextOptions): Promise<Computed> {
  const gpu = await WebGpuContext.create(options);
  const scale = await gpu.kernel(`
    @group(0) @binding(0) var<storage, read_write> data: array<f32>;
    @group(0) @binding(1) var<uniform> factor: f32;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] *= factor; }`);
  const data = gpu.buffer(Float32Array.of(1, 2, 3, 4, 5, 6));
  // Two values in one batch, which lie at different offsets.
  for (const factor of [6, 0.5]) scale.run({ data, factor }, 6);
  const tripled: Float32Array = await data.read(Float32Array);

  const left = gpu.tensor(data, { shape: [2, 3] });
  const right = gpu.tensor([1, -2, 0.5, 4, 7, 0], { shape: [3, 2] });
  const product: Float32Array = await left.matmul(right).buffer.read(Float32Array);

  let refusal = "";
  try {
    // @ts-expect-error A string is neither a size nor bytes, and the types must know that.
    gpu.buffer("twelve");
  } catch (error) {
    if (error instanceof SluiceError) refusal = error.code;
  }
  // @ts-expect-error This compiles only if the WebGPU types are missing, which makes the device untyped.
  void gpu.device.noSuchMember;

  gpu.dispose();
  return { tripled: Array.from(tripled), product: Array.from(product), refusal };
}
