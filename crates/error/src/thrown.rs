//! An [`Error`] as JavaScript catches it.

use std::cell::RefCell;

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::JsValue;

use crate::Error;

thread_local! {
    /// Its constructor takes `(code, message, line, column)`. Without one, errors are plain ones with a `code`.
    pub static ERROR_CLASS: RefCell<Option<Function>> = RefCell::default();
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let code = JsValue::from(error.code().as_str());
        let arguments = Array::of2(&code, &error.message().into());
        if let Some((line, column)) = error.position() {
            arguments.push(&line.into());
            arguments.push(&column.into());
        }
        let class = ERROR_CLASS.with_borrow(Clone::clone);
        class.and_then(|class| Reflect::construct(&class, &arguments).ok()).unwrap_or_else(|| {
            let plain = js_sys::Error::new(error.message());
            let _ = Reflect::set(&plain, &"code".into(), &code);
            plain.into()
        })
    }
}
