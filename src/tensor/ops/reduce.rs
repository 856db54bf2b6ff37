//! Sums, means, extremes and their places, over any axes.

use smallvec::SmallVec;

use crate::tensor::DType::{self, F32, I32, U32};
use crate::tensor::candidates::Problem;
use crate::tensor::kernels::Reduction::{self, Max, Mean, Min, Sum};
use crate::tensor::kernels::{ArgMax, Reduce};
use crate::tensor::launch::Launch;
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape, count};
use crate::tensor::value::Value;
use sluice_error::{Result, bail};

/// Without axes, all are reduced.
type Axes<'a> = Option<&'a [i64]>;

/// A value with the axes to reduce brought together.
struct Gathered {
    value: Value,
    /// The elements before, in and after those axes.
    sizes: [u32; 3],
    result: Shape,
}

impl Value {
    pub fn sum(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.gather_axes(axes, keepdims, None)?.reduce(Sum, self.dtype().summed())
    }

    pub fn mean(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.gather_axes(axes, keepdims, None)?.reduce(Mean, F32)
    }

    pub fn max(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.gather_axes(axes, keepdims, Some("max"))?.reduce(Max, self.dtype().widened())
    }

    pub fn min(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.gather_axes(axes, keepdims, Some("min"))?.reduce(Min, self.dtype().widened())
    }

    pub fn argmax(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.gather_axes(axes, keepdims, Some("argmax"))?.place_of_top(Op::Key)
    }

    pub fn argmin(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.gather_axes(axes, keepdims, Some("argmin"))?.place_of_top(Op::ReverseKey)
    }

    /// `chooser` names a reduction that needs something to choose from.
    fn gather_axes(&self, axes: Axes<'_>, keepdims: bool, chooser: Option<&str>) -> Result<Gathered> {
        let (shape, rank) = (self.shape(), self.shape().len());
        let axes = axes.map_or_else(|| Ok((0..rank).collect()), |axes| shape::axes(axes, shape))?;
        let side = |axis: usize| if axes.contains(&axis) { keepdims.then_some(1) } else { Some(shape[axis]) };
        // They go where the last of them is.
        let end = axes.iter().max().map_or(rank, |last| last + 1);
        let kept = (0..end).filter(|axis| !axes.contains(axis));
        let order: SmallVec<[usize; 8]> =
            kept.chain((0..end).filter(|axis| axes.contains(axis))).chain(end..rank).collect();
        let value = if order.is_sorted() { self.clone() } else { self.view(View::Permute(&order))? };
        let (outer, rest) = value.shape().split_at(end - axes.len());
        let sizes = [count(outer), count(&rest[..axes.len()]), count(&rest[axes.len()..])];
        if let (Some(name), 0) = (chooser, sizes[1]) {
            bail!(InvalidArgument, "{name} of shape {} is over no elements.", Listed(shape));
        }
        Ok(Gathered { value, sizes, result: (0..rank).filter_map(side).collect() })
    }

    /// Reduces the middle axis of its elements, seen as `sizes` and cast to `dtype`, to `shape`.
    fn reduce_middle(
        &self,
        reduction: Reduction,
        sizes: [u32; 3],
        dtype: DType,
        shape: &[u32],
    ) -> Result<Self> {
        let (gpu, mut value, mut left) = (self.gpu(), self.clone(), sizes);
        let again = || self.reduce_middle(reduction, sizes, dtype, shape).map(drop);
        let mut tuning = gpu.tuning_for(Problem::Reduction(sizes), &[], &again);
        loop {
            let pass = Reduce::choose(reduction, left, sizes[1], &tuning);
            let launch = Launch::new(&pass, &[value.read_as(dtype)], &[])?;
            if pass.parts == 1 {
                return launch.make(gpu, shape, dtype);
            }
            (left[1], tuning) = (pass.parts, gpu.tuning.get());
            value = launch.make(gpu, &left, dtype)?;
        }
    }
}

impl Gathered {
    fn reduce(self, reduction: Reduction, dtype: DType) -> Result<Value> {
        let Self { value, sizes, result } = self;
        if value.count() == 0 {
            return Value::full(value.gpu(), &result, if reduction == Mean { f64::NAN } else { 0.0 }, dtype);
        }
        value
            .reduce_middle(reduction, sizes, if dtype.bytes() == 4 { dtype } else { I32 }, &result)?
            .cast(dtype)
    }

    /// The first place with the top key. Keys are integers, so that no flushing of subnormals can lose it.
    fn place_of_top(self, order: Op) -> Result<Value> {
        let Self { value, sizes, result } = self;
        let gpu = value.gpu();
        if value.count() == 0 {
            return Value::zeros(gpu, &result, I32);
        }
        let (mut keys, mut places, mut left) = (value.keys(order)?, None, sizes);
        loop {
            let pass = ArgMax::choose(left, places.is_none(), &gpu.tuning.get());
            let reads: SmallVec<[_; 2]> = [&keys].into_iter().chain(&places).map(Value::read).collect();
            let launch = Launch::new(&pass, &reads, &[])?;
            drop(reads);
            if pass.parts() == 1 {
                return launch.make(gpu, &result, I32);
            }
            left[1] = pass.parts();
            let [found, top] = launch.make_two(gpu, &left, [I32, U32], count(&left))?;
            (keys, places) = (top, Some(found));
        }
    }
}
