//! Computing a program into a buffer.

use super::{Kernel, Operands};
use crate::shader::{Recipe, wgsl};

/// Fused: the program.
pub struct Elementwise {
    pub count: u32,
}

impl Kernel for Elementwise {
    fn label(&self) -> &'static str {
        "elementwise"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (program, count) = (&operands.fused[0], self.count);
        let row = program.inputs.iter().find_map(|input| input.layout.crossed_rows());
        // A tile past the last row must not wrap around.
        let row = row.filter(|row| *row >= 16 && *row < 1 << 24 && count / row >= 16);
        recipe.reads("x", program, true);
        recipe.writes(operands.out, true);
        recipe.word("T", operands.out.register());
        recipe.constants(&[("CROSSED", row.is_some().into())]);
        recipe.values("count row", &[count, row.unwrap_or(0)]);
        let groups = match row {
            Some(row) => row.div_ceil(16) * count.div_ceil(row).div_ceil(recipe.threads / 4),
            None => count.div_ceil(4 * recipe.threads),
        };
        recipe.run(wgsl!("elementwise.wgsl"), groups);
    }
}
