//! Reading headers and indexes of shards with the engine's JSON parser, which costs no download.

use js_sys::{Array, Object};
use wasm_bindgen::prelude::*;

use super::header::Entry;
use super::opening::MOST_HEADER_BYTES;
use crate::formats::router::about;
use crate::runtime::access::{item, length_of_array, members, property};
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::HostBytes;
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};
use sluice_plan::shape::{MOST_AXES, check_rank};

#[wasm_bindgen]
extern "C" {
    type TextDecoder;
    #[wasm_bindgen(constructor, catch)]
    fn new(encoding: &str, options: &JsValue) -> Thrown<TextDecoder>;
    #[wasm_bindgen(catch, js_namespace = JSON, js_name = parse)]
    fn parse_json(text: &JsValue) -> Thrown<JsValue>;
}

/// The text stays on the JS heap.
pub(super) fn parse(bytes: &HostBytes) -> Result<JsValue> {
    let view = bytes.view()?;
    let parsed = TextDecoder::new("utf-8", &sys::object(&[("fatal", true.into())]))
        .and_then(|decoder| parse_json(&sys::call(&decoder, "decode", &[&view])?))
        .map_err(|thrown| {
            error!(Format, "not safetensors: its header is not valid JSON: {}", fault_of(&thrown))
        })?;
    if !is_record(&parsed) {
        bail!(Format, "not safetensors: its header is not a JSON object.");
    }
    Ok(parsed)
}

/// What the parser says, up to where it starts to quote the text, which may hold signed addresses.
fn fault_of(thrown: &JsValue) -> String {
    let mut message = sys::message(thrown);
    message.truncate(message.as_bytes().windows(2).position(|pair| pair == b", ").unwrap_or(message.len()));
    message
}

fn is_record(value: &JsValue) -> bool {
    value.is_object() && length_of_array(value).is_none()
}

fn keys(record: &JsValue) -> Array {
    Object::keys(record.unchecked_ref::<Object>())
}

pub(super) fn tensor_names(header: &JsValue) -> impl Iterator<Item = JsValue> {
    let metadata = JsValue::from("__metadata__");
    keys(header).into_iter().filter(move |key| *key != metadata)
}

/// What a header says of one tensor.
pub(super) fn entry(header: &JsValue, key: &JsValue, wanted: bool) -> Result<Entry> {
    let (name, fields) = (key.as_string().unwrap_or_default(), property(header, key)?);
    let (shape, mut sides, mut offsets) = (sys::get(&fields, "shape"), [0; MOST_AXES], [0; 2]);
    let placed = fill(&mut offsets, &sys::get(&fields, "data_offsets"));
    if placed && !wanted {
        return Entry::unwanted(name, offsets);
    }
    let rank = length_of_array(&shape).unwrap_or(0) as usize;
    check_rank(rank).map_err(|error| about(&name, &error))?;
    match sys::get(&fields, "dtype").as_string() {
        Some(dtype) if placed && fill(&mut sides[..rank], &shape) => {
            Entry::new(name, &dtype, &sides[..rank], offsets)
        }
        _ => bail!(
            Format,
            "the header does not add up: tensor \"{name}\" needs a dtype, and whole numbers for its shape and \
             its two data_offsets."
        ),
    }
}

/// None unless it is a whole number, 0 or more, that JSON's numbers hold exactly.
fn whole(value: &JsValue) -> Option<u64> {
    let number = value.as_f64()?;
    (number as u64 as f64 == number && (number as u64) < 1 << 53).then_some(number as u64)
}

/// False unless `list` is just that many whole numbers.
fn fill(numbers: &mut [u64], list: &JsValue) -> bool {
    length_of_array(list) == Some(numbers.len() as u32)
        && numbers.iter_mut().zip(0..).all(|(number, at)| {
            item(list, at).ok().and_then(|value| whole(&value)).map(|value| *number = value).is_some()
        })
}

/// A `model.safetensors.index.json`, whose `weight_map` names each tensor's shard.
pub(super) fn index(text: &HostBytes) -> Result<JsValue> {
    if text.len() > MOST_HEADER_BYTES {
        bail!(Format, "not safetensors, but JSON past an index's limit of {MOST_HEADER_BYTES} bytes.");
    }
    let index = parse(text)?;
    let weight_map = sys::get(&index, "weight_map");
    if !is_record(&weight_map) || !members(&weight_map)?.iter().all(|shard| shard.is_string()) {
        bail!(Format, "not safetensors, but JSON with no weight_map that names shards.");
    }
    Ok(index)
}
