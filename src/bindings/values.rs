//! JS values as uniform values, and back. A user's getters may throw, so every access is caught.

use js_sys::{Array, ArrayBuffer, Reflect};
use wasm_bindgen::prelude::*;

use crate::error::{Error, Result, error};
use crate::runtime::device::sys::{self, Thrown};
use crate::wgsl::{Data, Name, Value};

#[wasm_bindgen]
extern "C" {
    type Any;
    #[wasm_bindgen(method, getter, catch)]
    fn length(this: &Any) -> Thrown<Option<u32>>;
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
pub(super) fn item(list: &JsValue, index: u32) -> Result<JsValue> {
    list.unchecked_ref::<Any>().at(index).map_err(threw)
}

#[inline]
pub(super) fn property(object: &JsValue, key: &JsValue) -> Result<JsValue> {
    object.unchecked_ref::<Any>().under(key).map_err(threw)
}

pub(super) fn keys(object: &JsValue) -> Vec<String> {
    own_keys(object).iter().flat_map(Array::iter).filter_map(|key| key.as_string()).collect()
}

/// What an array or an object holds. The holes of a sparse array cost nothing.
pub(super) fn members(object: &JsValue) -> Result<Array> {
    own_values(object).map_err(threw)
}

/// What a map or a set holds.
pub(super) fn collected(collection: &JsValue) -> Result<Array> {
    sys::call(collection, "values", &[]).and_then(|values| gathered(&values)).map_err(threw)
}

impl Value for JsValue {
    fn number(&self) -> Option<f64> {
        self.as_f64()
    }

    fn length(&self) -> Option<u32> {
        let is_list = sys::is_array(self) || ArrayBuffer::is_view(self);
        is_list.then(|| self.unchecked_ref::<Any>().length().ok().flatten())?
    }

    fn item(&self, index: u32) -> Result<Self> {
        item(self, index)
    }

    fn field_count(&self) -> Option<u32> {
        let is_record = self.is_object() && !sys::is_array(self) && !ArrayBuffer::is_view(self);
        is_record.then(|| own_keys(self).ok())?.map(|keys| keys.length())
    }

    fn field(&self, name: &Name) -> Result<Option<Self>> {
        let key = name.cache.get_or_init(|| Box::new(interned(&name.text)));
        let value = property(self, key.downcast_ref().unwrap_or(&JsValue::UNDEFINED))?;
        // A name such as `valueOf` finds a method on every object.
        Ok((!value.is_undefined() && !value.is_function()).then_some(value))
    }

    fn field_names(&self) -> Vec<String> {
        keys(self)
    }

    fn shown(&self) -> String {
        sys::describe(self)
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
    }
}
