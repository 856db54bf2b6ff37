//! Users' kernels: their shaders, their arguments by name, and running them.

mod arguments;
mod cache;
mod count;
mod handle;
mod repeat;

use arguments::Argument;
pub use arguments::Arguments;
pub(crate) use arguments::Member;
pub(super) use cache::ShaderCache;
pub use handle::{Kernel, KernelOptions};
// What a kernel that Sluice generates is made of.
pub(crate) use crate::runtime::dispatch::Resource;
pub(crate) use crate::runtime::pipeline::Shader;
