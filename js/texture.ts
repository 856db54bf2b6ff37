// DeviceTexture: an image on the GPU.

import { Handle, type Home } from "./handle.js";
import { publish } from "./public.js";
import type { Tensor } from "./tensor.js";
import type { Bytes, Read } from "./types.js";

/** The options of `gpu.texture`. */
export interface TextureOptions {
  /** Its width, its height, and its depth or count of layers. */
  size: readonly [width: number, height?: number, depth?: number];
  /** Any colour format that is not compressed, or a depth format without stencil. */
  format: GPUTextureFormat;
  /** How shaders declare it. The default follows `size`, in which a depth above 1 means `"3d"`. */
  dimension?: GPUTextureViewDimension;
  /** The default is 1. Sluice does not fill the smaller levels. */
  mipLevelCount?: number;
  /** Its name in errors. */
  label?: string;
}

/** One mip level of a texture, or one layer, or both. */
export interface TexturePart {
  /** The default is 0, or all of them for a binding that can sample them. */
  mipLevel?: number;
  /** The default is all of them. */
  layer?: number;
}

/** What a texture is read into. Half floats arrive as a `Float32Array`, and packed formats as a `Uint32Array`. */
export type TexelArray =
  Uint8Array | Int8Array | Uint16Array | Int16Array | Uint32Array | Int32Array | Float32Array;

/** A texture that kernels sample, load and store. Its rows run from the top, and are never padded. */
export class DeviceTexture extends Handle {
  /** Its width and height, and its depth or count of layers if that is above 1. */
  declare readonly size: [width: number, height: number, depth?: number];
  /** The format of its texels. */
  declare readonly format: GPUTextureFormat;

  static {
    publish(this.prototype, "DeviceTexture");
  }

  /** @internal */
  constructor(home: Home, id: number, label?: string) {
    const [format, ...size] = home.core.textureInfo(id);
    if (size[2] === 1) size.pop();
    super(home, id, `${label ? `"${label}" ` : ""}${format} [${size.join(", ")}]`);
    Object.assign(this, { size, format });
  }

  /** The raw texture, after a submit. From then on only `dispose()` destroys it. */
  get gpuTexture(): GPUTexture {
    return this.$home.core.textureExport(this.$id);
  }

  /**
   * Replaces its texels with bytes, a tensor or an image of the same size, as that is at the call. Half floats
   * also take a `Float32Array`. An image is converted to `colorSpace`, by default sRGB.
   */
  write(
    data: Bytes | Tensor | TexImageSource,
    options?: TexturePart & { flipY?: boolean; colorSpace?: PredefinedColorSpace },
  ): void {
    this.$home.core.textureWrite(this.$id, data, options);
  }

  /** Reads its texels as they are at this call. */
  read(part?: TexturePart): Promise<TexelArray> & Read {
    return this.$home.core.textureRead(this.$id, part);
  }
}
