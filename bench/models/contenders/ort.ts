// MiniLM on ONNX Runtime Web's WebGPU provider, with its input and output bound to GPU buffers.
import * as ort from "onnxruntime-web/webgpu";
import { sizeOf } from "../../harness/arrays.js";
import type { Ways } from "../../harness/types.js";
import { allocate } from "../../peers/buffers.js";
import { writeModel } from "../../peers/onnx.js";
import { configureOrt } from "../../peers/ort.js";
import { floatTensors, readCheckpoint } from "../read.js";
import type { BertConfig } from "../configs.js";
import type { EmbedJob, Open, Trial } from "../types.js";
import { miniLmGraph, type Attention } from "./ort-graph.js";

export const open: Open = async () => {
  await configureOrt();
  // Its wasm and its device are made with the first session. This one never runs, so it compiles no shader.
  const trivial = writeModel({
    nodes: [["Neg", ["x"], ["y"]]],
    inputs: { x: [1] },
    outputs: { y: [1] },
    constants: {},
  });
  await createSession(trivial, false);

  return (job): Ways<Trial> => {
    if (job.kind === "start") {
      return {
        Attention: () => start(job, "Attention"),
        MultiHeadAttention: () => start(job, "MultiHeadAttention"),
      };
    }
    if (job.kind !== "embed") return {};
    return {
      // First, as the reference where there is no PyTorch: on SwiftShader, ORT's fused attention differs from it.
      "MatMul and Softmax, captured": () => embed(job, "MatMul and Softmax", true),
      "Attention, no capture": () => embed(job, "Attention", false),
      "Attention, captured": () => embed(job, "Attention", true),
      "MultiHeadAttention, captured": () => embed(job, "MultiHeadAttention", true),
    };
  };
};

function createSession(model: Uint8Array, enableGraphCapture: boolean) {
  return ort.InferenceSession.create(model, {
    executionProviders: [{ name: "webgpu", validationMode: "wgpuOnly" }],
    graphOptimizationLevel: "all",
    preferredOutputLocation: "gpu-buffer",
    enableGraphCapture,
    // A node on the CPU would be no test of the GPU.
    extra: { session: { disable_cpu_ep_fallback: "1" } },
  });
}

async function serialize({ folder, ids }: EmbedJob, attention: Attention) {
  const { config, bytes } = await readCheckpoint<BertConfig>(folder);
  const graph = miniLmGraph(config, floatTensors(bytes), [ids.length, ids[0].length], attention);
  return { model: writeModel(graph), idsShape: graph.inputs.ids, outputShape: graph.outputs.embeddings };
}

async function load(
  { model, idsShape, outputShape }: Awaited<ReturnType<typeof serialize>>,
  capture: boolean,
) {
  const session = await createSession(model, capture);
  const device = await ort.env.webgpu.device;
  const input = allocate(device, sizeOf(idsShape));
  const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
  const staging = device.createBuffer({ size: 4 * sizeOf(outputShape), usage });
  const feeds = { ids: ort.Tensor.fromGpuBuffer(input, { dataType: "int32", dims: idsShape }) };
  return {
    async embed(ids: Int32Array<ArrayBuffer>): Promise<Float32Array> {
      device.queue.writeBuffer(input, 0, ids);
      // ORT allocates the output: it frees its handle to a given one after the capture, and replays may then throw.
      const { embeddings } = await session.run(feeds);
      const encoder = device.createCommandEncoder();
      encoder.copyBufferToBuffer(embeddings.gpuBuffer, 0, staging, 0, staging.size);
      device.queue.submit([encoder.finish()]);
      embeddings.dispose();
      await staging.mapAsync(GPUMapMode.READ);
      const values = new Float32Array(staging.getMappedRange()).slice();
      staging.unmap();
      return values;
    },
    async dispose(): Promise<void> {
      await session.release();
      for (const buffer of [input, staging]) buffer.destroy();
    },
  };
}

async function embed(job: EmbedJob, attention: Attention, capture: boolean): Promise<Trial> {
  const model = await load(await serialize(job, attention), capture);
  const ids = Int32Array.from(job.ids.flat());
  let values: Float32Array;
  // Captured on other ids, so that the check sees what the replays computed.
  for (let i = 0; i < 2; i++) await model.embed(ids.toReversed());
  return {
    async run(count) {
      for (let i = 0; i < count; i++) values = await model.embed(ids);
    },
    output: () => ({ values: [...values] }),
    dispose: () => model.dispose(),
  };
}

/** Capture would only add to a first run. */
async function start(job: EmbedJob, attention: Attention): Promise<Trial> {
  const serialized = await serialize(job, attention);
  const ids = Int32Array.from(job.ids.flat());
  let values: Float32Array;
  return {
    async run() {
      values = await (await load(serialized, false)).embed(ids);
    },
    output: () => ({ values: [...values] }),
  };
}
