//! A tensor as RGBA pixels.

use super::{Kernel, Operands};
use crate::DType::F32;
use crate::shader::{Recipe, wgsl};

/// Fused: the image.
pub struct Paint {
    pub pixels: u32,
    pub channels: u32,
    pub viridis: bool,
    /// Each channel is a half float, which is not clamped, and not a byte.
    pub halves: bool,
    /// The value of black, and one over the way from there to white.
    pub low: f64,
    pub scale: f64,
}

impl Kernel for Paint {
    fn label(&self) -> &'static str {
        "paint"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        recipe.reads("x", &operands.fused[0], false);
        recipe.writes(operands.out, false);
        recipe.constants(&[
            ("CHANNELS", self.channels),
            ("MAPPED", self.viridis.into()),
            ("HALVES", self.halves.into()),
        ]);
        recipe.values("low scale", &[self.low, self.scale].map(|number| F32.register_bits(number)));
        recipe.run_each(wgsl!("paint.wgsl"), self.pixels << u32::from(self.halves));
    }
}
