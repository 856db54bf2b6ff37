// A user's module that was written for ONNX Runtime Web, and needs its types.
import * as ort from "sluice-gpu/ort";

export async function inferAsOrt(file: Uint8Array, data: Float32Array): Promise<number[]> {
  const options: ort.InferenceSession.SessionOptions = { executionProviders: ["webgpu"] };
  ort.env.wasm.numThreads = 1;
  const session: ort.InferenceSession = await ort.InferenceSession.create(file, options);
  const x: ort.TypedTensor<"float32"> = new ort.Tensor("float32", data, [1, data.length]);
  // @ts-expect-error A feed is a tensor, and the types must know that.
  void (() => session.run({ x: data }));
  const y: ort.Tensor | undefined = (await session.run({ x }))["y"];
  await session.release();
  return [...(y?.data as Float32Array)];
}
