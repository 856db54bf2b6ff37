//! A few rows times the transposes of up to three matrices, packed or not, after an RMS norm if there is one.
//! For work so small, each dispatch that this saves is worth as much as the arithmetic.

use super::{Kernel, Operands};
use crate::DType::F32;
use crate::shader::{Recipe, wgsl};
use crate::tuning::Tuning;

/// The rows that share each load of a weight.
pub const FEW_ROWS: u32 = 4;

/// Each matrix, its members of the uniform, and the buffer that it has when they are side by side.
const NAMES: [[&str; 3]; 3] = [
    ["b", "b0 b_side b_columns b_first b_groups", "out"],
    ["c", "c0 c_side c_columns c_first c_groups", "kept"],
    ["d", "d0 d_side d_columns d_first d_groups", "third"],
];

/// Strided: [m, k], and each matrix as [k, n], with a stride of 1 along k, which is a multiple of 4.
/// Fused: the epilogue, and the norm's weight if there is a norm.
///
/// Several matrices lie side by side: each product goes as it is to the next buffer, and no epilogue runs.
pub struct Projection {
    /// The epilogue reads the products of two matrices of one shape.
    pub paired: bool,
    /// The product of one matrix is also stored as it is, in the second buffer.
    pub kept: bool,
    /// Of the norm.
    pub epsilon: f64,
    pub tuning: Tuning,
}

impl Kernel for Projection {
    fn label(&self) -> &'static str {
        "matmul"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (a, matrices, tuning) = (&operands.strided[0], &operands.strided[1..], &self.tuning);
        let (m, k) = (a.strides.axes[0].size, a.strides.axes[1].size);
        let (apart, packed) = (matrices.len() > 1 && !self.paired, matrices[0].source.packing().is_some());
        let all: u32 = matrices.iter().map(|matrix| matrix.strides.axes[1].size).sum();
        let rows = m.next_power_of_two().min(FEW_ROWS);
        // More columns share each load of the row, but leave fewer threads to keep the memory busy. They also
        // make more code to unpack them, and so short a kernel waits mostly for its own instructions.
        let (columns, team, most) = match rows == 1 && packed && tuning.barriers {
            true => (if all > 4096 { 2 } else { 1 }, tuning.threads / 2, 32),
            false => (4, 64, 64),
        };
        let down = m.div_ceil(rows);
        let steps = k.div_ceil(if packed { 32 } else { 8 });
        let lanes = tuning.lanes(down * all.div_ceil(columns), steps, 16, most).min(most);
        let split = u32::from(self.paired && lanes > 1);
        (recipe.threads, recipe.effort) = (team << split, u64::from(m) * u64::from(all) * u64::from(k) / 4);

        recipe.reads("epilogue", &operands.fused[0], false);
        operands.fused.get(1).inspect(|weight| recipe.reads("weight", weight, true));
        recipe.writes(operands.out, false);
        recipe.reads_strided("a", a, Some(1));
        recipe.constants(&[
            ("ROWS", rows),
            ("COLUMNS", columns),
            ("LANES", lanes),
            ("NEAR", if packed { lanes.min(2) } else { lanes }),
            ("SPLIT", split),
            ("SHARED", lanes - 1),
            ("NORMED", operands.fused.len() as u32 - 1),
            ("PAIRED", self.paired.into()),
            ("APART", apart.into()),
            ("KEPT", self.kept.into()),
        ]);
        if self.kept {
            recipe.writes_to("kept", 1, F32, false);
        }
        let (mut first, mut groups) = (0, 0);
        for (at, matrix) in matrices.iter().enumerate() {
            let ([name, members, out], side) = (NAMES[at], matrix.strides.axes[1]);
            let own = (down * side.size.div_ceil(columns)).div_ceil(team / lanes);
            if apart && at > 0 {
                recipe.writes_to(out, at as u8, F32, false);
                first = groups;
            }
            groups = first + own;
            recipe.reads_strided(name, matrix, Some(0));
            recipe.values(members, &[matrix.strides.offset, side.stride, side.size, first, own]);
            recipe.word("X", name);
            recipe.word("OUT", out);
            recipe.constants(&[
                ("PACKED", matrix.source.packing().is_some().into()),
                ("SECOND", (self.paired && at > 0).into()),
            ]);
            recipe.include(wgsl!("projection/matrix.wgsl"));
        }
        recipe.constants(&[("TWO", (matrices.len() > 1).into()), ("THREE", (matrices.len() > 2).into())]);
        recipe.values(
            "m k a0 a_side a_depth epsilon",
            &[
                m,
                k,
                a.strides.offset,
                a.strides.axes[0].stride,
                a.strides.axes[1].stride,
                F32.register_bits(self.epsilon),
            ],
        );
        recipe.run(wgsl!("projection/run.wgsl"), groups);
    }
}
