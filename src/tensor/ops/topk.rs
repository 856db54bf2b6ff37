//! The largest elements of each row, in order.

use crate::tensor::DType::I32;
use crate::tensor::launch::Launch;
use crate::tensor::lazy::Tensor;
use crate::tensor::op::Op;
use crate::tensor::shader::wgsl;
use crate::tensor::shape::{self, Listed, Shape};
use sluice_error::{Result, bail};

/// How many runs one round merges. The first merges single elements, which cost no search.
const FIRST_WAYS: u32 = 64;
const LATER_WAYS: u32 = 8;

impl Tensor {
    /// The values and their places.
    pub fn topk(&self, k: u64) -> Result<[Self; 2]> {
        let (engine, last) = (self.engine(), shape::axis(-1, self.shape())?);
        let [rows, length, _] = shape::around(self.shape(), last);
        if k > length.into() {
            bail!(
                OutOfRange,
                "k is {k}, but the last axis of shape {} has only {length}.",
                Listed(self.shape())
            );
        }
        let mut shape = Shape::from_slice(self.shape());
        shape[last] = k as u32;
        if rows == 0 || k == 0 {
            return Ok([engine.blank(&shape, self.dtype().widened())?.0, engine.blank(&shape, I32)?.0]);
        }
        // Every round must see the same bits.
        self.contents()?;
        let places = self.keys()?.best_places(rows, length, k as u32)?;
        let starts = engine.places(&[rows, 1], I32)?.with_number(Op::Mul, length.into())?;
        let values = self.shaped(&[rows * length])?.take(&places.with(Op::Add, &starts)?, 0)?;
        Ok([values.cast(self.dtype().widened())?.shaped(&shape)?, places.shaped(&shape)?])
    }

    fn best_places(&self, rows: u32, length: u32, k: u32) -> Result<Self> {
        let (mut order, mut span, mut kept, mut slots) = (None::<Self>, 1u32, 1, length);
        loop {
            let ways = if order.is_none() { FIRST_WAYS } else { LATER_WAYS };
            let next_span = span.saturating_mul(ways).min(length);
            let next_kept = next_span.min(k);
            let next_slots = length.div_ceil(next_span) * next_kept;
            let (next, out) = self.engine().blank(&[rows, next_slots], I32)?;
            let mut launch = Launch::new(self.engine(), "topk");
            launch.reads("key", &self.program()?, false)?;
            if let Some(order) = &order {
                launch.reads("order", &order.program()?, false)?;
            }
            launch.writes(&out, I32, false, true);
            launch.constants(&[("FIRST", order.is_none().into()), ("WAYS", ways)]);
            launch.values(
                "length k span kept slots next_kept next_slots",
                &[length, k, span, kept, slots, next_kept, next_slots],
            );
            launch.run_each(wgsl!("../../../crates/plan/src/kernels/topk.wgsl"), rows * slots)?;
            if next_span == length {
                return Ok(next);
            }
            (order, span, kept, slots) = (Some(next), next_span, next_kept, next_slots);
        }
    }
}
