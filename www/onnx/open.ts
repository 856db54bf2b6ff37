// Loads the ONNX model among the files that a visitor has picked.
import { SluiceError, type WebGpuContext } from "sluice-gpu";
import { loadOnnx, type OnnxModel } from "sluice-gpu/onnx";
import { loadByFetch } from "../../examples/fetch.js";
import type { Files, Job } from "../../examples/files.js";

/** The names that may be the model. A lone file need not end in .onnx. */
export const modelsAmong = (names: string[]) =>
  names.length === 1 ? names : names.filter((name) => /\.onnx$/i.test(name));

export async function openModel(
  gpu: WebGpuContext,
  files: Files,
  models: string[],
  job: Job,
): Promise<OnnxModel> {
  if (models.length === 0) throw new Error("None of these files ends in .onnx.");
  if (models.length > 1)
    throw new Error(`There are ${models.length} models here: ${models.join(", ")}. Open the files of one.`);
  // External data is named from the model's own folder.
  const [, folder, name] = /^(.*\/|)(.*)$/s.exec(models[0])!;
  const beside: Files = { open: (name, job) => files.open(folder + name, job) };
  return loadByFetch(beside, name, job, (source, options) => loadOnnx(gpu, source, options));
}

/** The operators, attributes and types for whose lack a model was refused. */
export function missingIn(error: unknown): string[] {
  if (!(error instanceof SluiceError && error.code === "unsupported")) return [];
  return /does not have: (.*)\.$/s.exec(error.message)?.[1].split(", ") ?? [];
}
