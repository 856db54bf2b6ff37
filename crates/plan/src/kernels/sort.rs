//! Stable sorts of rows, and searching sorted ones.
//!
//! Long rows take a radix sort in which no workgroup waits for another: a pass counts the digits, sums the counts,
//! and then moves the keys. Short rows are sorted in one kernel.

use super::{Kernel, Operands};
use crate::DType::{self, BF16, F16, I8, I32, U32};
use crate::shader::{Feed, Recipe, wgsl};
use crate::tuning::Tuning;

/// The elements that each thread has in a tile, as `sort/tile.wgsl` fixes them.
const HELD: u32 = 15;
/// About how many workgroups count digits. One pass of a scan can then sum their counts.
const COUNTERS: u32 = 1024;
/// The longest row in which comparing every pair is faster than sorting a tile.
const MOST_RANKED: u32 = 64;

/// What is to be sorted, and by which bits of its keys.
#[derive(Clone, Copy)]
pub struct Order {
    pub rows: u32,
    pub length: u32,
    pub descending: bool,
    pub bits: [u32; 2],
}

/// The bits in which the keys of a type can differ.
pub fn key_bits(dtype: DType) -> [u32; 2] {
    match dtype {
        F16 => [13, 32],
        BF16 => [16, 32],
        I8 => [0, 32],
        _ => [0, 8 * dtype.bytes()],
    }
}

impl Order {
    /// Whether it is for [`Radix`]. If not, it is for [`ShortSort`]. A row is no shorter than its counts.
    pub fn is_long(&self, tuning: &Tuning) -> bool {
        self.length > tuning.threads * if tuning.barriers { HELD } else { 1 }
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let dtype = operands.fused[0].dtype();
        let sign = if matches!(dtype, I32 | I8) { 1 << 31 } else { 0 };
        let flip = match self.descending {
            false => sign,
            true if dtype.is_float() => 1 << 31,
            true => !sign,
        };
        recipe.reads("x", &operands.fused[0], false);
        recipe.constants(&[("FLOAT", dtype.is_float().into())]);
        recipe.values("length flip low high", &[self.length, flip, self.bits[0], self.bits[1]]);
        recipe.include(wgsl!("sort/key.wgsl"));
    }
}

/// Gives the places that sort each row. Fused: the rows.
pub struct ShortSort {
    order: Order,
    in_tiles: bool,
}

impl ShortSort {
    pub fn choose(order: Order, tuning: &Tuning) -> Self {
        Self { order, in_tiles: tuning.barriers && order.length > MOST_RANKED }
    }
}

impl Kernel for ShortSort {
    fn label(&self) -> &'static str {
        "sort"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let Order { rows, length, bits: [low, high], .. } = self.order;
        self.order.describe(operands, recipe);
        recipe.writes(I32, false);
        recipe.effort = u64::from(rows * length) << 8;
        if !self.in_tiles {
            return recipe.run_each(wgsl!("sort/rank.wgsl"), rows * length);
        }
        let share = (HELD * recipe.threads / length).min(rows);
        let rounds = (high - low).div_ceil(16) + u32::from(share > 1);
        let row_bits = share.next_power_of_two().ilog2();
        recipe.values("rows share row_bits end", &[rows, share, row_bits, low + 16 * rounds]);
        recipe.include(wgsl!("sort/tile.wgsl"));
        recipe.run(wgsl!("sort/rows.wgsl"), rows.div_ceil(share));
    }
}

/// What a kernel does in a pass of [`Radix`].
#[derive(Clone, Copy, PartialEq)]
pub enum RadixStep {
    /// Fused: the rows. It gives the counts of the tiles, and keeps those of the spans.
    Count,
    /// Fused: the rows, the counts of the tiles, the running sums of those of the spans, and what is carried along,
    /// if anything. It gives the rows, and keeps what is carried.
    Move,
    /// The same for rows of keys, but it gives only these bits of each, and in the others what is carried, if anything.
    Merge(u32),
}

/// A pass over the lowest digit of the order's bits. A digit has as many values as a workgroup has threads.
#[derive(Clone, Copy)]
pub struct Radix {
    order: Order,
    digits: u32,
    /// In a row, and in the span that one workgroup counts.
    tiles: u32,
    span: u32,
    barriers: bool,
    step: RadixStep,
}

impl Radix {
    pub fn first(order: Order, tuning: &Tuning) -> Self {
        let tiles = order.length.div_ceil(HELD * tuning.threads);
        // A row of one span needs no running sums.
        let span = if tiles <= 3 { tiles } else { (order.rows * tiles).div_ceil(COUNTERS).min(tiles) };
        let span = if tuning.barriers { span.max(tuning.parts) } else { 1 };
        Self { order, digits: tuning.threads, tiles, span, barriers: tuning.barriers, step: RadixStep::Count }
    }

    pub fn next(mut self) -> Option<Self> {
        self.order.bits[0] += self.digits.ilog2();
        (self.order.bits[0] < self.order.bits[1]).then_some(self)
    }

    /// The bits of a key that no later pass looks at, if the place of an element fits in them.
    pub fn spare_bits(&self) -> Option<u32> {
        let spare = self.next().map_or(u32::MAX, |next| (1 << next.order.bits[0]) - 1);
        (self.order.length - 1 <= spare).then_some(spare)
    }

    pub fn with(self, step: RadixStep) -> Self {
        Self { step, ..self }
    }

    /// The shapes of the counts of the tiles, and of the spans.
    pub fn counts(&self) -> [[u32; 3]; 2] {
        [self.tiles, self.tiles.div_ceil(self.span)].map(|count| [self.order.rows, count, self.digits])
    }
}

impl Kernel for Radix {
    fn label(&self) -> &'static str {
        if self.step == RadixStep::Count { "sort count" } else { "sort" }
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn keeps(&self) -> bool {
        true
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let ([rows, spans, _], carried) = (self.counts()[1], operands.fused.get(3));
        let mask = if let RadixStep::Merge(mask) = self.step { Some(mask) } else { None };
        let kept = carried.filter(|_| mask.is_none());
        let is_computed =
            kept.is_some_and(|kept| kept.inputs.iter().all(|input| input.source == Feed::Index));
        recipe.constants(&[
            ("MOVES", (self.step != RadixStep::Count).into()),
            ("MERGED", (carried.is_some() && kept.is_none()).into()),
            ("CARRIED", kept.is_some().into()),
            ("COMPUTED", is_computed.into()),
            ("STAGED", (kept.is_some() && !is_computed).into()),
        ]);
        self.order.describe(operands, recipe);
        recipe.values("tiles span spans", &[self.tiles, self.span, spans]);
        // Elements move as bits, whatever their type.
        recipe.writes(U32, false);
        if kept.is_some() || self.step == RadixStep::Count {
            recipe.writes_to("kept", 1, U32, false);
        }
        for (name, program) in ["counts", "spans", "carried"].into_iter().zip(&operands.fused[1..]) {
            recipe.reads(name, program, false);
        }
        recipe.values("mask", &[mask.unwrap_or(u32::MAX)]);
        if !self.barriers {
            return recipe.run_each(wgsl!("sort/serial.wgsl"), rows * self.tiles);
        } else if self.step == RadixStep::Count {
            return recipe.run(wgsl!("sort/count.wgsl"), rows * spans);
        }
        recipe.include(wgsl!("sort/tile.wgsl"));
        recipe.run(wgsl!("sort/spread.wgsl"), rows * self.tiles);
    }
}

/// Fused: the keys of sorted rows of `length`, and `count` keys to look for, `each` of them in a row.
pub struct Search {
    pub length: u32,
    pub count: u32,
    pub each: u32,
    pub right: bool,
}

impl Kernel for Search {
    fn label(&self) -> &'static str {
        "searchSorted"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        recipe.reads("x", &operands.fused[0], false);
        recipe.reads("wanted", &operands.fused[1], false);
        recipe.writes(I32, false);
        recipe.values("length each right", &[self.length, self.each, self.right.into()]);
        recipe.effort = u64::from(self.count) << 6;
        recipe.run_each(wgsl!("sort/search.wgsl"), self.count);
    }
}
