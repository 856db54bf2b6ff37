// The types of what a shader declares, and of what is bound to that.

import type { DeviceBuffer } from "./buffer.js";
import type { Tensor } from "./tensor.js";
import type { DeviceTexture } from "./texture.js";

/** Threads or workgroups along up to three axes. */
export type Size = number | readonly [number, number?, number?];

/** A number of threads, or a `u32` of them that the GPU reads from a buffer, at a byte offset. */
export type Threads = Size | { count: DeviceBuffer | Tensor; offset?: number };

/** Workgroup counts, or three `u32` of them that the GPU reads from a buffer. */
export type Workgroups = Size | { indirect: DeviceBuffer | Tensor; offset?: number };

/** Part of a buffer. The offset must be aligned as the device asks; 256 always is. */
export interface BufferRange {
  /** The buffer that holds the part. */
  buffer: DeviceBuffer;
  /** In bytes. The default is 0. */
  offset?: number;
  /** In bytes: a multiple of 4, or up to the end, which is the default. */
  size?: number;
}

/** What a texture variable is bound to. A `texture_external` also takes a video, a `VideoFrame` or an image. */
export type TextureBinding =
  DeviceTexture | GPUTexture | { texture: DeviceTexture | GPUTexture; mipLevel?: number; layer?: number };

/** What a sampler is bound to, unless it is a `GPUSampler`. */
export interface SamplerOptions {
  /** Between texels, and between mip levels. The default is `"nearest"`. */
  filter?: GPUFilterMode;
  /** On every axis. The default is `"clamp-to-edge"`. */
  address?: GPUAddressMode;
  /** Needed by a `sampler_comparison`, and only by that. */
  compare?: GPUCompareFunction;
}

/** A value of a WGSL type: a number, a list for a vector, matrix or array, an object for a struct, or its bytes. */
export type UniformValue = number | ArrayLike<number> | object;

/** What one WGSL variable is bound to. A sampler takes `SamplerOptions` or a `GPUSampler`. */
export type Binding = DeviceBuffer | Tensor | BufferRange | TextureBinding | UniformValue;

/** Bindings by WGSL variable name. Those that the entry point does not reach are optional. */
export type Bindings = Record<string, Binding | undefined>;

/** The same for an `interface`, which TypeScript does not take for a `Record`. */
export type BindingsOf<Named> = Named & object & { [Name in keyof Named]: Binding | undefined };

/** As the type of `this`, it hides a method from a kernel that was given a type argument. */
export type Untyped<Declared> = string extends keyof Declared ? unknown : never;

/** The layout of a WGSL type in a buffer, in bytes. An array with no `count` takes the rest of the buffer. */
export type TypeInfo = { size: number; align: number } & (
  | { kind: "scalar"; name: "f32" | "f16" | "i32" | "u32" }
  | { kind: "vector" | "matrix" | "array"; element: TypeInfo; stride: number; count: number | undefined }
  | { kind: "struct"; name: string; members: { name: string; offset: number; type: TypeInfo }[] }
);

/** The type of a texture or a sampler. `name` is WGSL's, such as `"texture_2d"`, and the rest is WebGPU's. */
export type HandleInfo = { name: string } & (
  | { kind: "texture"; dimension: GPUTextureViewDimension; sampleType: "float" | "sint" | "uint" | "depth" }
  | {
      kind: "storage_texture";
      dimension: GPUTextureViewDimension;
      format: GPUTextureFormat;
      access: GPUStorageTextureAccess;
    }
  | { kind: "external_texture" | "sampler" }
);

/** A binding that a shader declares. */
export interface BindingInfo {
  /** The WGSL variable, which is its key in `Bindings`. */
  name: string;
  /** Its `@group`. */
  group: number;
  /** Its `@binding`. */
  binding: number;
  /** `var<uniform>`, the access mode of a `var<storage>`, or the kind of a texture or a sampler. */
  kind: "uniform" | "read" | "read_write" | "texture" | "storage_texture" | "external_texture" | "sampler";
  /** What it holds. */
  type: TypeInfo | HandleInfo;
}
