//! Softmax and the norms: each row is measured and rescaled in one kernel.

use super::{Kernel, Operands};
use crate::DType::F32;
use crate::shader::{Recipe, wgsl};
use crate::tuning::Tuning;

/// The most values that a lane keeps in registers.
const MOST_HELD: u32 = 4;
/// The most values that a lane adds one after another. A longer sum drifts.
const MOST_TURNS: u32 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Normalization {
    Softmax,
    Layer,
    Rms,
    LogSoftmax,
}

/// Fused: the rows, and for a norm its weight and bias, broadcast to them. With only the gradient of the
/// normalised rows in their place, a norm gives that of the rows.
pub struct Normalize {
    kind: Normalization,
    rows: u32,
    length: u32,
    epsilon: f64,
    lanes: u32,
    held: u32,
}

impl Normalize {
    /// None if the rows are too long for it.
    pub fn choose(
        kind: Normalization,
        rows: u32,
        length: u32,
        epsilon: f64,
        tuning: &Tuning,
    ) -> Option<Self> {
        let steps = if length.is_multiple_of(4) { length / 4 } else { length };
        let lanes = tuning.lanes(rows, steps, steps.div_ceil(MOST_HELD).max(8), tuning.threads);
        let held = Some(steps.div_ceil(lanes)).filter(|held| *held <= MOST_HELD).unwrap_or(0);
        // A few long rows would leave most of a GPU idle, which reductions in parts do not.
        let idle = tuning.barriers && tuning.lanes == 0 && rows <= 32 && steps / lanes > 48;
        (steps / lanes <= MOST_TURNS && !idle).then_some(Self { kind, rows, length, epsilon, lanes, held })
    }
}

impl Kernel for Normalize {
    fn label(&self) -> &'static str {
        ["softmax", "layerNorm", "rmsNorm", "logSoftmax"][self.kind as usize]
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let wide = self.length.is_multiple_of(4);
        for (name, program) in ["x", "weight", "bias"].into_iter().zip(operands.fused) {
            recipe.reads(name, program, wide);
        }
        recipe.writes(F32, wide);
        recipe.constants(&[
            ("WIDE", wide.into()),
            ("W", if wide { 4 } else { 1 }),
            ("HELD", self.held),
            ("BACK", (operands.fused.len() == 2).into()),
            ("SOFTMAX", matches!(self.kind, Normalization::Softmax | Normalization::LogSoftmax).into()),
            ("LOGS", (self.kind == Normalization::LogSoftmax).into()),
            ("LAYER", (self.kind == Normalization::Layer).into()),
        ]);
        recipe.values(
            "rows length epsilon zero",
            &[self.rows, self.length, F32.register_bits(self.epsilon), 0],
        );
        let groups = recipe.lanes(self.lanes, false, self.rows);
        recipe.run(wgsl!("normalize.wgsl"), groups);
    }
}
