// The Python page: joins the editor, the output and the canvas to the interpreter.
import { byId } from "../shell/dom.js";
import { messageOf } from "../shell/notices.js";
import { startPage } from "../shell/shell.js";
import { type Print, startPython } from "./interpreter.js";
import "./python.css";
import { samples } from "./samples.js";

// A loop that prints must not grow the page without end.
const MOST_PIECES = 2000;

const form = byId("program", HTMLFormElement);
const editor = byId("editor", HTMLTextAreaElement);
const choice = byId("sample", HTMLSelectElement);
const button = byId("run", HTMLButtonElement);
const output = byId("output", HTMLElement);
const status = byId("status", HTMLElement);

const print: Print = (text, stream) => {
  output.append(Object.assign(document.createElement("span"), { textContent: text, className: stream }));
  if (output.childElementCount > MOST_PIECES) output.firstElementChild!.remove();
};

/** What the visitor has made of each sample, so that choosing another loses nothing. */
const drafts = { ...samples };
choice.append(...Object.keys(samples).map((title) => new Option(title)));
editor.value = drafts[choice.value];
choice.onchange = () => (editor.value = drafts[choice.value]);
editor.oninput = () => (drafts[choice.value] = editor.value);
editor.onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  button.click();
};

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
    const succeeded = await run(editor.value).catch((error) => print(messageOf(error), "stderr"));
    const [after, ms] = [gpu.stats(), Math.round(performance.now() - start)];
    status.textContent =
      `${succeeded ? "Done" : "Failed"} in ${ms} ms. ` +
      `Dispatches: ${after.dispatches - before.dispatches}. Submits: ${after.submits - before.submits}.`;
    output.scrollTop = output.scrollHeight;
    button.disabled = false;
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    void runProgram();
  };
  void runProgram();
  // No tensor outlives its run, so there is nothing to make again.
  return { restore: () => void (status.textContent = "Run the program again.") };
});
