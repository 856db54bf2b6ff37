//! What `sluice-gpu/onnx` needs beside the public API.

use wasm_bindgen::prelude::*;

use super::{Js, WebGpuContext};
use crate::tensor::autograd;

/// Each takes two microtasks, and a run's promise takes three.
const AWAITS: u8 = 3;

#[wasm_bindgen]
impl WebGpuContext {
    /// Keeps the batch open while the promise of a run reaches its caller, whose next work then joins it.
    #[wasm_bindgen(js_name = beginRun)]
    pub fn begin_run(&self) -> Js<()> {
        let gpu = self.0.context.live_gpu()?;
        // A model keeps tensors and recordings of its own, which another recording would take for its.
        gpu.refuse_while_recording("run()")?;
        autograd::refuse("run()")?;
        gpu.keep_batch_open(AWAITS);
        Ok(())
    }
}
