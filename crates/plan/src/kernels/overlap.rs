//! Adding up windows where they overlap.

use super::{Kernel, Operands, Windows};
use crate::shader::{Recipe, wgsl};
use crate::shape::count;

/// A transposed convolution, in which each result gathers from the few pixels whose windows cover it.
///
/// Fused: the windows [n, filters, window…, h, w] that a matmul has made of the pixels, or else the images; the bias
/// of each plane; and with the images, the weights.
pub struct Overlap {
    pub images: u32,
    pub filters: u32,
    /// The channels and the filters in a group.
    pub group: [u32; 2],
    pub windows: Windows,
}

/// How many planes a thread takes, to share its work on places among them: up to four, and evenly.
pub(super) fn planes_of_a_thread(planes: u32) -> u32 {
    planes.div_ceil(planes.div_ceil(4))
}

impl Kernel for Overlap {
    fn label(&self) -> &'static str {
        "convTranspose2d"
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (Windows { window, image, outputs, .. }, planes) = (self.windows, self.images * self.filters);
        let [down, across] =
            [0, 1].map(|axis| (window.reach(axis) as u32).div_ceil(window.stride[axis]).min(image[axis]));
        let (direct, each) = (operands.fused.len() > 2, planes_of_a_thread(planes));
        let terms = u64::from(down * across).saturating_mul(if direct { self.group[0].into() } else { 1 });
        recipe.effort = u64::from(planes * count(&outputs)).saturating_mul(terms);
        for (name, program) in ["x", "bias", "weight"].into_iter().zip(operands.fused) {
            recipe.reads(name, program, false);
        }
        recipe.writes(operands.out, false);
        recipe.constants(&[
            ("DIRECT", direct.into()),
            ("PLANES", each),
            ("DOWN", down),
            ("ACROSS", across),
            ("HIGH", window.size[0]),
            ("BROAD", window.size[1]),
            ("STRIDEY", window.stride[0]),
            ("STRIDEX", window.stride[1]),
            ("DILATIONY", window.dilation[0]),
            ("DILATIONX", window.dilation[1]),
        ]);
        recipe
            .values("planes filters depth per_group", &[planes, self.filters, self.group[0], self.group[1]]);
        self.windows.describe(recipe);
        recipe.run_each(wgsl!("overlap.wgsl"), planes.div_ceil(each) * count(&outputs));
    }
}
