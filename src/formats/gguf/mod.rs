//! The GGUF format: a header of typed metadata and a list of tensors, and then their data, aligned.

mod header;
mod load;

pub(crate) use load::Model;
