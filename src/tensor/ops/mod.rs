//! The operations on values, a family to a file: their checks and shapes, and the kernels that they launch.

mod accumulate;
mod attention;
mod compact;
mod convolution;
mod create;
mod einsum;
mod elementwise;
mod fft;
mod image;
mod index;
mod matmul;
mod movement;
mod normalize;
mod paint;
mod parts;
mod reduce;
mod rope;
mod scan;
mod sort;
mod topk;
mod training;
mod update;
mod view;

pub(super) use elementwise::{Operand, apply};
pub(crate) use parts::elements_per_part;
