//! Running sums, in chunks whose totals are summed the same way.

use crate::tensor::kernels::Scan;
use crate::tensor::launch::Launch;
use crate::tensor::shape;
use crate::tensor::value::Value;
use sluice_error::Result;

impl Value {
    pub fn cumsum(&self, axis: i64) -> Result<Self> {
        let sizes = shape::around(self.shape(), shape::axis(axis, self.shape())?);
        let (gpu, dtype) = (self.gpu(), self.dtype().summed());
        if self.count() == 0 {
            return Self::blank(gpu, self.shape(), dtype);
        }
        let (x, sums) = (self.read_as(dtype), Scan::choose(sizes, &gpu.tuning.get()));
        let totals = sums.totals();
        if totals.chunks()[1] == 1 {
            return Launch::new(&sums, &[x], &[])?.make(gpu, self.shape(), dtype);
        }
        let before = Launch::new(&totals, &[x], &[])?.make(gpu, &totals.chunks(), dtype)?.cumsum(1)?;
        Launch::new(&sums, &[x, before.read()], &[])?.make(gpu, self.shape(), dtype)
    }
}
