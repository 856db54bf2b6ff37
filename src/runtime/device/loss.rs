//! Hearing that a device was lost.
//!
//! A callback cannot be taken off `device.lost`, and an adopted device may outlive any number of
//! contexts. So each device gets one callback, which tells whoever is listening by then.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use js_sys::{Promise, WeakMap};
use wasm_bindgen::prelude::*;

use super::{Device, LossListener, sys};
use sluice_base::prelude::*;
use sluice_error::{Error, error};

/// Why a device was lost, in WebGPU's words.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loss {
    /// `"destroyed"` or `"unknown"`.
    pub reason: String,
    /// The browser's explanation.
    pub message: String,
}

impl Loss {
    /// What `device.lost` resolved with, if it is that.
    pub(in crate::runtime) fn of(info: &JsValue) -> Option<Self> {
        info.is_object().then(|| Self {
            reason: sys::get(info, "reason").as_string().unwrap_or_else(|| "unknown".into()),
            message: sys::get(info, "message").as_string().unwrap_or_default(),
        })
    }

    pub(in crate::runtime) fn error(&self, remedy: &str) -> Error {
        error!(DeviceLost, "the GPU device was lost ({}: {}). {remedy}", self.reason, self.message)
    }
}

thread_local! {
    /// A number for each `GPUDevice` that has the callback.
    static NUMBERS: WeakMap = WeakMap::new();
    static LAST_NUMBER: Cell<u32> = const { Cell::new(0) };
    static LISTENERS: RefCell<Vec<(u32, LossListener)>> = RefCell::default();
    static TELL: Closure<dyn Fn(u32, JsValue)> = Closure::new(tell);
}

fn tell(device: u32, info: JsValue) {
    let Some(loss) = Loss::of(&info) else {
        return;
    };
    for (_, listener) in LISTENERS.with_borrow(Vec::clone).iter().filter(|(number, _)| *number == device) {
        listener(&loss);
    }
}

/// Listens until it is dropped.
pub(crate) struct LossWatch(LossListener);

impl LossWatch {
    pub fn new(device: &Device, listener: LossListener) -> Self {
        let key = device.raw.unchecked_ref();
        let known = NUMBERS.with(|numbers| numbers.get(key)).as_f64().map(|number| number as u32);
        let number = known.unwrap_or_else(|| {
            let number = LAST_NUMBER.replace(LAST_NUMBER.get() + 1);
            NUMBERS.with(|numbers| numbers.set(key, &number.into()));
            let lost = Promise::resolve(&sys::get(&device.raw, "lost"));
            let bound = TELL.with(|tell| sys::call(tell.as_ref(), "bind", &[&JsValue::NULL, &number.into()]));
            let _ = bound.and_then(|callback| sys::call(&lost, "then", &[&callback]));
            number
        });
        LISTENERS.with_borrow_mut(|listeners| listeners.push((number, listener.clone())));
        Self(listener)
    }
}

impl Drop for LossWatch {
    fn drop(&mut self) {
        LISTENERS.with_borrow_mut(|listeners| listeners.retain(|(_, other)| !Rc::ptr_eq(other, &self.0)));
    }
}
