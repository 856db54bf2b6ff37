//! Errors and promises as JavaScript sees them.

use std::cell::RefCell;
use std::pin::Pin;

use js_sys::{Array, Function, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use super::Js;
use crate::error::Error;
use crate::runtime::device::sys;

thread_local! {
    static ERROR_CLASS: RefCell<Option<Function>> = RefCell::default();
    static IGNORE: Closure<dyn FnMut(JsValue)> = Closure::new(|_| ());
}

/// Makes errors instances of `class`, whose constructor takes `(code, message, line, column)`.
#[wasm_bindgen(js_name = setErrorClass)]
pub fn set_error_class(class: Function) {
    ERROR_CLASS.set(Some(class));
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

/// A promise of work that is already under way.
pub(super) fn promise<T: Into<JsValue>>(work: impl Future<Output = crate::Result<T>> + 'static) -> Promise {
    boxed_promise(Box::pin(async move { Ok(work.await?.into()) }))
}

/// Boxed, so that the download holds one copy of wasm-bindgen's machinery and not one for each future.
pub(super) fn boxed_promise(work: Pin<Box<dyn Future<Output = Js<JsValue>>>>) -> Promise {
    future_to_promise(work)
}

/// A promise of work that gives nothing.
pub(super) fn promise_done(work: impl Future<Output = crate::Result<()>> + 'static) -> Promise {
    promise(async move { work.await.map(|()| JsValue::UNDEFINED) })
}

/// A read may be left for `sync()` to await, which then reports its failure. That is no unhandled
/// rejection.
pub(super) fn optional(promise: Promise) -> Promise {
    let _ = IGNORE.with(|ignore| promise.catch(ignore));
    promise
}

/// The promise, or one that rejects with what kept it from being made.
pub(super) fn or_rejection(promise: Js<Promise>) -> Promise {
    promise.unwrap_or_else(|thrown| Promise::reject(&thrown))
}

/// Calls a user's function. What it throws passes through unchanged.
pub(super) fn call_body(body: &JsValue, argument: &JsValue) -> Js<JsValue> {
    Reflect::apply(function(body, "body")?, &JsValue::UNDEFINED, &Array::of1(argument))
}

pub(super) fn function<'a>(value: &'a JsValue, name: &str) -> crate::Result<&'a Function> {
    if !value.is_function() {
        crate::error::bail!(InvalidArgument, "{name} must be a function, not {}.", sys::describe(value));
    }
    Ok(value.unchecked_ref())
}
