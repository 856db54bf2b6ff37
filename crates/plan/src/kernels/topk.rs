//! The places of each row's largest keys, picked one by one where they are few.

use super::{Kernel, Operands};
use crate::DType::{I32, U32};
use crate::shader::{Recipe, wgsl};
use crate::tuning::Tuning;

/// The most keys that are picked one by one, and the most that a lane holds meanwhile.
const MOST_PICKED: u32 = 128;
const MOST_HELD: u32 = 16;

/// For a kernel that reads keys, and after its first pass their places. It writes places, and if it is not
/// the last pass, their keys to the second buffer.
pub(super) fn describe_ranking(operands: &Operands<'_>, wide: bool, kept: bool, recipe: &mut Recipe) {
    recipe.reads("x", &operands.fused[0], wide);
    operands.fused[1..].iter().for_each(|places| recipe.reads("places", places, false));
    recipe.writes(I32, false);
    if kept {
        recipe.writes_to("kept", 1, U32, false);
    }
    recipe.constants(&[("KEPT", kept.into()), ("PLACES", (operands.fused.len() > 1).into())]);
    recipe.include(wgsl!("ranked.wgsl"));
}

/// One pass that gives [rows, chunks × k]. See [`describe_ranking`].
pub struct Select {
    rows: u32,
    length: u32,
    k: u32,
    lanes: u32,
    held: u32,
    pub chunks: u32,
}

impl Select {
    /// None if a sort is better.
    pub fn choose(rows: u32, length: u32, k: u32, tuning: &Tuning) -> Option<Self> {
        let lanes = tuning.lanes(rows, length.div_ceil(4), length.div_ceil(MOST_HELD), tuning.threads);
        let held = length.div_ceil(lanes).next_power_of_two().min(MOST_HELD);
        let chunks = length.div_ceil(lanes * held);
        let shrinks = chunks == 1 || 4 * k <= lanes * held;
        (k <= MOST_PICKED && shrinks).then_some(Self { rows, length, k, lanes, held, chunks })
    }
}

impl Kernel for Select {
    fn label(&self) -> &'static str {
        "topk"
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn keeps(&self) -> bool {
        true
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let items = self.rows * self.chunks;
        describe_ranking(operands, false, self.chunks > 1, recipe);
        recipe.constants(&[("HELD", self.held)]);
        recipe.values("items chunks length k", &[items, self.chunks, self.length, self.k]);
        let groups = recipe.lanes(self.lanes, false, items);
        recipe.run(wgsl!("select.wgsl"), groups);
    }
}
