//! Operations that only change how elements are found.

use smallvec::SmallVec;

use crate::tensor::layout::{Strides, View};
use crate::tensor::lazy::Tensor;
use crate::tensor::shape::{self, Listed, Shape};
use sluice_error::{Result, bail};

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
}
