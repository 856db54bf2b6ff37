// The Python page: joins the editor, the output and the canvas to the interpreter's worker.
import { python as language } from "@codemirror/legacy-modes/mode/python";
import { Editor } from "../editor/editor.js";
import { offerProfilerOf } from "../profiler/panel.js";
import { byId, setText } from "../shell/dom.js";
import { keepFocus } from "../shell/keyboard.js";
import { messageOf } from "../shell/notices.js";
import { startPage } from "../shell/shell.js";
import type { Outcome } from "./messages.js";
import { Output } from "./output.js";
import "./python.css";
import { RemotePython } from "./remote.js";
import { samples } from "./samples.js";

const [runButton, stopButton] = ["run", "stop"].map((id) => byId(id, HTMLButtonElement));
const output = new Output();
const editor = new Editor({
  page: "python",
  label: "Python program",
  language,
  samples,
  onRun: () => runButton.click(),
});

function showRunning(running: boolean): void {
  keepFocus(() => ([runButton.disabled, stopButton.disabled] = [running, !running]), runButton, stopButton);
}

/** A canvas can be handed to a worker only once. */
function freshCanvas(): OffscreenCanvas {
  const old = byId("canvas", HTMLCanvasElement);
  const canvas = old.cloneNode() as HTMLCanvasElement;
  old.replaceWith(canvas);
  return canvas.transferControlToOffscreen();
}

function describe({ succeeded, ms, dispatches, submits }: Outcome): string {
  return `${succeeded ? "Done" : "Failed"} in ${Math.round(ms)} ms. Dispatches: ${dispatches}. Submits: ${submits}.`;
}

void startPage(async () => {
  const python = new RemotePython((pieces) => output.add(pieces));
  let lastRun: string | undefined;

  async function run(): Promise<void> {
    showRunning(true);
    output.clear();
    setText("status", "Loading Python…");
    try {
      lastRun = editor.draft.code;
      const outcome = await python.run(lastRun, freshCanvas(), () => setText("status", "Running…"));
      setText("status", outcome ? describe(outcome) : "Stopped.");
    } catch (error) {
      output.add([{ text: messageOf(error), stream: "stderr" }]);
      setText("status", "Failed. The next run gets a new Python.");
    }
    showRunning(false);
  }

  setText("status", "Loading Python…");
  await python.loaded.finally(() => setText("status", ""));
  runButton.addEventListener("click", () => {
    void run();
    for (const id of ["stage", "output", "run"]) byId(id, HTMLElement).scrollIntoView({ block: "nearest" });
  });
  stopButton.addEventListener("click", () => python.stop());
  offerProfilerOf(
    (report) => python.time(report),
    () => void (editor.draft.code === lastRun && !runButton.disabled && run()),
  );
  showRunning(false);
  // The visitor's own program may be the reason that they reloaded.
  if (editor.isUntouched) void run();
  else setText("status", "This is your draft, as you left it.");
  // The worker replaces its own device.
  return { restore() {} };
});
