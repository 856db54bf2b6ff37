// The playground: compiles what the visitor types, and goes on drawing the last kernel that worked.
import { lintGutter } from "@codemirror/lint";
import { openEditor } from "../editor/editor.js";
import { offerProfiler } from "../profiler/panel.js";
import { Animation, sizedCanvas } from "../shell/animation.js";
import { isDeviceLoss } from "../shell/notices.js";
import { followPointer, type Point } from "../shell/pointer.js";
import { startPage } from "../shell/shell.js";
import { Controls } from "./controls.js";
import "./playground.css";
import { showProblem } from "./problems.js";
import julia from "./samples/julia.wgsl";
import ripples from "./samples/ripples.wgsl";
import trails from "./samples/trails.wgsl";
import { Sketch } from "./sketch.js";
import { wgsl } from "./wgsl-mode.js";

const TYPING_PAUSE_MS = 300;

let compile: (() => Promise<void>) | undefined;
let typing: ReturnType<typeof setTimeout> | undefined;
let time = 0;

function compileSoon(delayMs: number): void {
  clearTimeout(typing);
  typing = setTimeout(() => void compile?.(), delayMs);
}

const editor = openEditor({
  label: "WGSL kernel",
  language: wgsl,
  samples: { "A Julia set": julia, Ripples: ripples, "Trails, with state": trails },
  extensions: lintGutter(),
  onChange: (cause) => compileSoon(cause === "edit" ? TYPING_PAUSE_MS : 0),
  onRun: () => ((time = 0), compileSoon(0)),
});

void startPage(async (gpu) => {
  const canvas = sizedCanvas(gpu);
  const [target, controls] = [gpu.bindCanvas(canvas), new Controls()];
  const pointer: Point = [0.5, 0.5];
  let sketch: Sketch | undefined;

  const animation = new Animation(gpu, (seconds) => {
    const given = { size: [canvas.width, canvas.height], time: [(time += seconds)], pointer };
    try {
      sketch?.draw(target, given, (leaf) => controls.read(leaf));
    } catch (error) {
      if (isDeviceLoss(error)) throw error;
      // Such as a `time` that is declared as a vector.
      showProblem(editor, error);
      sketch?.dispose();
      sketch = undefined;
    }
  });

  compile = async () => {
    const { doc } = editor.state;
    const outcome = await Sketch.compile(gpu, doc.toString(), canvas).catch((error: unknown) => ({ error }));
    // The text has changed since, and another compile is on its way.
    if (doc !== editor.state.doc) return outcome instanceof Sketch ? outcome.dispose() : undefined;
    if (!(outcome instanceof Sketch)) return showProblem(editor, outcome.error);
    showProblem(editor);
    sketch?.dispose();
    sketch = outcome;
    const notes = sketch.zeroed.map((name) => `${name} is all zeros: an array or a matrix gets no control.`);
    controls.show(sketch.leaves, notes);
    animation.redraw();
  };

  await compile();
  followPointer(canvas, pointer, () => animation.redraw());
  controls.element.addEventListener("input", () => animation.redraw());
  offerProfiler(gpu, () => animation.redraw());
  return {
    // It may be the visitor's kernel that never ends, so it is not run again unasked.
    restore() {
      sketch?.dispose();
      sketch = undefined;
      showProblem(
        editor,
        "The GPU was lost while this kernel ran. Edit it, or press Ctrl+Enter to run it again.",
      );
      animation.redraw();
    },
  };
});
