//! Running sums along the middle axis of [outer, length, inner], a chunk to a thread.

use super::{Kernel, Operands};
use crate::shader::{Recipe, wgsl};

const CHUNK: u32 = 64;

/// Fused: what is summed, and if there are several chunks, the running sums of their totals.
pub struct Scan {
    pub sizes: [u32; 3],
    /// It gives only the total of each chunk.
    pub totals: bool,
}

impl Scan {
    /// The shape of the totals.
    pub fn chunks(&self) -> [u32; 3] {
        [self.sizes[0], self.sizes[1].div_ceil(CHUNK), self.sizes[2]]
    }
}

impl Kernel for Scan {
    fn label(&self) -> &'static str {
        "cumsum"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let [outer, chunks, inner] = self.chunks();
        for (name, program) in ["x", "before"].into_iter().zip(operands.fused) {
            recipe.reads(name, program, false);
        }
        recipe.writes(operands.out, false);
        recipe.word("T", operands.out.register());
        recipe.constants(&[
            ("CHUNK", CHUNK),
            ("TOTALS", self.totals.into()),
            ("CARRIED", (operands.fused.len() > 1).into()),
        ]);
        recipe.values("length inner chunks", &[self.sizes[1], inner, chunks]);
        recipe.run_each(wgsl!("scan.wgsl"), outer * chunks * inner);
    }
}
