// Reading TVM's description of a kernel: which of a call's arguments is what.

import { SluiceError } from "../error.js";

/** A kernel as TVM's compiler describes it. */
export interface FunctionInfo {
  /** The entry point. */
  name: string;
  /** For each argument `"handle"`, or a scalar type such as `"int32"` or `"float32"`. */
  arg_types: readonly string[];
  /** The axes whose extents follow the arguments, such as `"blockIdx.x"`, and `paramWriteAccess`. */
  launch_param_tags: readonly string[];
}

/** Places in a call's arguments. @internal */
export interface Signature {
  count: number;
  /** In the order of their bindings. */
  buffers: number[];
  /** In the order of their words in the uniform that follows the buffers. */
  scalars: { at: number; float: boolean }[];
  /** The workgroup count along each axis that has one. */
  grid: { x?: number; y?: number; z?: number };
}

const WRITE_ACCESS = "paramWriteAccess:";

/** @internal */
export function refusal(kernel: string, reason: string): SluiceError {
  return new SluiceError("invalid-argument", `kernel "${kernel}": ${reason}`);
}

/** A call has the typed arguments, and then one extent for each axis among the tags. @internal */
export function readSignature(info: FunctionInfo): Signature {
  if (!Array.isArray(info?.arg_types) || !Array.isArray(info.launch_param_tags)) {
    throw refusal(info?.name, "its function info needs the arrays arg_types and launch_param_tags.");
  }
  const signature: Signature = { count: 0, buffers: [], scalars: [], grid: {} };
  for (const type of info.arg_types as string[]) {
    const at = signature.count++;
    if (type === "handle") signature.buffers.push(at);
    else if (/^(u?int|float)/.test(type)) signature.scalars.push({ at, float: type.startsWith("float") });
    else
      throw refusal(info.name, `argument ${at} has type "${type}"; it must be a handle, int, uint or float.`);
  }
  let flags = 0;
  for (const tag of info.launch_param_tags as string[]) {
    if (/^blockIdx\.[xyz]$/.test(tag)) signature.grid[tag.at(-1) as "x" | "y" | "z"] = signature.count++;
    // The WGSL itself gives the size of a workgroup, and which buffers are written.
    else if (/^threadIdx\.[xyz]$/.test(tag)) signature.count++;
    else if (String(tag).startsWith(WRITE_ACCESS)) flags = tag.match(/\d+|true|false/g)?.length ?? 0;
    else throw refusal(info.name, `the launch tag "${tag}" is not blockIdx, threadIdx or paramWriteAccess.`);
  }
  if (flags !== signature.buffers.length) {
    throw refusal(info.name, `paramWriteAccess has ${flags} flags for ${signature.buffers.length} buffers.`);
  }
  return signature;
}
