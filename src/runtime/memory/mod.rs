//! Host memory: JavaScript's arrays, our own linear memory, any other module's, and the stack.

mod allocation;
mod call_stack;
#[cfg(feature = "bindings")]
mod headroom;
mod host;
mod linear;

pub(crate) use call_stack::{Allocator, CallStack};
#[cfg(feature = "bindings")]
pub(crate) use headroom::ensure_stack;
pub(crate) use host::HostBytes;
pub(crate) use linear::LinearMemory;
