// The Python page: joins the editor, the output and the canvas to the interpreter.
import { python } from "@codemirror/legacy-modes/mode/python";
import { openEditor } from "../editor/editor.js";
import { offerProfiler } from "../profiler/panel.js";
import { byId, create } from "../shell/dom.js";
import { messageOf } from "../shell/notices.js";
import { startPage } from "../shell/shell.js";
import { type Print, startPython } from "./interpreter.js";
import "./python.css";
import { samples } from "./samples.js";

// A loop that prints must not grow the page without end.
const MOST_PIECES = 2000;

const button = byId("run", HTMLButtonElement);
const output = byId("output", HTMLElement);
const status = byId("status", HTMLElement);

const print: Print = (text, stream) => {
  output.append(create("span", { className: stream }, text));
  if (output.childElementCount > MOST_PIECES) output.firstElementChild!.remove();
};

const editor = openEditor({
  label: "Python program",
  language: python,
  samples,
  onRun: () => button.click(),
});

void startPage(async (gpu) => {
  status.textContent = "Loading Python…";
  const run = await startPython(gpu, byId("canvas", HTMLCanvasElement), print).finally(
    () => (status.textContent = ""),
  );

  async function runProgram(): Promise<void> {
    button.disabled = true;
    output.replaceChildren();
    status.textContent = "Running…";
    const [before, start] = [gpu.stats(), performance.now()];
    const succeeded = await run(editor.state.doc.toString()).catch((error) =>
      print(messageOf(error), "stderr"),
    );
    const [after, ms] = [gpu.stats(), Math.round(performance.now() - start)];
    status.textContent =
      `${succeeded ? "Done" : "Failed"} in ${ms} ms. ` +
      `Dispatches: ${after.dispatches - before.dispatches}. Submits: ${after.submits - before.submits}.`;
    output.scrollTop = output.scrollHeight;
    button.disabled = false;
  }

  button.addEventListener("click", () => void runProgram());
  offerProfiler(gpu, () => button.click());
  void runProgram();
  // No tensor outlives its run, so there is nothing to make again.
  return { restore: () => void (status.textContent = "Run the program again.") };
});
