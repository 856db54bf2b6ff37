// The visitor's camera, and the button that starts and releases it.
import { byId, create } from "../shell/dom.js";
import { dismiss, messageOf, notify } from "../shell/notices.js";

const REFUSALS: Record<string, string | undefined> = {
  NotAllowedError:
    "This page may not use the camera. Allow it in the browser's settings for the site, and try again.",
  NotFoundError: "This browser finds no camera.",
};

export class Camera {
  readonly #button = byId("camera", HTMLButtonElement);
  /** From the click that starts it. */
  #session: AbortController | undefined;
  /** While it has frames to give. */
  video: HTMLVideoElement | undefined;

  /** `onChange` hears of each frame, and of the end. */
  constructor(private readonly onChange: () => void) {
    this.#button.addEventListener("click", () => (this.#session ? this.stop() : void this.#start()));
  }

  stop(why?: string): void {
    if (!this.#session) return;
    this.#session.abort();
    this.#session = this.video = undefined;
    this.#button.textContent = "Use camera";
    if (why) notify("camera", "error", why, this.#button);
    this.onChange();
  }

  async #start(): Promise<void> {
    const { signal } = (this.#session = new AbortController());
    this.#button.textContent = "Stop camera";
    dismiss("camera");
    dismiss("file");
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1280 } } });
      const [track] = stream.getVideoTracks();
      // The visitor may have stopped it while the browser was asking them.
      if (signal.aborted) return track.stop();
      signal.addEventListener("abort", () => track.stop());
      track.addEventListener("ended", () => this.stop("The camera has stopped."), { signal });
      await this.#play(stream, signal);
    } catch (error) {
      const refusal = REFUSALS[(error as Error).name] ?? `The camera could not start: ${messageOf(error)}`;
      if (!signal.aborted) this.stop(refusal);
    }
  }

  async #play(srcObject: MediaStream, signal: AbortSignal): Promise<void> {
    const video = create("video", { srcObject, muted: true, playsInline: true });
    const onFrame = () => {
      if (signal.aborted) return;
      video.requestVideoFrameCallback(onFrame);
      this.video = video;
      this.onChange();
    };
    // Chromium may tell of the first frame before the video is ready to give it.
    await video.play();
    video.requestVideoFrameCallback(onFrame);
  }
}
