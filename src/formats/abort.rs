//! Ending a load when it is aborted or its device is lost, wherever it is waiting.

use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::Poll;

use js_sys::Promise;
use wasm_bindgen::prelude::*;

use crate::runtime::Gpu;
use crate::runtime::device::sys::{self, Thrown};

/// `signal` is an `AbortSignal`, or nothing.
pub(super) fn check_wanted(gpu: &Gpu, signal: &JsValue) -> Thrown<()> {
    if signal.is_object() && sys::get(signal, "aborted").is_truthy() {
        return Err(sys::get(signal, "reason"));
    }
    Ok(gpu.alive()?)
}

/// Drops `work` once it is not wanted, which cancels its stream and frees its buffers.
pub(super) async fn while_wanted<T>(
    gpu: &Gpu,
    signal: &JsValue,
    work: impl Future<Output = Thrown<T>>,
) -> Thrown<T> {
    let alarm = Alarm::new(gpu, signal);
    let (mut rung, mut work) = (Some(sys::settle(Ok(alarm.rung.clone().into()))), pin!(work));
    poll_fn(|context| {
        rung.take_if(|rung| Pin::new(rung).poll(context).is_ready());
        check_wanted(gpu, signal)?;
        let outcome = core::task::ready!(work.as_mut().poll(context));
        Poll::Ready(check_wanted(gpu, signal).and(outcome))
    })
    .await
}

/// Wakes a load whose source has stalled, when it is aborted or the device is lost. Racing each
/// read against a long-lived promise instead would keep every chunk alive.
struct Alarm {
    rung: Promise,
    ring: JsValue,
    signal: JsValue,
}

impl Alarm {
    fn new(gpu: &Gpu, signal: &JsValue) -> Self {
        let mut ring = JsValue::UNDEFINED;
        let rung = Promise::new(&mut |resolve, _| ring = resolve.into());
        let _ = sys::call(signal, "addEventListener", &[&"abort".into(), &ring]);
        let _ = sys::call(&sys::get(&gpu.device.raw, "lost"), "then", &[&ring]);
        Self { rung, ring, signal: signal.clone() }
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        let _ = sys::call(&self.signal, "removeEventListener", &[&"abort".into(), &self.ring]);
        // What awaits a promise is freed only when that settles.
        let _ = sys::call(&self.ring, "call", &[]);
    }
}
