//! Sluice: a GPU compute runtime for the web. Work gathers in one batch and runs in program order.
//!
//! JavaScript uses it through the npm package `sluice-gpu`. A Rust wasm crate starts at `Context`, and
//! sets `default-features = false`: the feature `bindings` adds that package's exports to its wasm.

#![cfg_attr(not(test), no_std)]
// Some of the runtime serves only the bindings, and the host builds only what needs no GPU, for its tests.
#![cfg_attr(
    not(all(target_arch = "wasm32", feature = "bindings")),
    allow(dead_code, unused_imports, unused_macros)
)]

extern crate alloc;

#[cfg(all(target_arch = "wasm32", feature = "bindings"))]
mod bindings;
#[cfg(feature = "bindings")]
mod formats;
#[cfg(feature = "bindings")]
mod ownership;
mod runtime;
mod tensor;

#[cfg(target_arch = "wasm32")]
pub use runtime::{
    Arguments, Buffer, Canvas, CanvasOptions, Context, Grid, Kernel, KernelOptions, Loss, LossListener,
    Options, Pending, Sampler, Sequence, Stats, Status, Texture, TextureOptions,
};
pub use runtime::{Profile, ProfileEntry, Sample};
pub use sluice_error::{Code, Error, Result};
pub use sluice_plan::DType;
pub use sluice_plan::kernels::{PadMode, Padding, ResizeMode};
pub use sluice_wgsl::Data;
#[cfg(target_arch = "wasm32")]
pub use tensor::{
    AdamWOptions, Approximation, AttentionOptions, AvgPool2dOptions, Conv1dOptions, Conv2dOptions,
    ConvTranspose1dOptions, ConvTranspose2dOptions, CumsumOptions, MaxPool2dOptions, Operand, Optimizer,
    PackedMatrix, PadOptions, PrepareOptions, Primitive, PutOptions, Quantization, RandomOptions,
    ResizeOptions, RopeOptions, SearchOptions, Sections, SgdOptions, SortOptions, StftOptions, Tensor,
};
