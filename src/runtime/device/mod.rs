//! One `GPUDevice`: its handles, limits, error scopes and end. No other module names wgpu.

mod encoder;
mod facade;
mod formats;
mod limits;
mod loss;
mod matrices;
mod nudge;
mod offsets;
mod options;
mod pipelines;
mod request;
mod resources;
mod scope;
pub(crate) mod sys;
mod textures;
mod words;

use alloc::rc::Rc;
use core::cell::{OnceCell, RefCell};

use wasm_bindgen::{JsCast, JsValue};

use crate::runtime::stats::Stats;
pub(crate) use encoder::{Encoder, Timestamps};
use facade::Facade;
pub(crate) use formats::Format;
pub(crate) use limits::Limits;
pub use loss::Loss;
pub(crate) use loss::LossWatch;
pub use options::{LossListener, Options};
pub(crate) use pipelines::{
    BindGroup, ComputePipeline, ComputeStage, GroupLayout, LayoutEntry, Module, PipelineLayout, Visibility,
    buffer_range, group_entry,
};
pub(crate) use request::request_device;
pub(crate) use resources::{QuerySet, WrappedBuffer, usage};
pub(crate) use scope::{Filters, Verdict};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail};
pub(crate) use textures::{Form, ROW_ALIGNMENT, Region, Sampling, View, texture_usage};
pub(crate) use words::{choice, place_in, word_at};

pub(crate) struct Device {
    pub raw: sys::Device,
    pub raw_queue: sys::Queue,
    wgpu: wgpu::Device,
    queue: wgpu::Queue,
    facade: Facade,
    pub limits: Limits,
    /// Sluice requested it, and so may destroy it.
    pub owned: bool,
    /// Dawn for Node (`webgpu` 0.6.2) ends the process if `writeBuffer` gets a view of shared memory.
    pub crashes_on_shared_views: bool,
    is_firefox: bool,
    /// A software adapter would lose the CPU to the nudges.
    is_chromium_on_gpu: bool,
    is_software: bool,
    filters_float32: bool,
    plain_offsets: Option<offsets::PlainOffsets>,
    /// The context's, which outlive the device.
    stats: Rc<RefCell<Stats>>,
    /// What every call fails with, once the device is lost or the context disposed.
    ended: OnceCell<Error>,
}

fn is_node() -> bool {
    let versions = sys::get(&sys::get(&js_sys::global(), "process"), "versions");
    sys::get(&versions, "node").is_string()
}

/// Whether `object[field]` is a text with `word` in it.
fn mentions(object: &JsValue, field: &str, word: &str) -> bool {
    sys::get(object, field).dyn_ref::<js_sys::JsString>().is_some_and(|text| text.includes(word, 0))
}

impl Device {
    /// Owned and adopted devices both come this way.
    pub async fn new(raw: JsValue, owned: bool, stats: Rc<RefCell<Stats>>) -> Result<Self> {
        let raw: sys::Device = raw.unchecked_into();
        if !sys::get(&raw, "createCommandEncoder").is_function() {
            bail!(InvalidArgument, "device must be a GPUDevice, not {}.", sys::describe(&raw));
        }
        let limits = Limits::of(&raw)?;
        let (facade, wgpu, queue) = Facade::open(&raw).await?;
        let (navigator, info) = (sys::get(&js_sys::global(), "navigator"), sys::get(&raw, "adapterInfo"));
        let is_software = sys::get(&info, "isFallbackAdapter").is_truthy()
            || mentions(&info, "architecture", "swiftshader")
            || mentions(&info, "description", "llvmpipe");
        Ok(Self {
            raw_queue: sys::get(&raw, "queue").unchecked_into(),
            filters_float32: sys::has_feature(&raw, "float32-filterable"),
            raw,
            wgpu,
            queue,
            facade,
            limits,
            owned,
            crashes_on_shared_views: is_node(),
            plain_offsets: offsets::PlainOffsets::where_needed(),
            is_firefox: mentions(&navigator, "userAgent", "Firefox/"),
            is_chromium_on_gpu: mentions(&navigator, "userAgent", "Chrome/") && !is_software,
            is_software,
            stats,
            ended: OnceCell::new(),
        })
    }

    /// Who made the GPU, in lower case, if the browser says.
    pub fn vendor(&self) -> String {
        sys::get(&sys::get(&self.raw, "adapterInfo"), "vendor").as_string().unwrap_or_default()
    }

    /// Whether a CPU stands in for the GPU.
    pub fn is_software(&self) -> bool {
        self.is_software
    }

    pub fn has_feature(&self, name: &str) -> bool {
        sys::has_feature(&self.raw, name)
    }

    #[inline]
    pub fn count(&self, update: impl FnOnce(&mut Stats)) {
        update(&mut self.stats.borrow_mut());
    }

    #[inline]
    pub fn alive(&self) -> Result<()> {
        self.ended.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Has every later call fail with `error`. False if it had ended.
    pub(in crate::runtime) fn end(&self, error: Error) -> bool {
        self.ended.set(error).is_ok()
    }
}
