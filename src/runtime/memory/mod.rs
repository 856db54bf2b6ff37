//! Host memory: JavaScript's arrays, our own linear memory, and any other module's.

mod allocation;
mod call_stack;
mod host;
mod linear;

pub(crate) use call_stack::{Allocator, CallStack};
pub(crate) use host::HostBytes;
pub(crate) use linear::LinearMemory;
