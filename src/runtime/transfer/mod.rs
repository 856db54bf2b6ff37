//! Moving bytes into, out of and between buffers.

mod picture;
mod pixels;
mod read;
mod write;

pub(super) use pixels::pixels;
