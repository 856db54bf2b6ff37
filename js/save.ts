// Writing a safetensors file.

import type { WebGpuContext } from "./context.js";
import { refuse } from "./error.js";
import { isRecord } from "./public.js";
import { named } from "./tree.js";
import type { DType } from "./types.js";

/** Wide types come first in a file, so that every tensor is aligned. */
const CODES: Record<DType, string> = {
  float32: "F32",
  int32: "I32",
  uint32: "U32",
  float16: "F16",
  bfloat16: "BF16",
  int8: "I8",
  uint8: "U8",
  bool: "BOOL",
};

/** @internal */
export async function saveSafetensors(
  gpu: WebGpuContext,
  value: unknown,
  options: { metadata?: Record<string, string> } = {},
): Promise<Blob> {
  if (!isRecord(options)) refuse("the options must be a plain object.");
  const { metadata, ...others } = options;
  const [tensors, [surplus]] = [named(value, "tensors"), Object.keys(others)];
  if (surplus) refuse(`there is no option "${surplus}". There is: metadata.`);
  if (tensors.has("") || tensors.has("__metadata__"))
    refuse('each tensor needs a name, other than "__metadata__".');
  const isText = (each: unknown) => typeof each === "string";
  if (metadata != null && !(isRecord(metadata) && Object.values(metadata).every(isText)))
    refuse("metadata must be an object of strings.");
  const entries: [string, unknown][] = metadata ? [["__metadata__", metadata]] : [];
  const reads = [];
  let end = 0;
  for (const [dtype, code] of Object.entries(CODES)) {
    for (const [name, tensor] of tensors) {
      if (tensor.dtype !== dtype) continue;
      if (tensor.$raw().$home !== gpu.$home) refuse(`tensor "${name}" belongs to another context.`);
      const { buffer, shape } = tensor;
      entries.push([name, { dtype: code, shape, data_offsets: [end, (end += buffer.byteLength)] }]);
      reads.push(buffer.read());
    }
  }
  const header = new Blob([JSON.stringify(Object.fromEntries(entries))]);
  const padding = " ".repeat(-header.size & 7);
  const length = new BigUint64Array([BigInt(header.size + padding.length)]);
  return new Blob([length, header, padding, ...(await Promise.all(reads))]);
}
