//! Sums, products, moments, extremes and their places, over any axes.

use crate::tensor::DType::{self, Bool, F32, I32, U32};
use crate::tensor::autograd::{self, Step};
use crate::tensor::candidates::Problem;
use crate::tensor::kernels::Reduction::{self, Max, Mean, Min, Product, Sum};
use crate::tensor::kernels::{ArgMax, Reduce};
use crate::tensor::launch::Launch;
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape, count};
use crate::tensor::value::Value;
use sluice_base::prelude::*;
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

    pub fn prod(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.gather_axes(axes, keepdims, None)?.reduce(Product, self.dtype().summed())
    }

    pub fn any(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.cast(Bool)?.gather_axes(axes, keepdims, None)?.reduce(Max, Bool)
    }

    pub fn all(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.cast(Bool)?.gather_axes(axes, keepdims, None)?.reduce(Min, Bool)
    }

    pub fn log_sum_exp(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.settle_arithmetic()?;
        let top = self.gather_axes(axes, true, None)?.reduce(Max, F32)?.unary(Op::FiniteOrZero)?;
        let total = self.with(Op::Sub, &top)?.unary(Op::Exp)?.sum(axes, keepdims)?;
        total.unary(Op::Log)?.with(Op::Add, &top.shaped(total.shape())?)
    }

    pub fn norm(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.sum_of_squares(axes, keepdims)?.unary(Op::Length)
    }

    /// It counts from the first element, so that a mean far larger than the spread costs no digits.
    pub fn variance(&self, axes: Axes<'_>, keepdims: bool, ddof: f64) -> Result<Self> {
        if !ddof.is_finite() {
            bail!(InvalidArgument, "ddof must be finite.");
        }
        self.settle_arithmetic()?;
        let (mut first, mut length) = (self.clone(), 1);
        for axis in shape::axes_or_all(axes, self.shape())? {
            first = first.part(axis, 0, self.shape()[axis].min(1))?;
            length *= self.shape()[axis];
        }
        let near = self.offset_from(&first)?;
        // The sum is least at the mean, so its first derivative gets nothing from that.
        let centre = autograd::unless_nested(&|| near.mean(axes, true))?;
        let squares = near.with(Op::Sub, &centre)?.sum_of_squares(axes, keepdims)?;
        squares.with(Op::Div, (f64::from(length) - ddof).max(0.0))
    }

    pub fn std(&self, axes: Axes<'_>, keepdims: bool, ddof: f64) -> Result<Self> {
        self.variance(axes, keepdims, ddof)?.unary(Op::Length)
    }

    fn sum_of_squares(&self, axes: Axes<'_>, keepdims: bool) -> Result<Self> {
        self.cast(F32)?.unary(Op::Square)?.sum(axes, keepdims)
    }

    /// `chooser` names a reduction that needs something to choose from.
    fn gather_axes(&self, axes: Axes<'_>, keepdims: bool, chooser: Option<&str>) -> Result<Gathered> {
        let (shape, rank) = (self.shape(), self.shape().len());
        let axes = shape::axes_or_all(axes, shape)?;
        let side = |axis: usize| if axes.contains(&axis) { keepdims.then_some(1) } else { Some(shape[axis]) };
        // They go where the last of them is.
        let end = axes.iter().max().map_or(rank, |last| last + 1);
        let kept = (0..end).filter(|axis| !axes.contains(axis));
        let order: Vec<usize> =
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
    pub fn reduce_middle(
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
            let of_nothing = match reduction {
                Mean => f64::NAN,
                Product | Min => 1.0,
                Sum | Max => 0.0,
            };
            return Value::full(value.gpu(), &result, of_nothing, dtype);
        } else if autograd::follows(&value) {
            return Step::Reduce(reduction, sizes).run(&[&value], &result);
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
            let reads: Vec<_> = [&keys].into_iter().chain(&places).map(Value::read).collect();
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
