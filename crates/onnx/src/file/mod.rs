//! Reading an ONNX file, whose weights never stay in our memory.

pub mod proto;
pub mod sieve;
pub mod tensor;

/// A field of up to this many bytes is kept whole. `js/onnx/weights.ts` has the same for external data.
const SMALL_BYTES: u64 = 8192;
/// Of graphs and calls of functions within each other.
pub const MOST_DEPTH: usize = 30;
