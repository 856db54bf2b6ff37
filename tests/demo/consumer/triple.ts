// A user's program, for a page or for Node: it triples three numbers on the GPU.
import { SluiceError, WebGpuContext } from "sluice-gpu";

export async function triple(): Promise<{ numbers: number[]; refusal: string }> {
  const gpu = await WebGpuContext.create();
  const scale = await gpu.kernel(`
    @group(0) @binding(0) var<storage, read_write> data: array<f32>;
    @group(0) @binding(1) var<uniform> factor: f32;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] *= factor; }`);
  const data = gpu.buffer(new Float32Array([1, 2, 3]));
  scale.run({ data, factor: 3 }, 3);
  const numbers: Float32Array = await data.read(Float32Array);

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
  return { numbers: Array.from(numbers), refusal };
}
