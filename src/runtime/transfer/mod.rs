//! Moving bytes into, out of and between buffers.

mod read;
mod write;

pub(super) use read::to_vec;
