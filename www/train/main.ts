// The training page: replays one recorded step over and over, plots the loss, and saves the weights.
import { Tensor } from "sluice-gpu";
import { reverseTask } from "../../examples/training/reverse.js";
import { shapesTask } from "../../examples/training/shapes.js";
import { type Progress, type Task, train } from "../../examples/training/train.js";
import "../shell/field.css";
import { Jobs, type PageJob } from "../shell/jobs.js";
import { offerProfiler } from "../profiler/panel.js";
import { isSoftware } from "../shell/adapter.js";
import { byId } from "../shell/dom.js";
import { saveFile } from "../shell/files.js";
import { keepFocus } from "../shell/keyboard.js";
import { isDeviceLoss, messageOf, notify } from "../shell/notices.js";
import { startPage } from "../shell/shell.js";
import { plot } from "./plot.js";
import "./train.css";

const TASKS = { shapes: shapesTask, reverse: reverseTask };
/** The page waits for the GPU to plot, and only then hears of Stop. */
const REPORTS = 250;

const tensorsOf = (tree: object): Tensor[] =>
  tree instanceof Tensor ? [tree] : Object.values(tree).flatMap(tensorsOf);

const describe = ({ step, loss, accuracy }: Progress) =>
  `step ${step}: loss ${loss.toFixed(3)}, ${Math.round(100 * accuracy)}% right`;

void startPage((gpu) => {
  const jobs = new Jobs({ run: { start: ["run"], stop: "stop" } });
  const [field, save] = [byId("steps", HTMLInputElement), byId("save", HTMLButtonElement)];
  let trained: { name: string; params: object } | undefined;

  function hold(next: typeof trained): void {
    for (const tensor of tensorsOf(trained?.params ?? [])) tensor.dispose();
    trained = next;
    keepFocus(() => (save.disabled = !next), byId("run", HTMLElement));
  }

  async function run({ signal, show }: PageJob): Promise<string> {
    const [name, steps] = [byId("task", HTMLSelectElement).value as keyof typeof TASKS, field.valueAsNumber];
    const task: Task<object> = TASKS[name](gpu);
    hold({ name, params: task.params });
    const reports: Progress[] = [];
    plot(reports, steps);
    let [since, speed] = [0, ""];
    for await (const report of train(gpu, task, steps, REPORTS)) {
      // The first step also compiles, and so is not timed.
      if (reports.push(report) === 1) since = performance.now();
      else
        speed = `, at ${((1000 * (report.step - 1)) / (performance.now() - since)).toFixed(1)} steps a second`;
      plot(reports, steps);
      show(describe(report) + speed, report.step / steps);
      if (signal.aborted) break;
    }
    return `${signal.aborted ? "Stopped at" : "Trained to"} ${describe(reports.at(-1)!)}${speed}.`;
  }

  byId("training", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    jobs.start("run", "Training…", run);
  });
  save.addEventListener("click", () => {
    const { name, params } = trained!;
    gpu.saveSafetensors(params).then(
      (file) => saveFile(`${name}.safetensors`, file),
      (error) =>
        isDeviceLoss(error) || notify("job", "error", `It could not be saved: ${messageOf(error)}`, save),
    );
  });
  field.valueAsNumber = isSoftware(gpu) ? 100 : 1000;
  plot([], field.valueAsNumber);
  offerProfiler(gpu);
  return { restore: () => hold(undefined) };
});
