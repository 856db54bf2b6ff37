// The photo lab: joins the controls to the darkroom, with one frame in flight at a time.
import { offerProfiler } from "../profiler/panel.js";
import { byId, setText } from "../shell/dom.js";
import { dismiss, isDeviceLoss, messageOf, notify } from "../shell/notices.js";
import { startPage } from "../shell/shell.js";
import { Darkroom } from "./darkroom.js";
import { onFile } from "./files.js";
import "./photo-lab.css";
import { decodePicture, paintPicture, type Picture } from "./pictures.js";
import { showCosts, showHistogram } from "./readouts.js";
import { onSettings, readSettings } from "./sliders.js";

void startPage(async (gpu) => {
  const canvas = byId("picture", HTMLCanvasElement);
  const darkroom = await Darkroom.open(gpu, canvas);
  let picture = paintPicture();
  let onDevice: Picture | undefined;
  let latestFile: File | undefined;
  let stale = false;
  let drawing = false;

  async function drawFrame(): Promise<void> {
    if (onDevice !== picture) {
      darkroom.load(picture.pixels);
      onDevice = picture;
      setText("caption", picture.caption);
    }
    const before = gpu.stats();
    const start = performance.now();
    showHistogram(await darkroom.develop(readSettings()));
    showCosts(before, gpu.stats(), performance.now() - start);
    dismiss("frame");
  }

  function reportFailure(error: unknown): void {
    // What failed may have been the upload.
    onDevice = undefined;
    if (!isDeviceLoss(error)) notify("frame", "error", `The picture could not be drawn: ${messageOf(error)}`);
  }

  // A slider can move faster than a slow GPU draws, so the moves made during a frame become one next frame.
  async function redraw(): Promise<void> {
    stale = true;
    if (drawing) return;
    drawing = true;
    canvas.ariaBusy = "true";
    while (stale) {
      stale = false;
      await drawFrame().catch(reportFailure);
    }
    drawing = false;
    canvas.ariaBusy = "false";
  }

  async function takeFile(file: File): Promise<void> {
    latestFile = file;
    const decoded = await decodePicture(file).catch(() => undefined);
    // A small file can overtake a large one that was chosen before it.
    if (file !== latestFile) return;
    if (!decoded) {
      return notify(
        "file",
        "error",
        `“${file.name}” is not an image that this browser can read. Try a JPEG or a PNG.`,
      );
    }
    dismiss("file");
    picture = decoded;
    await redraw();
  }

  onSettings(() => void redraw());
  onFile((file) => void takeFile(file));
  offerProfiler(gpu, () => void redraw());
  void redraw();
  return {
    restore() {
      onDevice = undefined;
      void redraw();
    },
  };
});
