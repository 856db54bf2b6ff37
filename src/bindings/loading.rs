//! The calls that load files of weights.

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

use super::arguments::{function, optional, options};
use super::promises::boxed_promise;
use super::{Js, WebGpuContext};
use crate::formats::{Fetcher, Load, LoadOptions, gguf, safetensors};
use crate::runtime::device::sys;
use crate::tensor::PackedMatrix;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

#[wasm_bindgen]
impl WebGpuContext {
    /// Streams a safetensors file, or a `gguf` one, to the GPU. It gives the metadata, if that is read, and then for
    /// each tensor its name, its id and whether it is packed.
    #[wasm_bindgen(js_name = loadTensors)]
    pub fn load_tensors(
        &self,
        gguf: bool,
        source: &JsValue,
        settings: &JsValue,
        open_file: JsValue,
    ) -> Js<Promise> {
        let (gpu, this, options) =
            (self.0.context.live_gpu()?, self.clone(), load_options(settings, open_file)?);
        gpu.refuse_while_recording(if gguf { "loadGguf()" } else { "loadSafetensors()" })?;
        let loading = Load::start(gpu, source, options, async move |load, source| match gguf {
            true => gguf::load(load, source).await,
            false => Ok((JsValue::UNDEFINED, safetensors::load(load, source).await?)),
        })?;
        Ok(boxed_promise(Box::pin(async move {
            let (metadata, tensors) = loading.await?;
            let all = Array::of1(&metadata);
            for (name, tensor) in tensors {
                let packed = tensor.packing().is_some();
                let id = if packed { this.add(PackedMatrix(tensor)) } else { this.add(tensor) };
                let facts = Array::of2(&name.into(), &id.into());
                facts.push(&packed.into());
                all.push(&facts);
            }
            Ok(all.into())
        })))
    }
}

pub(super) fn load_options(settings: &JsValue, open_file: JsValue) -> Result<LoadOptions> {
    let [on_progress, signal, headers, fetch, filter] =
        options(settings, ["onProgress", "signal", "headers", "fetch", "filter"])?;
    if optional(&signal).is_some() && sys::get(&signal, "aborted").as_bool().is_none() {
        bail!(InvalidArgument, "signal must be an AbortSignal, not {}.", sys::describe(&signal));
    }
    let callback =
        |value: &JsValue, name| (!value.is_undefined()).then(|| function(value, name).cloned()).transpose();
    callback(&fetch, "fetch")?;
    let headers = if headers.is_undefined() { headers } else { Fetcher::headers_of(&headers)? };
    Ok(LoadOptions {
        on_progress: callback(&on_progress, "onProgress")?,
        filter: callback(&filter, "filter")?,
        fetcher: Fetcher { signal, headers, fetch, open_file },
    })
}
