//! Running sums, in chunks whose totals are summed the same way.

use crate::tensor::autograd::{self, Step};
use crate::tensor::kernels::Scan;
use crate::tensor::launch::Launch;
use crate::tensor::value::Value;
use crate::tensor::{CumsumOptions, shape};
use sluice_error::Result;

impl Value {
    pub fn cumsum(&self, axis: i64, options: &CumsumOptions) -> Result<Self> {
        if autograd::follows(self) {
            return Step::Cumsum(axis, options.clone()).run(&[self], &[]);
        }
        let axes = [axis];
        let flipped = Some(&axes[..options.reverse.into()]);
        self.flip(flipped)?.scan(shape::axis(axis, self.shape())?, options.exclusive)?.flip(flipped)
    }

    pub(super) fn scan(&self, axis: usize, exclusive: bool) -> Result<Self> {
        let sizes = shape::around(self.shape(), axis);
        let (gpu, dtype) = (self.gpu(), self.dtype().summed());
        if self.count() == 0 {
            return Self::blank(gpu, self.shape(), dtype);
        }
        let (x, sums) = (self.read_as(dtype), Scan::choose(sizes, exclusive, &gpu.tuning.get()));
        let totals = sums.totals();
        if totals.chunks()[1] == 1 {
            return Launch::new(&sums, &[x], &[])?.make(gpu, self.shape(), dtype);
        }
        let before = Launch::new(&totals, &[x], &[])?.make(gpu, &totals.chunks(), dtype)?.scan(1, false)?;
        Launch::new(&sums, &[x, before.read()], &[])?.make(gpu, self.shape(), dtype)
    }
}
