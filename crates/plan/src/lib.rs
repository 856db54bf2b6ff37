//! What tensors need no GPU for: shapes, element types, fused programs, and the WGSL of their kernels.

mod dtype;
pub mod element;
pub mod layout;
pub mod op;
pub mod program;
pub mod shader;
pub mod shape;
pub mod tuning;

pub use dtype::DType;
pub use shape::Shape;
