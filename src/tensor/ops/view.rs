//! Operations that only change how elements are found.

use crate::tensor::autograd::{self, Step};
use crate::tensor::layout::{Strides, View};
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

impl Value {
    /// A view that changes nothing gives the same value; see [`Self::snapshot`].
    pub fn view(&self, view: View<'_>) -> Result<Self> {
        let shape = match view {
            View::Reshape(shape) | View::Broadcast(shape) => shape.to_vec(),
            _ => Strides::contiguous(self.shape())
                .viewed(view)
                .map_or_else(Shape::new, |strides| strides.shape()),
        };
        // A view that changes nothing must not keep a matmul from taking in what follows it.
        let unmoved = match view {
            View::Permute(order) => order.iter().filter(|axis| self.shape()[**axis] != 1).is_sorted(),
            View::Slice { step, .. } => step == 1 && *shape == *self.shape(),
            View::Diagonal { to, .. } => {
                to.iter().zip(self.shape()).filter(|(_, side)| **side != 1).is_sorted_by(|a, b| a.0 < b.0)
            }
            _ => false,
        };
        let view = if unmoved { View::Reshape(&shape) } else { view };
        if matches!(view, View::Reshape(_) | View::Broadcast(_)) && shape.iter().eq(self.shape()) {
            return Ok(self.clone());
        } else if shape::checked_count(&shape)? == 0 {
            return Self::blank(self.gpu(), &shape, self.dtype());
        } else if autograd::follows(self) {
            return autograd::view(self, view, &shape);
        }
        Self::lazy(self.gpu(), &shape, self.program_under(&[view])?)
    }

    /// A value of its own, with the elements that this one has now.
    pub fn snapshot(&self) -> Result<Self> {
        if autograd::follows(self) {
            return Step::Same.run(&[self], &[]);
        }
        Self::lazy(self.gpu(), self.shape(), self.program()?)
    }

    pub fn part(&self, axis: usize, start: u32, size: u32) -> Result<Self> {
        self.view(View::Slice { axis, start, size, step: 1 })
    }

    pub fn shaped(&self, shape: &[u32]) -> Result<Self> {
        self.view(View::Reshape(shape))
    }

    pub fn reshape(&self, wanted: &[i64]) -> Result<Self> {
        self.shaped(&shape::reshaped(self.shape(), wanted)?)
    }

    pub fn broadcast_to(&self, shape: &[u32]) -> Result<Self> {
        shape::check_rank(shape.len())?;
        shape::check_broadcasts_to(self.shape(), shape)?;
        self.view(View::Broadcast(shape))
    }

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

    pub fn swapped(&self, a: usize, b: usize) -> Result<Self> {
        let mut order: Vec<usize> = (0..self.shape().len()).collect();
        order.swap(a, b);
        self.view(View::Permute(&order))
    }

    pub fn slice(&self, start: &[i64], end: Option<&[i64]>, step: Option<&[i64]>) -> Result<Self> {
        let (end, step) = (end.unwrap_or(&[]), step.unwrap_or(&[]));
        if start.len().max(end.len()).max(step.len()) > self.shape().len() {
            let (start, end, step, shape) = (Listed(start), Listed(end), Listed(step), Listed(self.shape()));
            bail!(
                InvalidArgument,
                "the slice from {start} to {end} by {step} has more axes than shape {shape}."
            );
        } else if step.contains(&0) {
            bail!(InvalidArgument, "a slice cannot have a step of 0, as {} does.", Listed(step));
        }
        let mut result = self.clone();
        for (axis, &side) in self.shape().iter().enumerate() {
            let step =
                step.get(axis).map_or(1, |step| *step.clamp(&-i64::from(i32::MAX), &i32::MAX.into())) as i32;
            let (start, size) = shape::sliced(side, start.get(axis).copied(), end.get(axis).copied(), step);
            if size != side || step != 1 {
                result = result.view(View::Slice { axis, start, size, step })?;
            }
        }
        Ok(result)
    }
}
