//! `profile()`, and its result as a plain object.

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

use super::arguments::call_body;
use super::promises::{boxed_promise, or_rejection};
use super::{Js, WebGpuContext};
use crate::runtime::device::sys::{self, object};
use crate::runtime::{Profile, ProfileEntry, Sample};
use sluice_base::prelude::*;

fn milliseconds(nanoseconds: u64) -> JsValue {
    (nanoseconds as f64 / 1e6).into()
}

/// Events in the Trace Event Format, in microseconds from the first.
fn trace(profile: &Profile) -> JsValue {
    let origin = profile.samples.iter().map(|sample| sample.start).min().unwrap_or(0);
    let event = |sample: &Sample| {
        object(&[
            ("name", (*sample.label).into()),
            ("cat", "gpu".into()),
            ("ph", "X".into()),
            ("ts", ((sample.start - origin) as f64 / 1e3).into()),
            ("dur", (sample.nanoseconds as f64 / 1e3).into()),
            ("pid", 1.into()),
            ("tid", 1.into()),
        ])
    };
    object(&[("traceEvents", profile.samples.iter().map(event).collect::<Array>().into())])
}

fn report(profile: &Profile) -> JsValue {
    let entry = |entry: &ProfileEntry| {
        object(&[
            ("label", (*entry.label).into()),
            ("calls", (entry.calls as f64).into()),
            ("ms", milliseconds(entry.nanoseconds)),
        ])
    };
    object(&[
        ("available", profile.available.into()),
        ("entries", profile.entries().iter().map(entry).collect::<Array>().into()),
        ("totalMs", milliseconds(profile.nanoseconds())),
        ("dropped", (profile.dropped as f64).into()),
        ("table", profile.to_string().into()),
        ("trace", trace(profile)),
    ])
}

impl WebGpuContext {
    fn run_profiled(&self, body: &JsValue) -> Js<Promise> {
        let profiling = self.0.context.live_gpu()?.begin_profile()?;
        let result = call_body(body, &JsValue::UNDEFINED)?;
        // A synchronous body's profile ends here, and takes in nothing that the caller does next.
        if !sys::get(&result, "then").is_function() {
            let finished = profiling.finish();
            return Ok(boxed_promise(Box::pin(async move { Ok(report(&finished.await?)) })));
        }
        let running = sys::settle(Ok(result));
        Ok(boxed_promise(Box::pin(async move {
            running.await?;
            Ok(report(&profiling.finish().await?))
        })))
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Runs `body` with its dispatches timed.
    pub fn profile(&self, body: &JsValue) -> Promise {
        or_rejection(self.run_profiled(body))
    }
}
