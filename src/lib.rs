//! Sluice: a GPU compute runtime for the web. Work gathers in one batch and runs in program order.
//!
//! JavaScript uses it through the npm package `sluice-gpu`. A Rust wasm crate starts at `Context`.

// The host builds only the parts that need no GPU, for their tests.
#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports, unused_macros))]

#[cfg(npm_package)]
mod allocator;
mod error;
mod runtime;
mod tensor;
mod wgsl;

pub use error::{Code, Error, Result};
pub use runtime::{Profile, ProfileEntry, Sample};
pub use wgsl::Data;

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod bindings;

        #[doc(hidden)]
        pub use bindings::WebGpuContext;
        pub use runtime::{
            Arguments, Buffer, Canvas, Context, Grid, Kernel, KernelOptions, Loss, LossListener, Options,
            Pending, Sequence, Stats, Status,
        };
    }
}
