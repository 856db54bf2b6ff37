//! Nudges: calls that do nothing, but make a browser notice that the GPU has finished.
//!
//! Firefox looks for finished work on a 100 ms timer, and at every submit. Chromium looks every 2 ms, and whenever
//! commands reach its GPU process. Left alone, each read and each `sync()` waits for that timer. This file can go
//! once `npm run bench:firefox` and the benchmark's `bound` row show no gain.

use core::future::poll_fn;
use core::pin::Pin;
use core::task::Poll;

use js_sys::Array;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

use super::{Device, sys};

/// The page runs freely between nudges. Browsers stretch a chain of timers to 4 ms after a few links,
/// so a long wait in Firefox backs off by itself.
const PAUSE_MS: u32 = 1;
/// After this long, Chromium's timer adds too little to the wait to be worth the CPU's time.
const EAGER_MS: f64 = 8.0;

impl Device {
    /// Awaits a mapping or the queue. The timeline awaits one at a time, so nudges do not multiply
    /// with the number of reads.
    pub fn hurry(&self, mut wait: JsFuture) -> impl Future<Output = sys::Thrown<JsValue>> {
        let (mut pause, began): (Option<JsFuture>, _) = (None, sys::now());
        poll_fn(move |context| {
            let outcome = Pin::new(&mut wait).poll(context);
            while outcome.is_pending()
                && (self.is_firefox || (self.is_chromium_on_gpu && sys::now() - began < EAGER_MS))
                && self.alive().is_ok()
                && !matches!(pause.as_mut().map(|pause| Pin::new(pause).poll(context)), Some(Poll::Pending))
            {
                pause = Some(self.nudge());
            }
            outcome
        })
    }

    /// Settles when the next is due. If it throws, the browser's own timer still ends the wait.
    fn nudge(&self) -> JsFuture {
        if self.is_firefox {
            let _ = sys::call(&self.raw_queue, "submit", &[&Array::new()]);
            return sys::sleep(PAUSE_MS).into();
        }
        // An empty error scope goes to the GPU process and back, which sets the pace.
        let pushed = self.raw.push_error_scope(&"internal".into());
        sys::settle(pushed.and_then(|()| self.raw.pop_error_scope()))
    }
}
