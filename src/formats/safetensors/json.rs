//! Reading headers and indexes of shards with the engine's JSON parser, which costs no download.

use js_sys::{Array, Map, Object, Set};
use wasm_bindgen::prelude::*;

use super::header::{Entry, about};
use super::opening::MOST_HEADER_BYTES;
use crate::runtime::access::{item, length_of_array, property};
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::HostBytes;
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
fn parse(bytes: &HostBytes) -> Result<JsValue> {
    let view = bytes.view()?;
    let parsed = TextDecoder::new("utf-8", &sys::object(&[("fatal", true.into())]))
        .and_then(|decoder| parse_json(&sys::call(&decoder, "decode", &[&view])?))
        .map_err(|thrown| {
            error!(Format, "not safetensors: its header is not valid JSON: {}", sys::message(&thrown))
        })?;
    if !is_record(&parsed) {
        bail!(Format, "not safetensors: its header is not a JSON object.");
    }
    Ok(parsed)
}

fn is_record(value: &JsValue) -> bool {
    value.is_object() && length_of_array(value).is_none()
}

fn keys(record: &JsValue) -> Array {
    Object::keys(record.unchecked_ref::<Object>())
}

/// The tensors that a header lists.
pub(super) fn entries(header: &HostBytes) -> Result<Vec<Entry>> {
    let (header, mut entries) = (parse(header)?, Vec::new());
    for key in keys(&header).iter() {
        let (name, fields) = (key.as_string().unwrap_or_default(), property(&header, &key)?);
        if name == "__metadata__" {
            continue;
        }
        let (shape, mut sides, mut offsets) = (sys::get(&fields, "shape"), [0; MOST_AXES], [0; 2]);
        let rank = length_of_array(&shape).unwrap_or(0) as usize;
        check_rank(rank).map_err(|error| about(&name, &error))?;
        let sound =
            fill(&mut sides[..rank], &shape) && fill(&mut offsets, &sys::get(&fields, "data_offsets"));
        let Some(dtype) = sys::get(&fields, "dtype").as_string().filter(|_| sound) else {
            bail!(
                Format,
                "the header does not add up: tensor \"{name}\" needs a dtype, and whole numbers for its shape \
                 and its two data_offsets."
            );
        };
        entries.push(Entry::new(name, &dtype, &sides[..rank], offsets)?);
    }
    Ok(entries)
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

/// A `model.safetensors.index.json`.
pub(super) struct Index {
    /// The name of each tensor's shard.
    weight_map: JsValue,
    /// The distinct names of shards.
    pub shards: Array,
    /// The size of all the tensors, or 0 if it does not say.
    pub data_bytes: u64,
}

impl Index {
    pub fn parse(text: &HostBytes) -> Result<Self> {
        if text.len() > MOST_HEADER_BYTES {
            bail!(Format, "not safetensors, but JSON past an index's limit of {MOST_HEADER_BYTES} bytes.");
        }
        let index = parse(text)?;
        let weight_map = sys::get(&index, "weight_map");
        let shards = is_record(&weight_map)
            .then(|| Array::from(&Set::new(&Object::values(weight_map.unchecked_ref::<Object>()))));
        let Some(shards) = shards.filter(|shards| shards.iter().all(|name| name.is_string())) else {
            bail!(Format, "not safetensors, but JSON with no weight_map that names shards.");
        };
        let data_bytes = whole(&sys::get(&sys::get(&index, "metadata"), "total_size")).unwrap_or(0);
        Ok(Self { weight_map, shards, data_bytes })
    }

    /// `homes` has the shard that each tensor was found in.
    pub fn check(&self, homes: &Map) -> Result<()> {
        for tensor in keys(&self.weight_map).iter() {
            let shard = property(&self.weight_map, &tensor)?;
            if homes.get(&tensor) != shard {
                let (tensor, shard) = (sys::message(&tensor), sys::message(&shard));
                bail!(Format, "the index does not add up: tensor \"{tensor}\" is not in {shard}.");
            }
        }
        Ok(())
    }
}
