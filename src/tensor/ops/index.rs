//! Gathering by index, and joining values.

use alloc::rc::Rc;

use crate::runtime::Gpu;
use crate::tensor::DType::{I8, I32, U8, U32};
use crate::tensor::autograd::{self, Step};
use crate::tensor::kernels::{Gather, Picking, Scatter};
use crate::tensor::launch::{Launch, Output};
use crate::tensor::layout::{Strides, View};
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
use sluice_error::{Result, bail};

impl Value {
    /// How `indices` pick along an axis, and the shape of what they pick: slices, or if `along`, single elements.
    pub(super) fn picking(&self, indices: &Self, axis: i64, along: bool) -> Result<(Picking, Shape)> {
        if !matches!(indices.dtype(), I32 | U32 | I8 | U8) {
            bail!(InvalidArgument, "indices must be int32, uint32, int8 or uint8, not {}.", indices.dtype());
        }
        let (whole, given, axis) = (self.shape(), indices.shape(), shape::axis(axis, self.shape())?);
        let fits = |at: usize| at == axis || given[at] == 1 || given[at] == whole[at];
        if along && !(given.len() == whole.len() && (0..given.len()).all(fits)) {
            let (given, whole) = (Listed(given), Listed(whole));
            bail!(
                InvalidArgument,
                "indices of shape {given} must match shape {whole} on all axes but {axis}."
            );
        }
        let picks = if along { &given[axis..=axis] } else { given };
        let shape = [&whole[..axis], picks, &whole[axis + 1..]].concat();
        shape::check_rank(shape.len())?;
        shape::checked_count(&shape)?;
        Ok((Picking { sizes: shape::around(whole, axis), count: shape::count(picks), along }, shape))
    }

    pub fn take(&self, indices: &Self, axis: i64) -> Result<Self> {
        self.gather(indices, self.picking(indices, axis, false)?, f64::NAN)
    }

    pub fn take_along_axis(&self, indices: &Self, axis: i64) -> Result<Self> {
        let (mut shape, own) = (Shape::from(self.shape()), shape::axis(axis, self.shape())?);
        for (at, (side, given)) in shape.iter_mut().zip(indices.shape()).enumerate() {
            *side = if *side == 1 && at != own { *given } else { *side };
        }
        let x = self.broadcast_to(&shape)?;
        x.gather(indices, x.picking(indices, axis, true)?, f64::NAN)
    }

    /// An index that is out of range gives `missing`, or 0 in a type without fractions.
    pub fn gather(&self, indices: &Self, (picking, shape): (Picking, Shape), missing: f64) -> Result<Self> {
        if autograd::follows(self) {
            return Step::Gather(picking, missing).run(&[self, indices], &shape);
        }
        let dtype = self.dtype();
        let missing = if dtype.is_float() { missing } else { 0.0 };
        let takes_rows = !picking.along && picking.sizes[0] == 1 && picking.sizes[1] == self.shape()[0];
        if indices.count() == 0 || self.count() == 0 {
            return Self::full(self.gpu(), &shape, missing, dtype);
        } else if let Some(parts) = self.parts().filter(|_| takes_rows) {
            return self.take_from_parts(&parts, indices);
        }
        let spread = [View::Reshape(&[picking.count, 1]), View::Broadcast(&picking.picked())];
        let filled = [View::Broadcast(&shape)];
        let reads = [self.read(), indices.read().under(if picking.along { &filled } else { &spread })];
        Launch::new(&Gather { picking, missing }, &reads, &[])?.make(self.gpu(), &shape, dtype)
    }

    pub fn concat(gpu: &Rc<Gpu>, values: &[&Self], axis: i64) -> Result<Self> {
        let Some(first) = values.first() else {
            bail!(InvalidArgument, "concat needs at least one tensor.");
        };
        if autograd::is_on() {
            return Step::Concat(axis).run(values, &[]);
        }
        let (axis, mut dtype) = (shape::axis(axis, first.shape())?, first.dtype());
        let mut shape = Shape::from(first.shape());
        shape[axis] = 0;
        for value in values {
            let other = value.shape();
            if other.len() != shape.len() || (0..shape.len()).any(|at| at != axis && other[at] != shape[at]) {
                let (first, other) = (Listed(first.shape()), Listed(other));
                bail!(InvalidArgument, "shapes {first} and {other} cannot be joined along axis {axis}.");
            }
            shape[axis] = shape[axis].saturating_add(other[axis]);
            dtype = dtype.common(value.dtype())?;
        }
        let result = Self::blank(gpu, &shape, dtype)?;
        let buffer = &result.storage()?;
        // A user's kernel sees the rest of the last word.
        if !buffer.size().is_multiple_of(4) {
            buffer.fill(0)?;
        }
        let mut region = Strides::contiguous(&shape);
        for value in values.iter().filter(|value| value.count() > 0) {
            region.axes[axis].size = value.shape()[axis];
            let output = Output { buffer, dtype, overwritten: region.offset == 0, kept: None };
            Launch::new(&Scatter::Region(&region), &[value.read_as(dtype)], &[])?.run(output)?;
            region.offset += region.axes[axis].size * region.axes[axis].stride;
        }
        Ok(result)
    }
}
