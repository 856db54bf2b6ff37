//! What `sluice-gpu/onnx` needs beside the public API.

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::loading::load_options;
use super::promises::boxed_promise;
use super::{Js, WebGpuContext};
use crate::formats::Load;
use crate::formats::relay::relay;
use sluice_base::prelude::*;

/// Each takes two microtasks, and a run's promise takes three.
const AWAITS: u8 = 3;

#[wasm_bindgen]
impl WebGpuContext {
    /// Hands the chunks of a model's files to `sink`.
    #[wasm_bindgen(js_name = relayFiles)]
    pub fn relay_files(
        &self,
        source: &JsValue,
        settings: &JsValue,
        open_file: JsValue,
        sink: Function,
    ) -> Js<Promise> {
        let (gpu, options) = (self.0.context.live_gpu()?, load_options(settings, open_file)?);
        Ok(boxed_promise(Box::pin(Load::start(gpu, source, options, |load, first| {
            relay(load, first, sink)
        })?)))
    }

    /// Keeps the batch open while the promise of a run reaches its caller, whose next work then joins it.
    #[wasm_bindgen(js_name = beginRun)]
    pub fn begin_run(&self) -> Js<()> {
        let gpu = self.0.context.live_gpu()?;
        // A model keeps tensors and recordings of its own, which another recording would take for its.
        gpu.refuse_while_recording("run()")?;
        gpu.keep_batch_open(AWAITS);
        Ok(())
    }
}
