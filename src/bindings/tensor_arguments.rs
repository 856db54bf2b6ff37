//! Checking shapes, axes, dtypes and windows as JavaScript gives them.

use wasm_bindgen::JsValue;

use super::numbers::{text, whole};
use super::values::item;
use crate::error::{Result, bail};
use crate::runtime::device::sys;
use crate::tensor::shape::{MOST_AXES, MOST_ELEMENTS, check_rank};
use crate::tensor::{DType, Shape};
use crate::wgsl::Value;

/// None for an argument that was left out.
pub(super) fn optional(value: &JsValue) -> Option<&JsValue> {
    (!value.is_undefined() && !value.is_null()).then_some(value)
}

/// The items of an array that may have at most `most`.
pub(super) fn list(value: &JsValue, name: &str, most: u32) -> Result<Vec<JsValue>> {
    let Some(length) = Value::length(value).filter(|length| *length <= most) else {
        bail!(InvalidArgument, "{name} must be an array of the right length, not {}.", sys::describe(value));
    };
    let mut items = Vec::new();
    for index in 0..length {
        items.push(item(value, index)?);
        // The rest of a sparse array may be billions of holes; this one is refused all the same.
        if items[index as usize].is_undefined() {
            break;
        }
    }
    Ok(items)
}

/// A whole number of either sign. Infinities stand for "past the end".
fn integer(value: &JsValue, name: &str) -> Result<i64> {
    match value.as_f64() {
        Some(number) if number.trunc() == number => Ok(number.clamp(-1e15, 1e15) as i64),
        _ => bail!(InvalidArgument, "{name} must be a whole number, not {}.", sys::describe(value)),
    }
}

/// One whole number for each axis, or for some of them.
pub(super) fn integers(value: &JsValue, name: &str) -> Result<Vec<i64>> {
    check_rank(Value::length(value).unwrap_or(0) as usize)?;
    let mut numbers = Vec::new();
    for item in list(value, name, MOST_AXES as u32)? {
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
    check_rank(Value::length(value).unwrap_or(0) as usize)?;
    let mut shape = Shape::new();
    for item in list(value, "shape", MOST_AXES as u32)? {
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
        Some(both) if Value::length(both) == Some(2) => {
            Ok([side(&item(both, 0)?, name)?, side(&item(both, 1)?, name)?])
        }
        Some(one) => Ok([side(one, name)?; 2]),
    }
}
