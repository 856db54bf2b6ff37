//! Scopes: disposing of what a body made, except what it returned.

use js_sys::Set;
use rustc_hash::FxHashSet;
use wasm_bindgen::prelude::*;

use super::arguments::call_body;
use super::objects::{Object, id_of};
use super::tensors::TensorObject;
use super::{Js, WebGpuContext};
use crate::runtime::access::{collected, members};
use crate::runtime::device::sys;
use sluice_error::{Result, error};

/// The ids of our objects in `value`, through arrays, plain objects, maps and sets.
fn ids_within(value: &JsValue) -> Result<FxHashSet<u64>> {
    let (mut ids, mut queue, mut seen) = (FxHashSet::default(), vec![value.clone()], None);
    while let Some(value) = queue.pop() {
        if let Some(id) = id_of(&value) {
            ids.insert(id as u64);
            continue;
        }
        if !value.is_object() {
            continue;
        }
        let seen = seen.get_or_insert_with(|| Set::new(&JsValue::UNDEFINED));
        if seen.has(&value) {
            continue;
        }
        seen.add(&value);
        let within = if sys::is_array(&value) || is_plain(&value) {
            members(&value)?
        } else if matches!(sys::class_name(&value).as_str(), "Map" | "Set") {
            collected(&value)?
        } else {
            continue;
        };
        queue.extend(within.iter().filter(JsValue::is_object));
    }
    Ok(ids)
}

/// Whether its prototype is null or some realm's `Object.prototype`.
fn is_plain(value: &JsValue) -> bool {
    let prototype = js_sys::Reflect::get_prototype_of;
    prototype(value).is_ok_and(|parent| parent.is_null() || prototype(&parent).is_ok_and(|top| top.is_null()))
}

impl WebGpuContext {
    pub(super) fn note_in_scope(&self, id: u64) {
        if let Some(made) = self.0.scopes.borrow_mut().last_mut() {
            made.push(id);
        }
    }

    /// Runs a synchronous body, and gives its result and the ids of what it made. If it fails, all
    /// of those are disposed.
    pub(super) fn watch_body(
        &self,
        call: &str,
        body: &JsValue,
        argument: &JsValue,
    ) -> Js<(JsValue, Vec<u64>)> {
        self.0.context.undisposed()?;
        self.0.scopes.borrow_mut().push(Vec::new());
        let result = call_body(body, argument).and_then(|result| {
            if result.is_object() && sys::get(&result, "then").is_function() {
                // It will likely reject, on finding its buffers disposed; this error explains that.
                drop(sys::settle(Ok(result)));
                return Err(error!(
                    InvalidArgument,
                    "the body of {call} returned a promise. It must be synchronous: await outside it."
                )
                .into());
            }
            Ok(result)
        });
        let made = self.0.scopes.borrow_mut().pop().unwrap_or_default();
        if result.is_err() {
            made.iter().for_each(|id| self.remove(*id, true));
        }
        Ok((result?, made))
    }

    /// Disposes of each object of `made` that is `temporary` and not within `result`, and gives the
    /// rest. A tensor whose buffer is returned stays too, as they are disposed together.
    pub(super) fn keep_returned(
        &self,
        result: &JsValue,
        mut made: Vec<u64>,
        temporary: fn(&Object) -> bool,
    ) -> Result<Vec<u64>> {
        let returned = ids_within(result);
        let is_returned = |id: &u64| returned.as_ref().is_ok_and(|returned| returned.contains(id));
        made.retain(|id| {
            let kept = match self.0.objects.borrow().get(id) {
                Some(Object::Tensor(object)) if object.buffer.get().as_ref().is_some_and(is_returned) => true,
                Some(object) => is_returned(id) || !temporary(object),
                None => false,
            };
            if !kept {
                self.remove(*id, true);
            }
            kept
        });
        returned.map(|_| made)
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Runs `body`, then disposes of the buffers and tensors that it made and did not return.
    pub fn scope(&self, body: &JsValue) -> Js<JsValue> {
        let (result, made) = self.watch_body("scope()", body, &JsValue::UNDEFINED)?;
        for id in self.keep_returned(&result, made, |_| true)? {
            self.note_in_scope(id);
            self.find::<TensorObject>(id as f64).map(|object| object.tensor.contents()).transpose()?;
        }
        Ok(result)
    }
}
