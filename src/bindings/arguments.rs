//! Checking plain arguments. Left to itself, wasm-bindgen would wrap -1, 1.5 and NaN in silence.

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::{JsCast, JsValue};

use super::Js;
use crate::runtime::access::{item, length_of_list, record_keys, texts};
use crate::runtime::device::sys;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

/// A size, offset or count.
#[inline]
pub(super) fn whole(value: &JsValue, name: &str) -> Result<u64> {
    match sys::number(value) {
        Some(number) if (0.0..=LARGEST_EXACT).contains(&number) && number.fract() == 0.0 => Ok(number as u64),
        Some(number) if number > LARGEST_EXACT && number.is_finite() => {
            bail!(Limit, "{name} is {}, past the limit of 2^53 - 1.", sys::describe(value))
        }
        _ => {
            bail!(InvalidArgument, "{name} must be a whole number, 0 or more, not {}.", sys::describe(value))
        }
    }
}

pub(super) fn optional_whole(value: &JsValue, name: &str) -> Result<Option<u64>> {
    if value.is_undefined() { Ok(None) } else { whole(value, name).map(Some) }
}

/// An offset, which is 0 unless given.
pub(super) fn offset(value: &JsValue, name: &str) -> Result<u64> {
    Ok(optional_whole(value, name)?.unwrap_or(0))
}

pub(super) fn pointer(value: &JsValue) -> Result<u64> {
    if let Some(signed) = value.as_f64().filter(|number| *number < 0.0) {
        let signed = signed as i64;
        bail!(
            InvalidArgument,
            "pointer {signed} is negative. A wasm export gives pointers above 2 GiB so: use `pointer >>> 0`."
        );
    }
    whole(value, "pointer")
}

pub(super) fn number(value: &JsValue, name: &str) -> Result<f64> {
    match sys::number(value) {
        Some(number) => Ok(number),
        None => bail!(InvalidArgument, "{name} must be a number, not {}.", sys::describe(value)),
    }
}

/// The bits of a number as `"float32"`, `"int32"` or `"uint32"`. Integers are never wrapped.
pub(super) fn word(value: &JsValue, dtype: &str) -> Result<u32> {
    let number = number(value, "value")?;
    let (bits, fits) = match dtype {
        "float32" => ((number as f32).to_bits(), (number as f32).is_finite() || !number.is_finite()),
        "int32" => (number as i32 as u32, f64::from(number as i32) == number),
        "uint32" => (number as u32, f64::from(number as u32) == number),
        _ => bail!(InvalidArgument, "dtype must be \"float32\", \"int32\" or \"uint32\", not \"{dtype}\"."),
    };
    if !fits {
        bail!(InvalidArgument, "{} does not fit {dtype}.", sys::describe(value));
    }
    Ok(bits)
}

/// An array of one to three numbers.
#[inline]
pub(super) fn size3(value: &JsValue, name: &str) -> Result<[u64; 3]> {
    let list = value.unchecked_ref::<Array>();
    if !(1..=3).contains(&list.length()) {
        bail!(InvalidArgument, "{name} must have one to three numbers, not {}.", list.length());
    }
    let later = |axis| Ok::<_, crate::Error>(optional_whole(&item(list, axis)?, name)?.unwrap_or(1));
    Ok([whole(&item(list, 0)?, name)?, later(1)?, later(2)?])
}

pub(super) fn text(value: &JsValue, name: &str) -> Result<String> {
    match value.as_string() {
        Some(text) => Ok(text),
        None => bail!(InvalidArgument, "{name} must be a string, not {}.", sys::describe(value)),
    }
}

pub(super) fn optional_text(value: &JsValue, name: &str) -> Result<Option<String>> {
    if value.is_undefined() { Ok(None) } else { text(value, name).map(Some) }
}

pub(super) fn flag(value: &JsValue, name: &str, default: bool) -> Result<bool> {
    match value.as_bool() {
        Some(flag) => Ok(flag),
        None if value.is_undefined() => Ok(default),
        None => bail!(InvalidArgument, "{name} must be true or false, not {}.", sys::describe(value)),
    }
}

/// The named properties of an optional object. A misspelt one is an error, not a silent default.
pub(super) fn options<const N: usize>(value: &JsValue, names: [&str; N]) -> Result<[JsValue; N]> {
    let mut found = [JsValue::UNDEFINED; N];
    if !value.is_undefined() {
        read_properties(value, &names, &mut found)?;
    }
    Ok(found)
}

/// None for what is no object of options. A map, a signal or a promise would pass for an empty one.
pub(super) fn option_names(value: &JsValue) -> Option<Vec<String>> {
    let names = texts(record_keys(value)?);
    let hides = names.is_empty() && matches!(&*sys::class_name(value), "Map" | "AbortSignal" | "Promise");
    (!hides).then_some(names)
}

pub(super) fn read_properties(value: &JsValue, names: &[&str], found: &mut [JsValue]) -> Result<()> {
    let Some(keys) = option_names(value) else {
        bail!(InvalidArgument, "expected an object with {}; got {}.", names.join(", "), sys::describe(value));
    };
    if let Some(key) = keys.iter().find(|key| !names.contains(&key.as_str())) {
        bail!(InvalidArgument, "there is no option \"{key}\". There are: {}.", names.join(", "));
    }
    found.iter_mut().zip(names).for_each(|(slot, name)| *slot = sys::get(value, name));
    Ok(())
}

/// None for an argument that was left out.
pub(super) fn optional(value: &JsValue) -> Option<&JsValue> {
    (!value.is_undefined() && !value.is_null()).then_some(value)
}

/// The items of an array that may have at most `most`.
pub(super) fn list(value: &JsValue, name: &str, most: u32) -> Result<Vec<JsValue>> {
    let Some(length) = length_of_list(value).filter(|length| *length <= most) else {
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

/// Calls a user's function. What it throws passes through unchanged.
pub(super) fn call_body(body: &JsValue, argument: &JsValue) -> Js<JsValue> {
    Reflect::apply(function(body, "body")?, &JsValue::UNDEFINED, &Array::of1(argument))
}

pub(super) fn function<'a>(value: &'a JsValue, name: &str) -> Result<&'a Function> {
    if !value.is_function() {
        bail!(InvalidArgument, "{name} must be a function, not {}.", sys::describe(value));
    }
    Ok(value.unchecked_ref())
}
