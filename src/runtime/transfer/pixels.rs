//! Images, canvases and video frames as RGBA8 buffers, without passing through the CPU.

use alloc::rc::Rc;

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::picture::Picture;
use crate::runtime::buffer::Buffer;
use crate::runtime::device::{Filters, Format, ROW_ALIGNMENT, sys};
use crate::runtime::gpu::Gpu;
use crate::runtime::memory::HostBytes;
use crate::runtime::queue::{Command, Snapshot};
use sluice_error::{Error, Result, bail, error};

/// `COPY_SRC | COPY_DST | RENDER_ATTACHMENT`: a browser may draw the source into the texture.
const TEXTURE_USAGE: u32 = 0x13;
/// A texture this large is submitted at once, so that a loop does not hold a batch of them.
const SUBMITTED_BYTES: u64 = 4 << 20;

/// The pixels that `source` has now, in sRGB with straight alpha, and the top row first unless `flip_y`.
/// Also gives the width, the height, and the bytes from one row to the next, padding included.
pub(in crate::runtime) fn pixels(
    gpu: &Rc<Gpu>,
    source: &JsValue,
    flip_y: bool,
) -> Result<(Buffer, u32, u32, u32)> {
    gpu.alive()?;
    let picture = Picture::of(source)?;
    let ([width, height], data) = (picture.size, picture.bytes()?);
    let packed = u64::from(width) * 4;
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
        Some(data) if flip_y => Buffer::holding(gpu, &flipped(data, packed)?, None),
        Some(data) => Buffer::holding(gpu, data, None),
        None => capture(gpu, &picture, row_bytes as u32, flip_y),
    })?;
    Ok((buffer, width, height, row_bytes as u32))
}

fn capture(gpu: &Rc<Gpu>, picture: &Picture<'_>, row_bytes: u32, flip_y: bool) -> Result<Buffer> {
    let &Picture { source, size: [width, height], .. } = picture;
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
            let from = sys::object(&[("source", source), ("flipY", flip_y.into())]);
            sys::call(&gpu.device.raw_queue, "copyExternalImageToTexture", &[&from, &to, &size])
        };
        let first = picture.needs_painting.then(|| picture.painted()).flatten();
        let copied = copy(first.unwrap_or_else(|| source.clone())).or_else(|thrown| {
            // Firefox cannot copy a video or a frame to a texture, but it can draw one on a canvas.
            let is_wrong_kind = sys::get(&thrown, "name") == "TypeError";
            is_wrong_kind.then(|| picture.painted()).flatten().map_or(Err(thrown), copy)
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

/// The same rows, last first, on the JS heap.
fn flipped(rows: &HostBytes, row_bytes: u64) -> Result<HostBytes> {
    let flipped = HostBytes::zeros(rows.len())?;
    for from in (0..rows.len()).step_by(row_bytes as usize) {
        rows.slice(from, row_bytes).copy_into(&flipped.slice(rows.len() - row_bytes - from, row_bytes))?;
    }
    Ok(flipped)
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
