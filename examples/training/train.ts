// The loop that the training examples share: a whole step, with its data and its optimiser, is one replay.
import type { Tensor, WebGpuContext } from "sluice-gpu";

export interface Task<Params extends object> {
  params: Params;
  /** The highest learning rate. */
  rate: number;
  /** The loss of a batch, and the share of it that the model gets right. */
  measure(params: Params): [loss: Tensor, accuracy: Tensor];
}

export interface Progress {
  step: number;
  loss: number;
  accuracy: number;
}

/** Changes the task's parameters in place. It waits for the GPU only to report, about `reports` times. */
export async function* train<Params extends object>(
  gpu: WebGpuContext,
  task: Task<Params>,
  steps: number,
  reports = 10,
): AsyncGenerator<Progress> {
  const optimizer = gpu.adamW(task.params, { clipNorm: 1 });
  const sequence = gpu.record(() => {
    const [measures, grads] = gpu.valueAndGrad((params: Params) => task.measure(params))(task.params);
    optimizer.step(grads);
    return measures;
  });
  try {
    for (let step = 1; step <= steps; step++) {
      // It rises for a tenth of the steps, and then falls.
      optimizer.rate = task.rate * Math.min((10 * step) / steps, 1.1 - step / steps);
      sequence.submit();
      if (step > 1 && step < steps && step % Math.ceil(steps / reports) !== 0) continue;
      const [loss, accuracy] = await Promise.all(sequence.result.map((measure) => measure.item()));
      yield { step, loss, accuracy };
    }
  } finally {
    sequence.dispose();
    optimizer.dispose();
  }
}

/** Makes weights whose first axis has the outputs, at a scale that keeps that of their inputs. Each has its own seed. */
export function initializer(gpu: WebGpuContext): (...shape: number[]) => Tensor {
  let seed = 0;
  return (...shape) => {
    const inputs = shape.slice(1).reduce((product, side) => product * side);
    return gpu.scope(() => gpu.randn(shape, { seed: seed++ }).mul(inputs ** -0.5));
  };
}
