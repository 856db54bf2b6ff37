//! Images, canvases and video frames as RGBA8 buffers, without passing through the CPU.

use alloc::rc::Rc;

use wasm_bindgen::JsValue;

use super::copy::restride;
use super::picture::Picture;
use super::{ImageOptions, Texture, TextureOptions};
use crate::runtime::buffer::Buffer;
use crate::runtime::buffers::Touched;
use crate::runtime::device::ROW_ALIGNMENT;
use crate::runtime::gpu::Gpu;
use sluice_error::{Result, bail};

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
    let row_bytes = if data.is_some() { packed } else { packed.next_multiple_of(ROW_ALIGNMENT.into()) };
    let bytes = gpu.limits().storage_binding_bytes.min(u32::MAX.into());
    if row_bytes.saturating_mul(height.into()) > bytes {
        bail!(
            Limit,
            "an image of {width} × {height} passes this device's maxStorageBufferBindingSize of {bytes}. Scale it down."
        );
    }
    let buffer = gpu.unrecorded(|| match &data {
        Some(data) if flip_y => Buffer::holding(gpu, &restride(data, 4 * width, [4 * width; 2], true)?, None),
        Some(data) => Buffer::holding(gpu, data, None),
        None => capture(gpu, &picture, flip_y),
    })?;
    Ok((buffer, width, height, row_bytes as u32))
}

fn capture(gpu: &Rc<Gpu>, picture: &Picture<'_>, flip_y: bool) -> Result<Buffer> {
    let rows = Texture::holding(gpu, picture, flip_y)?.rows()?;
    if rows.size() >= SUBMITTED_BYTES {
        gpu.queue.flush();
    }
    Ok(rows)
}

impl Texture {
    pub(super) fn holding(gpu: &Rc<Gpu>, picture: &Picture<'_>, flip_y: bool) -> Result<Self> {
        let texture =
            Self::new(gpu, &picture.size, "rgba8unorm", &TextureOptions::default(), Touched::Refused)?;
        texture.write_picture(picture, ImageOptions { flip_y, display_p3: false }).map(|()| texture)
    }
}
