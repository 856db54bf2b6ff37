//! An optimiser's step for one parameter and its running means, all in place.

use super::{Kernel, Operands};
use crate::DType::F32;
use crate::shader::{Recipe, wgsl};

/// The means follow the parameter among the buffers. Fused: the gradient, and then as scalars its factor, the rate and
/// the count of steps.
#[derive(Clone, Copy)]
pub struct Descent {
    /// 2 for AdamW, 1 for descent with momentum, and 0 for descent without.
    pub moments: usize,
    /// The first is also the momentum.
    pub betas: [f64; 2],
    pub eps: f64,
    pub weight_decay: f64,
    pub count: u32,
}

impl Kernel for Descent {
    fn label(&self) -> &'static str {
        if self.moments == 2 { "adamW" } else { "sgd" }
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (wide, [first, second]) = (self.count.is_multiple_of(4), self.betas);
        for (slot, name) in (0..).zip(&["out", "means", "squares"][..=self.moments]) {
            recipe.writes_to(name, slot, F32, wide);
        }
        for (name, program) in ["slope", "factor", "rate", "steps"].into_iter().zip(operands.fused) {
            recipe.reads(name, program, wide && name == "slope");
        }
        recipe.word("X", if wide { "vec4f" } else { "f32" });
        let width = if wide { 4 } else { 1 };
        recipe.constants(&[
            ("W", width),
            ("MOMENTS", self.moments as u32),
            ("ADAM", self.moments as u32 / 2),
        ]);
        // As float32, a beta near 1 would keep few digits of its distance from 1.
        let values = [first, 1.0 - first, 1.0 - second, self.eps, self.weight_decay];
        recipe.values("momentum first second eps decay", &values.map(|value| (value as f32).to_bits()));
        recipe.run_each(wgsl!("optimizer.wgsl"), self.count / width);
    }
}
