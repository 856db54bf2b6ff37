// The photo lab's kernels, and the order in which they run.
import type { DeviceBuffer, DeviceTexture, Kernel, WebGpuContext } from "sluice-gpu";
import blur from "./kernels/blur.wgsl";
import capture from "./kernels/capture.wgsl";
import edges from "./kernels/edges.wgsl";
import equalise from "./kernels/equalise.wgsl";
import histogram from "./kernels/histogram.wgsl";
import levels from "./kernels/levels.wgsl";
import pixels from "./kernels/pixels.wgsl";

export interface Settings {
  /** A radius in pixels. */
  blur: number;
  /** From 0 to 100, like the next. */
  edges: number;
  equalise: number;
}

export const LEVELS = 256;
export const TABLE_BYTES = LEVELS * 4;

/** The buffers in which a picture is filtered. */
export class Plate {
  readonly original: DeviceBuffer;
  readonly ping: DeviceBuffer;
  readonly pong: DeviceBuffer;
  readonly counts: DeviceBuffer;
  readonly levels: DeviceBuffer;

  constructor(
    gpu: WebGpuContext,
    readonly size: [width: number, height: number],
  ) {
    [this.original, this.ping, this.pong] = [0, 1, 2].map(() => gpu.buffer(size[0] * size[1] * 4));
    [this.counts, this.levels] = [0, 1].map(() => gpu.buffer(TABLE_BYTES));
  }

  dispose(): void {
    for (const buffer of [this.original, this.ping, this.pong, this.counts, this.levels]) buffer.dispose();
  }
}

const SOURCES = { capture, blur, edges, histogram, levels, equalise };

type Kernels = Record<keyof typeof SOURCES, Kernel>;

export class Filters {
  static async compile(gpu: WebGpuContext): Promise<Filters> {
    const compiling = Object.entries(SOURCES).map(async ([label, source]) => [
      label,
      await gpu.kernel(pixels + source, { label }),
    ]);
    return new Filters(Object.fromEntries(await Promise.all(compiling)) as Kernels);
  }

  private constructor(private readonly kernels: Kernels) {}

  /** Makes `frame` the plate's original. */
  capture({ size, original }: Plate, frame: DeviceTexture): void {
    this.kernels.capture.run({ size, frame, result: original }, size);
  }

  /** Gives the buffer that has the result. On a picture `scale` times as large, the filters reach as much further. */
  apply(plate: Plate, settings: Settings, scale = 1): DeviceBuffer {
    const { kernels } = this;
    const { size, ping, pong, counts, levels } = plate;
    let source = plate.original;
    const filter = (kernel: Kernel, bindings: object) => {
      const result = source === ping ? pong : ping;
      kernel.run({ size, source, result, ...bindings }, size);
      source = result;
    };

    if (settings.blur > 0) {
      // The weights reach zero one pixel past the radius.
      const radius = Math.round((settings.blur + 1) * scale) - 1;
      filter(kernels.blur, { blur: { axis: [1, 0], radius } });
      filter(kernels.blur, { blur: { axis: [0, 1], radius } });
    }
    if (settings.edges > 0) filter(kernels.edges, { percent: settings.edges, reach: Math.round(scale) });
    if (settings.equalise > 0) {
      this.count(plate, source);
      kernels.levels.run({ size, counts, levels }, LEVELS);
      filter(kernels.equalise, { levels, percent: settings.equalise });
    }
    return source;
  }

  /** Fills the plate's `counts` with the histogram of `source`. */
  count({ size, counts }: Plate, source: DeviceBuffer): void {
    counts.fill(0, "uint32");
    this.kernels.histogram.run({ size, source, counts }, size);
  }
}
