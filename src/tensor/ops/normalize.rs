//! Softmax and the norms: each row is measured and rescaled in one kernel.

use super::Reduction::{Max, Mean, Sum};
use crate::tensor::DType::F32;
use crate::tensor::launch::{Launch, make_readable};
use crate::tensor::lazy::Tensor;
use crate::tensor::op::Op;
use crate::tensor::shader::wgsl;
use crate::tensor::shape::{self, Listed};
use crate::tensor::tuning::THREADS;
use sluice_error::{Result, bail};

/// The most values that a lane keeps in registers.
const MOST_HELD: u32 = 4;
/// The most values that a lane adds one after another. A longer sum drifts.
const MOST_TURNS: u32 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RowOp {
    Softmax,
    LayerNorm,
    RmsNorm,
}

impl Tensor {
    pub fn softmax(&self, axis: i64) -> Result<Self> {
        let (axis, last) = (shape::axis(axis, self.shape())?, self.shape().len() - 1);
        self.settle_product()?;
        self.swapped(axis, last)?.along_rows(RowOp::Softmax, &[], 0.0)?.swapped(axis, last)
    }

    /// Normalises the last axis.
    pub fn norm(&self, op: RowOp, weight: Option<&Self>, bias: Option<&Self>, epsilon: f64) -> Result<Self> {
        let row = &self.shape()[shape::axis(-1, self.shape())?..];
        if epsilon < 0.0 || !epsilon.is_finite() {
            bail!(InvalidArgument, "eps must be finite, and 0 or more.");
        }
        let spread = |given: Option<&Self>, name: &str, default: f64| match given {
            Some(given) if given.shape() != row => {
                let (shape, given) = (Listed(self.shape()), Listed(given.shape()));
                bail!(
                    InvalidArgument,
                    "the {name} for shape {shape} must have shape {}, not {given}.",
                    Listed(row)
                )
            }
            Some(given) => given.cast(F32)?.broadcast_to(self.shape()),
            None => self.engine().full(self.shape(), default, F32),
        };
        self.settle_product()?;
        self.along_rows(op, &[&spread(weight, "weight", 1.0)?, &spread(bias, "bias", 0.0)?], epsilon)
    }

    fn along_rows(&self, op: RowOp, affine: &[&Self], epsilon: f64) -> Result<Self> {
        let (engine, x) = (self.engine(), self.cast(F32)?);
        let [rows, length, _] = shape::around(self.shape(), self.shape().len() - 1);
        if self.count() == 0 {
            return Ok(engine.blank(self.shape(), F32)?.0);
        }
        let wide = length.is_multiple_of(4);
        let steps = if wide { length / 4 } else { length };
        let lanes = engine.tuning.get().lanes(rows, steps, steps.div_ceil(MOST_HELD).max(8), THREADS);
        if steps / lanes > MOST_TURNS {
            return x.along_long_rows(op, affine, epsilon);
        }
        let held = Some(steps.div_ceil(lanes)).filter(|held| *held <= MOST_HELD).unwrap_or(0);

        let operands = [&[&x], affine].concat();
        x.settle_if_long()?;
        make_readable(&operands)?;
        let (result, out) = engine.blank(self.shape(), F32)?;
        let mut launch = Launch::new(engine, ["softmax", "layerNorm", "rmsNorm"][op as usize]);
        for (name, operand) in ["x", "weight", "bias"].into_iter().zip(operands) {
            launch.reads(name, &operand.program()?, wide)?;
        }
        launch.writes(&out, F32, wide, true);
        launch.constants(&[
            ("WIDE", wide.into()),
            ("W", if wide { 4 } else { 1 }),
            ("HELD", held),
            ("SOFTMAX", (op == RowOp::Softmax).into()),
            ("CENTRED", (op != RowOp::RmsNorm).into()),
        ]);
        launch.values("rows length epsilon", &[rows, length, F32.register_bits(epsilon)]);
        let groups = launch.lanes(lanes, false, rows);
        launch.run(wgsl!("../../../crates/plan/src/kernels/normalize.wgsl"), groups).map(|()| result)
    }

    /// The same, made of reductions, which sum a row in parts.
    fn along_long_rows(&self, op: RowOp, affine: &[&Self], epsilon: f64) -> Result<Self> {
        // Every pass must see the same bits.
        self.contents()?;
        let measure = |x: &Self, reduction| x.reduce(reduction, Some(&[-1]), true);
        let centred = match op {
            RowOp::Softmax => self.with(Op::Sub, &measure(self, Max)?)?,
            RowOp::LayerNorm => self.with(Op::Sub, &measure(self, Mean)?)?,
            RowOp::RmsNorm => self.clone(),
        };
        let [weight, bias] = affine else {
            let powers = centred.unary(Op::Exp)?;
            return powers.with(Op::Div, &measure(&powers, Sum)?);
        };
        let variance = measure(&centred.with(Op::Mul, &centred)?, Mean)?;
        let scale = variance.with_number(Op::Add, epsilon)?.unary(Op::Rsqrt)?;
        centred.with(Op::Mul, &scale)?.with(Op::Mul, weight)?.with(Op::Add, bias)
    }
}
