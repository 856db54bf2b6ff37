// Runs a page's frames, with a button to pause them and a count of frames per second.
import type { WebGpuContext } from "sluice-gpu";
import { isSoftware } from "./adapter.js";
import { byId, setText } from "./dom.js";
import { dismiss, isDeviceLoss, messageOf, notify } from "./notices.js";

// Coming back to a hidden tab is not one very long frame.
const LONGEST_FRAME_S = 0.25;

/** The page's canvas, at half its size each way where a CPU must draw it. Call it once. */
export function sizedCanvas(gpu: WebGpuContext): HTMLCanvasElement {
  const canvas = byId("picture", HTMLCanvasElement);
  if (isSoftware(gpu)) Object.assign(canvas, { width: canvas.width / 2, height: canvas.height / 2 });
  return canvas;
}

/** The page supplies the elements `picture`, `play` and `rate`. */
export class Animation {
  readonly #canvas = byId("picture", HTMLCanvasElement);
  readonly #button = byId("play", HTMLButtonElement);
  #playing = false;
  #stale = false;
  #looping = false;

  /** `draw` gets the seconds by which to move on: 0 when a paused picture is drawn again. */
  constructor(
    private readonly gpu: WebGpuContext,
    private readonly draw: (seconds: number) => void,
  ) {
    this.#button.addEventListener("click", () => this.play(!this.#playing));
    this.#button.disabled = false;
    this.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  play(playing: boolean): void {
    this.#playing = playing;
    this.#button.textContent = playing ? "Pause" : "Play";
    this.redraw();
  }

  redraw(): void {
    this.#stale = true;
    if (!this.#looping) void this.#loop();
  }

  async #loop(): Promise<void> {
    this.#looping = true;
    this.#canvas.ariaBusy = "true";
    let last = await new Promise(requestAnimationFrame);
    let counted = { since: last, frames: 0 };
    try {
      while (this.#playing || this.#stale) {
        const now = await new Promise(requestAnimationFrame);
        this.#stale = false;
        this.draw(this.#playing ? Math.min(Math.max(now - last, 1) / 1000, LONGEST_FRAME_S) : 0);
        last = now;
        // Without this wait a slow GPU would fall ever further behind the controls.
        await this.gpu.sync();
        dismiss("frame");
        counted.frames++;
        if (now - counted.since < 1000) continue;
        setText("rate", `${Math.round((1000 * counted.frames) / (now - counted.since))} frames a second`);
        counted = { since: now, frames: 0 };
      }
    } catch (error) {
      if (!isDeviceLoss(error)) {
        this.play(false);
        notify("frame", "error", `The picture could not be drawn: ${messageOf(error)}`, this.#button);
      }
    }
    setText("rate", "Paused");
    this.#canvas.ariaBusy = "false";
    this.#looping = false;
  }
}
