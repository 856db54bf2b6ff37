//! Reading an ONNX file, whose weights never stay in our memory.

pub mod proto;
pub mod sieve;
pub mod tensor;
