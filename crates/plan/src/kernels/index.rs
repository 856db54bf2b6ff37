//! Gathering and scattering.

use super::{Kernel, Operands};
use crate::layout::{Axis, Strides};
use crate::shader::{Recipe, wgsl};
use crate::shape;

/// `count` indices into the middle axis of [outer, length, inner].
#[derive(Clone, Copy)]
pub struct Picking {
    pub sizes: [u32; 3],
    pub count: u32,
}

impl Picking {
    /// The shape of what is picked, to which the indices are broadcast.
    pub fn picked(&self) -> [u32; 3] {
        [self.sizes[0], self.count, self.sizes[2]]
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
        recipe.index("base", &self.base().into());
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
        let (count, wide) = (shape::count(&self.picking.picked()), self.picking.sizes[2].is_multiple_of(4));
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
pub enum Scatter<'a> {
    Region(&'a Strides),
    Indexed(Picking),
}

impl Kernel for Scatter<'_> {
    fn label(&self) -> &'static str {
        if matches!(self, Self::Indexed(_)) { "put" } else { "assign" }
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        recipe.reads("x", &operands.fused[0], false);
        let count = match self {
            Self::Region(region) => {
                recipe.index("base", &(*region).clone().into());
                shape::count(&region.shape())
            }
            Self::Indexed(picking) => {
                picking.describe(operands, recipe);
                shape::count(&picking.picked())
            }
        };
        recipe.writes(operands.out, false);
        recipe.constants(&[("INDEXED", matches!(self, Self::Indexed(_)).into())]);
        recipe.run_each(wgsl!("scatter.wgsl"), count);
    }
}
