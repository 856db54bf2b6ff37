//! Futures as promises.

use core::pin::Pin;

use js_sys::{Promise, WeakSet};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use super::Js;
use sluice_base::prelude::*;

thread_local! {
    static IGNORE: Closure<dyn FnMut(JsValue)> = Closure::new(|_| ());
    static READS: WeakSet = WeakSet::new();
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

/// Marks the promise of a read. It may be left for `sync()` to await, which then reports its
/// failure, so that is no unhandled rejection.
pub(super) fn ignorable(promise: Promise) -> Promise {
    let _ = IGNORE.with(|ignore| promise.catch(ignore));
    READS.with(|reads| reads.add(&promise));
    promise
}

/// Whether it is the very promise of a read, which has taken all that it needs already.
pub(super) fn is_read(promise: &JsValue) -> bool {
    READS.with(|reads| reads.has(promise.unchecked_ref()))
}

/// The promise, or one that rejects with what kept it from being made.
pub(super) fn or_rejection(promise: Js<Promise>) -> Promise {
    promise.unwrap_or_else(|thrown| Promise::reject(&thrown))
}
