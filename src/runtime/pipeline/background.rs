//! A pipeline that compiles in the background, beside others, while its commands wait.

use core::cell::OnceCell;

use wasm_bindgen::JsValue;

use crate::runtime::device::{ComputePipeline, ComputeStage, Device, Module, PipelineLayout};
use sluice_base::prelude::*;

/// A compute pipeline that may still be compiling.
pub(crate) struct Background {
    ready: OnceCell<ComputePipeline>,
    label: Box<str>,
    layout: PipelineLayout,
    module: Module,
}

impl Background {
    pub(super) fn new(label: &str, layout: PipelineLayout, module: Module) -> Self {
        Self { ready: OnceCell::new(), label: label.into(), layout, module }
    }

    pub(super) fn stage(&self) -> ComputeStage<'_> {
        ComputeStage {
            label: &self.label,
            layout: &self.layout,
            module: &self.module,
            entry_point: "main",
            constants: &[],
        }
    }

    pub fn is_ready(&self) -> bool {
        self.ready.get().is_some()
    }

    pub(super) fn finish(&self, device: &Device, compiled: &JsValue) {
        self.ready.get_or_init(|| device.wrap_compute_pipeline(compiled, &self.stage()));
    }

    /// For a submit that cannot wait, or after a failure, it is compiled on the spot. The submit's
    /// own error scope then hears of any fault.
    pub fn pipeline(&self, device: &Device) -> &ComputePipeline {
        self.ready.get_or_init(|| device.create_compute_pipeline(&self.stage()))
    }
}
