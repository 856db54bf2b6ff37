//! Running sums along the middle axis of [outer, length, inner], in chunks. No workgroup waits for another: the
//! chunks' totals are summed in passes of their own.

use super::{Kernel, Operands};
use crate::shader::{Recipe, wgsl};
use crate::tuning::Tuning;

/// The chunk of a thread that works alone.
const CHUNK: u32 = 64;
/// With fewer such threads, the wait for their loads costs more than lanes that read far apart.
const FEW_THREADS: u32 = 1 << 14;

/// Fused: what is summed, and if there are several chunks, the running sums of their totals.
#[derive(Clone, Copy)]
pub struct Scan {
    sizes: [u32; 3],
    lanes: u32,
    /// It gives only the total of each chunk.
    totals: bool,
    /// Each sum leaves out its own element.
    exclusive: bool,
}

fn is_wide([outer, length, inner]: [u32; 3]) -> bool {
    inner == 1 && (length.is_multiple_of(4) || outer == 1)
}

/// How many vectors each lane takes. Stores of single elements must lie closer together.
fn turns(sizes: [u32; 3]) -> u32 {
    if is_wide(sizes) { 4 } else { 1 }
}

impl Scan {
    pub fn choose(sizes: [u32; 3], exclusive: bool, tuning: &Tuning) -> Self {
        let ([outer, length, inner], most) = (sizes, tuning.threads);
        let shares = inner == 1 || outer * length.div_ceil(CHUNK) * inner < FEW_THREADS;
        let lanes =
            if shares { tuning.lanes(outer, length.div_ceil(4 * turns(sizes)), most, most) } else { 1 };
        Self { sizes, lanes, totals: false, exclusive }
    }

    pub fn totals(self) -> Self {
        Self { totals: true, exclusive: false, ..self }
    }

    /// The shape of the totals.
    pub fn chunks(&self) -> [u32; 3] {
        let chunk = if self.lanes > 1 { self.lanes * 4 * turns(self.sizes) } else { CHUNK };
        [self.sizes[0], self.sizes[1].div_ceil(chunk), self.sizes[2]]
    }
}

impl Kernel for Scan {
    fn label(&self) -> &'static str {
        "cumsum"
    }

    fn unrolls(&self) -> bool {
        self.lanes > 1
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let ([outer, chunks, inner], wide) = (self.chunks(), self.lanes > 1 && is_wide(self.sizes));
        recipe.reads("x", &operands.fused[0], wide);
        operands.fused[1..].iter().for_each(|before| recipe.reads("before", before, false));
        recipe.writes(operands.out, wide && !self.totals);
        recipe.word("T", operands.out.register());
        recipe.constants(&[
            ("TOTALS", self.totals.into()),
            ("CARRIED", (operands.fused.len() > 1).into()),
            ("EXCLUSIVE", self.exclusive.into()),
        ]);
        recipe.values("length inner chunks", &[self.sizes[1], inner, chunks]);
        let items = outer * chunks * inner;
        if self.lanes == 1 {
            recipe.constants(&[("CHUNK", CHUNK)]);
            return recipe.run_each(wgsl!("scan.wgsl"), items);
        }
        recipe.constants(&[
            ("LANES", self.lanes),
            ("ROUNDS", self.lanes.ilog2().div_ceil(2)),
            ("TURNS", turns(self.sizes)),
            ("WIDE", wide.into()),
        ]);
        recipe.values("items", &[items]);
        recipe.run(wgsl!("scan_lanes.wgsl"), items.div_ceil(recipe.threads / self.lanes));
    }
}
