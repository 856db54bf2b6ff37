//! Gathering and scattering.

use super::{Kernel, Operands};
use crate::DType;
use crate::layout::{Axis, Layout, Quad, Strides};
use crate::shader::{Recipe, wgsl};
use crate::shape;

/// `count` indices into the middle axis of [outer, length, inner].
#[derive(Clone, Copy)]
pub struct Picking {
    pub sizes: [u32; 3],
    pub count: u32,
    /// Each picked element has an index of its own, and not only each slice.
    pub along: bool,
}

impl Picking {
    /// The shape of what is picked, to which the indices are broadcast.
    pub fn picked(&self) -> [u32; 3] {
        [self.sizes[0], self.count, self.sizes[2]]
    }

    /// Whether four neighbours share each index.
    fn is_wide(&self) -> bool {
        !self.along && self.sizes[2].is_multiple_of(4)
    }

    /// How many dispatches scatter elements of `dtype`. Where an index may come twice and elements share words,
    /// each dispatch writes one element of a word, so that two writers never mix their bits.
    pub fn phases(&self, dtype: DType) -> u32 {
        if self.count > 1 && !self.is_wide() { 4 / dtype.bytes() } else { 1 }
    }

    /// Where each picked element lies, but for its index times `inner`.
    fn base(&self) -> Strides {
        let [outer, length, inner] = self.sizes;
        let axes = [(outer, length * inner), (self.count, 0), (inner, 1)]
            .map(|(size, stride)| Axis { size, stride });
        Strides { axes: axes[..].into(), offset: 0 }
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        recipe.reads("indices", &operands.fused[1], false);
        recipe.values("length inner", &self.sizes[1..]);
        recipe.include(wgsl!("place.wgsl"));
        recipe.index("base", self.base().into());
    }
}

/// Fused: what is picked from, and the indices.
pub struct Gather {
    pub picking: Picking,
    /// What an index that is out of range gives.
    pub missing: f64,
}

impl Kernel for Gather {
    fn label(&self) -> &'static str {
        "take"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (count, wide) = (shape::count(&self.picking.picked()), self.picking.is_wide());
        recipe.reads("x", &operands.fused[0], wide);
        self.picking.describe(operands, recipe);
        recipe.writes(operands.out, true);
        recipe.word("T", operands.out.register());
        recipe.constants(&[("WIDE", wide.into())]);
        recipe.values("count missing", &[count, operands.out.register_bits(self.missing)]);
        recipe.run_each(wgsl!("gather.wgsl"), count.div_ceil(4));
    }
}

/// Fused: what is written, and the indices if there are any.
#[derive(Clone, Copy)]
pub enum Scatter<'a> {
    Region(&'a Strides),
    /// One of [`Picking::phases`].
    Indexed(Picking, u32),
}

impl Kernel for Scatter<'_> {
    fn label(&self) -> &'static str {
        if matches!(self, Self::Indexed(..)) { "put" } else { "assign" }
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (count, wide) = match *self {
            Self::Region(region) => {
                let (count, layout) = (shape::count(&region.shape()), Layout::from(region.clone()));
                (count, recipe.index("base", layout) == Quad::Vector && count.is_multiple_of(4))
            }
            Self::Indexed(picking, phase) => {
                let phases = picking.phases(operands.out);
                picking.describe(operands, recipe);
                recipe.constants(&[("INDEXED", 1), ("PHASED", if phases > 1 { phases } else { 0 })]);
                recipe.values("phase", &[phase]);
                // One row is so little work that four copies of a long program would take longer to fetch.
                let is_slight = picking.count == 1 && operands.fused[0].is_long();
                (shape::count(&picking.picked()), picking.is_wide() && !is_slight)
            }
        };
        let width = if wide { 4 } else { 1 };
        recipe.reads("x", &operands.fused[0], wide);
        recipe.writes(operands.out, wide);
        recipe.constants(&[("W", width)]);
        recipe.run_each(wgsl!("scatter.wgsl"), count / width);
    }
}
