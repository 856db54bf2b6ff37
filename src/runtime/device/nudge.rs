//! Nudges: empty submits that make Firefox notice that the GPU has finished.
//!
//! Firefox looks for finished work on a 100 ms timer, and at every submit. Left alone, each read and
//! each `sync()` waits for that timer. This file can go once `npm run bench:firefox` shows no gain
//! in the oldest Firefox that is supported.

use core::future::poll_fn;
use core::pin::Pin;
use core::task::Poll;

use js_sys::Array;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

use super::{Device, sys};

/// The page runs freely between nudges. Browsers stretch a chain of timers to 4 ms after a few links,
/// so a long wait backs off by itself.
const PAUSE_MS: u32 = 1;

impl Device {
    /// Awaits a mapping or the queue. The timeline awaits one at a time, so nudges do not multiply
    /// with the number of reads.
    pub fn hurry(&self, mut wait: JsFuture) -> impl Future<Output = sys::Thrown<JsValue>> {
        let mut pause: Option<JsFuture> = None;
        poll_fn(move |context| {
            let outcome = Pin::new(&mut wait).poll(context);
            while outcome.is_pending()
                && self.is_firefox
                && self.alive().is_ok()
                && !matches!(pause.as_mut().map(|pause| Pin::new(pause).poll(context)), Some(Poll::Pending))
            {
                // If it throws, Firefox's own timer still ends the wait.
                let _ = sys::call(&self.raw_queue, "submit", &[&Array::new()]);
                pause = Some(sys::sleep(PAUSE_MS).into());
            }
            outcome
        })
    }
}
