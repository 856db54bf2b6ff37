// The functions that `valueAndGrad` and `customGrad` make. The wasm sees flat lists of tensors.

import type { WebGpuContext } from "./context.js";
import { refuse, restack } from "./error.js";
import { Tensor } from "./tensor.js";
import { mapTree } from "./tree.js";

/** What a function whose gradient is taken returns: a single float, perhaps with anything else. */
export type Loss = Tensor | readonly [Tensor, unknown];

/** A function, and its gradient. */
export interface CustomGrad<Inputs extends unknown[]> {
  /** Computes the output, in any way. Every tensor that needs a gradient must be one of `inputs`. */
  forward(...inputs: Inputs): Tensor;
  /** The gradient of each input, in its place, or of the only one. `null` stands for zeros. */
  backward(
    outputGrad: Tensor,
    inputs: Inputs,
    output: Tensor,
  ): Tensor | readonly (Tensor | null | undefined)[];
}

type Callable = (...given: never[]) => unknown;

/** `call`, which stands for values of these `kinds`, with errors whose stacks start at its caller. @internal */
export function wrapping<Call extends Callable>(kinds: string[], call: Call): Call {
  if (kinds.some((kind) => kind !== "function")) refuse("gradients are taken of functions.");
  return ((...given) => {
    try {
      return call(...given);
    } catch (error) {
      throw restack(error);
    }
  }) as Call;
}

/** The tensors of `ids`, one for each call. */
function taking({ $home }: WebGpuContext, ids: number[]): () => Tensor {
  let at = 0;
  return () => new Tensor($home, ids[at++]);
}

/** `give` makes the result, of that of `fn` and the gradients. @internal */
export function differentiated<Params, Rest extends unknown[], Result, Given>(
  gpu: WebGpuContext,
  fn: (params: Params, ...rest: Rest) => Result,
  give: (result: Result, grads: Params) => Given,
): (params: Params, ...rest: Rest) => Given {
  return wrapping([typeof fn], (params, ...rest) =>
    gpu.$home.core.scope(() => {
      const tensors: Tensor[] = [];
      // The function may change the structure that it is given, or the caller's.
      const form = mapTree(params, "params", (tensor) => (tensors.push(tensor), tensor));
      const rebuilt = (ids: number[]) => mapTree(form, "params", taking(gpu, ids));
      let result!: Result;
      const ids = gpu.$home.core.differentiate(
        tensors,
        (ids: number[]) => (result = fn(rebuilt(ids), ...rest)),
      );
      return give(result, rebuilt(ids));
    }),
  );
}

/** @internal */
export function customGrad<Inputs extends unknown[]>(
  gpu: WebGpuContext,
  custom: CustomGrad<Inputs>,
): (...inputs: Inputs) => Tensor {
  return wrapping([typeof custom?.forward, typeof custom?.backward], (...inputs) => {
    const places = [...inputs.keys()].filter((at) => inputs[at] instanceof Tensor);
    const rebuilt = (next: () => Tensor) =>
      inputs.map((input) => (input instanceof Tensor ? next() : input)) as Inputs;
    const id = gpu.$home.core.customGrad(
      places.map((at) => inputs[at]),
      (ids: number[]) => [custom.forward(...rebuilt(taking(gpu, ids)))],
      (ids: number[]) => {
        const next = taking(gpu, ids);
        const [outputGrad, output, own] = [next(), next(), rebuilt(next)];
        const grads = [custom.backward(outputGrad, own, output)].flat();
        if (grads.length > own.length)
          refuse(`backward gave ${grads.length} gradients for ${own.length} inputs.`);
        return places.map((at) =>
          grads[at] === null ? gpu.zeros((own[at] as Tensor).shape) : (grads[at] ?? null),
        );
      },
    );
    return id ? new Tensor(gpu.$home, id) : custom.forward(...inputs);
  });
}
