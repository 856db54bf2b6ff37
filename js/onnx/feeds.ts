// Checks what a run is given, and makes tensors of it.

import { DeviceBuffer } from "../buffer.js";
import type { WebGpuContext } from "../context.js";
import { refuse, SluiceError } from "../error.js";
import { isRecord } from "../public.js";
import { Tensor } from "../tensor.js";
import type { TensorData } from "../types.js";
import type { OnnxPort } from "./types.js";

/** @internal */
export interface Feed {
  tensor: Tensor;
  /** The run made the tensor, and disposes of it. */
  isOwn: boolean;
  /** No integer in it is larger in size. Arithmetic that this keeps within 32 bits needs no check. */
  bound: number;
  /** Its elements, if they came from the host and are few, so that they need not be read. */
  known?: number[];
}

/** A recording holds for one bound, so there are few: for a mask, for tokens and positions, and for the rest. */
const BOUNDS = [1, 2 ** 20, Infinity];
const MOST_KNOWN = 1024;

const isFloat = (dtype: string) => dtype.includes("float");

function fromHost(gpu: WebGpuContext, { dtype }: OnnxPort, given: object): Feed {
  const { data, shape, ...others } = given as { data?: TensorData; shape?: number[] };
  if (data === undefined || Object.keys(others).length > 0)
    refuse("it must be a Tensor, or { data, shape }.");
  // A tensor over a buffer would follow later writes to it.
  const tensor = gpu.keep(
    data instanceof DeviceBuffer
      ? gpu.scope(() => gpu.tensor(data, { shape, dtype }).clone())
      : gpu.tensor(data, { shape, dtype }),
  );
  const elements = (ArrayBuffer.isView(data) ? data : [data].flat(8)) as ArrayLike<unknown>;
  const isListed = elements.length === tensor.size && typeof elements[0] !== "object";
  if (!isListed || isFloat(dtype)) return { tensor, isOwn: true, bound: Infinity };
  let most = 0;
  // The bytes of an image are many, and never overflow.
  if (dtype.endsWith("32"))
    for (let at = 0; at < elements.length; at++) most = Math.max(most, Math.abs(Number(elements[at])));
  const bound = dtype.endsWith("32") ? (BOUNDS.find((bound) => most <= bound) ?? Infinity) : Infinity;
  return {
    tensor,
    isOwn: true,
    bound,
    known: elements.length > MOST_KNOWN ? undefined : Array.from(elements, Number),
  };
}

function feedOf(gpu: WebGpuContext, port: OnnxPort, given: unknown, mustLast: boolean): Feed {
  if (!(given instanceof Tensor)) return fromHost(gpu, port, Object(given));
  const tensor = given.$raw();
  if (tensor.$home !== gpu.$home) refuse("the tensor belongs to another context.");
  if (tensor.dtype !== port.dtype && !(isFloat(tensor.dtype) && isFloat(port.dtype))) {
    const origin = port.onnxType === port.dtype ? "" : ` (the model's ${port.onnxType})`;
    refuse(`it must be ${port.dtype}${origin}, not ${tensor.dtype}.`);
  }
  // Left lazy, it would be computed again by each node that reads it.
  tensor.realize();
  return { tensor: mustLast ? gpu.keep(tensor.clone()) : tensor, isOwn: mustLast, bound: Infinity };
}

/** @internal */
export function release(feeds: Feed[]): void {
  for (const { tensor, isOwn } of feeds) if (isOwn) tensor.dispose();
}

/** One for each of `inputs`. With `mustLast` they outlive the call, as copies. @internal */
export function takeFeeds(
  gpu: WebGpuContext,
  inputs: readonly OnnxPort[],
  given: unknown,
  mustLast: boolean,
): Feed[] {
  const names = () => inputs.map(({ name }) => `"${name}"`).join(", ") || "none";
  if (!isRecord(given)) {
    refuse(`run() takes an object with a tensor for each input: ${names()}.`);
  }
  const named = new Map(Object.entries(given as object));
  for (const { name } of inputs) {
    if (named.get(name) === undefined)
      refuse(`input "${name}" is missing. The model's inputs are: ${names()}.`);
  }
  if (named.size > inputs.length) {
    const stranger = [...named.keys()].find((key) => !inputs.some(({ name }) => name === key));
    refuse(`there is no input "${stranger}". The model's inputs are: ${names()}.`);
  }
  const feeds: Feed[] = [];
  for (const port of inputs) {
    try {
      feeds.push(feedOf(gpu, port, named.get(port.name), mustLast));
    } catch (error) {
      release(feeds);
      throw error instanceof SluiceError
        ? new SluiceError(error.code, `input "${port.name}": ${error.message}`)
        : error;
    }
  }
  return feeds;
}
