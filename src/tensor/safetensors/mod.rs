//! The safetensors format: eight bytes of length, a JSON header of that length, and then the data.

mod header;
mod opening;
mod router;
#[cfg(test)]
mod tests;

pub(crate) use header::{Entry, arrange, check_size};
pub(crate) use opening::{LENGTH_BYTES, MOST_HEADER_BYTES, TELLING_BYTES, check_is_index, header_end};
pub(crate) use router::{Port, Router};
