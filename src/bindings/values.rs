//! JS values as uniform values, and back.

use js_sys::{Array, Reflect};
use wasm_bindgen::prelude::*;

use crate::runtime::access::{item, key_count, keys, length_of_list, property};
use crate::runtime::device::sys;
use crate::runtime::memory::HostBytes;
use sluice_base::prelude::*;
use sluice_error::Result;
use sluice_wgsl::{Data, Name, Value};

pub(super) struct JsData(pub JsValue);

impl Value for JsData {
    fn number(&self) -> Option<f64> {
        sys::number(&self.0)
    }

    fn length(&self) -> Option<u32> {
        length_of_list(&self.0)
    }

    fn item(&self, index: u32) -> Result<Self> {
        item(&self.0, index).map(Self)
    }

    fn field_count(&self) -> Option<u32> {
        key_count(&self.0)
    }

    fn field(&self, name: &Name) -> Result<Option<Self>> {
        let key = name.cache.get_or_init(|| Box::new(interned(&name.text)));
        let value = property(&self.0, key.downcast_ref().unwrap_or(&JsValue::UNDEFINED))?;
        // A name such as `valueOf` finds a method on every object.
        Ok((!value.is_undefined() && !value.is_function()).then_some(Self(value)))
    }

    fn as_list(&self) -> Result<Option<Self>> {
        // three.js's vectors, colours, quaternions and matrices all have this method.
        if sys::get(&self.0, "toArray").is_function() {
            return Ok(sys::call(&self.0, "toArray", &[]).ok().map(Self));
        }
        let (list, count) = (Array::new(), key_count(&self.0).unwrap_or(0));
        for name in ["x", "y", "z", "w"].iter().take(count as usize) {
            list.push(&sys::get(&self.0, name));
        }
        let is_vector = count == list.length() && !list.includes(&JsValue::UNDEFINED, 0);
        Ok(is_vector.then(|| Self(list.into())))
    }

    fn copy_bytes(&self, out: &mut [u8]) -> Result<bool> {
        // Other typed arrays hold numbers, whose bits would be misread in silence.
        let is_raw = sys::get(&self.0, "BYTES_PER_ELEMENT").as_f64().is_none_or(|size| size == 1.0);
        match HostBytes::try_of(&self.0)? {
            Some(bytes) if is_raw && bytes.len() == out.len() as u64 => bytes.copy_to(out).map(|()| true),
            _ => Ok(false),
        }
    }

    fn field_names(&self) -> Vec<String> {
        keys(&self.0)
    }

    fn shown(&self) -> String {
        sys::describe(&self.0)
    }
}

/// A string as engines keep property names, which makes looking it up several times faster.
pub(super) fn interned(text: &str) -> JsValue {
    let holder = sys::object(&[(text, JsValue::NULL)]);
    Reflect::own_keys(&holder).map_or_else(|_| text.into(), |keys| keys.get(0))
}

pub(super) fn to_js(data: &Data) -> JsValue {
    match data {
        Data::Number(number) => (*number).into(),
        Data::List(items) => items.iter().map(to_js).collect::<Array>().into(),
        Data::Struct(members) => {
            sys::object(&members.iter().map(|(name, value)| (&**name, to_js(value))).collect::<Vec<_>>())
        }
        _ => JsValue::UNDEFINED,
    }
}
