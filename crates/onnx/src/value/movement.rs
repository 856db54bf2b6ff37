//! Operations that only move elements.

use super::{MOST_ON_HOST, Value, all_on_host};
use crate::bridge::{Arg, send};
use crate::error::Result;
use crate::shape::{self, Listed};

impl Value {
    /// Its words in another order. It must be on the host.
    fn walk(&self, shape: &[i64], strides: &[i64], offset: i64) -> Vec<i64> {
        let words = self.words().unwrap_or_default();
        let find = |mut index: i64| {
            let mut at = offset;
            for (side, stride) in shape.iter().zip(strides).rev() {
                (at, index) = (at + index % side * stride, index / side);
            }
            words[at as usize]
        };
        (0..shape::count(shape)).map(find).collect()
    }

    /// Its words, broadcast to `shape`.
    pub(super) fn spread(&self, shape: &[i64]) -> Vec<i64> {
        let mut strides = vec![0; shape.len() - self.rank()];
        strides.extend(self.shape.iter().zip(shape::strides(&self.shape)).map(|(side, stride)| match side {
            1 => 0,
            _ => stride,
        }));
        self.walk(shape, &strides, 0)
    }

    /// One side may be -1.
    pub fn reshape(&self, wanted: &[i64]) -> Result<Self> {
        let mut shape = wanted.to_vec();
        if let Some(free) = shape.iter().position(|side| *side == -1) {
            shape[free] = 1;
            shape[free] = self.count().checked_div(shape::count(&shape)).unwrap_or(0);
        }
        if shape::checked_count(&shape)? != self.count() {
            bail!(InvalidArgument, "shape {} cannot become {}.", Listed(&self.shape), Listed(wanted));
        }
        match self.words() {
            _ if shape == self.shape => Ok(self.clone()),
            Some(words) => Ok(Self::host(self.ty, &shape, words.into())),
            None => {
                let keeps_matrices = shape.last_chunk::<2>() == self.shape.last_chunk();
                let distinct = self.distinct.clone().filter(|_| keeps_matrices);
                Ok(self.moved(args![self, "reshape", &shape])?.repeating(distinct))
            }
        }
    }

    /// With `sides` in place of one axis.
    pub fn splice(&self, axis: i64, sides: &[i64]) -> Result<Self> {
        self.reshape(&shape::spliced(&self.shape, self.axis(axis)?, sides))
    }

    pub fn unsqueeze(&self, axis: i64) -> Result<Self> {
        let mut shape = self.shape.clone();
        shape.insert(shape::axis(axis, self.rank() + 1)?, 1);
        self.reshape(&shape)
    }

    /// A matrix of the axes before `axis`, by the rest.
    pub fn flatten(&self, axis: usize) -> Result<Self> {
        self.reshape(&[shape::count(&self.shape[..axis]), shape::count(&self.shape[axis..])])
    }

    /// Its elements as a vector that lies along `axis` of `other`.
    pub fn along(&self, axis: i64, other: &Self) -> Result<Self> {
        self.reshape(&shape::along(other.axis(axis)?, other.rank(), self.count()))
    }

    pub fn broadcast_to(&self, shape: &[i64]) -> Result<Self> {
        let count = shape::checked_count(shape)?;
        if shape::broadcast(&self.shape, shape)? != shape {
            bail!(InvalidArgument, "shape {} does not broadcast to {}.", Listed(&self.shape), Listed(shape));
        }
        match all_on_host(&[self], count)? {
            _ if shape == self.shape => Ok(self.clone()),
            Some(_) => Ok(Self::host(self.ty, shape, self.spread(shape))),
            None => {
                let repeats = matches!(shape, [outer @ .., _, rows, columns] if self.shape == [outer, &[1, *rows, *columns]].concat());
                Ok(self.moved(args![self, "broadcastTo", shape])?.repeating(repeats.then(|| self.clone())))
            }
        }
    }

    pub fn transpose(&self, order: &[i64]) -> Result<Self> {
        if order.len() != self.rank() || shape::chosen(order, self.rank())?.contains(&false) {
            bail!(
                InvalidArgument,
                "{} does not order the axes of shape {}.",
                Listed(order),
                Listed(&self.shape)
            );
        } else if order == shape::range(0, self.rank()) {
            return Ok(self.clone());
        } else if self.words().is_none() {
            let last = self.rank() as i64 - 1;
            let turns_matrices =
                |_: &_| order == [&shape::range(0, self.rank() - 2)[..], &[last, last - 1]].concat();
            let distinct =
                self.distinct.as_ref().filter(turns_matrices).map(|it| it.swap(-1, -2)).transpose()?;
            return Ok(self.moved(args![self, "transpose", order])?.repeating(distinct));
        }
        let pick = |of: &[i64]| -> Vec<i64> {
            order.iter().map(|axis| of[axis.rem_euclid(of.len() as i64) as usize]).collect()
        };
        let shape = pick(&self.shape);
        Ok(Self::host(self.ty, &shape, self.walk(&shape, &pick(&shape::strides(&self.shape)), 0)))
    }

    pub fn swap(&self, a: i64, b: i64) -> Result<Self> {
        let mut order = shape::range(0, self.rank());
        order.swap(self.axis(a)?, self.axis(b)?);
        self.transpose(&order)
    }

    /// `size` slices along an axis, from `start` by `step`.
    pub fn stepped(&self, axis: i64, start: i64, size: i64, step: i64) -> Result<Self> {
        let (axis, step) = (self.axis(axis)?, if size > 1 { step } else { 1 });
        let (side, last) = (self.shape[axis], start.saturating_add(step.saturating_mul(size.max(1) - 1)));
        let shape = shape::spliced(&self.shape, axis, &[size]);
        if size < 0 || size > 0 && (start.min(last) < 0 || start.max(last) >= side) {
            bail!(
                OutOfRange,
                "{size} slices from {start} do not lie on axis {axis} of shape {}.",
                Listed(&self.shape)
            );
        } else if size == side && step == 1 {
            return Ok(self.clone());
        } else if self.words().is_some() || size == 0 {
            let mut strides = shape::strides(&self.shape);
            let offset = strides[axis].wrapping_mul(start);
            strides[axis] *= step;
            return Ok(Self::host(self.ty, &shape, self.walk(&shape, &strides, offset)));
        }
        let (mut starts, mut ends, mut steps) =
            (vec![0; axis + 1], self.shape[..=axis].to_vec(), vec![1; axis + 1]);
        let end = last + step.signum();
        (starts[axis], ends[axis], steps[axis]) = (start, if end < 0 { -side - 1 } else { end }, step);
        self.moved(args![self, "slice", &starts, &ends, &steps])
    }

    pub fn part(&self, axis: i64, start: i64, size: i64) -> Result<Self> {
        self.stepped(axis, start, size, 1)
    }

    /// One slice, without its axis.
    pub fn at(&self, axis: i64, index: i64) -> Result<Self> {
        self.part(axis, index, 1)?.splice(axis, &[])
    }

    pub fn flip(&self, axis: i64) -> Result<Self> {
        self.stepped(axis, self.side(axis)? - 1, self.side(axis)?, -1)
    }

    /// Each slice along an axis, `times` in a row.
    pub fn repeat(&self, axis: i64, times: i64) -> Result<Self> {
        if times == 1 { Ok(self.clone()) } else { self.moved(args![self, "repeat", times, axis]) }
    }

    pub fn concat(values: &[Self], axis: i64) -> Result<Self> {
        let Some(first) = values.first() else { bail!(InvalidArgument, "there is nothing to join.") };
        let (at, mut parts) = (first.axis(axis)?, Vec::new());
        let mut shape = shape::spliced(&first.shape, at, &[0]);
        // Exporters start a cache from an empty tensor of any shape.
        let model = values.iter().find(|value| value.count() > 0).unwrap_or(first);
        if model.rank() == first.rank() {
            shape = shape::spliced(&model.shape, at, &[0]);
        }
        for value in values {
            let side = value.side(axis)?;
            if side > 0 && value.shape != shape::spliced(&shape, at, &[side]) || value.ty != first.ty {
                let (a, b) = (Listed(&model.shape), Listed(&value.shape));
                bail!(
                    InvalidArgument,
                    "{} {a} and {} {b} cannot be joined on axis {axis}.",
                    first.ty.name(),
                    value.ty.name()
                );
            }
            shape[at] += side;
            parts.extend((side > 0).then_some(value));
        }
        if let [only] = parts[..] {
            return Ok(only.clone());
        } else if let Some(read) = all_on_host(&parts, shape::checked_count(&shape)?)? {
            let (rows, mut words) =
                (shape::count(&shape[..at]).min(shape::count(&shape)) as usize, Vec::new());
            for row in 0..rows {
                for part in read.iter().filter_map(Self::words) {
                    words.extend_from_slice(&part[row * (part.len() / rows)..][..part.len() / rows]);
                }
            }
            return Ok(Self::host(first.ty, &shape, words));
        }
        let (mut stored, mut bound) = (Vec::new(), 0.0);
        for part in parts {
            // A cache of a half type stays one.
            stored.push(if part.ty.bits() == 16 { part.stored()? } else { part.clone() });
            bound = part.bound.max(bound);
        }
        let stored: Vec<Arg<'_>> = stored.iter().map(Arg::Tensor).collect();
        Ok(Self::call(first.ty, args![Arg::Gpu, "concat", &stored, axis])?.within(bound))
    }

    pub fn stack(values: &[Self], axis: i64) -> Result<Self> {
        let mut parts = Vec::new();
        for value in values {
            parts.push(value.unsqueeze(axis)?);
        }
        Self::concat(&parts, axis)
    }

    /// Refuses these indices if they are known, and one is not among `side`.
    pub fn check_indices(&self, side: i64) -> Result<&Self> {
        if self.ty.is_float() {
            bail!(InvalidArgument, "indices must be integers, not {}.", self.ty.name());
        } else if let Some(index) =
            self.words().unwrap_or_default().iter().find(|at| !(-side..side).contains(at))
        {
            bail!(OutOfRange, "the index {index} is not among {side}.");
        }
        Ok(self)
    }

    /// The slices at `indices` along an axis.
    pub fn take(&self, indices: &Self, axis: i64) -> Result<Self> {
        let at = self.axis(axis)?;
        let (side, shape) = (self.shape[at], shape::spliced(&self.shape, at, &indices.shape));
        let (count, indices) = (shape::checked_count(&shape)?, indices.check_indices(side)?);
        if let Some(read) = all_on_host(&[self, indices], count)? {
            let (all, inner) = (read[0].words().unwrap_or_default(), shape::count(&self.shape[at + 1..]));
            let (picks, mut words) = (read[1].check_indices(side)?.words().unwrap_or_default(), Vec::new());
            for row in 0..shape::count(&self.shape[..at]).min(count) {
                for pick in picks {
                    let start = (row * side + pick.rem_euclid(side)) * inner;
                    words.extend_from_slice(&all[start as usize..][..inner as usize]);
                }
            }
            return Ok(Self::host(self.ty, &shape, words));
        } else if let Some(picks @ [first, ..]) = indices.words()
            && let start = first.rem_euclid(side)
            && picks.iter().zip(start..).all(|(pick, next)| pick.rem_euclid(side) == next)
            && (self.words().is_none() || count <= MOST_ON_HOST)
        {
            return self.part(axis, start, picks.len() as i64)?.reshape(&shape);
        }
        self.moved(args![self, "take", indices, axis])
    }

    pub fn take_along(&self, indices: &Self, axis: i64) -> Result<Self> {
        self.moved(args![self, "takeAlongAxis", indices.check_indices(self.side(axis)?)?, axis])
    }

    /// A copy, into which `method` has written, or with `adds` added, `updates` at `indices`.
    pub fn scatter(
        &self,
        method: &'static str,
        [indices, updates]: [&Self; 2],
        axis: i64,
        adds: bool,
    ) -> Result<Self> {
        let copy = self.copied()?.put(method, [indices, updates], axis, adds)?;
        if !adds {
            return Ok(copy);
        }
        let float = |value: &Self| value.cast(crate::types::Type::F32);
        let estimate = || float(self)?.scatter(method, [indices, &float(updates)?], axis, true);
        copy.checked(self.bound + updates.bound * updates.count() as f64, &estimate)
    }

    /// A tensor of its own, in its type's dtype.
    pub fn copied(&self) -> Result<Self> {
        self.moved(args![self, "cast", self.ty.dtype()])
    }

    /// Writes as [`Self::scatter`] does, but into this tensor, which no other value may hold. Sums are not checked.
    pub fn put(
        self,
        method: &'static str,
        [indices, updates]: [&Self; 2],
        axis: i64,
        adds: bool,
    ) -> Result<Self> {
        indices.check_indices(self.side(axis)?)?;
        send(args![&self, method, indices, updates, axis, object! { accumulate: adds }])?;
        let bound = if adds { f64::INFINITY } else { self.bound.max(updates.bound) };
        Ok(self.retyped(self.ty, bound))
    }

    /// Adds elements before and after each axis, or where a width is negative takes them away.
    pub fn pad(&self, widths: &[[i64; 2]], mode: &'static str, fill: f64) -> Result<Self> {
        let (mut cut, mut added) = (self.clone(), Vec::new());
        for (axis, [before, after]) in widths.iter().enumerate() {
            let size = self.side(axis as i64)?.saturating_add(*before.min(&0)).saturating_add(*after.min(&0));
            // One end may take away more than there is, and so some of what the other adds.
            let [before, after] =
                [before, after].map(|end| if *end > 0 { end.saturating_add(size.min(0)) } else { *end });
            cut = cut.part(axis as i64, before.min(0).saturating_neg(), size.max(0))?;
            added.push([before.max(0), after.max(0)]);
        }
        if added.iter().all(|ends| *ends == [0; 2]) {
            return Ok(cut);
        }
        if fill != 0.0 && self.ty.bits() > 16 {
            // A float32 may be held as the half type that it was cast from, which may not hold the constant.
            cut = cut.stored()?;
        }
        let added: Vec<Arg<'_>> = added.iter().map(|ends| Arg::Ints(ends)).collect();
        let value = Some(fill).filter(|_| mode == "constant");
        let padded = Self::call(self.ty, args![&cut, "pad", &added, object! { mode: mode, value: value }])?;
        Ok(padded.within(self.bound.max(fill.abs())))
    }

    /// The same along one axis, with a constant.
    pub fn pad_axis(&self, axis: i64, ends: [i64; 2], fill: f64) -> Result<Self> {
        let mut widths = vec![[0; 2]; self.rank()];
        widths[self.axis(axis)?] = ends;
        self.pad(&widths, "constant", fill)
    }

    /// The elements of `bits` each that its bytes hold along the last axis, lowest first, as uint8.
    pub fn unpacked(&self, bits: i64) -> Result<Self> {
        if bits == 8 {
            return Ok(self.clone());
        }
        let (each, length) = (8 / bits, self.side(-1)?);
        let shifts = Self::places(&[each])?.on_device()?.mul(bits as f64)?.cast(self.ty)?;
        let fields = self
            .unsqueeze(-1)?
            .with("shiftRight", &shifts)?
            .with("bitwiseAnd", f64::from((1 << bits) - 1))?;
        fields.reshape(&shape::spliced(&self.shape, self.rank() - 1, &[length * each]))
    }
}
