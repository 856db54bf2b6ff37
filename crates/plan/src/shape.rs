//! Shapes: NumPy's rules for axes, broadcasting and reshaping.

use core::fmt;

use sluice_base::prelude::*;
use sluice_error::{Result, bail};

pub const MOST_AXES: usize = 8;
/// Kernels index with 32 bits, and indices are int32.
pub const MOST_ELEMENTS: u64 = (1 << 31) - 1;

pub type Shape = Vec<u32>;

/// Shows a shape or a list of axes as JavaScript writes it.
pub struct Listed<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Listed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        for (at, item) in self.0.iter().enumerate() {
            write!(f, "{}{item}", if at == 0 { "" } else { ", " })?;
        }
        f.write_str("]")
    }
}

/// The number of elements, if the product is known to fit.
#[inline(never)]
pub fn count(shape: &[u32]) -> u32 {
    shape.iter().fold(1, |product, side| product.wrapping_mul(*side))
}

/// The number of elements of a shape that comes from a user.
pub fn checked_count(shape: &[u32]) -> Result<u32> {
    // Zeros are skipped, so that no part of an empty shape overflows either.
    let times = |product: u64, side: &u32| (product * u64::from(*side).max(1)).min(MOST_ELEMENTS + 1);
    if shape.iter().fold(1, times) > MOST_ELEMENTS {
        bail!(Limit, "shape {} is too large: a tensor has at most {MOST_ELEMENTS} elements.", Listed(shape));
    }
    Ok(count(shape))
}

pub fn check_rank(rank: usize) -> Result<()> {
    if rank > MOST_AXES {
        bail!(Limit, "a tensor has at most {MOST_AXES} axes, not {rank}.");
    }
    Ok(())
}

/// A negative axis counts from the end.
pub fn axis(axis: i64, shape: &[u32]) -> Result<usize> {
    let rank = shape.len() as i64;
    if !(-rank..rank).contains(&axis) {
        bail!(OutOfRange, "shape {} has no axis {axis}.", Listed(shape));
    }
    Ok(axis.rem_euclid(rank) as usize)
}

/// Distinct axes, in the order given.
pub fn axes(given: &[i64], shape: &[u32]) -> Result<Vec<usize>> {
    let mut axes = Vec::new();
    for &given_axis in given {
        let axis = axis(given_axis, shape)?;
        if axes.contains(&axis) {
            bail!(
                InvalidArgument,
                "axes {} name axis {axis} of shape {} twice.",
                Listed(given),
                Listed(shape)
            );
        }
        axes.push(axis);
    }
    Ok(axes)
}

/// The same, or without any, all of them.
pub fn axes_or_all(given: Option<&[i64]>, shape: &[u32]) -> Result<Vec<usize>> {
    given.map_or_else(|| Ok((0..shape.len()).collect()), |given| axes(given, shape))
}

pub fn broadcast(a: &[u32], b: &[u32]) -> Result<Shape> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = long.to_vec();
    for (side, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *side == 1 {
            *side = other;
        } else if other != 1 && other != *side {
            bail!(InvalidArgument, "shapes {} and {} do not broadcast.", Listed(a), Listed(b));
        }
    }
    Ok(shape)
}

pub fn check_broadcasts_to(from: &[u32], to: &[u32]) -> Result<()> {
    if broadcast(from, to).is_ok_and(|both| *both == *to) {
        return Ok(());
    }
    bail!(InvalidArgument, "shape {} does not broadcast to {}.", Listed(from), Listed(to))
}

/// `wanted`, with its one -1 worked out.
pub fn reshaped(from: &[u32], wanted: &[i64]) -> Result<Shape> {
    check_rank(wanted.len())?;
    let total = i64::from(count(from));
    let known =
        wanted.iter().filter(|side| **side != -1).fold(1i64, |product, side| product.saturating_mul(*side));
    let fits = match wanted.iter().filter(|side| **side == -1).count() {
        0 => known == total,
        1 => known > 0 && total % known == 0,
        _ => false,
    };
    if !fits || wanted.iter().any(|side| !(-1..=MOST_ELEMENTS as i64).contains(side)) {
        bail!(
            InvalidArgument,
            "shape {} has {total} elements, and cannot become {}.",
            Listed(from),
            Listed(wanted)
        );
    }
    Ok(wanted.iter().map(|&side| if side == -1 { total / known } else { side } as u32).collect())
}

/// The first place and the number of places of NumPy's `start:end:step` on an axis. A negative bound counts
/// from the end, and one past an end stops there.
pub fn sliced(side: u32, start: Option<i64>, end: Option<i64>, step: i32) -> (u32, u32) {
    let side = i64::from(side);
    let (low, high) = if step > 0 { (0, side) } else { (-1, side - 1) };
    let (from, to) = if step > 0 { (low, high) } else { (high, low) };
    let place = |at: i64| if at < 0 { at + side } else { at }.clamp(low, high);
    let (start, end) = (start.map_or(from, place), end.map_or(to, place));
    let way = ((end - start) * i64::from(step.signum())).max(0) as u32;
    (start.max(0) as u32, way.div_ceil(step.unsigned_abs()))
}

/// The sizes of what comes before an axis, of the axis, and of what comes after it.
pub fn around(shape: &[u32], axis: usize) -> [u32; 3] {
    [count(&shape[..axis]), shape[axis], count(&shape[axis + 1..])]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broadcasting_follows_numpy() {
        assert_eq!(*broadcast(&[3, 1], &[1, 5]).unwrap(), [3, 5]);
        assert_eq!(*broadcast(&[2, 1], &[7, 2, 0]).unwrap(), [7, 2, 0]);
        assert!(broadcast(&[2, 3], &[2]).unwrap_err().message().contains("[2, 3] and [2]"));
        assert!(check_broadcasts_to(&[1, 3], &[3]).is_err());
    }

    #[test]
    fn reshaping_works_out_one_side_and_refuses_the_rest() {
        assert_eq!(*reshaped(&[4, 6], &[2, -1, 3]).unwrap(), [2, 4, 3]);
        for wanted in [&[5, -1][..], &[-1, -1], &[-4, -6], &[25], &[0, -1]] {
            assert!(reshaped(&[4, 6], wanted).is_err());
        }
    }

    #[test]
    fn slices_follow_numpy_in_both_directions() {
        assert_eq!(sliced(5, Some(0), Some(4), 2), (0, 2));
        assert_eq!(sliced(5, Some(-1), Some(i64::MIN), -2), (4, 3));
        assert_eq!(sliced(5, Some(1), Some(i64::MAX), 1), (1, 4));
        assert_eq!(sliced(5, None, None, -1), (4, 5));
        assert_eq!((sliced(5, Some(0), Some(5), -1).1, sliced(0, None, None, -1).1), (0, 0));
    }

    #[test]
    fn a_product_that_wraps_is_too_large_even_in_an_empty_shape() {
        assert!(checked_count(&[65536, 65536]).is_err() && checked_count(&[0, 65536, 65536]).is_err());
        assert_eq!(checked_count(&[2, 0]), Ok(0));
    }
}
