// A user's module that needs the types of `sluice-gpu/tvm`.
import { createTvmContext, type TvmContext } from "sluice-gpu/tvm";

export async function allocate(memory: WebAssembly.Memory, device: GPUDevice): Promise<number> {
  const context: TvmContext = await createTvmContext({ memory }, device);
  return context.getDeviceAPI("deviceAllocDataSpace")(16);
}
