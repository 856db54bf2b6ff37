//! The operations, a family to a file, each with its WGSL beside it.

mod attention;
mod create;
mod elementwise;
mod index;
mod matmul;
mod paint;
mod reduce;
mod rope;
mod rows;
mod scan;
mod topk;
mod view;
mod window;

pub(crate) use attention::AttentionOptions;
pub(crate) use elementwise::Operand;
pub(super) use matmul::Product;
pub(crate) use reduce::Reduction;
pub(crate) use rows::RowOp;
pub(crate) use window::Window;
