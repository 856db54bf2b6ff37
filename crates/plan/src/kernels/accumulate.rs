//! Adding at indices that may repeat. Integers take atomics. Floats have none, and their sum depends on its order,
//! so they are sorted by index and summed as a tree.

use super::{Kernel, Operands};
use crate::DType::F32;
use crate::shader::{Recipe, wgsl};
use crate::shape;
use crate::tuning::Tuning;

/// Adds to `length` integers. Fused: `count` integers, and their places as uint32.
pub struct Tally {
    count: u32,
    length: u32,
    gathered: bool,
}

impl Tally {
    pub fn choose(count: u32, length: u32, tuning: &Tuning) -> Self {
        Self { count, length, gathered: tuning.barriers }
    }
}

impl Kernel for Tally {
    fn label(&self) -> &'static str {
        "accumulate"
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let turns = (self.count >> 20).clamp(2, 16);
        recipe.reads("x", &operands.fused[0], false);
        recipe.reads("places", &operands.fused[1], false);
        recipe.writes_atomics();
        recipe.constants(&[("GATHERED", self.gathered.into())]);
        recipe.values("count length turns", &[self.count, self.length, turns]);
        recipe.run(wgsl!("tally.wgsl"), self.count.div_ceil(4 * turns * recipe.threads));
    }
}

/// A round of adding floats along the middle axis of [outer, length, inner]. Fused: the slices, the sorted places,
/// and unless the slices are sorted too, the slice of each place. It keeps the slices of the next round.
#[derive(Clone, Copy)]
pub struct Segments {
    length: u32,
    /// The shape of the slices.
    pub slices: [u32; 3],
    step: u32,
}

impl Segments {
    pub fn first([outer, length, inner]: [u32; 3], count: u32) -> Self {
        Self { length, slices: [outer, count, inner], step: 1 }
    }

    pub fn next(self) -> Option<Self> {
        let ([outer, count, inner], chunk) = (self.slices, self.chunk());
        let slices = [outer, count.div_ceil(chunk), inner];
        (count > chunk).then(|| Self { slices, step: self.step * chunk, ..self })
    }

    /// Long chunks save rounds. But where places are equal one thread walks a chunk, which for narrow slices is
    /// a slow way to read much.
    fn chunk(self) -> u32 {
        if self.slices[2] < 8 && shape::count(&self.slices) > 1 << 20 { 8 } else { 128 }
    }
}

impl Kernel for Segments {
    fn label(&self) -> &'static str {
        "accumulate"
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn keeps(&self) -> bool {
        true
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let ([outer, count, inner], chunk) = (self.slices, self.chunk());
        // About one run begins in each share, so that few threads have nothing to do.
        let share = 1 << (count / self.length).clamp(1, 8).ilog2();
        let shares = count.div_ceil(share);
        let (wide, width) = if inner.is_multiple_of(4) { (true, 4) } else { (false, 1) };
        for (name, program) in ["x", "places", "order"].into_iter().zip(operands.fused) {
            recipe.reads(name, program, wide && name == "x");
        }
        recipe.writes(F32, wide);
        recipe.writes_to("kept", 1, F32, wide);
        recipe.word("V", if wide { "vec4f" } else { "f32" });
        recipe.constants(&[("W", width), ("ORDERED", (operands.fused.len() > 2).into())]);
        recipe.values(
            "length count inner step chunk chunks share shares",
            &[self.length, count, inner, self.step, chunk, count.div_ceil(chunk), share, shares],
        );
        recipe.run_each(wgsl!("segments.wgsl"), outer * shares * inner / width);
    }
}
