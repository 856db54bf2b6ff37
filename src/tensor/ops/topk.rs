//! The largest elements along an axis, in order.

use crate::tensor::DType::I32;
use crate::tensor::kernels::TopKRound;
use crate::tensor::launch::Launch;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
use sluice_error::{Result, bail};

impl Value {
    /// The values and their places.
    pub fn topk(&self, k: u64, axis: i64) -> Result<[Self; 2]> {
        let (axis, last) = (shape::axis(axis, self.shape())?, self.shape().len() - 1);
        let length = self.shape()[axis];
        if k > length.into() {
            bail!(
                OutOfRange,
                "k is {k}, but axis {axis} of shape {} has only {length}.",
                Listed(self.shape())
            );
        }
        let [values, places] = self.swapped(axis, last)?.top_of_rows(k as u32)?;
        Ok([values.swapped(axis, last)?, places.swapped(axis, last)?])
    }

    fn top_of_rows(&self, k: u32) -> Result<[Self; 2]> {
        let (gpu, last, dtype) = (self.gpu(), self.shape().len() - 1, self.dtype().widened());
        let [rows, length, _] = shape::around(self.shape(), last);
        let mut shape = Shape::from_slice(self.shape());
        shape[last] = k;
        if rows == 0 || k == 0 {
            return Ok([Self::blank(gpu, &shape, dtype)?, Self::blank(gpu, &shape, I32)?]);
        }
        // Every round must see the same bits, and reads them many times.
        self.contents()?;
        let (keys, mut round) = (self.keys(Op::Key)?, TopKRound::first(rows, length, k));
        let mut places = Launch::new(&round, &[keys.read()], &[])?.make(gpu, &round.shape(), I32)?;
        while let Some(next) = round.next() {
            round = next;
            places =
                Launch::new(&round, &[keys.read(), places.read()], &[])?.make(gpu, &round.shape(), I32)?;
        }
        let starts = Self::places(gpu, &[rows, 1], I32)?.with(Op::Mul, f64::from(length))?;
        let values = self.shaped(&[rows * length])?.take(&places.with(Op::Add, &starts)?, 0)?;
        Ok([values.cast(dtype)?.shaped(&shape)?, places.shaped(&shape)?])
    }
}
