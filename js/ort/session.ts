// A model behind the interface that ONNX Runtime asks of a back end.

import type { InferenceSession, InferenceSessionHandler, Tensor as Value } from "onnxruntime-common";
import { SluiceError, type SluiceErrorCode, Tensor, type WebGpuContext } from "../index.js";
import { loadOnnx, type OnnxFeed } from "../onnx/index.js";
import { dataOf, fill, GPU_TYPES, isType, onGpu, toFeed, type Type } from "./values.js";

type Options = InferenceSession.SessionOptions;
type Metadata = InferenceSession.TensorValueMetadata;

function fail(code: SluiceErrorCode, message: string): never {
  throw new SluiceError(code, message);
}

const noProfile = () => fail("unsupported", "ONNX Runtime's profiling is not supported. Use gpu.profile().");

/** The names of the outputs that stay on the GPU. */
function outputsOnGpu({ preferredOutputLocation: wish }: Options, outputs: Metadata[]): Set<string> {
  const wishes =
    typeof wish === "string" ? outputs.map(({ name }) => [name, wish]) : Object.entries(wish ?? {});
  for (const [name, location] of wishes) {
    if (!["cpu", "cpu-pinned", "gpu-buffer"].includes(location))
      fail("unsupported", `An output's location is "cpu" or "gpu-buffer", not "${location}".`);
    // transformers.js names every cache that a model of its kind may have.
    const type = outputs.find((output) => output.name === name)?.type;
    if (type && location === "gpu-buffer" && !GPU_TYPES.includes(type))
      fail("unsupported", `The output "${name}" is ${type}, and a GPU buffer holds ${GPU_TYPES.join(", ")}.`);
  }
  return new Set(wishes.filter(([, location]) => location === "gpu-buffer").map(([name]) => name));
}

/** `Own` is the class of its results. Without it they are plain objects, which the session turns into its own. */
export async function openSession(
  gpu: WebGpuContext,
  source: string | Uint8Array,
  options: Options,
  Own: typeof Value | undefined,
): Promise<InferenceSessionHandler> {
  if (options.enableProfiling) noProfile();
  if (options.optimizedModelFilePath) fail("unsupported", "optimizedModelFilePath is not supported.");
  const files = (options.externalData ?? []).map((file) =>
    typeof file === "string" ? [file, file] : [file.path, file.data],
  );
  const model = await loadOnnx(gpu, source, { externalData: Object.fromEntries(files) });

  const fixed = new Map(Object.entries(options.freeDimensionOverrides ?? {}));
  const [inputs, outputs] = [model.inputs, model.outputs].map((all) =>
    all.map(({ name, onnxType: type, shape }): Metadata => {
      const sizes = (shape ?? []).map((size) => fixed.get(size as string) ?? size);
      return { name, isTensor: true, type: type as Type, shape: sizes };
    }),
  );
  let staying: Set<string>;
  try {
    for (const { name, type } of [...inputs, ...outputs])
      if (!isType(type))
        fail("unsupported", `"${name}" is ${type}, which no tensor of this interface holds.`);
    staying = outputsOnGpu(options, outputs);
  } catch (error) {
    model.dispose();
    throw error;
  }

  function checkFeed(name: string, value: Value): void {
    const wanted = inputs.find((input) => input.name === name)?.type ?? value?.type;
    if (value?.type !== wanted || !isType(wanted))
      fail("invalid-argument", `The input "${name}" must be a Tensor of ${wanted}, not of ${value?.type}.`);
  }

  async function deliver(name: string, tensor: Tensor, target: Value | null): Promise<Value> {
    const [type, dims] = [outputs.find((output) => output.name === name)!.type as Type, tensor.shape];
    if (target) {
      const [wanted, given] = [`${type} [${dims.join(", ")}]`, `${target.type} [${target.dims.join(", ")}]`];
      if (given !== wanted)
        fail("invalid-argument", `The output "${name}" is ${wanted}, and its tensor is ${given}.`);
      return fill(gpu, target, tensor, name);
    }
    return { type, dims, data: await dataOf(gpu, tensor, type) } as unknown as Value;
  }

  return {
    inputNames: inputs.map(({ name }) => name),
    outputNames: outputs.map(({ name }) => name),
    inputMetadata: inputs,
    outputMetadata: outputs,
    startProfiling: noProfile,
    endProfiling() {},
    dispose: () => Promise.resolve(model.dispose()),

    async run(feeds, fetches, { terminate }) {
      if (terminate) fail("invalid-state", "The run's option `terminate` is set.");
      const given = Object.entries(feeds).filter(([, value]) => value !== undefined);
      for (const [name, value] of given) checkFeed(name, value);
      const checks: Promise<void>[] = [];
      let fed: Record<string, OnnxFeed> = {};
      let made: Record<string, Tensor> = {};
      try {
        fed = gpu.scope(() =>
          Object.fromEntries(given.map(([name, value]) => [name, toFeed(gpu, value, name, checks)])),
        );
        if (checks.length > 0) await Promise.all(checks);
        made = { ...(await model.run(fed)) };
        const names = Object.keys(fetches);
        const stays = (name: string) => staying.has(name) && !fetches[name];
        const values = await Promise.all(
          names.map(async (name) => (stays(name) ? undefined : deliver(name, made[name], fetches[name]))),
        );
        const results = names.map((name, at) => {
          const [tensor, { type }] = [made[name], outputs.find((output) => output.name === name)!];
          if (stays(name)) delete made[name];
          return [name, values[at] ?? onGpu(gpu, tensor, type as Type, Own)];
        });
        // The user's own commands may come next.
        gpu.flushCommands();
        return Object.fromEntries(results);
      } finally {
        for (const check of checks) check.catch(() => {});
        for (const tensor of [...Object.values(fed), ...Object.values(made)])
          if (tensor instanceof Tensor) tensor.dispose();
      }
    },
  };
}
