//! What tensors need no GPU for: the table of operations, shapes, element types, fused programs, the choice
//! of kernels, and their WGSL.
#![cfg_attr(not(test), no_std)]

extern crate alloc;

pub mod candidates;
mod dtype;
pub mod einsum;
pub mod element;
pub mod kernels;
pub mod layout;
pub mod op;
pub mod packing;
pub mod program;
pub mod shader;
pub mod shape;
mod table;
pub mod tuning;
pub mod typing;

pub use dtype::DType;
pub use shape::Shape;
