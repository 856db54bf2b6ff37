// CanvasTarget: a canvas to draw on from the GPU.

import type { DeviceBuffer } from "./buffer.js";
import { Handle } from "./handle.js";
import { publish } from "./public.js";
import type { Tensor } from "./tensor.js";

/** A bound canvas. Each draw submits what is pending first, and reads nothing back. */
export class CanvasTarget extends Handle {
  static {
    publish(this.prototype, "CanvasTarget");
  }

  /** Draws rows of straight RGBA8 pixels, scaled to the canvas. */
  drawImageFromBuffer(rgba8: DeviceBuffer, height: number, width: number): void {
    this.$home.core.drawImageFromBuffer(this.$id, rgba8, height, width);
  }

  /**
   * Draws shape `[h, w]`, `[h, w, 3]` or `[h, w, 4]`. `range` is what becomes black and white: by default
   * 0–1, and 0–255 for uint8. `"viridis"` needs `[h, w]`.
   */
  draw(image: Tensor, options?: { range?: readonly [number, number]; colormap?: "gray" | "viridis" }): void {
    this.$home.core.drawTensor(this.$id, image, options);
  }

  /** Makes the canvas transparent. */
  clear(): void {
    this.$home.core.clearCanvas(this.$id);
  }
}
