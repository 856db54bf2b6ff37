//! The calls that load files of weights.

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

use super::arguments::{function, optional, options};
use super::promises::boxed_promise;
use super::{Js, WebGpuContext};
use crate::formats::safetensors;
use crate::runtime::device::sys;
use sluice_error::{Result, bail};

#[wasm_bindgen]
impl WebGpuContext {
    /// Streams a file to the GPU, and gives pairs of a name and a tensor's id.
    #[wasm_bindgen(js_name = loadSafetensors)]
    pub fn load_safetensors(&self, source: &JsValue, settings: &JsValue) -> Js<Promise> {
        let (engine, this) = (self.engine()?, self.clone());
        let [on_progress, signal] = options(settings, ["onProgress", "signal"])?;
        let on_progress =
            (!on_progress.is_undefined()).then(|| function(&on_progress, "onProgress").cloned());
        let loading = safetensors::load(engine, source, on_progress.transpose()?, abort_signal(signal)?)?;
        Ok(boxed_promise(Box::pin(async move {
            let pairs = Array::new();
            for (name, tensor) in loading.await? {
                pairs.push(&Array::of2(&name.into(), &this.add_tensor(tensor)?.into()));
            }
            Ok(pairs.into())
        })))
    }
}

fn abort_signal(signal: JsValue) -> Result<JsValue> {
    if optional(&signal).is_some() && sys::get(&signal, "aborted").as_bool().is_none() {
        bail!(InvalidArgument, "signal must be an AbortSignal, not {}.", sys::describe(&signal));
    }
    Ok(signal)
}
