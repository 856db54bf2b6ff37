// CanvasTarget: a canvas to draw on from the GPU.

import type { DeviceBuffer } from "./buffer.js";
import { Handle } from "./handle.js";

/** A bound canvas. Each draw submits what is pending first, and reads nothing back. */
export class CanvasTarget extends Handle {
  /** Draws rows of straight RGBA8 pixels, scaled to the canvas. */
  drawImageFromBuffer(rgba8: DeviceBuffer, height: number, width: number): void {
    this.$home.core.drawImageFromBuffer(this.$id, rgba8, height, width);
  }

  /** Makes the canvas transparent. */
  clear(): void {
    this.$home.core.clearCanvas(this.$id);
  }
}
