//! Making packed weights from floats, or from nibbles and their scales.

use super::{Kernel, Operands};
use crate::DType::U32;
use crate::packing::Packing;
use crate::shader::{Recipe, wgsl};

/// Fused: the floats. Or else bytes of two nibbles each, and the scale and the zero of each block.
pub struct Quantize {
    pub packing: Packing,
    pub blocks: u32,
}

impl Kernel for Quantize {
    fn label(&self) -> &'static str {
        "quantize"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        for (name, program) in ["x", "scales", "zeros"].into_iter().zip(operands.fused) {
            recipe.reads(name, program, false);
        }
        recipe.writes(U32, false);
        recipe.constants(&[
            ("GIVEN", operands.fused.len() as u32 - 1),
            ("BYTES", (self.packing == Packing::Q8_0).into()),
            ("SINGLES", (self.packing == Packing::Q4_F32).into()),
        ]);
        recipe.values("blocks", &[self.blocks]);
        recipe.run_each(wgsl!("quantize.wgsl"), self.blocks.div_ceil(8) * 4);
    }
}
