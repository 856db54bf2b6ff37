// A visitor's kernel, bound to its buffers and textures, and ready to draw frames.
import {
  type BindingInfo,
  type BoundKernel,
  type CanvasTarget,
  type DeviceBuffer,
  DeviceTexture,
  type Kernel,
  type WebGpuContext,
} from "sluice-gpu";
import { type Leaf, leavesOf } from "./leaves.js";

/** What the page fills in: three uniforms, and every texture that is sampled. */
export type Given = Record<"size" | "time" | "pointer", number[]> & { picture: ImageData };

const isGiven = (name: string) => ["size", "time", "pointer"].includes(name);

const isOutput = ({ name, kind }: BindingInfo) =>
  name === "pixels" && (kind === "read_write" || kind === "storage_texture");

const NO_OUTPUT =
  "There is nothing to draw. Declare `var<storage, read_write> pixels: array<u32>`, " +
  "or `var pixels: texture_storage_2d<rgba8unorm, write>`.";

export class Sketch {
  /** The parts of uniforms that need a control. */
  readonly leaves: Leaf[] = [];
  /** The uniforms that can have none, and are zero. */
  readonly zeroed: string[] = [];
  readonly #given: Leaf[] = [];
  /** The textures that get the picture. */
  readonly #sampled: string[] = [];
  readonly #bound: BoundKernel;
  readonly #owned = new Map<string, DeviceBuffer | DeviceTexture>();
  #picture: { pixels: ImageData; texture: DeviceTexture } | undefined;

  private constructor(
    private readonly gpu: WebGpuContext,
    private readonly kernel: Kernel,
    private readonly size: [width: number, height: number],
  ) {
    this.#bound = kernel.bind();
  }

  static async compile(gpu: WebGpuContext, source: string, { width, height }: HTMLCanvasElement) {
    const kernel = await gpu.kernel(source);
    const sketch = new Sketch(gpu, kernel, [width, height]);
    try {
      if (!kernel.bindings.some(isOutput)) throw new Error(NO_OUTPUT);
      for (const binding of kernel.bindings) sketch.#supply(binding, source);
      return sketch;
    } catch (error) {
      sketch.dispose();
      throw error;
    }
  }

  get takesPicture(): boolean {
    return this.#sampled.length > 0;
  }

  draw(target: CanvasTarget, given: Given, read: (leaf: Leaf) => number[]): void {
    const set = ({ path }: Leaf, values: number[]) =>
      this.#bound.set(path, values.length > 1 ? values : values[0]);
    for (const leaf of this.#given) set(leaf, given[leaf.path as "size" | "time" | "pointer"]);
    for (const leaf of this.leaves) set(leaf, read(leaf));
    if (this.takesPicture && given.picture !== this.#picture?.pixels) this.#upload(given.picture);
    this.#bound.run(this.size);
    const pixels = this.#owned.get("pixels")!;
    if (pixels instanceof DeviceTexture) target.draw(pixels);
    else target.drawImageFromBuffer(pixels, this.size[1], this.size[0]);
  }

  dispose(): void {
    for (const owned of [this.#bound, this.kernel, this.#picture?.texture, ...this.#owned.values()])
      owned?.dispose();
  }

  #supply(binding: BindingInfo, source: string): void {
    const { gpu, size } = this;
    const { name, kind, type } = binding;
    const own = (resource: DeviceBuffer | DeviceTexture) => {
      this.#owned.set(name, resource);
      this.#bound.set(name, resource);
    };

    if ("size" in type) {
      if (kind !== "uniform") return own(gpu.buffer(size[0] * size[1] * (name === "pixels" ? 4 : 16)));
      const leaves = leavesOf(source, binding);
      for (const leaf of leaves ?? []) (isGiven(leaf.path) ? this.#given : this.leaves).push(leaf);
      if (leaves) return;
      this.zeroed.push(name);
      own(gpu.buffer(type.size));
    } else if (type.kind === "storage_texture" && type.dimension === "2d") {
      own(gpu.texture({ size, format: type.format, label: name }));
    } else if (type.kind === "texture" && type.name === "texture_2d" && type.sampleType === "float") {
      this.#sampled.push(name);
    } else if (type.name === "sampler") {
      this.#bound.set(name, { filter: "linear", address: "mirror-repeat" });
    } else {
      const offered = "`texture_2d<f32>`, `texture_storage_2d` and `sampler`";
      throw new Error(
        `The page has nothing to bind to "${name}". Of textures and samplers, it has ${offered}.`,
      );
    }
  }

  #upload(pixels: ImageData): void {
    const texture = this.gpu.texture({ size: [pixels.width, pixels.height], format: "rgba8unorm" });
    this.#picture?.texture.dispose();
    this.#picture = { pixels, texture };
    texture.write(pixels);
    for (const name of this.#sampled) this.#bound.set(name, texture);
  }
}
