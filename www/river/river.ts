// The river's buffers and kernels, and the sequence that moves it on by one frame.
import type { CanvasTarget, DeviceBuffer, Kernel, Sequence, WebGpuContext } from "sluice-gpu";
import source from "./river.wgsl";

/** As `Settings` in river.wgsl. */
export type Settings = { post: number[]; radius: number; speed: number; viscosity: number; view: number };

type Kernels = Record<"fill" | "flow" | "carry" | "paint", Kernel>;

/** Between two moves of the ink. Even, so that the water ends in the buffer where it began. */
const STEPS = 8;

export class River {
  #settings!: DeviceBuffer;
  #pixels!: DeviceBuffer;
  #sequences: Record<"start" | "frame" | "picture", Sequence<void>> | undefined;

  private constructor(
    private readonly gpu: WebGpuContext,
    private readonly kernels: Kernels,
    private readonly target: CanvasTarget,
    private readonly cells: [width: number, height: number],
  ) {}

  /** There are two pixels of the canvas to a cell, each way. */
  static async open(gpu: WebGpuContext, canvas: HTMLCanvasElement): Promise<River> {
    const [width, height] = [canvas.width / 2, canvas.height / 2];
    const [fill, flow, carry, paint] = await Promise.all(
      ["fill", "flow", "carry", "paint"].map((entryPoint) =>
        gpu.kernel(source, { entryPoint, constants: { width, height, steps: STEPS } }),
      ),
    );
    return new River(gpu, { fill, flow, carry, paint }, gpu.bindCanvas(canvas), [width, height]);
  }

  /** Makes the buffers and records the sequences: at first, and again on a new device. */
  record(given: Settings): void {
    const { gpu, cells } = this;
    const { fill, flow, carry, paint } = this.kernels;
    const [count, points] = [cells[0] * cells[1], cells.map((side) => 2 * side) as typeof cells];
    const pair = (bytes: number) => [gpu.buffer(bytes), gpu.buffer(bytes)];
    const [water, ink, velocity] = [pair(count * 9 * 4), pair(4 * count * 16), gpu.buffer(count * 8)];
    // A buffer and not a value, since a sequence keeps the values that it was recorded with.
    const settings = (this.#settings = gpu.buffer(flow.pack("settings", given)));
    const pixels = (this.#pixels = gpu.buffer(4 * count * 4));

    this.#sequences = {
      start: gpu.record(() => {
        fill.run({ settings, water: water[0] }, cells);
        for (const buffer of [ink[0], velocity]) buffer.fill(0);
      }),
      frame: gpu.record(() => {
        for (const half of [0, 1]) {
          for (let step = 0; step < STEPS; step++)
            flow.run({ settings, old_water: water[step % 2], water: water[1 - (step % 2)], velocity }, cells);
          carry.run({ settings, velocity, old_ink: ink[half], ink: ink[1 - half] }, points);
        }
      }),
      picture: gpu.record(() => paint.run({ settings, velocity, old_ink: ink[0], pixels }, points)),
    };
    this.restart();
  }

  restart(): void {
    this.#sequences?.start.submit();
  }

  draw(settings: Settings, moveOn: boolean): void {
    this.#settings.write(this.kernels.flow.pack("settings", settings));
    if (moveOn) this.#sequences?.frame.submit();
    this.#sequences?.picture.submit();
    this.target.drawImageFromBuffer(this.#pixels, 2 * this.cells[1], 2 * this.cells[0]);
  }
}
