//! Kernels: compiling WGSL, binding resources to it, and dispatching it.

mod arguments;
mod background;
mod builtin;
mod calls;
mod compile;
mod dispatch;
mod handle;
mod key;
mod pipeline;
mod programs;
mod repeat;

use arguments::Argument;
pub use arguments::Arguments;
pub(crate) use arguments::Member;
pub(super) use builtin::Builtins;
pub(crate) use builtin::Shader;
pub(super) use calls::{Call, Calls};
pub use dispatch::Grid;
pub(crate) use dispatch::Resource;
pub use handle::{Kernel, KernelOptions};
pub(crate) use pipeline::Pipeline;
pub(super) use pipeline::Stage;
pub(super) use programs::Programs;
