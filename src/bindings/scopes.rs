//! `scope()`, `keep()` and `label()`: calling a body, and finding our objects in a JS value.

use js_sys::{ArrayBuffer, Set};
use wasm_bindgen::prelude::*;

use super::arguments::{call_body, text};
use super::objects::id_of;
use super::promises::is_read;
use super::{Js, WebGpuContext};
use crate::ownership::Ids;
use crate::runtime::access::{collected, members};
use crate::runtime::device::sys;
use crate::tensor::Tensor;
use sluice_base::prelude::*;
use sluice_error::thrown::LABELS;
use sluice_error::{Result, error};

/// The ids of our objects in `value`: through arrays, plain objects, maps and sets, and through the
/// fields of any other object if `instances`.
fn ids_within(value: &JsValue, instances: bool) -> Result<Ids> {
    let (mut ids, mut queue, mut seen) = (Ids::default(), vec![value.clone()], None);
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
        } else if instances && !ArrayBuffer::is_view(&value) {
            members(&value)?
        } else {
            continue;
        };
        queue.extend(within.iter().filter(JsValue::is_object));
    }
    Ok(ids)
}

/// Whether its prototype is null or some realm's `Object.prototype`.
pub(super) fn is_plain(value: &JsValue) -> bool {
    let prototype = js_sys::Reflect::get_prototype_of;
    value.is_object()
        && prototype(value)
            .is_ok_and(|parent| parent.is_null() || prototype(&parent).is_ok_and(|top| top.is_null()))
}

/// Calls a body that must be synchronous, and gives its result and the ids of our objects in that.
///
/// Instances of classes are not searched: one that is returned, such as `this`, may well refer to
/// temporaries, and its private fields could not be seen anyway.
pub(super) fn run_body(call: &str, body: &JsValue, argument: &JsValue) -> Js<(JsValue, Ids)> {
    let result = call_body(body, argument)?;
    if result.is_object() && sys::get(&result, "then").is_function() && !is_read(&result) {
        // It will likely reject, on finding its buffers disposed; this error explains that.
        drop(sys::settle(Ok(result)));
        return Err(error!(
            InvalidArgument,
            "the body of {call} returned a promise that is not a read's own. It must be synchronous: \
             await, and call then() or Promise.all(), outside it."
        )
        .into());
    }
    let returned = ids_within(&result, false)?;
    Ok((result, returned))
}

impl WebGpuContext {
    /// Computes the tensors that are `left` of a scope. Until then, each holds the temporaries that it reads.
    pub(super) fn settle_scope(&self, left: Vec<u64>) -> Result<()> {
        for id in left {
            self.find::<Tensor>(id as f64).map(|tensor| tensor.realize()).transpose()?;
        }
        Ok(())
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Runs `body`, then disposes of the buffers and tensors that it made and did not return or keep.
    pub fn scope(&self, body: &JsValue) -> Js<JsValue> {
        self.0.context.undisposed()?;
        let (outcome, made) = self.0.objects.watch(|| run_body("scope()", body, &JsValue::UNDEFINED));
        let (result, returned) = match outcome {
            Ok((result, returned)) => (Ok(result), returned),
            Err(thrown) => (Err(thrown), Ids::default()),
        };
        let left = self.0.objects.end_scope(made, &returned, &self.freeing());
        let result = result?;
        self.settle_scope(left)?;
        Ok(result)
    }

    /// Runs `body` with `name` before the labels of its dispatches, and before its errors.
    pub fn label(&self, name: &JsValue, body: &JsValue) -> Js<JsValue> {
        self.0.context.undisposed()?;
        let (prefix, gpu) = (text(name, "name")? + ": ", self.0.context.gpu());
        let outer = LABELS.replace(sluice_error::thrown::labelled(&prefix));
        let result = gpu.with_prefix(&prefix, || {
            let (result, returned) = run_body("label()", body, &JsValue::UNDEFINED)?;
            // What fusion has put off would run later, under another label.
            for id in returned.into_iter().filter(|_| gpu.shows_labels()) {
                self.visit(id as f64, Tensor::clone).map(|tensor| tensor.realize()).transpose()?;
            }
            Ok(result)
        });
        LABELS.set(outer);
        result
    }

    /// Takes the buffers and tensors in `value` out of every scope.
    pub fn keep(&self, value: &JsValue) -> Js<()> {
        self.0.context.undisposed()?;
        if id_of(value).is_some_and(|id| !self.0.objects.contains(id as u64)) {
            return Err(self.refusal(value, "the value to keep", "").into());
        }
        ids_within(value, true)?.into_iter().for_each(|id| self.0.objects.keep(id));
        Ok(())
    }
}
