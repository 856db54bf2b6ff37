//! An [`Error`] as JavaScript catches it.

use core::cell::RefCell;

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::JsValue;

use crate::Error;
use sluice_base::prelude::*;

thread_local! {
    /// It takes `(code, message, line, column)`. Without one, errors are plain ones with a `code`.
    pub static MAKE_ERROR: RefCell<Option<Function>> = RefCell::default();
    /// What the labels that are open put before a message.
    pub static LABELS: RefCell<String> = const { RefCell::new(String::new()) };
}

/// `message`, after the labels that are open.
pub fn labelled(message: &str) -> String {
    LABELS.with_borrow(|labels| [labels, message].concat())
}

impl From<Error> for JsValue {
    #[cold]
    fn from(error: Error) -> Self {
        let code = JsValue::from(error.code().as_str());
        let message = labelled(error.message());
        let arguments = Array::of2(&code, &(&message).into());
        if let Some((line, column)) = error.position() {
            arguments.push(&line.into());
            arguments.push(&column.into());
        }
        let make = MAKE_ERROR.with_borrow(Clone::clone);
        make.and_then(|make| Reflect::apply(&make, &JsValue::UNDEFINED, &arguments).ok()).unwrap_or_else(
            || {
                let plain = js_sys::Error::new(&message);
                let _ = Reflect::set(&plain, &"code".into(), &code);
                plain.into()
            },
        )
    }
}
