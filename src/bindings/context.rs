//! `WebGpuContext`: making it, its state, and the calls that concern no other object.

use alloc::rc::Rc;
use core::cell::RefCell;

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::Js;
use super::arguments::options;
use super::debug::Debug;
use super::objects::{Object, new_id};
use super::options::{given, read_options};
use super::promises::{or_rejection, promise, promise_done};
use crate::ownership::Objects;
use crate::runtime::device::sys;
use crate::runtime::{Canvas, Context};
use sluice_base::prelude::*;
use sluice_error::thrown::MAKE_ERROR;

/// The context as JavaScript drives it. The classes of the npm package wrap it.
#[wasm_bindgen]
#[derive(Clone)]
pub struct WebGpuContext(pub(super) Rc<State>);

pub(super) struct State {
    pub id: u64,
    pub context: Context,
    pub objects: Objects<Object>,
    /// The canvas bound last, and its id. It is kept even if the user drops its handle.
    pub canvas: RefCell<Option<(u64, Canvas)>>,
    pub debug: Option<Debug>,
}

/// Has `make` make the errors.
#[wasm_bindgen(js_name = setErrorMaker)]
pub fn set_error_maker(make: Function) {
    MAKE_ERROR.set(Some(make));
}

/// Overflows the stack now, if a call made from here could.
#[wasm_bindgen(js_name = ensureStack)]
pub fn ensure_stack() {
    crate::runtime::memory::ensure_stack();
}

#[wasm_bindgen]
impl WebGpuContext {
    /// `default_gpu` is called when a device must be requested and there is no `navigator.gpu`.
    pub fn create(options: &JsValue, default_gpu: JsValue) -> Promise {
        let options = read_options(options, default_gpu);
        promise(async move {
            let (options, debug) = options?;
            Ok(Self(Rc::new(State {
                debug: debug.then(Debug::default),
                context: Context::new(options).await?,
                id: new_id(),
                objects: Objects::default(),
                canvas: RefCell::default(),
            })))
        })
    }

    /// Throws what [`Self::create`] would for the options themselves.
    #[wasm_bindgen(js_name = checkOptions)]
    pub fn check_options(options: &JsValue) -> Js<()> {
        Ok(read_options(options, JsValue::UNDEFINED).map(drop)?)
    }

    /// Tells this context's objects from another's.
    pub fn id(&self) -> f64 {
        self.0.id as f64
    }

    /// The current `GPUDevice`.
    pub fn device(&self) -> JsValue {
        self.0.context.device()
    }

    /// Rises with each new device.
    pub fn epoch(&self) -> u32 {
        self.0.context.epoch()
    }

    /// Whether the device is lost.
    #[wasm_bindgen(js_name = isLost)]
    pub fn is_lost(&self) -> bool {
        self.0.context.is_lost()
    }

    /// Whether the context is neither lost nor disposed.
    #[wasm_bindgen(js_name = isUsable)]
    pub fn is_usable(&self) -> bool {
        self.0.context.live_gpu().is_ok()
    }

    /// Submits what is pending.
    #[wasm_bindgen(js_name = flushCommands)]
    pub fn flush_commands(&self) -> Js<()> {
        Ok(self.0.context.flush_commands()?)
    }

    /// Destroys the idle buffers.
    #[wasm_bindgen(js_name = emptyPool)]
    pub fn empty_pool(&self) {
        self.0.context.gpu().trim_pool(0);
    }

    /// Waits for all earlier work and reads.
    pub fn sync(&self) -> Promise {
        promise_done(self.0.context.sync())
    }

    /// Moves to a new device.
    pub fn recover(&self, value: &JsValue) -> Promise {
        let recovering = options(value, ["device"]).map(|[device]| self.0.context.recover(given(device)));
        or_rejection(recovering.map(promise_done).map_err(Into::into))
    }

    /// The counters, as an object.
    pub fn stats(&self) -> JsValue {
        let stats = self.0.context.stats();
        let counts = [
            ("submits", stats.submits),
            ("passes", stats.passes),
            ("dispatches", stats.dispatches),
            ("buffersCreated", stats.buffers_created),
            ("texturesCreated", stats.textures_created),
            ("bindGroupsCreated", stats.bind_groups_created),
            ("pipelinesCreated", stats.pipelines_created),
            ("liveBytes", stats.live_bytes),
            ("peakBytes", stats.peak_bytes),
            ("pooledBytes", stats.pooled_bytes),
            ("uploadedBytes", stats.uploaded_bytes),
            ("downloadedBytes", stats.downloaded_bytes),
        ];
        let mut properties = Vec::from(counts.map(|(name, count)| (name, JsValue::from(count as f64))));
        properties.push(("lastSubmitMs", stats.last_submit_ms.into()));
        sys::object(&properties)
    }

    /// The counters, as a line of text.
    #[wasm_bindgen(js_name = runtimeStatsText)]
    pub fn runtime_stats_text(&self) -> String {
        self.0.context.stats().to_string()
    }

    /// Destroys all that the context made.
    pub fn dispose(&self) {
        self.0.context.dispose();
        self.0.debug.as_ref().inspect(|debug| debug.note_end());
        self.0.objects.clear();
        drop(self.0.canvas.take());
    }
}
