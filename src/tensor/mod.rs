//! Tensors on a device: putting work off, and launching the kernels that `sluice_plan` describes.
//!
//! An element-wise operation or a view only extends a program. When something needs the result,
//! the program is generated into the kernel that reads it, or into the epilogue of the matmul before it.

pub(crate) use sluice_plan::{
    DType, Shape, candidates, element, kernels, layout, op, packing, program, shader, shape, tuning,
};

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        pub(crate) mod autograd;
        mod launch;
        mod operations;
        mod ops;
        mod packed;
        mod optimizer;
        mod product;
        mod projection;
        mod public;
        mod recording;
        mod serial;
        mod texels;
        mod value;
        mod version;

        pub use operations::*;
        pub(crate) use ops::elements_per_part;
        pub use packed::{PackedMatrix, Quantization};
        pub use optimizer::{AdamWOptions, Optimizer, SgdOptions};
        pub use public::{Primitive, Tensor};
        pub use recording::PrepareOptions;
        pub(crate) use recording::{prepare, record};
        pub(crate) use value::bytes_of;

        type Program = program::Program<version::Origin>;
        type Input = program::Input<version::Origin>;
        type Strided = program::Strided<alloc::rc::Rc<version::Version>>;
    }
}
