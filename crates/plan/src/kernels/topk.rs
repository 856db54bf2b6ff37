//! The places of each row's largest keys, by rounds of a merge sort that keeps the best of each run.

use super::{Kernel, Operands};
use crate::shader::{Recipe, wgsl};

/// How many runs one round merges. The first merges single elements, which cost no search.
const FIRST_WAYS: u32 = 64;
const LATER_WAYS: u32 = 8;

/// Fused: the keys, and after the first round, the result of the one before.
#[derive(Clone, Copy)]
pub struct TopKRound {
    rows: u32,
    length: u32,
    k: u32,
    /// How many places each run covers before this round.
    span: u32,
}

impl TopKRound {
    pub fn first(rows: u32, length: u32, k: u32) -> Self {
        Self { rows, length, k, span: 1 }
    }

    pub fn next(self) -> Option<Self> {
        Some(self.merged()).filter(|next| next.span < self.length)
    }

    /// The shape of its result.
    pub fn shape(self) -> [u32; 2] {
        [self.rows, self.merged().slots()]
    }

    fn ways(self) -> u32 {
        if self.span == 1 { FIRST_WAYS } else { LATER_WAYS }
    }

    fn merged(self) -> Self {
        Self { span: self.span.saturating_mul(self.ways()).min(self.length), ..self }
    }

    fn kept(self) -> u32 {
        self.span.min(self.k)
    }

    fn slots(self) -> u32 {
        self.length.div_ceil(self.span) * self.kept()
    }
}

impl Kernel for TopKRound {
    fn label(&self) -> &'static str {
        "topk"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        for (name, program) in ["key", "order"].into_iter().zip(operands.fused) {
            recipe.reads(name, program, false);
        }
        recipe.writes(operands.out, false);
        recipe.constants(&[("FIRST", (self.span == 1).into()), ("WAYS", self.ways())]);
        let next = self.merged();
        recipe.values(
            "length k span kept slots next_kept next_slots",
            &[self.length, self.k, self.span, self.kept(), self.slots(), next.kept(), next.slots()],
        );
        recipe.run_each(wgsl!("topk.wgsl"), self.rows * self.slots());
    }
}
