//! NumPy's other ways to rearrange elements. All but `pad` and `stack` are put off, and so fuse.

use alloc::rc::Rc;

use crate::runtime::Gpu;
use crate::tensor::DType::{self, I32};
use crate::tensor::autograd;
use crate::tensor::kernels::{Pad, PadMode};
use crate::tensor::launch::Launch;
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
use crate::tensor::{PadOptions, Sections};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// Each is an object in JavaScript.
const MOST_SECTIONS: usize = 1 << 16;

/// `shape`, with `side` in place of `count` of its axes from `at` on.
fn spliced(shape: &[u32], at: usize, count: usize, side: u32) -> Vec<u32> {
    [&shape[..at], &[side], &shape[at + count..]].concat()
}

impl Value {
    pub fn flip(&self, axes: Option<&[i64]>) -> Result<Self> {
        let mut result = self.clone();
        for axis in shape::axes_or_all(axes, self.shape())? {
            if let size @ 2.. = self.shape()[axis] {
                result = result.view(View::Slice { axis, start: size - 1, size, step: -1 })?;
            }
        }
        Ok(result)
    }

    pub fn roll(&self, shifts: &[i64], axes: Option<&[i64]>) -> Result<Self> {
        let Some(axes) = axes else {
            return self.flatten(0, -1)?.roll(shifts, Some(&[0]))?.shaped(self.shape());
        };
        let turns = if shifts.len() == 1 { axes.len() } else { shifts.len() };
        if axes.len() != 1 && axes.len() != turns {
            bail!(InvalidArgument, "shifts {} do not go with axes {}.", Listed(shifts), Listed(axes));
        } else if shifts.iter().any(|shift| shift.unsigned_abs() >= 10_u64.pow(15)) {
            // The bindings cut whole numbers off there, which would change the remainder.
            bail!(Limit, "a shift must have at most 15 digits.");
        }
        let mut result = self.clone();
        for turn in 0..turns {
            let axis = shape::axis(axes[turn % axes.len()], self.shape())?;
            let side = self.shape()[axis];
            if let shift @ 1.. = shifts[turn % shifts.len()].rem_euclid(side.max(1).into()) as u32 {
                result = result.repeated(axis, axis, 2, [side - shift, side])?;
            }
        }
        Ok(result)
    }

    pub fn tile(&self, reps: &[i64]) -> Result<Self> {
        let mut shape = Shape::from(self.shape());
        while shape.len() < reps.len() {
            shape.insert(0, 1);
        }
        shape::check_rank(shape.len())?;
        let mut result = self.shaped(&shape)?;
        for (axis, &times) in (shape.len() - reps.len()..).zip(reps) {
            let Ok(times) = u32::try_from(times.min(u32::MAX.into())) else {
                bail!(InvalidArgument, "reps must be 0 or more, not {}.", Listed(reps));
            };
            result = result.repeated(axis, axis, times, [0, shape[axis].saturating_mul(times)])?;
        }
        Ok(result)
    }

    pub fn repeat(&self, times: u32, axis: Option<i64>) -> Result<Self> {
        let Some(axis) = axis else {
            return self.flatten(0, -1)?.repeat(times, Some(0));
        };
        let axis = shape::axis(axis, self.shape())?;
        self.repeated(axis, axis + 1, times, [0, self.shape()[axis].saturating_mul(times)])
    }

    /// Broadcasts it along a new axis `at`, joins that to its neighbour `axis`, and takes a part of the two.
    fn repeated(&self, axis: usize, at: usize, times: u32, [start, size]: [u32; 2]) -> Result<Self> {
        let (own, shape) = (self.shape(), spliced(self.shape(), axis, 1, size));
        if times == 1 {
            return Ok(self.clone());
        } else if shape::checked_count(&shape)? == 0 {
            return Self::blank(self.gpu(), &shape, self.dtype());
        }
        let views = [
            View::Reshape(&spliced(own, at, 0, 1)),
            View::Broadcast(&spliced(own, at, 0, times)),
            View::Reshape(&spliced(own, axis, 1, own[axis] * times)),
            View::Slice { axis, start, size, step: 1 },
        ];
        if autograd::follows(self) {
            return views.iter().try_fold(self.clone(), |value, view| value.view(*view));
        }
        Self::lazy(self.gpu(), &shape, self.program_under(&views)?)
    }

    pub fn squeeze(&self, axes: Option<&[i64]>) -> Result<Self> {
        let (named, mut shape) = (shape::axes_or_all(axes, self.shape())?, Shape::new());
        for (axis, &side) in self.shape().iter().enumerate() {
            match (named.contains(&axis), side) {
                (true, 1) => {}
                (true, _) if axes.is_some() => {
                    bail!(
                        InvalidArgument,
                        "axis {axis} of shape {} does not have size 1.",
                        Listed(self.shape())
                    )
                }
                _ => shape.push(side),
            }
        }
        self.shaped(&shape)
    }

    pub fn unsqueeze(&self, axes: &[i64]) -> Result<Self> {
        let mut shape = Shape::from(self.shape());
        axes.iter().for_each(|_| shape.push(1));
        shape::check_rank(shape.len())?;
        let new =
            shape::axes(axes, &shape).map_err(|error| error.about(format_args!("with the new axes")))?;
        for axis in (0..shape.len()).filter(|axis| new.contains(axis)) {
            shape.pop();
            shape.insert(axis, 1);
        }
        self.shaped(&shape)
    }

    pub fn flatten(&self, start: i64, end: i64) -> Result<Self> {
        let shape = if self.shape().is_empty() { &[1] } else { self.shape() };
        let (first, last) = (shape::axis(start, shape)?, shape::axis(end, shape)?);
        if first > last {
            bail!(InvalidArgument, "axis {start} of shape {} comes after axis {end}.", Listed(shape));
        }
        self.shaped(&spliced(shape, first, last + 1 - first, shape::count(&shape[first..=last])))
    }

    pub fn split(&self, sections: &Sections, axis: i64) -> Result<Vec<Self>> {
        let axis = shape::axis(axis, self.shape())?;
        let side = self.shape()[axis];
        let count = match *sections {
            Sections::At(ref places) => places.len() + 1,
            Sections::Equal(count) if count > 0 && side.is_multiple_of(count) => count as usize,
            Sections::Equal(count) => {
                bail!(
                    InvalidArgument,
                    "axis {axis} of shape {} has no {count} equal parts.",
                    Listed(self.shape())
                )
            }
        };
        if count > MOST_SECTIONS {
            bail!(Limit, "split makes at most {MOST_SECTIONS} parts, not {count}.");
        }
        let (mut parts, mut start) = (Vec::new(), 0);
        for part in 0..count {
            let end = match sections {
                Sections::At(places) => places.get(part).copied().unwrap_or(side.into()),
                Sections::Equal(count) => start + i64::from(side / count),
            };
            let (first, size) = shape::sliced(side, Some(start), Some(end), 1);
            parts.push(self.part(axis, first, size)?);
            start = end;
        }
        Ok(parts)
    }

    pub fn tril(&self, k: i64) -> Result<Self> {
        self.triangle(Op::LessEqual, k)
    }

    pub fn triu(&self, k: i64) -> Result<Self> {
        self.triangle(Op::GreaterEqual, k)
    }

    fn triangle(&self, keeps: Op, k: i64) -> Result<Self> {
        let (gpu, &[.., rows, columns]) = (self.gpu(), self.shape()) else {
            bail!(InvalidArgument, "a triangle needs two axes or more, not shape {}.", Listed(self.shape()));
        };
        let kept = Self::diagonals(gpu, [rows, columns], keeps, k)?;
        Self::r#where(gpu, &kept, self.into(), (&Self::zeros(gpu, &[], self.dtype())?).into())
    }

    pub fn eye(gpu: &Rc<Gpu>, rows: u32, columns: Option<u32>, k: i64, dtype: DType) -> Result<Self> {
        Self::diagonals(gpu, [rows, columns.unwrap_or(rows)], Op::Equal, k)?.cast(dtype)
    }

    /// For each element of a matrix, compares with `k` how far it is above the main diagonal.
    fn diagonals(gpu: &Rc<Gpu>, [rows, columns]: [u32; 2], comparison: Op, k: i64) -> Result<Self> {
        let [down, across] = [&[rows, 1][..], &[columns]].map(|shape| Self::places(gpu, shape, I32));
        across?.with(Op::Sub, &down?)?.with(comparison, k as f64)
    }

    pub fn pad(&self, widths: &[[u32; 2]], options: &PadOptions) -> Result<Self> {
        let (gpu, own, dtype, &PadOptions { mode, value }) =
            (self.gpu(), self.shape(), self.dtype(), options);
        if widths.len() != own.len() && widths.len() != 1 {
            let (shape, given) = (Listed(own), widths.len());
            bail!(
                InvalidArgument,
                "pad of shape {shape} needs widths for each axis, or one pair, not {given}."
            );
        } else if mode != PadMode::Constant && value != 0.0 {
            bail!(InvalidArgument, "only the mode \"constant\" takes a value.");
        }
        let (mut shape, mut kernel) = (Shape::new(), Pad::new(mode, value));
        for (&side, &[before, after]) in own.iter().zip(widths.iter().cycle()) {
            let padded = side.saturating_add(before).saturating_add(after);
            if side == 0 && padded > 0 && mode != PadMode::Constant {
                bail!(
                    InvalidArgument,
                    "an empty axis of shape {} can be padded only with a constant.",
                    Listed(own)
                );
            }
            shape.push(padded);
            kernel.add_axis(side, before, padded);
        }
        let filled = Self::full(gpu, &shape, value, dtype)?;
        if self.count() == 0 {
            return Ok(filled);
        } else if *shape == *own {
            return Ok(self.clone());
        } else if autograd::follows(self) {
            let widths = (0..own.len()).map(|axis| widths[axis % widths.len()]).collect();
            return autograd::pad(self, widths, options);
        }
        Launch::new(&kernel, &[self.read()], &[])?.make(gpu, &shape, dtype)
    }

    pub fn stack(gpu: &Rc<Gpu>, values: &[&Self], axis: i64) -> Result<Self> {
        let Some(first) = values.first() else {
            bail!(InvalidArgument, "stack needs at least one tensor.");
        };
        let mut layers = Vec::new();
        for value in values {
            if value.shape() != first.shape() {
                let (first, other) = (Listed(first.shape()), Listed(value.shape()));
                bail!(InvalidArgument, "stack needs tensors of one shape, not {first} and {other}.");
            }
            layers.push(value.unsqueeze(&[axis])?);
        }
        Self::concat(gpu, &layers.iter().collect::<Vec<_>>(), axis)
    }
}
