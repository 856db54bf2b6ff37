//! Adding at indices that may repeat.

use crate::tensor::DType::{F32, I8, I32, U32};
use crate::tensor::autograd::Step;
use crate::tensor::kernels::{Order, Picking, Segments, Tally};
use crate::tensor::launch::{Launch, Output};
use crate::tensor::op::Op;
use crate::tensor::shape::{self, count};
use crate::tensor::value::Value;
use sluice_error::{Result, bail};

impl Value {
    pub fn bincount(&self, length: u32, weights: Option<&Self>) -> Result<Self> {
        let gpu = self.gpu();
        if self.dtype().is_float() {
            bail!(InvalidArgument, "bincount counts integers, not {}. cast() them first.", self.dtype());
        }
        let weights = weights.map_or_else(|| Self::ones(gpu, &[], I32), |weights| Ok(weights.clone()))?;
        let weights = weights.broadcast_to(self.shape())?.cast(weights.dtype().summed())?;
        let count = self.count();
        if length > 0 && count > 0 {
            // As uint32, negative numbers are out of range.
            let picking = Picking { sizes: [1, length, 1], count, along: false };
            return Step::Spread(picking).run(&[&weights, &self.cast(U32)?], &[length]);
        }
        Self::zeros(gpu, &[length], weights.dtype())
    }

    /// Zeros of `shape`, to which its elements are added where `gather` would find them.
    pub fn spread(&self, indices: &Self, picking: Picking, shape: &[u32]) -> Result<Self> {
        let sums = Self::zeros(self.gpu(), shape, self.dtype().summed())?;
        let indices = if picking.along { &indices.broadcast_to(self.shape())? } else { indices };
        sums.accumulate(picking, indices, &self.cast(sums.dtype())?).map(|()| sums)
    }

    /// Adds `source`, which has the picked elements and the same dtype of four bytes. Neither it nor `indices`
    /// may read this.
    pub(super) fn accumulate(&self, picking: Picking, indices: &Self, source: &Self) -> Result<()> {
        let (gpu, mut sizes, picked) = (self.gpu(), picking.sizes, picking.picked());
        // The kernels bind much else.
        if source.backlog().1 > 2 {
            source.storage()?;
        }
        let (is_float, length) = (self.dtype() == F32, f64::from(sizes[1]));
        if is_float {
            indices.settle_arithmetic()?;
        }
        let mut places = indices.cast(U32)?;
        if matches!(indices.dtype(), I32 | I8) {
            let wrapped = places.with(Op::Add, length)?;
            places = Self::r#where(gpu, &indices.with(Op::Less, 0.0)?, (&wrapped).into(), (&places).into())?;
        }
        if (picking.along || !is_float) && self.count() > sizes[1] {
            places = places.shaped(&if picking.along { picked } else { [1, picking.count, 1] })?;
            let starts = Self::places(gpu, &sizes, U32)?.part(1, 0, 1)?;
            let flat = places.with(Op::Mul, f64::from(sizes[2]))?.with(Op::Add, &starts)?;
            sizes = [1, self.count(), 1];
            places = Self::r#where(
                gpu,
                &places.with(Op::Less, length)?,
                (&flat).into(),
                f64::from(sizes[1]).into(),
            )?;
        }
        let (places, source) = (places.shaped(&[places.count()])?, source.shaped(&[source.count()])?);
        if is_float {
            return self.add_in_order(sizes, &places, source);
        }
        let (tally, buffer) = (Tally::choose(places.count(), sizes[1], &gpu.tuning.get()), &self.storage()?);
        let output = Output { buffer, dtype: self.dtype(), overwritten: false, kept: None };
        Launch::new(&tally, &[source.read(), places.read()], &[])?.run(output)
    }

    /// Adds the flat `source` along the middle of `sizes`, at `places` of uint32.
    fn add_in_order(&self, sizes: [u32; 3], places: &Self, mut source: Self) -> Result<()> {
        let (gpu, length, is_flat) = (self.gpu(), places.count(), count(&sizes) == sizes[1]);
        // What is out of range goes past the end. Single elements can be zeros at the end, which may save a digit.
        let end = sizes[1] - u32::from(is_flat);
        let carried = if is_flat {
            Self::r#where(gpu, &places.with(Op::Greater, f64::from(end))?, 0.0.into(), (&source).into())?
        } else {
            Self::places(gpu, &[length], U32)?
        };
        let order = Order { rows: 1, length, descending: false, bits: [0, (end | 1).ilog2() + 1] };
        let (places, carried) = places.with(Op::Minimum, f64::from(end))?.sorted(order, Some(carried))?;
        let mut is_ordered = !is_flat;
        if is_flat {
            source = carried.clone();
        }
        let (buffer, mut next) = (&self.storage()?, Some(Segments::first(sizes, length)));
        while let Some(round) = next {
            next = round.next();
            let kept = Self::blank(gpu, &[next.map_or(4, |next| shape::count(&next.slices))], F32)?;
            let reads = [source.read(), places.read(), carried.read()];
            let output = Output { buffer, dtype: F32, overwritten: false, kept: Some(&kept.storage()?) };
            Launch::new(&round, &reads[..2 + usize::from(is_ordered)], &[])?.run(output)?;
            (source, is_ordered) = (kept, false);
        }
        Ok(())
    }
}
