//! Kernels: compiling WGSL, binding resources to it, and dispatching it.

mod arguments;
#[path = "../pipeline/background.rs"]
mod background;
#[path = "../pipeline/builtin.rs"]
mod builtin;
#[path = "../pipeline/calls.rs"]
mod calls;
#[path = "../pipeline/compile.rs"]
mod compile;
#[path = "../dispatch.rs"]
mod dispatch;
mod handle;
#[path = "../pipeline/key.rs"]
mod key;
#[path = "../pipeline/layout.rs"]
mod pipeline;
#[path = "../kernel/cache.rs"]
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
