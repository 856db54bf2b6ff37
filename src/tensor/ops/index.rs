//! Moving elements: gathering by index, writing in place, and joining tensors.

use std::rc::Rc;

use crate::runtime::Buffer;
use crate::tensor::DType::{I32, U8, U32};
use crate::tensor::Engine;
use crate::tensor::launch::{Launch, make_readable};
use crate::tensor::layout::{Axis, Strides};
use crate::tensor::lazy::Tensor;
use crate::tensor::shader::wgsl;
use crate::tensor::shape::{self, Listed, Shape};
use sluice_error::{Result, bail};

/// An axis of a tensor, picked from by indices: the view [outer, indices, inner] of both.
struct Picking {
    /// The shape of what is picked.
    shape: Shape,
    indices: Tensor,
    /// Where each picked element lies, but for its index times `inner`.
    base: Strides,
    length: u32,
    inner: u32,
}

impl Picking {
    fn new(tensor: &Tensor, indices: &Tensor, axis: i64) -> Result<Self> {
        if !matches!(indices.dtype(), I32 | U32 | U8) {
            bail!(InvalidArgument, "indices must be int32, uint32 or uint8, not {}.", indices.dtype());
        }
        let (whole, axis) = (tensor.shape(), shape::axis(axis, tensor.shape())?);
        let shape = Shape::from_vec([&whole[..axis], indices.shape(), &whole[axis + 1..]].concat());
        shape::check_rank(shape.len())?;
        shape::checked_count(&shape)?;
        let ([outer, length, inner], count) = (shape::around(whole, axis), indices.count());
        let axes =
            [(outer, length * inner), (count, 0), (inner, 1)].map(|(size, stride)| Axis { size, stride });
        let indices = indices.shaped(&[count, 1])?.broadcast_to(&[outer, count, inner])?.snapshot()?;
        Ok(Self { shape, indices, base: Strides { axes: axes[..].into(), offset: 0 }, length, inner })
    }

    fn add_to(&self, launch: &mut Launch<'_>) -> Result<()> {
        launch.reads("indices", &self.indices.program()?, false)?;
        launch.values("length inner", &[self.length, self.inner]);
        launch.include(wgsl!("../../../crates/plan/src/kernels/place.wgsl"));
        Ok(())
    }
}

impl Tensor {
    /// An index that is out of range gives NaN, or 0 in a type without it.
    pub fn take(&self, indices: &Self, axis: i64) -> Result<Self> {
        let (picking, engine, dtype) = (Picking::new(self, indices, axis)?, self.engine(), self.dtype());
        let missing = if dtype.is_float() { f64::NAN } else { 0.0 };
        let (count, wide) = (picking.indices.count(), picking.inner.is_multiple_of(4));
        if count == 0 || self.count() == 0 {
            return engine.full(&picking.shape, missing, dtype);
        }
        make_readable(&[self, &picking.indices])?;
        let (result, out) = engine.blank(&picking.shape, dtype)?;
        let mut launch = Launch::new(engine, "take");
        launch.reads("x", &self.program()?, wide)?;
        picking.add_to(&mut launch)?;
        launch.index("base", &picking.base.into());
        launch.writes(&out, dtype, true, true);
        launch.word("T", dtype.register());
        launch.constants(&[("WIDE", wide.into())]);
        launch.values("count missing", &[count, dtype.register_bits(missing)]);
        launch
            .run_each(wgsl!("../../../crates/plan/src/kernels/gather.wgsl"), count.div_ceil(4))
            .map(|()| result)
    }

    /// An index that is out of range is skipped.
    pub fn put(&self, indices: &Self, source: &Self, axis: i64) -> Result<()> {
        let picking = Picking::new(self, indices, axis)?;
        let source = self.incoming(source, &picking.shape)?;
        if self.count() == 0 {
            return Ok(());
        }
        source.scatter(&self.writable()?, &picking.base, Some(&picking), false)
    }

    /// Without `start`, the source is broadcast over the whole.
    pub fn assign(&self, source: &Self, start: Option<&[i64]>) -> Result<()> {
        let shape = self.shape();
        let mut region = Strides::contiguous(shape);
        if let Some(start) = start {
            let misfit = || {
                format!(
                    "shape {} at {} does not fit in shape {}.",
                    Listed(source.shape()),
                    Listed(start),
                    Listed(shape)
                )
            };
            if source.shape().len() != shape.len() || start.len() > shape.len() {
                bail!(InvalidArgument, "{}", misfit());
            }
            for (at, (axis, &size)) in region.axes.iter_mut().zip(source.shape()).enumerate() {
                let (first, side) = (start.get(at).copied().unwrap_or(0), i64::from(axis.size));
                let first = if first < 0 { first + side } else { first };
                if first < 0 || first + i64::from(size) > side {
                    bail!(OutOfRange, "{}", misfit());
                }
                region.offset = region.offset.wrapping_add((first as u32).wrapping_mul(axis.stride));
                axis.size = size;
            }
        }
        let source = self.incoming(source, &region.shape())?;
        let (out, whole) = (self.writable()?, source.count() == self.count());
        if whole && self.count() > 0 && out.clone().padded().size().is_multiple_of(16) && !out.is_shared() {
            return self.engine().compute(&source.program()?, self.count(), &out);
        }
        source.scatter(&out, &region, None, whole)
    }

    /// `source` as it will be written: a lazy tensor of its own, so that it keeps its elements even
    /// if it reads the very buffer that it goes to.
    fn incoming(&self, source: &Self, shape: &[u32]) -> Result<Self> {
        source.cast(self.dtype())?.broadcast_to(shape)?.snapshot()
    }

    /// Its buffer, which nothing that was put off reads any more.
    fn writable(&self) -> Result<Buffer> {
        let buffer = self.storage()?;
        buffer.check(&self.engine().gpu, 0)?;
        buffer.tell_watchers().map(|()| buffer)
    }

    fn scatter(&self, out: &Buffer, region: &Strides, picking: Option<&Picking>, all: bool) -> Result<()> {
        if self.count() == 0 {
            return Ok(());
        }
        let operands = [self, picking.map_or(self, |picking| &picking.indices)];
        make_readable(&operands[..1 + usize::from(picking.is_some())])?;
        let mut launch = Launch::new(self.engine(), if picking.is_some() { "put" } else { "assign" });
        launch.reads("x", &self.program()?, false)?;
        picking.map(|picking| picking.add_to(&mut launch)).transpose()?;
        launch.index("base", &region.clone().into());
        launch.writes(out, self.dtype(), false, all);
        launch.constants(&[("INDEXED", picking.is_some().into())]);
        launch.run_each(wgsl!("../../../crates/plan/src/kernels/scatter.wgsl"), self.count())
    }
}

impl Engine {
    pub fn concat(self: &Rc<Self>, tensors: &[Tensor], axis: i64) -> Result<Tensor> {
        let Some(first) = tensors.first() else {
            bail!(InvalidArgument, "concat needs at least one tensor.");
        };
        let (axis, mut dtype) = (shape::axis(axis, first.shape())?, first.dtype());
        let mut shape = Shape::from_slice(first.shape());
        shape[axis] = 0;
        for tensor in tensors {
            let other = tensor.shape();
            if other.len() != shape.len() || (0..shape.len()).any(|at| at != axis && other[at] != shape[at]) {
                let (first, other) = (Listed(first.shape()), Listed(other));
                bail!(InvalidArgument, "shapes {first} and {other} cannot be joined along axis {axis}.");
            }
            shape[axis] = shape[axis].saturating_add(other[axis]);
            dtype = dtype.common(tensor.dtype())?;
        }
        let (result, out) = self.blank(&shape, dtype)?;
        // A user's kernel sees the rest of the last word.
        if !out.size().is_multiple_of(4) {
            out.fill(0)?;
        }
        let mut region = Strides::contiguous(&shape);
        for tensor in tensors.iter().filter(|tensor| tensor.count() > 0) {
            region.axes[axis].size = tensor.shape()[axis];
            tensor.settle_product()?;
            tensor.cast(dtype)?.scatter(&out, &region, None, region.offset == 0)?;
            region.offset += region.axes[axis].size * region.axes[axis].stride;
        }
        Ok(result)
    }
}
