// A canvas as TVM shows it: opaque, and white when cleared.

import type { DeviceBuffer } from "../buffer.js";
import type { CanvasTarget } from "../canvas.js";
import type { WebGpuContext } from "../context.js";
import type { Kernel } from "../kernel.js";
import { compileNow } from "./compile.js";

const OPAQUE = `
  @group(0) @binding(0) var<storage, read_write> pixels: array<u32>;
  @group(0) @binding(1) var<uniform> size: vec2u;
  @compute @workgroup_size(16, 4) fn opaque(@builtin(global_invocation_id) id: vec3u) {
    if (all(id.xy < size)) { pixels[id.y * size.x + id.x] |= 0xff000000u; }
  }`;

/** @internal */
export class Screen {
  readonly #gpu: WebGpuContext;
  readonly #target: CanvasTarget;
  readonly #opaque: Kernel;

  constructor(gpu: WebGpuContext, canvas: HTMLCanvasElement | OffscreenCanvas) {
    this.#gpu = gpu;
    this.#target = gpu.bindCanvas(canvas);
    this.#opaque = compileNow(gpu, OPAQUE, "opaque");
  }

  /** TVM ignores alpha, so a program may leave anything there. */
  draw(image: DeviceBuffer, height: number, width: number): void {
    this.#gpu.scope(() => {
      const pixels = this.#gpu.buffer(height * width * 4);
      image.copyTo(pixels, { size: pixels.byteLength });
      this.#opaque.run({ pixels, size: [width, height] }, [width, height]);
      this.#target.drawImageFromBuffer(pixels, height, width);
    });
  }

  clear(): void {
    this.#gpu.scope(() =>
      this.#target.drawImageFromBuffer(this.#gpu.buffer(Uint32Array.of(0xffffffff)), 1, 1),
    );
  }
}
