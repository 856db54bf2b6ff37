//! Arithmetic on shapes and axes.

use std::fmt;

use crate::error::Result;

pub type Shape = Vec<i64>;

/// Those of a `Tensor`.
const MOST_AXES: usize = 8;
const MOST_ELEMENTS: i64 = i32::MAX as i64;

pub struct Listed<'a>(pub &'a [i64]);

impl fmt::Display for Listed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        for (at, side) in self.0.iter().take(2 * MOST_AXES).enumerate() {
            write!(f, "{}{side}", if at > 0 { ", " } else { "" })?;
        }
        f.write_str(if self.0.len() > 2 * MOST_AXES { ", …]" } else { "]" })
    }
}

pub fn count(shape: &[i64]) -> i64 {
    shape.iter().fold(1, |count, side| count.saturating_mul(*side))
}

/// The count of a shape that a tensor can have.
pub fn checked_count(shape: &[i64]) -> Result<i64> {
    if shape.iter().any(|side| *side < 0) {
        bail!(InvalidArgument, "shape {} has a negative side.", Listed(shape));
    } else if shape.len() > MOST_AXES || shape.iter().chain(&[count(shape)]).any(|size| *size > MOST_ELEMENTS)
    {
        bail!(Limit, "shape {} passes {MOST_AXES} axes or {MOST_ELEMENTS} elements.", Listed(shape));
    }
    Ok(count(shape))
}

/// An axis among `rank`, which may count from the end.
pub fn axis(axis: i64, rank: usize) -> Result<usize> {
    let found = if axis < 0 { axis + rank as i64 } else { axis };
    if !(0..rank as i64).contains(&found) {
        bail!(InvalidArgument, "there is no axis {axis} among {rank}.");
    }
    Ok(found as usize)
}

/// For each axis, whether it is among `axes`.
pub fn chosen(axes: &[i64], rank: usize) -> Result<Vec<bool>> {
    let mut chosen = vec![false; rank];
    for given in axes {
        chosen[axis(*given, rank)?] = true;
    }
    Ok(chosen)
}

pub fn broadcast(a: &[i64], b: &[i64]) -> Result<Shape> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = long.to_vec();
    for (side, other) in shape[long.len() - short.len()..].iter_mut().zip(short) {
        if *side == 1 {
            *side = *other;
        } else if *other != 1 && other != side {
            bail!(InvalidArgument, "shapes {} and {} do not broadcast.", Listed(a), Listed(b));
        }
    }
    Ok(shape)
}

pub fn strides(shape: &[i64]) -> Vec<i64> {
    (0..shape.len()).map(|axis| count(&shape[axis + 1..])).collect()
}

/// `shape`, with `sides` in place of one axis.
pub fn spliced(shape: &[i64], axis: usize, sides: &[i64]) -> Shape {
    [&shape[..axis], sides, &shape[axis + 1..]].concat()
}

/// The shape of a vector that lies along `axis` of `rank` axes.
pub fn along(axis: usize, rank: usize, side: i64) -> Shape {
    spliced(&vec![1; rank], axis, &[side])
}

/// From `start` up to `end`, which is left out.
pub fn range(start: usize, end: usize) -> Vec<i64> {
    (start as i64..end as i64).collect()
}

/// `whole / parts`, which must leave no remainder.
pub fn share(whole: i64, parts: i64) -> Result<i64> {
    if parts <= 0 || whole % parts != 0 {
        bail!(InvalidArgument, "{whole} does not make {parts} equal parts.");
    }
    Ok(whole / parts)
}

/// The quotient, rounded up. `by` must be positive.
pub fn ceil_div(size: i64, by: i64) -> i64 {
    size.div_euclid(by) + i64::from(size.rem_euclid(by) > 0)
}
