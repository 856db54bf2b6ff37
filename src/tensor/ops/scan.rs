//! Running sums, in chunks whose totals are summed the same way.

use crate::tensor::launch::{Launch, make_readable};
use crate::tensor::lazy::Tensor;
use crate::tensor::shader::wgsl;
use crate::tensor::shape;
use sluice_error::Result;

const CHUNK: u32 = 64;

impl Tensor {
    pub fn cumsum(&self, axis: i64) -> Result<Self> {
        let sizes = shape::around(self.shape(), shape::axis(axis, self.shape())?);
        self.settle_product()?;
        let x = self.cast(self.dtype().summed())?;
        if self.count() == 0 {
            return Ok(x);
        }
        let totals = [sizes[0], sizes[1].div_ceil(CHUNK), sizes[2]];
        let before = (totals[1] > 1).then(|| x.scan(sizes, Some(&totals), None)?.cumsum(1)).transpose()?;
        x.scan(sizes, None, before.as_ref())
    }

    fn scan(
        &self,
        [outer, length, inner]: [u32; 3],
        totals: Option<&[u32]>,
        before: Option<&Self>,
    ) -> Result<Self> {
        let operands = [self, before.unwrap_or(self)];
        make_readable(&operands[..1 + usize::from(before.is_some())])?;
        let (result, out) = self.engine().blank(totals.unwrap_or(self.shape()), self.dtype())?;
        let mut launch = Launch::new(self.engine(), "cumsum");
        launch.reads("x", &self.program()?, false)?;
        if let Some(before) = before {
            launch.reads("before", &before.program()?, false)?;
        }
        launch.writes(&out, self.dtype(), false, true);
        launch.word("T", self.dtype().register());
        launch.constants(&[
            ("CHUNK", CHUNK),
            ("TOTALS", totals.is_some().into()),
            ("CARRIED", before.is_some().into()),
        ]);
        let chunks = length.div_ceil(CHUNK);
        launch.values("length inner chunks", &[length, inner, chunks]);
        launch
            .run_each(wgsl!("../../../crates/plan/src/kernels/scan.wgsl"), outer * chunks * inner)
            .map(|()| result)
    }
}
