//! Images, canvases and video frames as RGBA8 buffers, without passing through the CPU.

use std::rc::Rc;

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::{JsCast, JsValue};

use crate::runtime::buffer::Buffer;
use crate::runtime::device::{Filters, Format, ROW_ALIGNMENT, sys};
use crate::runtime::gpu::Gpu;
use crate::runtime::memory::HostBytes;
use crate::runtime::queue::{Command, Snapshot};
use sluice_error::{Error, Result, bail, error};

/// Where each kind of source keeps its size. `width` is last: on an element it is the size shown.
const SIDES: [[&str; 2]; 4] = [
    ["naturalWidth", "naturalHeight"],
    ["videoWidth", "videoHeight"],
    ["displayWidth", "displayHeight"],
    ["width", "height"],
];
/// `COPY_SRC | COPY_DST | RENDER_ATTACHMENT`: a browser may draw the source into the texture.
const TEXTURE_USAGE: u32 = 0x13;
/// A video's `readyState` once it has a frame.
const HAVE_CURRENT_DATA: f64 = 2.0;
/// A texture this large is submitted at once, so that a loop does not hold a batch of them.
const SUBMITTED_BYTES: u64 = 4 << 20;

/// The pixels that `source` has now, with straight alpha and the top row first. Also gives the
/// width, the height, and the bytes from one row to the next, which may include padding.
pub(in crate::runtime) fn pixels(gpu: &Rc<Gpu>, source: &JsValue) -> Result<(Buffer, u32, u32, u32)> {
    gpu.alive()?;
    let [width, height] = size_of(source)?;
    let packed = u64::from(width) * 4;
    // An `ImageData` of 16-bit floats is left to the browser to convert.
    let data = HostBytes::try_of(&sys::get(source, "data"))?
        .filter(|data| Some(data.len()) == packed.checked_mul(height.into()));
    let row_bytes = if data.is_some() { packed } else { packed.next_multiple_of(ROW_ALIGNMENT) };
    let (size, limits) = (row_bytes.saturating_mul(height.into()), gpu.limits());
    let (side, bytes) = (limits.texture_side, limits.storage_binding_bytes.min(u32::MAX.into()));
    if size > bytes || (data.is_none() && width.max(height) > side) {
        bail!(
            Limit,
            "an image of {width} × {height} passes this device's maxTextureDimension2D of {side}, or its \
                 maxStorageBufferBindingSize of {bytes}. Scale it down."
        );
    }
    let buffer = gpu.unrecorded(|| match &data {
        Some(data) => Buffer::holding(gpu, data, None),
        None => capture(gpu, source, [width, height], row_bytes as u32),
    })?;
    Ok((buffer, width, height, row_bytes as u32))
}

fn capture(gpu: &Rc<Gpu>, source: &JsValue, [width, height]: [u32; 2], row_bytes: u32) -> Result<Buffer> {
    let buffer = Buffer::scratch(gpu, u64::from(row_bytes) * u64::from(height))?;
    let size = JsValue::from(Array::of2(&width.into(), &height.into()));
    let (taken, verdict) = gpu.device.scoped(Filters::All, "copying an image", || {
        let descriptor =
            [("size", size.clone()), ("format", "rgba8unorm".into()), ("usage", TEXTURE_USAGE.into())];
        let raw = sys::call(&gpu.device.raw, "createTexture", &[&sys::object(&descriptor)])?;
        let texture = gpu.device.wrap_texture(raw.clone(), [width, height], Format::Rgba8Unorm);
        let to = sys::object(&[("texture", raw.clone())]);
        let snapshot = Rc::new(Snapshot { raw, texture, row_bytes });
        let copy = |source| {
            let from = sys::object(&[("source", source)]);
            sys::call(&gpu.device.raw_queue, "copyExternalImageToTexture", &[&from, &to, &size])
        };
        let copied = copy(source.clone()).or_else(|thrown| {
            let is_wrong_kind = sys::get(&thrown, "name") == "TypeError";
            is_wrong_kind.then(|| painted(source, &size)).flatten().map_or(Err(thrown), copy)
        });
        Ok(copied.map(|_| snapshot))
    });
    let snapshot = taken?.map_err(|thrown| refusal(source, &thrown))?;
    gpu.queue.push(Command::Pixels { snapshot, target: buffer.block().clone() });
    // After the command, which as an overwrite clears what the buffer rests on.
    gpu.queue.rest_on(buffer.block(), verdict);
    if buffer.size() >= SUBMITTED_BYTES {
        gpu.queue.flush();
    }
    Ok(buffer)
}

/// Firefox cannot copy a video or a frame to a texture, but it can draw one on a canvas, and copy that.
fn painted(source: &JsValue, size: &JsValue) -> Option<JsValue> {
    let class = sys::get(&js_sys::global(), "OffscreenCanvas");
    let canvas = Reflect::construct(class.unchecked_ref::<Function>(), size.unchecked_ref()).ok()?;
    let surface = sys::call(&canvas, "getContext", &[&"2d".into()]).ok()?;
    sys::call(&surface, "drawImage", &[source, &0.into(), &0.into()]).ok().map(|_| canvas)
}

fn size_of(source: &JsValue) -> Result<[u32; 2]> {
    let side = |name| sys::get(source, name).as_f64().map(|side| side as u32);
    let Some(size) = SIDES.iter().find_map(|[width, height]| Some([side(width)?, side(height)?])) else {
        bail!(
            InvalidArgument,
            "expected an image, a bitmap, a canvas, a video, a VideoFrame or ImageData, got {}.",
            sys::describe(source)
        );
    };
    let no_frame = sys::get(source, "readyState").as_f64().is_some_and(|state| state < HAVE_CURRENT_DATA);
    let fault = if no_frame || sys::get(source, "complete").as_bool() == Some(false) {
        "is not ready. Await an image's decode(), or a video's loadeddata event"
    } else if size[0] == 0 || size[1] == 0 {
        "has no pixels: it is empty, was closed, or failed to load"
    } else {
        return Ok(size);
    };
    bail!(InvalidState, "the {} {fault}.", sys::class_name(source))
}

fn refusal(source: &JsValue, thrown: &JsValue) -> Error {
    let (class, cause, name) = (sys::class_name(source), sys::message(thrown), sys::get(thrown, "name"));
    if name == "SecurityError" {
        error!(
            InvalidArgument,
            "the {class} is tainted by another origin. Load it with CORS and crossOrigin set."
        )
    } else if name == "TypeError" {
        error!(InvalidArgument, "the {class} is no image that this browser can copy: {cause}")
    } else {
        error!(InvalidState, "the {class} cannot be copied now: {cause}")
    }
}
