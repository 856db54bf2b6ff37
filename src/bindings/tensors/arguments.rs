//! Checking shapes, axes, dtypes and windows as JavaScript gives them.

use wasm_bindgen::JsValue;

use crate::bindings::arguments::{list, optional, text, whole};
use crate::runtime::access::{item, length_of_list};
use crate::runtime::device::sys;
use crate::tensor::shape::{MOST_AXES, MOST_ELEMENTS, check_rank};
use crate::tensor::{DType, Shape};
use sluice_error::{Result, bail};

/// A whole number of either sign. Infinities stand for "past the end".
fn integer(value: &JsValue, name: &str) -> Result<i64> {
    match value.as_f64() {
        Some(number) if number.trunc() == number => Ok(number.clamp(-1e15, 1e15) as i64),
        _ => bail!(InvalidArgument, "{name} must be a whole number, not {}.", sys::describe(value)),
    }
}

/// The items of a list that has at most one for each axis.
fn for_axes(value: &JsValue, name: &str) -> Result<Vec<JsValue>> {
    check_rank(length_of_list(value).unwrap_or(0) as usize)?;
    list(value, name, MOST_AXES as u32)
}

/// One whole number for each axis, or for some of them.
pub(super) fn integers(value: &JsValue, name: &str) -> Result<Vec<i64>> {
    let mut numbers = Vec::new();
    for item in for_axes(value, name)? {
        numbers.push(integer(&item, name)?);
    }
    Ok(numbers)
}

pub(super) fn axis_or(value: &JsValue, default: i64) -> Result<i64> {
    optional(value).map_or(Ok(default), |axis| integer(axis, "axis"))
}

/// An axis or a list of them.
pub(super) fn axes(value: &JsValue) -> Result<Option<Vec<i64>>> {
    optional(value)
        .map(|axes| if axes.is_object() { integers(axes, "axis") } else { Ok(vec![integer(axes, "axis")?]) })
        .transpose()
}

/// A side of a shape or of a window.
pub(super) fn side(value: &JsValue, name: &str) -> Result<u32> {
    match whole(value, name)? {
        side @ 0..=MOST_ELEMENTS => Ok(side as u32),
        side => bail!(Limit, "{name} is {side}; a tensor has at most {MOST_ELEMENTS} elements."),
    }
}

pub(super) fn shape(value: &JsValue) -> Result<Shape> {
    let mut shape = Shape::new();
    for item in for_axes(value, "shape")? {
        shape.push(side(&item, "a side of the shape")?);
    }
    Ok(shape)
}

pub(super) fn dtype_or(value: &JsValue, default: DType) -> Result<DType> {
    optional(value).map_or(Ok(default), |name| DType::named(&text(name, "dtype")?))
}

/// A number, or one for the height and one for the width.
pub(super) fn pair_or(value: &JsValue, name: &str, default: [u32; 2]) -> Result<[u32; 2]> {
    match optional(value) {
        None => Ok(default),
        Some(both) if length_of_list(both) == Some(2) => {
            Ok([side(&item(both, 0)?, name)?, side(&item(both, 1)?, name)?])
        }
        Some(one) => Ok([side(one, name)?; 2]),
    }
}
