// Gets a picture or a video's frame onto the GPU, through the filters, and onto the canvas or back.
import type { CanvasTarget, DeviceTexture, WebGpuContext } from "sluice-gpu";
import { Filters, LEVELS, Plate, type Settings, TABLE_BYTES } from "./filters.js";

export class Darkroom {
  private readonly target: CanvasTarget;
  private readonly histogramPointer: number;
  private plate?: Plate;
  private frame?: DeviceTexture;

  static async open(gpu: WebGpuContext, canvas: HTMLCanvasElement): Promise<Darkroom> {
    return new Darkroom(gpu, canvas, await Filters.compile(gpu));
  }

  private constructor(
    private readonly gpu: WebGpuContext,
    private readonly canvas: HTMLCanvasElement,
    private readonly filters: Filters,
  ) {
    this.target = gpu.bindCanvas(canvas);
    this.histogramPointer = gpu.memory.alloc(TABLE_BYTES);
  }

  load({ data, width, height }: ImageData): void {
    const { memory } = this.gpu;
    const { original } = this.plateOf(width, height);
    // This is the way a decoder compiled to wasm would take. From plain JS, `original.write(data)` is enough.
    const pointer = memory.alloc(data.byteLength);
    try {
      memory.storeRawBytes(pointer, data);
      memory.upload(pointer, data.byteLength, original);
    } finally {
      memory.free(pointer);
    }
  }

  /** Takes the frame that the video shows now. */
  capture(video: HTMLVideoElement): void {
    const plate = this.plateOf(video.videoWidth, video.videoHeight);
    this.frame ??= this.gpu.texture({ size: plate.size, format: "rgba8unorm" });
    this.frame.write(video);
    this.filters.capture(plate, this.frame);
  }

  /** Lets go of the picture, whose buffers may be spoilt or of a lost device. */
  unload(): void {
    this.plate?.dispose();
    this.frame?.dispose();
    this.plate = this.frame = undefined;
  }

  /** Draws the filtered picture, and gives its histogram. The kernels are one submit, and the draw another. */
  async develop(settings: Settings): Promise<Uint32Array> {
    const { gpu, filters, canvas, loaded: plate } = this;
    const result = filters.apply(plate, settings);
    filters.count(plate, result);
    // Before the draw, which flushes, so that the copy goes with the kernels.
    const downloaded = gpu.memory.download(plate.counts, 0, this.histogramPointer, TABLE_BYTES);
    try {
      const [width, height] = plate.size;
      // Setting a size makes the canvas allocate again, even when it is the same.
      if (canvas.width !== width) canvas.width = width;
      if (canvas.height !== height) canvas.height = height;
      this.target.drawImageFromBuffer(result, height, width);
    } finally {
      await downloaded;
    }
    return gpu.memory.view(Uint32Array, this.histogramPointer, LEVELS).slice();
  }

  /** What `develop` draws, as pixels. */
  print(settings: Settings): Promise<ImageData> {
    return this.read(this.loaded, settings, 1);
  }

  /** The same of a picture that is `scale` times the size of the one shown, so that it looks alike. */
  async enlarge({ data, width, height }: ImageData, settings: Settings, scale: number): Promise<ImageData> {
    const plate = new Plate(this.gpu, [width, height]);
    try {
      plate.original.write(data);
      return await this.read(plate, settings, scale);
    } finally {
      plate.dispose();
    }
  }

  private async read(plate: Plate, settings: Settings, scale: number): Promise<ImageData> {
    const { buffer } = await this.filters.apply(plate, settings, scale).read();
    return new ImageData(new Uint8ClampedArray(buffer), ...plate.size);
  }

  private get loaded(): Plate {
    if (!this.plate) throw new Error("No picture is on the GPU.");
    return this.plate;
  }

  private plateOf(width: number, height: number): Plate {
    if (this.plate?.size[0] !== width || this.plate.size[1] !== height) this.unload();
    return (this.plate ??= new Plate(this.gpu, [width, height]));
  }
}
