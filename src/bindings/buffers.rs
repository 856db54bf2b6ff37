//! The calls behind `DeviceBuffer`.

use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::arguments::{self, optional_text, optional_whole, options, whole, word};
use super::promises::{ignorable, promise, promise_done};
use super::typed_arrays::{as_class, element_size};
use super::{Js, WebGpuContext};
use crate::runtime::Buffer;
use crate::runtime::device::sys;
use crate::runtime::memory::HostBytes;
use sluice_error::error;

#[wasm_bindgen]
impl WebGpuContext {
    /// A buffer of zeros, or one that holds some bytes.
    pub fn buffer(&self, size_or_data: &JsValue, settings: &JsValue) -> Js<f64> {
        let [label] = options(settings, ["label"])?;
        let (gpu, label) = (self.0.context.live_gpu()?, optional_text(&label, "label")?);
        Ok(self.add(if size_or_data.is_object() {
            gpu.buffer_from(&HostBytes::of(size_or_data, "data")?, label.as_deref())?
        } else {
            gpu.zeros(whole(size_or_data, "size")?, label.as_deref())?
        }))
    }

    /// Uses a `GPUBuffer` in place.
    #[wasm_bindgen(js_name = importBuffer)]
    pub fn import_buffer(&self, buffer: &JsValue) -> Js<f64> {
        Ok(self.add(self.0.context.import_buffer(buffer)?))
    }

    /// Its size in bytes.
    #[wasm_bindgen(js_name = bufferSize)]
    pub fn buffer_size(&self, id: f64) -> Js<f64> {
        Ok(self.this::<Buffer>(id)?.size() as f64)
    }

    /// Its `GPUBuffer`.
    #[wasm_bindgen(js_name = bufferExport)]
    pub fn buffer_export(&self, id: f64) -> Js<JsValue> {
        Ok(self.this::<Buffer>(id)?.export()?)
    }

    /// Writes bytes at an offset.
    #[wasm_bindgen(js_name = bufferWrite)]
    pub fn buffer_write(&self, id: f64, data: &JsValue, offset: &JsValue) -> Js<()> {
        let (bytes, offset) = (HostBytes::of(data, "data")?, arguments::offset(offset, "offset")?);
        Ok(self.this::<Buffer>(id)?.write_host(offset, &bytes)?)
    }

    /// Reads into a new typed array of `class`.
    #[wasm_bindgen(js_name = bufferRead)]
    pub fn buffer_read(&self, id: f64, class: JsValue, offset: &JsValue, length: &JsValue) -> Js<Promise> {
        let (buffer, element) = (self.this::<Buffer>(id)?, element_size(&class)?);
        let (offset, length) = (arguments::offset(offset, "offset")?, optional_whole(length, "length")?);
        let size = length.map_or(buffer.size().saturating_sub(offset), |length| length * element);
        if !size.is_multiple_of(element) {
            return Err(error!(
                InvalidArgument,
                "the {size} bytes from offset {offset} are no whole number of {element}-byte elements. Give a length."
            )
            .into());
        }
        self.debug_download(id, &class);
        let copy =
            move |bytes: &js_sys::Uint8Array| as_class(&class, &sys::new_bytes(bytes)?, size / element);
        Ok(ignorable(promise(buffer.read_with(offset, size, copy)?)))
    }

    /// Reads into the caller's bytes.
    #[wasm_bindgen(js_name = bufferReadInto)]
    pub fn buffer_read_into(&self, id: f64, target: &JsValue, offset: &JsValue) -> Js<Promise> {
        self.debug_download(id, target);
        let (target, offset) = (HostBytes::of(target, "target")?, arguments::offset(offset, "offset")?);
        Ok(ignorable(promise_done(self.this::<Buffer>(id)?.read_into(offset, target)?)))
    }

    /// Copies on the GPU. Without a size, it copies the rest of the source.
    #[wasm_bindgen(js_name = bufferCopy)]
    pub fn buffer_copy(&self, id: f64, target: &JsValue, range: &JsValue) -> Js<()> {
        let [from, to, size] = options(range, ["from", "to", "size"])?;
        let (source, target) = (self.this::<Buffer>(id)?, self.argument::<Buffer>(target, "target")?);
        let (from, to) = (arguments::offset(&from, "from")?, arguments::offset(&to, "to")?);
        let size = optional_whole(&size, "size")?.unwrap_or(source.size().saturating_sub(from));
        Ok(source.copy_to(from, &target, to, size)?)
    }

    /// Fills on the GPU.
    #[wasm_bindgen(js_name = bufferFill)]
    pub fn buffer_fill(&self, id: f64, value: &JsValue, dtype: &JsValue) -> Js<()> {
        let pattern = word(value, optional_text(dtype, "dtype")?.as_deref().unwrap_or("float32"))?;
        Ok(self.this::<Buffer>(id)?.fill(pattern)?)
    }
}
