// CanvasTarget: a canvas to draw on from the GPU.

import type { DeviceBuffer } from "./buffer.js";
import { Handle } from "./handle.js";
import { publish } from "./public.js";
import type { Tensor } from "./tensor.js";
import type { DeviceTexture } from "./texture.js";

/** The options of `gpu.bindCanvas`. */
export interface CanvasOptions {
  /** `"rgba16float"` shows values outside 0–1, where the screen can. The default is the one that the browser prefers. */
  format?: "rgba8unorm" | "bgra8unorm" | "rgba16float";
  /** What the values that are drawn mean. They are not converted. The default is `"srgb"`. */
  colorSpace?: PredefinedColorSpace;
  /** `"linear"` blends the pixels of an image that is scaled. The default is `"nearest"`. */
  filter?: GPUFilterMode;
}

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
   * 0–1, and 0–255 for uint8. `"viridis"` needs `[h, w]`. A texture needs a unorm, float or depth format,
   * and takes neither option.
   */
  draw(
    image: Tensor | DeviceTexture,
    options?: { range?: readonly [number, number]; colormap?: "gray" | "viridis" },
  ): void {
    this.$home.core.drawTensor(this.$id, image, options);
  }

  /** Makes the canvas transparent. */
  clear(): void {
    this.$home.core.clearCanvas(this.$id);
  }
}
