// The functions that python/sluice_gpu/_training.py calls. Lists of tensors cross as ids in JSON.

import type { Optimizer, Tensor, WebGpuContext } from "../index.js";
import type { Table } from "./table.js";

/** A Python function. Pyodide frees the proxy when the call that it was given to returns, unless it is copied. */
interface Body {
  (ids?: string): string | undefined;
  copy(): Body;
  destroy(): void;
}

/** `run` gives the tensors of a body, and `unlessRaised` gives nothing if that raised. @internal */
export function trainingHost(
  current: () => WebGpuContext,
  table: Table<{ dispose(): void }>,
  run: (body: () => string | undefined) => Tensor[],
  unlessRaised: <T>(call: () => T) => T | undefined,
) {
  const tensorsOf = (ids: string) => (JSON.parse(ids) as number[]).map((id) => table.get(id) as Tensor);
  const idsOf = (tensors: Tensor[]) => JSON.stringify(tensors.map((tensor) => table.add(tensor)));
  /** The custom gradients of the outermost call that is open. */
  let backwards: Body[] | undefined;

  return {
    differentiate(params: string, body: Body) {
      const outer = backwards;
      const own = (backwards ??= []);
      const differentiated = current().valueAndGrad((tensors: Tensor[]) => {
        const [loss, ...extra] = run(() => body(idsOf(tensors)));
        return [loss, extra];
      });
      try {
        return unlessRaised(() => idsOf(differentiated(tensorsOf(params))[1]));
      } finally {
        backwards = outer;
        if (!outer) own.forEach((backward) => backward.destroy());
      }
    },
    checkpoint: (body: Body) => unlessRaised(() => void current().checkpoint(run)(body)),
    /** It gives nothing if no gradient is being taken. */
    customGrad(inputs: string, forward: Body, lent: Body) {
      if (!backwards) return;
      const backward = lent.copy();
      backwards.push(backward);
      const custom = current().customGrad({
        // Python frees what it is given, and what it gives.
        forward: (...tensors: Tensor[]) =>
          run(() => forward(idsOf(tensors.map((each) => each.clone()))))[0].clone(),
        backward: (grad, tensors, output) => run(() => backward(idsOf([grad, output, ...tensors]))),
      });
      return unlessRaised(() => table.add(custom(...tensorsOf(inputs))));
    },
    state: (id: number) =>
      JSON.stringify(
        Array.from((table.get(id) as Optimizer).state, ([name, each]) => [name, table.add(each)]),
      ),
  };
}
