//! The operations, a family to a file, each with its WGSL beside it.

mod attention;
mod convolution;
mod create;
mod elementwise;
mod index;
mod matmul;
mod normalize;
mod paint;
mod reduce;
mod rope;
mod scan;
mod topk;
mod view;

pub(crate) use attention::AttentionOptions;
pub(crate) use convolution::Window;
pub(crate) use elementwise::Operand;
pub(super) use matmul::Patches;
pub(crate) use normalize::RowOp;
pub(crate) use reduce::Reduction;
