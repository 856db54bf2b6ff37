//! One epoch: a device, all the state that dies with it, and its end.
//!
//! Each part lives in its own `RefCell` and its own module, which adds its methods to [`Gpu`]. No
//! borrow is held across a call that can run a user's code or throw through Rust.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use js_sys::{Array, Promise};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use super::device::{Device, Limits, sys};
use super::heap::Heap;
use super::kernel::{Builtins, Calls};
use super::profiler::Profiler;
use super::queue::{Batch, Timeline};
use super::recording::Recording;
use super::{Options, Stats};
use sluice_error::{Error, Result, error};

/// How long `device.lost` gets to explain two failed mappings in a row.
const LOSS_GRACE_MS: u32 = 250;

/// Why a device was lost, in WebGPU's words.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loss {
    /// `"destroyed"` or `"unknown"`.
    pub reason: String,
    /// The browser's explanation.
    pub message: String,
}

/// What all the epochs of one context share.
pub(crate) struct Common {
    pub options: Options,
    pub stats: RefCell<Stats>,
}

pub(crate) struct Gpu {
    pub device: Device,
    pub(super) common: Rc<Common>,
    pub(super) heap: RefCell<Heap>,
    pub(super) batch: RefCell<Batch>,
    pub(super) timeline: RefCell<Timeline>,
    pub(super) calls: RefCell<Calls>,
    pub(super) builtins: RefCell<Builtins>,
    pub(super) recording: RefCell<Option<Recording>>,
    pub(super) profiler: RefCell<Profiler>,
    pub(super) this: Weak<Gpu>,
    /// Counts the events after which a checked dispatch must be checked again.
    pub(super) changes: Cell<u64>,
    /// How many pipelines are compiling in the background.
    pub(super) compiling: Cell<u32>,
    /// What every call fails with, once the device is lost or the context disposed.
    ended: OnceCell<Error>,
}

impl Gpu {
    pub(super) async fn open(raw: JsValue, owned: bool, common: Rc<Common>) -> Result<Rc<Self>> {
        let device = Device::new(raw, owned).await?;
        let gpu = Rc::new_cyclic(|this| Self {
            device,
            common,
            heap: RefCell::default(),
            batch: RefCell::default(),
            timeline: RefCell::default(),
            calls: RefCell::default(),
            builtins: RefCell::default(),
            recording: RefCell::default(),
            profiler: RefCell::default(),
            this: this.clone(),
            changes: Cell::new(0),
            compiling: Cell::new(0),
            ended: OnceCell::new(),
        });
        // A device that was destroyed a moment ago does not say so yet; only a mapping tells.
        if !owned && let Err(thrown) = gpu.probe().await {
            let loss = gpu.loss_behind(&thrown).await;
            if let Some(loss) = loss {
                let error = lost(&loss, "Adopt a live device.").about(format_args!("cannot adopt it"));
                gpu.end(error.clone());
                return Err(error);
            }
        }
        let (weak, lost) = (gpu.this.clone(), sys::settle(Ok(sys::get(&gpu.device.raw, "lost"))));
        spawn_local(async move {
            if let (Some(loss), Some(gpu)) = (lost.await.ok().and_then(loss_in), weak.upgrade()) {
                gpu.lose(&loss);
            }
        });
        Ok(gpu)
    }

    pub fn limits(&self) -> &Limits {
        &self.device.limits
    }

    pub(super) fn count(&self, update: impl FnOnce(&mut Stats)) {
        update(&mut self.common.stats.borrow_mut());
    }

    pub fn alive(&self) -> Result<()> {
        self.ended.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// The error for a promise that WebGPU rejected, which is often the first sign of a loss.
    pub(super) async fn diagnose(&self, doing: &str, thrown: &JsValue) -> Error {
        if let Some(loss) = self.loss_behind(thrown).await {
            self.lose(&loss);
        }
        self.alive().err().unwrap_or_else(|| sys::gpu_error(doing, thrown))
    }

    async fn loss_behind(&self, thrown: &JsValue) -> Option<Loss> {
        self.alive().ok()?;
        let again = self.probe().await.err()?;
        let either = Array::of2(&sys::get(&self.device.raw, "lost"), &sys::sleep(LOSS_GRACE_MS));
        let told = sys::settle(Ok(Promise::race(&either).into())).await.ok().and_then(loss_in);
        let aborted = wasm_bindgen::JsCast::dyn_ref::<web_sys::DomException>(&again)
            .is_some_and(|exception| exception.name() == "AbortError");
        told.or_else(|| aborted.then(|| Loss { reason: "unknown".into(), message: sys::message(thrown) }))
    }

    fn lose(&self, loss: &Loss) {
        if self.end(lost(loss, "Call recover(), and make the buffers again."))
            && let Some(on_lost) = &self.common.options.on_lost
        {
            on_lost(loss);
        }
    }

    /// Fails all that is pending with `error` and destroys all that we made. False if it had ended.
    pub(super) fn end(&self, error: Error) -> bool {
        if self.ended.set(error.clone()).is_err() {
            return false;
        }
        self.note_change();
        self.abandon_events(&error);
        drop((self.calls.take(), self.builtins.take(), self.recording.take()));
        self.destroy_timers();
        self.destroy_blocks();
        if self.device.owned {
            let _ = sys::call(&self.device.raw, "destroy", &[]);
        }
        true
    }
}

fn loss_in(info: JsValue) -> Option<Loss> {
    info.is_object().then(|| Loss {
        reason: sys::get(&info, "reason").as_string().unwrap_or_else(|| "unknown".into()),
        message: sys::get(&info, "message").as_string().unwrap_or_default(),
    })
}

fn lost(loss: &Loss, remedy: &str) -> Error {
    error!(DeviceLost, "the GPU device was lost ({}: {}). {remedy}", loss.reason, loss.message)
}
