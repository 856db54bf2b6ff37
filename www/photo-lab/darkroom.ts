// The photo lab's GPU work: a picture goes up through linear memory, through the kernels, and onto the canvas.
import type { CanvasTarget, DeviceBuffer, Kernel, WebGpuContext } from "sluice-gpu";
import blur from "./kernels/blur.wgsl";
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

const SOURCES = { blur, edges, histogram, levels, equalise };
const LEVELS = 256;
const TABLE_BYTES = LEVELS * 4;

type Kernels = Record<keyof typeof SOURCES, Kernel>;
type Buffers = Record<"original" | "ping" | "pong" | "counts" | "levels", DeviceBuffer>;

export class Darkroom {
  private readonly target: CanvasTarget;
  private readonly histogramPointer: number;
  private buffers?: Buffers;
  private size: [width: number, height: number] = [0, 0];

  static async open(gpu: WebGpuContext, canvas: HTMLCanvasElement): Promise<Darkroom> {
    const compiling = Object.entries(SOURCES).map(async ([label, source]) => [
      label,
      await gpu.kernel(pixels + source, { label }),
    ]);
    return new Darkroom(gpu, canvas, Object.fromEntries(await Promise.all(compiling)) as Kernels);
  }

  private constructor(
    private readonly gpu: WebGpuContext,
    private readonly canvas: HTMLCanvasElement,
    private readonly kernels: Kernels,
  ) {
    this.target = gpu.bindCanvas(canvas);
    this.histogramPointer = gpu.memory.alloc(TABLE_BYTES);
  }

  load({ data, width, height }: ImageData): void {
    const { gpu } = this;
    const bytes = data.byteLength;
    for (const buffer of Object.values(this.buffers ?? {})) buffer.dispose();
    this.size = [width, height];
    this.buffers = {
      original: gpu.buffer(bytes),
      ping: gpu.buffer(bytes),
      pong: gpu.buffer(bytes),
      counts: gpu.buffer(TABLE_BYTES),
      levels: gpu.buffer(TABLE_BYTES),
    };

    // This is the way a decoder compiled to wasm would take. From plain JS, `gpu.buffer(data)` is enough.
    const pointer = gpu.memory.alloc(bytes);
    try {
      gpu.memory.storeRawBytes(pointer, data);
      gpu.memory.upload(pointer, bytes, this.buffers.original);
    } finally {
      gpu.memory.free(pointer);
    }
  }

  /** Draws the filtered picture, and gives its histogram. The kernels are one submit, and the draw another. */
  async develop(settings: Settings): Promise<Uint32Array> {
    if (!this.buffers) throw new Error("Load a picture first.");
    const { gpu, kernels, size } = this;
    const { original, ping, pong, counts, levels } = this.buffers;

    let source = original;
    const filter = (kernel: Kernel, bindings: object) => {
      const result = source === ping ? pong : ping;
      kernel.run({ size, source, result, ...bindings }, size);
      source = result;
    };
    const count = () => {
      counts.fill(0, "uint32");
      kernels.histogram.run({ size, source, counts }, size);
    };

    if (settings.blur > 0) {
      filter(kernels.blur, { blur: { axis: [1, 0], radius: settings.blur } });
      filter(kernels.blur, { blur: { axis: [0, 1], radius: settings.blur } });
    }
    if (settings.edges > 0) filter(kernels.edges, { percent: settings.edges });
    if (settings.equalise > 0) {
      count();
      kernels.levels.run({ size, counts, levels }, LEVELS);
      filter(kernels.equalise, { levels, percent: settings.equalise });
    }
    count();
    // Before the draw, which flushes, so that the copy goes with the kernels.
    const downloaded = gpu.memory.download(counts, 0, this.histogramPointer, TABLE_BYTES);
    try {
      this.draw(source);
    } finally {
      await downloaded;
    }
    return gpu.memory.view(Uint32Array, this.histogramPointer, LEVELS).slice();
  }

  private draw(picture: DeviceBuffer): void {
    const [width, height] = this.size;
    // Setting a size makes the canvas allocate again, even when it is the same.
    if (this.canvas.width !== width) this.canvas.width = width;
    if (this.canvas.height !== height) this.canvas.height = height;
    this.target.drawImageFromBuffer(picture, height, width);
  }
}
