//! The calls that load files of weights.

use js_sys::{Array, Function, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::arguments::{function, optional, options};
use super::promises::promise_done;
use super::{Js, WebGpuContext};
use crate::formats::kind::Kind;
use crate::formats::{Head, Load, Opening, gguf, safetensors};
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

    /// Settles when the GPU has done all earlier work, whose failures it leaves for others to report.
    pub fn drain(&self) -> Promise {
        promise_done(self.0.context.gpu().drain())
    }
}

/// A [`Load`] of safetensors, or of a GGUF model.
#[wasm_bindgen(js_name = Load)]
pub struct JsLoad {
    context: WebGpuContext,
    load: Load,
    model: Option<gguf::Model>,
}

#[wasm_bindgen(js_class = Load)]
impl JsLoad {
    #[wasm_bindgen(constructor)]
    pub fn new(context: &WebGpuContext, gguf: bool) -> Self {
        Self {
            context: context.clone(),
            load: Load::new(context.0.context.gpu()),
            model: gguf.then(Default::default),
        }
    }

    /// Gives an [`Opening`]: a number of bytes, an index, or the three numbers of a file that is ready.
    pub fn open(&mut self, head: &JsValue, asked: f64, size: Option<f64>, filter: &Function) -> Js<JsValue> {
        let (asked, size) = (asked as u64, size.map(|size| size as u64));
        let head = Head { bytes: HostBytes::of(head, "")?, asked, size, filter };
        let opening = match &mut self.model {
            Some(model) => model.open(&mut self.load, &head),
            None => safetensors::open(&mut self.load, &head),
        };
        Ok(match opening? {
            Opening::Longer(wanted) => (wanted as f64).into(),
            Opening::Index(index) => index,
            Opening::Ready { end, data, later } => sys::parse(format_args!("[{end},{data},{later}]")),
        })
    }

    pub fn room(&self) -> f64 {
        self.load.room() as f64
    }

    /// No chunk is the end of the file.
    pub fn take(&mut self, chunk: &JsValue) -> Js<f64> {
        Ok(match HostBytes::try_of(chunk)? {
            Some(chunk) => self.load.take(chunk)? as f64,
            None => self.load.end_file().map(|()| 0.0)?,
        })
    }

    #[wasm_bindgen(js_name = nextFile)]
    pub fn next_file(&self, first: &str) -> Js<JsValue> {
        Ok(self.model.as_ref().map_or(Ok(None), |model| model.next_file(first))?.into())
    }

    /// The metadata, if that is read, and then for each tensor its name, its id and whether it is packed.
    pub fn finish(&mut self) -> Js<Array> {
        let all = Array::of1(self.model.as_ref().map_or(Ok(&JsValue::UNDEFINED), gguf::Model::finish)?);
        for (name, tensor) in self.load.finish()? {
            let packed = tensor.packing().is_some();
            let id = if packed { self.context.add(PackedMatrix(tensor)) } else { self.context.add(tensor) };
            let facts = Array::of2(&(*name).into(), &id.into());
            facts.push(&packed.into());
            all.push(&facts);
        }
        Ok(all)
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
