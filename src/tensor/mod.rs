//! Tensors: shapes, fusion, and the kernels of each family of operations.
//!
//! An element-wise operation or a view only extends a `program`. When something needs the result,
//! the program is generated into the kernel that reads it, or into the end of the matmul before it.

mod dtype;
pub(crate) mod element;
mod layout;
pub(crate) mod op;
mod program;
pub(crate) mod safetensors;
mod shader;
pub(crate) mod shape;
pub(crate) mod tuning;

pub(crate) use dtype::DType;
pub(crate) use shape::Shape;

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod engine;
        mod graph;
        mod launch;
        pub(crate) mod ops;
        mod serial;
        mod source;

        pub(crate) use engine::Engine;
        pub(crate) use graph::Tensor;

        type Program = program::Program<source::Origin>;
        type Input = program::Input<source::Origin>;
    }
}
