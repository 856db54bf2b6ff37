// Reads a model's folder as its publisher laid it out: configuration, tokenizer and weights.
import { SluiceError, type Tensor, type WebGpuContext } from "sluice-gpu";
import { damaged, type Files, type Job } from "./files.js";

export interface Parts<Config> {
  config: Config;
  tokenizer: [description: object, config: object];
  tensors: Map<string, Tensor>;
}

/** Lets kernels compile while other things go on. The first run meets any fault again, and reports it. */
export function inBackground(preparing: Promise<void> | undefined): void {
  preparing?.catch(() => {});
}

/**
 * Hands the parts of a model of `type` to `build`, and frees the weights if that fails. `prepare` starts
 * before the weights load.
 */
export async function loadModel<Config, Model>(
  gpu: WebGpuContext,
  type: string,
  files: Files,
  job: Job,
  build: (parts: Parts<Config>) => Model,
  prepare?: (config: Config) => Promise<void>,
): Promise<Model> {
  if (files.tryOut) return files.tryOut((files) => loadModel(gpu, type, files, job, build, prepare), job);

  async function read<T>(name: string, parse: (file: Response) => Promise<T>): Promise<T> {
    return parse(await files.open(name, job)).catch((cause: unknown) => {
      if (!(cause instanceof SyntaxError || (cause instanceof SluiceError && cause.code === "format")))
        throw cause;
      throw damaged(name, cause);
    });
  }
  const json = <T = object>(name: string) => read(name, (file) => file.json() as Promise<T>);

  const config = await json<Config & { model_type?: string }>("config.json");
  if (config?.model_type !== type) {
    throw new Error(
      `config.json describes a model of type "${config?.model_type}", and this needs "${type}".`,
    );
  }
  inBackground(prepare?.(config));
  const tokenizer: [object, object] = [await json("tokenizer.json"), await json("tokenizer_config.json")];
  const onProgress = (done: number, total: number) =>
    job.onProgress?.("Loading the weights", done, total, "bytes");
  const tensors = await read("model.safetensors", (file) =>
    gpu.loadSafetensors(file, { signal: job.signal, onProgress }),
  );
  try {
    return build({ config, tokenizer, tensors });
  } catch (error) {
    for (const tensor of tensors.values()) tensor.dispose();
    throw error;
  }
}
