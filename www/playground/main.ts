// The playground: compiles what the visitor types, and goes on drawing the last kernel that worked.
import { lintGutter } from "@codemirror/lint";
import { Editor } from "../editor/editor.js";
import { onPicture } from "../pictures/choose.js";
import { paintPicture } from "../pictures/painted.js";
import { offerProfiler } from "../profiler/panel.js";
import { Animation, sizedCanvas } from "../shell/animation.js";
import { byId, setText } from "../shell/dom.js";
import { MODIFIER } from "../shell/keyboard.js";
import { dismiss, isDeviceLoss } from "../shell/notices.js";
import { followPointer, type Point } from "../shell/pointer.js";
import { startPage } from "../shell/shell.js";
import { Controls } from "./controls.js";
import { drawFirstFrame, hungLastTime } from "./hangs.js";
import "./playground.css";
import { showProblem } from "./problems.js";
import julia from "./samples/julia.wgsl";
import lens from "./samples/lens.wgsl";
import ripples from "./samples/ripples.wgsl";
import trails from "./samples/trails.wgsl";
import { offerSharing, retireLinks } from "./sharing.js";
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

const editor = new Editor({
  page: "playground",
  label: "WGSL kernel",
  language: wgsl,
  samples: {
    "A Julia set": julia,
    Ripples: ripples,
    "Trails, with state": trails,
    "A lens, with textures": lens,
  },
  extensions: lintGutter(),
  onChange: (cause) => (retireLinks(editor), compileSoon(cause === "edit" ? TYPING_PAUSE_MS : 0)),
  onRun: () => ((time = 0), compileSoon(0)),
});
const linkOpened = offerSharing(editor);

void startPage(async (gpu) => {
  const canvas = sizedCanvas(gpu);
  const target = gpu.bindCanvas(canvas);
  const controls = new Controls((key, values) => {
    editor.set(key, values);
    retireLinks(editor);
    animation.redraw();
  });
  const pointer: Point = [0.5, 0.5];
  let picture = paintPicture().pixels;
  let sketch: Sketch | undefined;
  let drawn: Sketch | undefined;

  const animation = new Animation(gpu, (seconds) => {
    const given = { size: [canvas.width, canvas.height], time: [(time += seconds)], pointer, picture };
    const draw = () => sketch?.draw(target, given, (leaf) => controls.read(leaf));
    try {
      if (sketch && sketch !== drawn) drawFirstFrame(gpu.device.queue, draw);
      else draw();
      drawn = sketch;
    } catch (error) {
      if (isDeviceLoss(error)) throw error;
      // Such as a `time` that is declared as a vector.
      showProblem(editor.view, error);
      sketch?.dispose();
      sketch = undefined;
    }
  });

  await linkOpened;
  compile = async () => {
    const { doc } = editor.view.state;
    const outcome = await Sketch.compile(gpu, doc.toString(), canvas).catch((error: unknown) => ({ error }));
    // The text has changed since, and another compile is on its way.
    if (doc !== editor.view.state.doc) return outcome instanceof Sketch ? outcome.dispose() : undefined;
    if (!(outcome instanceof Sketch)) return showProblem(editor.view, outcome.error);
    showProblem(editor.view);
    sketch?.dispose();
    sketch = outcome;
    const notes = sketch.zeroed.map((name) => `${name} is all zeros: an array or a matrix gets no control.`);
    setText("zeroed", notes.join(" "));
    controls.show(sketch.leaves, editor.draft.settings);
    byId("choose", HTMLElement).hidden = !sketch.takesPicture;
    if (!sketch.takesPicture) dismiss("file");
    animation.redraw();
  };

  // It may be the visitor's kernel that never ends, so it is not run again unasked.
  const holdBack = (why: string) =>
    showProblem(editor.view, `${why} Edit it, or press ${MODIFIER}+Enter to run it again.`);
  if (hungLastTime()) holdBack("A kernel had not finished when you left.");
  else await compile();
  followPointer(canvas, pointer, () => animation.redraw());
  onPicture(({ pixels }) => ((picture = pixels), animation.redraw()));
  offerProfiler(gpu, () => animation.redraw());
  return {
    restore() {
      sketch?.dispose();
      sketch = undefined;
      holdBack("The GPU was lost while this kernel ran.");
      animation.redraw();
    },
  };
});
