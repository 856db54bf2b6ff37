//! Waiting for the device, and telling its loss from other failures of a wait.

use alloc::rc::Rc;
use core::cell::Cell;

use js_sys::{Array, Promise};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

use crate::runtime::buffers::{Block, Class, Heap};
use crate::runtime::device::{Device, Filters, Loss, LossListener, sys, usage};
use crate::runtime::timeline::Timeline;
use sluice_error::{Error, Result};

/// How long `device.lost` gets to explain two failed mappings in a row.
const LOSS_GRACE_MS: u32 = 250;

pub(crate) struct Waits {
    pub(super) device: Rc<Device>,
    pub(super) timeline: Rc<Timeline>,
    pub(super) heap: Rc<Heap>,
    /// Hears of a loss that a wait has found.
    on_lost: LossListener,
    probe: Cell<Option<Rc<Block>>>,
    /// How many waits for the queue have begun, and how many of those a probe has covered.
    begun: Cell<u64>,
    probed: Cell<u64>,
}

impl Waits {
    pub fn new(
        device: Rc<Device>,
        timeline: Rc<Timeline>,
        heap: Rc<Heap>,
        on_lost: LossListener,
    ) -> Rc<Self> {
        let (probe, begun, probed) = Default::default();
        Rc::new(Self { device, timeline, heap, on_lost, probe, begun, probed })
    }

    /// Starts mapping. On a buffer that was never allocated that raises an error as well as
    /// rejecting, and the device's owner must not get it.
    pub(super) fn map(&self, block: &Block, size: u64) -> JsFuture {
        let map = || block.raw.map_async(sys::MAP_READ, 0.0, size as f64);
        sys::settle(if block.tracker.is_sound() {
            map()
        } else {
            self.device.scoped(Filters::Memory, "mapping", || Ok(map())).0.unwrap_or(Ok(JsValue::NULL))
        })
    }

    /// The queue's promise resolves on a lost device too, so a probe runs beside it. One probe
    /// vouches for every wait that began before it.
    pub(super) fn queue_done(self: Rc<Self>) -> impl Future<Output = Result<()>> {
        let done = sys::settle(self.device.raw_queue.on_submitted_work_done());
        let wait = self.begun.replace(self.begun.get() + 1);
        async move {
            let mut probed = Ok(());
            if self.probed.get() <= wait {
                self.probed.set(self.begun.get());
                probed = self.probe().await;
            }
            match probed.and(self.device.hurry(done).await) {
                Ok(_) => Ok(()),
                Err(thrown) => Err(self.diagnose("waiting for the GPU", &thrown).await),
            }
        }
    }

    /// Maps four bytes, which only a live device can do.
    async fn probe(&self) -> sys::Thrown<()> {
        let kept = self.probe.take();
        let find = |()| {
            kept.map_or_else(|| self.heap.create(Class { capacity: 4, usage: usage::STAGING, shape: 0 }), Ok)
        };
        let block =
            self.device.alive().and_then(find).map_err(|error| js_sys::RangeError::new(error.message()))?;
        let mapped = self.device.hurry(self.map(&block, 4)).await.and_then(|_| block.raw.unmap());
        match mapped {
            Ok(()) => self.probe.set(Some(block)),
            Err(_) => self.heap.retire(block),
        }
        mapped
    }

    /// A device that was destroyed a moment ago does not say so yet; only a mapping tells.
    pub async fn find_loss(&self) -> Option<Loss> {
        self.loss_behind(&self.probe().await.err()?).await
    }

    /// The error for a promise that WebGPU rejected, which is often the first sign of a loss.
    pub(super) async fn diagnose(&self, doing: &str, thrown: &JsValue) -> Error {
        let loss = self.loss_behind(thrown).await.inspect(|loss| (self.on_lost)(loss));
        let error = self.device.alive().err().or_else(|| Some(loss?.error("Make a new context.")));
        error.unwrap_or_else(|| sys::gpu_error(doing, thrown))
    }

    async fn loss_behind(&self, thrown: &JsValue) -> Option<Loss> {
        self.device.alive().ok()?;
        let again = self.probe().await.err()?;
        let either = Array::of2(&sys::get(&self.device.raw, "lost"), &sys::sleep(LOSS_GRACE_MS));
        let told = sys::settle(Ok(Promise::race(&either).into())).await.ok().as_ref().and_then(Loss::of);
        let aborted = sys::get(&again, "name") == "AbortError";
        told.or_else(|| aborted.then(|| Loss { reason: "unknown".into(), message: sys::message(thrown) }))
    }
}
