//! Resampling images, as PyTorch does.

use super::overlap::planes_of_a_thread;
use super::{Kernel, Operands};
use crate::shader::{Recipe, wgsl};
use crate::shape::count;
#[allow(unused_imports, reason = "with std, f64 has these methods itself")]
use sluice_base::prelude::*;

/// How `resize` finds a pixel between others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResizeMode {
    /// It takes the one in which its top left corner lies.
    #[default]
    Nearest,
    /// It mixes 2 × 2.
    Bilinear,
    /// It mixes 4 × 4, and may overshoot.
    Bicubic,
}

/// Fused: the images.
#[derive(Clone, Copy)]
pub struct Resize {
    pub mode: ResizeMode,
    pub antialias: bool,
    pub align_corners: bool,
    pub planes: u32,
    /// Height and width.
    pub from: [u32; 2],
    pub to: [u32; 2],
}

impl Resize {
    /// Up to here, the kernel knows where a pixel lies exactly.
    pub const MOST_SIDE: u32 = 1 << 24;

    /// So many pixels of the image go to so many of the result.
    fn ratio(&self, axis: usize) -> [u32; 2] {
        match [self.from[axis], self.to[axis]] {
            [_, 1] if self.align_corners => [0, 1],
            sides => sides.map(|side| side - u32::from(self.align_corners)),
        }
    }

    /// By how much the filter is widened, and how many pixels it then reaches on each side.
    fn filter(&self, axis: usize) -> [f32; 2] {
        let [from, to] = self.ratio(axis);
        let stretch = if self.antialias { (from as f32 / to as f32).max(1.0) } else { 1.0 };
        let is_cubic = self.mode == ResizeMode::Bicubic && !(self.antialias && from == to);
        [stretch, if is_cubic { 2.0 * stretch } else { stretch }]
    }

    /// Pixel `j` of the result is centred on `j × scale + offset`, and mixes only pixels from `before` ahead of the
    /// one there to `before + 1` behind it. It gives `[scale, offset, before]`.
    pub fn band(&self, axis: usize) -> [f32; 3] {
        let ([from, to], is_nearest) = (self.ratio(axis), self.mode == ResizeMode::Nearest);
        let (scale, rounding) = (from as f32 / to as f32, (from >> 21) as f32);
        let centred = !is_nearest && (self.antialias || !self.align_corners);
        let reach = if is_nearest { 0.0 } else { f64::from(self.filter(axis)[1]).ceil() as f32 };
        [scale, if centred { (scale - 1.0) / 2.0 } else { 0.0 }, reach + rounding]
    }

    /// A pass that must come first. Wide filters are cheaper one axis at a time, and columns are read the fastest.
    pub fn earlier(&self) -> Option<Self> {
        let [down, across] = [0, 1].map(|axis| self.filter(axis)[1]);
        let both = self.from[0] != self.to[0] && self.from[1] != self.to[1];
        let to =
            if self.to[0] < self.from[0] { [self.to[0], self.from[1]] } else { [self.from[0], self.to[1]] };
        (both && down * across > 4.0).then_some(Self { to, ..*self })
    }
}

impl Kernel for Resize {
    fn label(&self) -> &'static str {
        "resize"
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (each, is_cubic) = (planes_of_a_thread(self.planes), self.mode == ResizeMode::Bicubic);
        recipe.effort = u64::from(self.planes * count(&self.to));
        recipe.reads("x", &operands.fused[0], false);
        recipe.writes(operands.out, false);
        recipe.word("T", operands.out.register());
        recipe.constants(&[
            ("PLANES", each),
            ("MIXES", (self.mode != ResizeMode::Nearest).into()),
            ("CUBIC", is_cubic.into()),
            ("TAPS", if is_cubic { 4 } else { 2 }),
            ("ANTIALIAS", self.antialias.into()),
        ]);
        let names = [
            "height out_height step_y start_y unit_y scale_y narrow_y reach_y",
            "width out_width step_x start_x unit_x scale_x narrow_x reach_x",
        ];
        for (axis, names) in names.into_iter().enumerate() {
            let ([from, to], [stretch, reach]) = (self.ratio(axis), self.filter(axis));
            // With antialiasing, PyTorch measures from the outer edges even where it aligns the corners.
            let start = if self.align_corners && !self.antialias { 0 } else { from.wrapping_sub(to) };
            let [scale, narrow, bits] = [from as f32 / to as f32, 1.0 / stretch, reach].map(f32::to_bits);
            recipe.values(
                names,
                &[self.from[axis], self.to[axis], 2 * from, start, 2 * to, scale, narrow, bits],
            );
            recipe.effort *= 2 * reach as u64;
        }
        recipe.values("planes", &[self.planes]);
        recipe.run_each(wgsl!("resize.wgsl"), self.planes.div_ceil(each) * count(&self.to));
    }
}
