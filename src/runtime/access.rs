//! Reading a user's arrays and objects. Getters and proxies may throw, so every access is caught.

use js_sys::{Array, ArrayBuffer};
use wasm_bindgen::prelude::*;

use crate::runtime::device::sys::{self, Thrown};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, error};

#[wasm_bindgen]
extern "C" {
    type Any;
    #[wasm_bindgen(method, getter, catch)]
    fn length(this: &Any) -> Thrown<JsValue>;
    #[wasm_bindgen(method, indexing_getter, catch)]
    fn at(this: &Any, index: u32) -> Thrown<JsValue>;
    #[wasm_bindgen(method, indexing_getter, catch)]
    fn under(this: &Any, key: &JsValue) -> Thrown<JsValue>;
    #[wasm_bindgen(catch, js_namespace = Object, js_name = keys)]
    fn own_keys(object: &JsValue) -> Thrown<Array>;
    #[wasm_bindgen(catch, js_namespace = Object, js_name = values)]
    fn own_values(object: &JsValue) -> Thrown<Array>;
    #[wasm_bindgen(catch, js_namespace = Array, js_name = from)]
    fn gathered(iterable: &JsValue) -> Thrown<Array>;
}

fn threw(thrown: JsValue) -> Error {
    error!(InvalidArgument, "reading the value threw: {}", sys::message(&thrown))
}

#[inline]
pub(crate) fn item(list: &JsValue, index: u32) -> Result<JsValue> {
    list.unchecked_ref::<Any>().at(index).map_err(threw)
}

#[inline]
pub(crate) fn property(object: &JsValue, key: &JsValue) -> Result<JsValue> {
    object.unchecked_ref::<Any>().under(key).map_err(threw)
}

pub(crate) fn keys(object: &JsValue) -> Vec<String> {
    own_keys(object).map_or(Vec::new(), texts)
}

pub(crate) fn texts(keys: Array) -> Vec<String> {
    keys.iter().filter_map(|key| key.as_string()).collect()
}

/// What an array or an object holds. The holes of a sparse array cost nothing.
pub(crate) fn members(object: &JsValue) -> Result<Array> {
    own_values(object).map_err(threw)
}

/// What a map or a set holds.
pub(crate) fn collected(collection: &JsValue) -> Result<Array> {
    sys::call(collection, "values", &[]).and_then(|values| gathered(&values)).map_err(threw)
}

/// None for anything but a plain array.
pub(crate) fn length_of_array(value: &JsValue) -> Option<u32> {
    sys::is_array(value).then(|| length(value))?
}

/// None for anything but a plain or a typed array.
pub(crate) fn length_of_list(value: &JsValue) -> Option<u32> {
    (sys::is_array(value) || ArrayBuffer::is_view(value)).then(|| length(value))?
}

fn length(list: &JsValue) -> Option<u32> {
    Some(sys::number(&list.unchecked_ref::<Any>().length().ok()?)? as u32)
}

pub(crate) fn key_count(value: &JsValue) -> Option<u32> {
    record_keys(value).map(|keys| keys.length())
}

/// Its keys, if it is an object and no list.
pub(crate) fn record_keys(value: &JsValue) -> Option<Array> {
    // `instanceof` needs no catching, and so is faster. Another realm's array counts its indices.
    let is_record = value.is_object() && !value.is_instance_of::<Array>() && !ArrayBuffer::is_view(value);
    is_record.then(|| own_keys(value).ok())?
}
