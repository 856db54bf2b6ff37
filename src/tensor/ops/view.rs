//! Operations that only change how elements are found, and the rotation that is made of them.

use smallvec::SmallVec;

use crate::error::{Result, bail};
use crate::tensor::DType::F32;
use crate::tensor::graph::Tensor;
use crate::tensor::layout::{Strides, View};
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape};

impl Tensor {
    /// A view that changes nothing gives the same tensor; see [`Self::snapshot`].
    pub(super) fn view(&self, view: View<'_>) -> Result<Self> {
        let shape = match view {
            View::Reshape(shape) | View::Broadcast(shape) => shape.iter().copied().collect(),
            _ => Strides::contiguous(self.shape())
                .viewed(view)
                .map_or_else(Shape::new, |strides| strides.shape()),
        };
        // A view that changes nothing must not keep a matmul from taking in what follows it.
        let unmoved = match view {
            View::Permute(order) => order.iter().filter(|axis| self.shape()[**axis] != 1).is_sorted(),
            View::Slice { step, .. } => step == 1 && *shape == *self.shape(),
            _ => false,
        };
        let view = if unmoved { View::Reshape(&shape) } else { view };
        if matches!(view, View::Reshape(_) | View::Broadcast(_)) && shape.iter().eq(self.shape()) {
            return Ok(self.clone());
        } else if shape::checked_count(&shape)? == 0 {
            return Ok(self.engine().blank(&shape, self.dtype())?.0);
        }
        self.engine().lazy(&shape, self.program_under(view)?)
    }

    /// A tensor of its own, with the elements that this one has now.
    pub(in crate::tensor) fn snapshot(&self) -> Result<Self> {
        self.engine().lazy(self.shape(), self.program()?)
    }

    pub(super) fn shaped(&self, shape: &[u32]) -> Result<Self> {
        self.view(View::Reshape(shape))
    }

    pub fn reshape(&self, wanted: &[i64]) -> Result<Self> {
        self.shaped(&shape::reshaped(self.shape(), wanted)?)
    }

    pub fn broadcast_to(&self, shape: &[u32]) -> Result<Self> {
        shape::check_broadcasts_to(self.shape(), shape)?;
        self.view(View::Broadcast(shape))
    }

    /// Without axes, their order is reversed.
    pub fn transpose(&self, axes: Option<&[i64]>) -> Result<Self> {
        let rank = self.shape().len();
        let order = match axes {
            Some(axes) if axes.len() != rank => {
                bail!(
                    InvalidArgument,
                    "axes {} do not name each axis of shape {} once.",
                    Listed(axes),
                    Listed(self.shape())
                )
            }
            Some(axes) => shape::axes(axes, self.shape())?,
            None => (0..rank).rev().collect(),
        };
        self.view(View::Permute(&order))
    }

    pub(super) fn swapped(&self, a: usize, b: usize) -> Result<Self> {
        let mut order: SmallVec<[usize; 8]> = (0..self.shape().len()).collect();
        order.swap(a, b);
        self.view(View::Permute(&order))
    }

    /// As in NumPy, a negative bound counts from the end, and one past an end stops there.
    pub fn slice(&self, start: &[i64], end: &[i64]) -> Result<Self> {
        if start.len().max(end.len()) > self.shape().len() {
            let (start, end) = (Listed(start), Listed(end));
            bail!(
                InvalidArgument,
                "the slice from {start} to {end} has more axes than shape {}.",
                Listed(self.shape())
            );
        }
        let mut result: Option<Self> = None;
        for (axis, &side) in self.shape().iter().enumerate() {
            let place =
                |at: &i64| (if *at < 0 { at + i64::from(side) } else { *at }).clamp(0, side.into()) as u32;
            let start = start.get(axis).map_or(0, place);
            let size = end.get(axis).map_or(side, place).saturating_sub(start);
            if size != side {
                result =
                    Some(result.as_ref().unwrap_or(self).view(View::Slice { axis, start, size, step: 1 })?);
            }
        }
        result.map_or_else(|| self.shaped(self.shape()), Ok)
    }

    /// Rotates element `i` of the last axis with element `i + dim / 2`. It is all views and
    /// element-wise steps, so it joins the kernel that reads it.
    pub fn rope(&self, positions: &Self, frequencies: &Self) -> Result<Self> {
        let (engine, shape) = (self.engine(), self.shape());
        let Some((&dim, outer @ [_, ..])) = shape.split_last().filter(|(dim, _)| dim.is_multiple_of(2))
        else {
            bail!(
                InvalidArgument,
                "rope needs shape [..., length, dim] with an even dim, not {}.",
                Listed(shape)
            );
        };
        if frequencies.shape() != [dim / 2] {
            let given = Listed(frequencies.shape());
            bail!(
                InvalidArgument,
                "rope on shape {} needs {} inverse frequencies, not shape {given}.",
                Listed(shape),
                dim / 2
            );
        }
        let mut places = Shape::from_slice(positions.shape());
        if (shape.len(), places.len()) == (4, 2) {
            places.insert(1, 1);
        }
        shape::check_broadcasts_to(&places, outer)
            .map_err(|error| error.about(format_args!("rope's positions")))?;
        places.extend_from_slice(&[1, 1]);
        let angle = positions.cast(F32)?.shaped(&places)?.with(Op::Mul, frequencies)?;

        self.settle_product()?;
        let halves = self.shaped(&[outer, &[2, dim / 2]].concat())?;
        let partners = halves.view(View::Slice { axis: outer.len(), start: 1, size: 2, step: -1 })?;
        let sign = engine.arange(-1.0, 2.0, 2.0)?.shaped(&[2, 1])?;
        let turned = partners.with(Op::Mul, &angle.unary(Op::Sin)?.with(Op::Mul, &sign)?)?;
        halves.with(Op::Mul, &angle.unary(Op::Cos)?)?.with(Op::Add, &turned)?.shaped(shape)
    }

    /// Computes it now if it waits for a matmul, so that all views of it share the one result.
    pub(in crate::tensor) fn settle_product(&self) -> Result<()> {
        self.product().map(|_| self.storage()).transpose().map(drop)
    }
}
