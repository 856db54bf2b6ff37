//! One pass of a reduction, from [outer, length, inner] to [outer, parts, inner].

use super::topk::describe_ranking;
use super::{Kernel, Operands};
use crate::DType;
use crate::shader::{Recipe, wgsl};
use crate::tuning::Tuning;

#[derive(Clone, Copy, PartialEq)]
pub enum Reduction {
    Sum,
    Mean,
    Max,
    Min,
    Product,
}

use Reduction::{Max, Mean, Min, Product, Sum};

impl Reduction {
    pub fn name(self) -> &'static str {
        ["sum", "mean", "max", "min", "prod"][self as usize]
    }

    /// The WGSL that joins `a` and `b`, and the value that changes nothing.
    pub(super) fn join(self, dtype: DType) -> (&'static str, f64) {
        match (self, dtype.is_float()) {
            (Sum | Mean, _) => ("a + b", 0.0),
            (Product, _) => ("a * b", 1.0),
            (Max, true) => ("maximum(a, b)", f64::NEG_INFINITY),
            (Max, false) => ("max(a, b)", f64::NEG_INFINITY),
            (Min, true) => ("minimum(a, b)", f64::INFINITY),
            (Min, false) => ("min(a, b)", f64::INFINITY),
        }
    }
}

/// Fused: what is reduced, in the type of the result.
pub struct Reduce {
    reduction: Reduction,
    sizes: [u32; 3],
    divisor: u32,
    /// How many elements a thread takes at once.
    width: u32,
    lanes: u32,
    ahead: u32,
    /// With more than one, another pass must follow.
    pub parts: u32,
}

/// The results in each part, the loads for each of them, and the stride of those.
fn walk([_, length, inner]: [u32; 3], width: u32) -> [u32; 3] {
    if inner > 1 { [inner / width, length, inner] } else { [1, length / width, width] }
}

impl Reduce {
    /// The last pass of a mean divides by `divisor`.
    pub fn choose(reduction: Reduction, sizes: [u32; 3], divisor: u32, tuning: &Tuning) -> Self {
        let [outer, length, inner] = sizes;
        let wide = if inner > 1 { inner.is_multiple_of(4) } else { length.is_multiple_of(4) || outer == 1 };
        Self::of_width(reduction, sizes, divisor, if wide { 4 } else { 1 }, tuning)
    }

    fn of_width(reduction: Reduction, sizes: [u32; 3], divisor: u32, width: u32, tuning: &Tuning) -> Self {
        let (outer, spread) = (sizes[0], sizes[2] > 1);
        let [columns, steps, _] = walk(sizes, width);
        let most = tuning.threads / columns.min(4).next_power_of_two();
        let lanes = tuning.lanes(outer * columns, steps.div_ceil(4), if spread { 1 } else { 32 }, most);
        let parts = tuning.parts((outer * columns).saturating_mul(lanes), steps.div_ceil(lanes));
        let ahead = if spread && tuning.barriers { 8 } else { 4 };
        Self { reduction, sizes, divisor, width, lanes, ahead, parts }
    }

    /// Gives the kernel its lanes and the way through its elements, and gives the workgroups.
    fn describe_walk(&self, recipe: &mut Recipe) -> u32 {
        let Self { sizes: sizes @ [outer, length, inner], width, parts, .. } = *self;
        let [columns, steps, stride] = walk(sizes, width);
        let items = outer * parts * columns;
        recipe.constants(&[("W", width), ("WIDE", (width > 1).into())]);
        recipe.values(
            "items columns parts span chunk steps stride",
            &[items, columns, parts, length * inner, steps.div_ceil(parts), steps, stride],
        );
        recipe.lanes(self.lanes, inner > 1, items)
    }
}

impl Kernel for Reduce {
    fn label(&self) -> &'static str {
        self.reduction.name()
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (dtype, wide, spread) = (operands.out, self.width > 1, self.sizes[2] > 1);
        let (join, identity) = self.reduction.join(dtype);
        recipe.reads("x", &operands.fused[0], wide);
        recipe.writes(dtype, wide && spread);
        recipe.word("T", dtype.register());
        recipe.word("JOIN", join);
        recipe.word("SCALE", if self.reduction == Mean && self.parts == 1 { "/ f32(u.divisor)" } else { "" });
        recipe.constants(&[("FOLDS", (wide && !spread).into()), ("AHEAD", self.ahead)]);
        recipe.values("identity divisor", &[dtype.register_bits(identity), self.divisor]);
        let groups = self.describe_walk(recipe);
        recipe.run(wgsl!("reduce.wgsl"), groups);
    }
}

/// The places of the top keys. With several parts, the second buffer gets those keys.
/// Fused: the keys, and after the first pass their places.
pub struct ArgMax(Reduce);

impl ArgMax {
    pub fn choose(sizes: [u32; 3], first_pass: bool, tuning: &Tuning) -> Self {
        let wide = first_pass && sizes[2] == 1 && sizes[1].is_multiple_of(4);
        Self(Reduce::of_width(Max, sizes, 1, if wide { 4 } else { 1 }, tuning))
    }

    pub fn parts(&self) -> u32 {
        self.0.parts
    }
}

impl Kernel for ArgMax {
    fn label(&self) -> &'static str {
        "argmax"
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn keeps(&self) -> bool {
        self.parts() > 1
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        describe_ranking(operands, self.0.width > 1, self.parts() > 1, recipe);
        let groups = self.0.describe_walk(recipe);
        recipe.run(wgsl!("argmax.wgsl"), groups);
    }
}
