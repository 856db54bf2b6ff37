//! The calls that load files of weights.

use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::arguments::{function, optional, options};
use super::promises::boxed_promise;
use super::{Js, WebGpuContext};
use crate::formats::kind::Kind;
use crate::formats::{Load, Source, gguf, safetensors};
use crate::runtime::device::sys;
use crate::runtime::memory::HostBytes;
use crate::tensor::PackedMatrix;
use sluice_base::prelude::*;
use sluice_error::error;

#[wasm_bindgen]
impl WebGpuContext {
    /// Refuses the `call` of a loader before that takes hold of its source.
    #[wasm_bindgen(js_name = checkLoad)]
    pub fn check_load(&self, call: &str, settings: &JsValue) -> Js<()> {
        self.0.context.live_gpu()?.refuse_while_recording(call)?;
        const NAMES: [&str; 5] = ["onProgress", "fetch", "filter", "headers", "signal"];
        let [callbacks @ .., _, signal] = &options(settings, NAMES)?;
        if optional(signal).is_some() && sys::get(signal, "aborted").as_bool().is_none() {
            return Err(error!(
                InvalidArgument,
                "signal must be an AbortSignal, not {}.",
                sys::describe(signal)
            )
            .into());
        }
        for (callback, name) in callbacks.iter().zip(NAMES) {
            if !callback.is_undefined() {
                function(callback, name)?;
            }
        }
        Ok(())
    }

    /// Streams a safetensors file, or a `gguf` one, to the GPU. It gives the metadata, if that is read, and then for
    /// each tensor its name, its id and whether it is packed.
    #[wasm_bindgen(js_name = loadTensors)]
    pub fn load_tensors(
        &self,
        gguf: bool,
        source: JsValue,
        on_progress: JsValue,
        filter: JsValue,
    ) -> Js<Promise> {
        let (gpu, this, source) = (self.0.context.live_gpu()?, self.clone(), Source(source));
        let load = Load::new(gpu.clone(), on_progress, filter);
        Ok(boxed_promise(Box::pin(async move {
            let loaded = match gguf {
                true => gguf::load(load, &source).await,
                false => safetensors::load(load, &source).await.map(|tensors| (JsValue::UNDEFINED, tensors)),
            };
            gpu.alive()?;
            source.check_wanted()?;
            let (metadata, tensors) = loaded?;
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

/// The bytes of any kind of array. Another value gives nothing, or is refused if it is a `chunk` of a stream.
#[wasm_bindgen(js_name = bytesToLoad)]
pub fn bytes_to_load(value: &JsValue, chunk: bool) -> Js<Option<Uint8Array>> {
    let bytes =
        if chunk { Some(HostBytes::of(value, "a chunk of the stream")?) } else { HostBytes::try_of(value)? };
    Ok(bytes.map(|bytes| bytes.lasting_view()).transpose()?)
}

/// Refuses a file whose first bytes show that it is of another kind.
#[wasm_bindgen(js_name = checkIsOnnx)]
pub fn check_is_onnx(start: &[u8]) -> Js<()> {
    let other = Kind::of(start).filter(|kind| *kind != Kind::Onnx);
    other.map_or(Ok(()), |kind| Err(kind.mistaken_for("an ONNX model").into()))
}

/// A value as an error names it.
#[wasm_bindgen(js_name = describeValue)]
pub fn describe_value(value: &JsValue) -> String {
    sys::describe(value)
}
