//! Sums, means, extremes and their places, over any axes.

use smallvec::SmallVec;

use super::Operand;
use crate::tensor::DType::{self, F32, I32};
use crate::tensor::launch::{Launch, make_readable};
use crate::tensor::layout::View;
use crate::tensor::lazy::Tensor;
use crate::tensor::op::Op;
use crate::tensor::shader::wgsl;
use crate::tensor::shape::{self, Listed, Shape, count};
use crate::tensor::tuning::THREADS;
use sluice_error::{Result, bail};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reduction {
    Sum,
    Mean,
    Max,
    Min,
    ArgMax,
    ArgMin,
}

use Reduction::{ArgMax, ArgMin, Max, Mean, Min, Sum};

impl Reduction {
    pub const ALL: [Self; 6] = [Sum, Mean, Max, Min, ArgMax, ArgMin];

    pub fn name(self) -> &'static str {
        ["sum", "mean", "max", "min", "argmax", "argmin"][self as usize]
    }

    /// The WGSL that joins `a` and `b`, and the value that changes nothing.
    fn join(self, dtype: DType) -> (&'static str, f64) {
        match (self, dtype) {
            (Sum | Mean, _) => ("a + b", 0.0),
            (Max, F32) => ("maximum(a, b)", f64::NEG_INFINITY),
            (Max, _) => ("max(a, b)", f64::NEG_INFINITY),
            (_, F32) => ("minimum(a, b)", f64::INFINITY),
            _ => ("min(a, b)", f64::INFINITY),
        }
    }
}

impl Tensor {
    /// Without axes, it reduces all of them.
    pub fn reduce(&self, reduction: Reduction, axes: Option<&[i64]>, keep_axes: bool) -> Result<Self> {
        let (shape, rank) = (self.shape(), self.shape().len());
        let axes = axes.map_or_else(|| Ok((0..rank).collect()), |axes| shape::axes(axes, shape))?;
        let side =
            |axis: usize| if axes.contains(&axis) { keep_axes.then_some(1) } else { Some(shape[axis]) };
        let result: Shape = (0..rank).filter_map(side).collect();

        // The reduced axes are brought together, where the last of them is.
        let end = axes.iter().max().map_or(rank, |last| last + 1);
        let kept = (0..end).filter(|axis| !axes.contains(axis));
        let order: SmallVec<[usize; 8]> =
            kept.chain((0..end).filter(|axis| axes.contains(axis))).chain(end..rank).collect();
        self.settle_product()?;
        let gathered = if order.is_sorted() { self.clone() } else { self.view(View::Permute(&order))? };
        let (outer, rest) = gathered.shape().split_at(end - axes.len());
        let sizes = [count(outer), count(&rest[..axes.len()]), count(&rest[axes.len()..])];

        let dtype = match reduction {
            Mean => F32,
            ArgMax | ArgMin => I32,
            Sum => self.dtype().summed(),
            Max | Min => self.dtype().widened(),
        };
        if self.count() == 0 {
            if sizes[1] == 0 && !matches!(reduction, Sum | Mean) {
                bail!(
                    InvalidArgument,
                    "{} of shape {} is over no elements.",
                    reduction.name(),
                    Listed(shape)
                );
            }
            return self.engine().full(&result, if reduction == Mean { f64::NAN } else { 0.0 }, dtype);
        }
        if matches!(reduction, ArgMax | ArgMin) {
            return gathered
                .shaped(&sizes)?
                .place_of_extreme(if reduction == ArgMax { Max } else { Min }, &result);
        }
        let x = gathered.cast(if dtype.bytes() == 4 { dtype } else { I32 })?;
        x.reduce_middle(reduction, sizes, sizes[1], &result)?.cast(dtype)
    }

    /// The first place whose key is that of the extreme, which is NaN if there is one.
    fn place_of_extreme(&self, extreme: Reduction, shape: &[u32]) -> Result<Self> {
        let (engine, sizes @ [outer, length, inner]) = (self.engine(), shape::around(self.shape(), 1));
        // Both passes must see the same bits, which two kernels of one program do not promise.
        if self.backlog().0 > 1 {
            self.storage()?;
        }
        let extreme =
            self.cast(self.dtype().summed())?.reduce_middle(extreme, sizes, 1, &[outer, 1, inner])?;
        let found = self.cast(extreme.dtype())?.keys()?.with(Op::Equal, &extreme.keys()?)?;
        let places = Operand::Tensor(engine.places(&[length, 1], I32)?);
        engine.select(&found, &places, &Operand::Number(length.into()))?.reduce_middle(Min, sizes, 1, shape)
    }

    /// Reduces the middle axis of its elements, seen as `sizes`, to `shape`. A mean divides by `divisor`.
    fn reduce_middle(
        &self,
        reduction: Reduction,
        sizes: [u32; 3],
        divisor: u32,
        shape: &[u32],
    ) -> Result<Self> {
        let (engine, dtype, tuning) = (self.engine(), self.dtype(), self.engine().tuning.get());
        let [outer, length, inner] = sizes;
        let spread = inner > 1;
        let wide = if spread { inner.is_multiple_of(4) } else { length.is_multiple_of(4) || outer == 1 };
        let (width, folds) = (if wide { 4 } else { 1 }, wide && !spread);
        let (columns, steps, stride) =
            if spread { (inner / width, length, inner) } else { (1, length / width, width) };
        let lanes = match spread {
            true => tuning.lanes(
                outer * columns,
                steps.div_ceil(4),
                1,
                THREADS / columns.min(4).next_power_of_two(),
            ),
            false => tuning.lanes(outer, steps.div_ceil(4), 32, THREADS),
        };
        let parts = tuning.parts((outer * columns).saturating_mul(lanes), steps.div_ceil(lanes));
        let items = outer * parts * columns;

        self.settle_if_long()?;
        make_readable(&[self])?;
        let partial = [outer, parts, inner];
        let (result, out) = engine.blank(if parts == 1 { shape } else { &partial }, dtype)?;
        let (join, identity) = reduction.join(dtype);
        let mut launch = Launch::new(engine, reduction.name());
        launch.reads("x", &self.program()?, wide)?;
        launch.writes(&out, dtype, wide && spread, true);
        launch.word("T", dtype.register());
        launch.word("JOIN", join);
        launch.word("SCALE", if reduction == Mean && parts == 1 { "/ f32(u.divisor)" } else { "" });
        launch.constants(&[
            ("W", width),
            ("WIDE", wide.into()),
            ("FOLDS", folds.into()),
            ("AHEAD", if spread && tuning.barriers { 8 } else { 4 }),
        ]);
        launch.values(
            "items columns parts span chunk steps stride identity divisor",
            &[
                items,
                columns,
                parts,
                length * inner,
                steps.div_ceil(parts),
                steps,
                stride,
                dtype.register_bits(identity),
                divisor,
            ],
        );
        let groups = launch.lanes(lanes, spread, items);
        launch.run(wgsl!("../../../crates/plan/src/kernels/reduce.wgsl"), groups)?;
        if parts == 1 { Ok(result) } else { result.reduce_middle(reduction, partial, divisor, shape) }
    }
}
