//! Padding, along all axes at once.

use super::{Kernel, Operands};
use crate::DType;
use crate::shader::{Recipe, wgsl};
use crate::shape::MOST_AXES;

/// What `pad` adds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PadMode {
    /// One value.
    #[default]
    Constant,
    /// A mirror image, which leaves out the edge.
    Reflect,
    /// The element at the edge.
    Edge,
    /// The elements from the other end.
    Wrap,
}

/// Fused: what is padded.
pub struct Pad {
    mode: PadMode,
    value: f64,
    /// For each: its side, what to add to a place in the result, and its side there.
    axes: [[u32; 3]; MOST_AXES],
    rank: usize,
}

impl Pad {
    pub fn new(mode: PadMode, value: f64) -> Self {
        Self { mode, value, axes: [[0; 3]; MOST_AXES], rank: 0 }
    }

    /// From the first to the last. Neighbours that get nothing count as one.
    pub fn add_axis(&mut self, side: u32, before: u32, padded: u32) {
        if let Some([outer, _, outer_padded]) = self.axes[..self.rank].last_mut()
            && (*outer, side) == (*outer_padded, padded)
        {
            *outer = outer.wrapping_mul(side);
            *outer_padded = *outer;
            return;
        }
        let shift =
            if self.mode == PadMode::Wrap { side - before % side.max(1) } else { before.wrapping_neg() };
        self.axes[self.rank] = [side, if side == padded { 0 } else { shift }, padded];
        self.rank += 1;
    }
}

impl Kernel for Pad {
    fn label(&self) -> &'static str {
        "pad"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        const NAMES: &str = "n0 s0 m0 n1 s1 m1 n2 s2 m2 n3 s3 m3 n4 s4 m4 n5 s5 m5 n6 s6 m6 n7 s7 m7";
        let (axes, dtype) = (&self.axes[..self.rank], operands.out);
        let count: u32 = axes.iter().map(|axis| axis[2]).product();
        let place = match self.mode {
            PadMode::Constant => "moved",
            PadMode::Reflect => "mirrored(moved, side)",
            PadMode::Edge => "u32(clamp(i32(moved), 0, i32(side - 1)))",
            PadMode::Wrap => "moved % side",
        };
        let value = if dtype == DType::Bool { (self.value != 0.0).into() } else { self.value };
        recipe.reads("x", &operands.fused[0], false);
        recipe.writes(dtype, true);
        recipe.word("T", dtype.register());
        recipe.word("PLACE", place);
        recipe.constants(&[("RANK", self.rank as u32)]);
        recipe.values(NAMES.get(..9 * self.rank - 1).unwrap_or(NAMES), axes.as_flattened());
        recipe.values("count value", &[count, dtype.register_bits(value)]);
        recipe.run_each(wgsl!("pad.wgsl"), count.div_ceil(4));
    }
}
