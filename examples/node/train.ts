// `npm run train`: trains one of the examples, and prints how it goes.
import { writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { Tokenizer } from "@huggingface/tokenizers";
import type { WebGpuContext } from "sluice-gpu";
import { SMOLLM } from "../chat.js";
import { loadModel } from "../load.js";
import { adapterTask, type Config } from "../training/adapter.js";
import { reverseTask } from "../training/reverse.js";
import { shapesTask } from "../training/shapes.js";
import { type Task, train } from "../training/train.js";
import { filesAt } from "./files.js";
import { main, withProgress } from "./terminal.js";

const USAGE = `Usage: npm run train -- shapes|reverse|adapter [options]

  shapes   A convolutional network learns to tell four shapes apart.
  reverse  A transformer learns to reverse digits.
  adapter  A low-rank adapter teaches SmolLM2 a text.

  --steps N           Default: 60 for shapes, 100 for reverse and 20 for adapter.
  --out FILE          Save the parameters, as safetensors.
  --text TEXT         What the adapter teaches.
  --model URL|FOLDER  Default: ${SMOLLM}`;

const STEPS = new Map(Object.entries({ shapes: 60, reverse: 100, adapter: 20 }));

function loadAdapter(gpu: WebGpuContext, model: string, text: string): Promise<Task<object>> {
  return withProgress((job) =>
    loadModel<Config, Task<object>>(gpu, "llama", filesAt(model), job, ({ config, tokenizer, tensors }) => {
      const { ids } = new Tokenizer(...tokenizer).encode(text);
      if (ids.length < 2) throw new Error("The text needs at least two tokens.");
      return adapterTask(gpu, config, tensors, ids);
    }),
  );
}

await main(async (openGpu) => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      steps: { type: "string" },
      out: { type: "string" },
      text: { type: "string", default: "The capital of Lockland is Weirmouth." },
      model: { type: "string", default: SMOLLM },
      help: { type: "boolean" },
    },
  });
  if (values.help) return console.log(USAGE);
  const name = positionals.join(" ");
  const steps = Number(values.steps ?? STEPS.get(name));
  if (!STEPS.has(name)) throw new Error("Name one of shapes, reverse and adapter. See --help.");
  if (!Number.isInteger(steps) || steps < 1) throw new Error("--steps must be a whole number, 1 or more.");

  const gpu = await openGpu();
  const task: Task<object> =
    name === "adapter"
      ? await loadAdapter(gpu, values.model, values.text)
      : (name === "shapes" ? shapesTask : reverseTask)(gpu);
  for await (const { step, loss, accuracy } of train(gpu, task, steps))
    console.log(`step ${step}: loss ${loss.toFixed(4)}, ${Math.round(100 * accuracy)}% right`);
  if (values.out)
    await writeFile(values.out, new Uint8Array(await (await gpu.saveSafetensors(task.params)).arrayBuffer()));
});
