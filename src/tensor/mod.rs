//! Tensors: shapes, fusion, and the kernels of each family of operations.
//!
//! An element-wise operation or a view only extends a `program`. When something needs the result,
//! the program is generated into the kernel that reads it, or into the end of the matmul before it.

pub(crate) use sluice_plan::{DType, Shape, element, layout, op, program, shader, shape, tuning};

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod engine;
        mod lazy;
        mod product;
        mod launch;
        pub(crate) mod ops;
        mod serial;
        mod version;

        pub(crate) use engine::Engine;
        pub(crate) use lazy::Tensor;

        type Program = program::Program<version::Origin>;
        type Input = program::Input<version::Origin>;
    }
}
