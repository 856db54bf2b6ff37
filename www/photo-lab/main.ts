// The photo lab: joins the controls to the darkroom, with one frame in flight at a time.
import { onPicture } from "../pictures/choose.js";
import { paintPicture } from "../pictures/painted.js";
import type { Picture } from "../pictures/picture.js";
import { offerProfiler } from "../profiler/panel.js";
import { byId, setText } from "../shell/dom.js";
import { dismiss, isDeviceLoss, messageOf, notify } from "../shell/notices.js";
import { startPage } from "../shell/shell.js";
import { Camera } from "./camera.js";
import { Darkroom } from "./darkroom.js";
import "./photo-lab.css";
import { showCosts, showHistogram } from "./readouts.js";
import { offerSave } from "./save.js";
import { onSettings, readSettings } from "./sliders.js";

void startPage(async (gpu) => {
  const canvas = byId("picture", HTMLCanvasElement);
  const darkroom = await Darkroom.open(gpu, canvas);
  const camera = new Camera(() => void redraw());
  let picture = paintPicture();
  let onDevice: Picture | undefined;
  let stale = false;
  let drawing = false;

  async function drawFrame(): Promise<void> {
    const { video } = camera;
    if (!video && onDevice !== picture) darkroom.load(picture.pixels);
    onDevice = video ? undefined : picture;
    setText("caption", video ? `The camera, ${video.videoWidth} × ${video.videoHeight}` : picture.caption);
    const before = gpu.stats();
    const start = performance.now();
    if (video) darkroom.capture(video);
    showHistogram(await darkroom.develop(readSettings()));
    showCosts(before, gpu.stats(), performance.now() - start);
    dismiss("frame");
  }

  function unload(): void {
    darkroom.unload();
    onDevice = undefined;
  }

  function reportFailure(error: unknown): void {
    // What failed may have been the upload.
    unload();
    if (isDeviceLoss(error)) return;
    const why = `The picture could not be drawn: ${messageOf(error)}`;
    if (camera.video) camera.stop(why);
    else notify("frame", "error", why, byId("choose", HTMLElement));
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

  onSettings(() => void redraw());
  onPicture((chosen) => {
    picture = chosen;
    camera.stop();
    dismiss("save");
    void redraw();
  });
  offerSave(darkroom, () => (camera.video ? undefined : picture));
  offerProfiler(gpu, () => void redraw());
  void redraw();
  return {
    restore() {
      unload();
      void redraw();
    },
  };
});
