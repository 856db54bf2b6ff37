//! The kernels, each beside its WGSL. `choose` picks a variant for a problem and an adapter, and runs nothing.

mod accumulate;
mod attention;
mod elementwise;
mod fft;
mod index;
mod matmul;
mod normalize;
mod optimizer;
mod overlap;
mod pad;
mod paint;
mod pool;
mod projection;
mod quantize;
mod reduce;
mod resize;
mod scan;
mod sort;
#[cfg(test)]
mod tests;
mod topk;
mod window;

pub use accumulate::{Segments, Tally};
pub use attention::{Attention, AttentionProblem};
pub use elementwise::Elementwise;
pub use fft::{Chirp, Fft, Rows, Signal};
pub use index::{Gather, Picking, Scatter};
pub use matmul::Matmul;
pub use normalize::{Normalization, Normalize};
pub use optimizer::Descent;
pub use overlap::Overlap;
pub use pad::{Pad, PadMode};
pub use paint::Paint;
pub use pool::{Pool, Pooling};
pub use projection::{FEW_ROWS, Projection};
pub use quantize::Quantize;
pub use reduce::{ArgMax, Reduce, Reduction};
pub use resize::{Resize, ResizeMode};
pub use scan::Scan;
pub use sort::{Order, Radix, RadixStep, Search, ShortSort, key_bits};
pub use topk::Select;
pub use window::{Padding, Window, Windows};

use crate::DType;
use crate::program::{Program, Strided};
use crate::shader::{Feed, Recipe};
use crate::tuning::Tuning;

/// What a kernel works on. Each kernel says what it expects in the lists.
pub struct Operands<'a> {
    /// Element-wise work that is compiled into the kernel.
    pub fused: &'a [Program<Feed>],
    pub strided: &'a [Strided<Feed>],
    /// The type of the output, which is the first buffer.
    pub out: DType,
}

pub trait Kernel {
    /// Its name in profiles.
    fn label(&self) -> &'static str;

    /// Whether it holds many copies of its first program, which must then not be long.
    fn unrolls(&self) -> bool {
        false
    }

    /// Whether it may write a second buffer, which leaves one binding fewer for its inputs.
    fn keeps(&self) -> bool {
        false
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe);
}

impl Recipe {
    /// Becomes the recipe of `kernel` on these operands.
    pub fn plan(&mut self, kernel: &dyn Kernel, operands: &Operands<'_>, tuning: &Tuning) {
        self.start(kernel.label(), tuning.threads);
        // Programs keep the exact way, since they may only move an element, and must then keep its bits.
        self.constants(&[("NATIVE", (tuning.native_halves && !operands.strided.is_empty()).into())]);
        kernel.describe(operands, self);
    }
}
