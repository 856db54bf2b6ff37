//! Pooling.

use super::{Kernel, Operands, Reduction, Windows};
use crate::shader::{Recipe, wgsl};
use crate::shape::count;

#[derive(Clone, Copy, PartialEq)]
pub enum Pooling {
    Max,
    Mean,
    /// The padding counts as zeros.
    PaddedMean,
}

/// Fused: the images.
#[derive(Clone, Copy)]
pub struct Pool {
    pub pooling: Pooling,
    pub planes: u32,
    pub windows: Windows,
    /// It gives what a gradient needs: the place of a maximum in its window, or the divisor of a mean.
    pub back: bool,
}

impl Kernel for Pool {
    fn label(&self) -> &'static str {
        if self.pooling == Pooling::Max { "maxPool2d" } else { "avgPool2d" }
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let Windows { window, ends: [[_, bottom], [_, right]], image: [height, width], outputs, .. } =
            self.windows;
        let (dtype, items, is_mean) =
            (operands.out, self.planes * count(&outputs), self.pooling != Pooling::Max);
        let (join, identity) = if is_mean { Reduction::Sum } else { Reduction::Max }.join(dtype);
        recipe.effort = u64::from(items) * u64::from(window.size[0].min(height) * window.size[1].min(width));
        recipe.reads("x", &operands.fused[0], false);
        recipe.writes(dtype, false);
        recipe.word("T", dtype.register());
        recipe.word("JOIN", join);
        recipe.constants(&[
            ("MEAN", is_mean.into()),
            ("BACK", self.back.into()),
            ("PADDED", (self.pooling == Pooling::PaddedMean).into()),
            ("DOWN", window.dilation[0]),
            ("ACROSS", window.dilation[1]),
        ]);
        recipe.values(
            "reach_y reach_x below right identity",
            &[window.reach(0) as u32, window.reach(1) as u32, bottom, right, dtype.register_bits(identity)],
        );
        self.windows.describe(recipe);
        recipe.run_each(wgsl!("pool.wgsl"), items);
    }
}
