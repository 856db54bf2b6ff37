//! The typed array classes that users ask for their results in.

use js_sys::{Array, Function, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};

use crate::runtime::device::sys;
use sluice_error::{Result, bail, error};

/// The size of one element of a typed array class.
pub(super) fn element_size(class: &JsValue) -> Result<u64> {
    match sys::get(class, "BYTES_PER_ELEMENT").as_f64() {
        Some(size) if class.is_function() && [1.0, 2.0, 4.0, 8.0].contains(&size) => Ok(size as u64),
        _ => bail!(
            InvalidArgument,
            "Type must be a typed array class such as Float32Array, not {}.",
            sys::describe(class)
        ),
    }
}

/// A typed array of `class` over the same bytes.
pub(super) fn as_class(class: &JsValue, bytes: &Uint8Array, length: u64) -> Result<JsValue> {
    let arguments = Array::of3(&bytes.buffer(), &sys::get(bytes, "byteOffset"), &(length as f64).into());
    Reflect::construct(class.unchecked_ref::<Function>(), &arguments)
        .map_err(|thrown| error!(InvalidArgument, "the array could not be made: {}", sys::message(&thrown)))
}
