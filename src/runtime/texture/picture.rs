//! What a browser's image, canvas or video holds: its true size, and a form of it that WebGPU can copy whole.

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::{JsCast, JsValue};

use crate::runtime::buffers::Frame;
use crate::runtime::device::{place_in, sys};
use crate::runtime::memory::HostBytes;
use sluice_error::{Result, bail};

const NATURAL: [&str; 2] = ["naturalWidth", "naturalHeight"];
const DISPLAY: [&str; 2] = ["displayWidth", "displayHeight"];
/// Where each kind of source keeps its size. `width` is last: on an element it is the size shown.
const SIDES: [[&str; 2]; 4] = [NATURAL, ["videoWidth", "videoHeight"], DISPLAY, ["width", "height"]];
/// A video's `readyState` once it has a frame.
const HAVE_CURRENT_DATA: f64 = 2.0;

pub(super) struct Picture<'a> {
    pub source: &'a JsValue,
    pub size: [u32; 2],
    /// It has no pixels of that size to copy, and must be [`Self::painted`].
    pub needs_painting: bool,
}

impl<'a> Picture<'a> {
    pub fn of(source: &'a JsValue) -> Result<Self> {
        let Some(mut size) = SIDES.iter().find_map(|names| sides(source, names)) else {
            bail!(
                InvalidArgument,
                "expected an image, a bitmap, a canvas, a video, a VideoFrame or ImageData, got {}.",
                sys::describe(source)
            );
        };
        let no_frame = sys::get(source, "readyState").as_f64().is_some_and(|state| state < HAVE_CURRENT_DATA);
        if no_frame || sys::get(source, "complete").as_bool() == Some(false) {
            bail!(
                InvalidState,
                "the {} is not ready. Await an image's decode(), or a video's loadeddata event.",
                sys::class_name(source)
            );
        }
        let mut needs_painting = false;
        if sides(source, &NATURAL).is_some() {
            // An SVG with no size of its own has no pixels, or in Firefox a default box of them.
            match stored_size(source).filter(|stored| same_shape(*stored, size)) {
                Some(stored) => size = stored,
                None => needs_painting = true,
            }
        }
        if size.contains(&0) {
            let class = sys::class_name(source);
            bail!(InvalidState, "the {class} has no pixels: it is empty, was closed, or failed to load.");
        }
        Ok(Self { source, size, needs_painting })
    }

    /// The bytes of an `ImageData` that is 8-bit sRGB. Any other is left to the browser to convert.
    pub fn bytes(&self) -> Result<Option<HostBytes>> {
        let expected = (4 * u64::from(self.size[0])).checked_mul(self.size[1].into());
        let is_srgb = sys::get(self.source, "colorSpace").as_string().is_none_or(|space| space == "srgb");
        let data = HostBytes::try_of(&sys::get(self.source, "data"))?;
        Ok(data.filter(|data| is_srgb && Some(data.len()) == expected))
    }

    /// A new canvas that it is drawn over.
    pub fn painted(&self) -> Option<JsValue> {
        let ([width, height], zero) = (self.size.map(JsValue::from), JsValue::from(0));
        let canvas = construct("OffscreenCanvas", &width, &height)?;
        let surface = sys::call(&canvas, "getContext", &[&"2d".into()]).ok()?;
        sys::call(&surface, "drawImage", &[self.source, &zero, &zero, &width, &height]).ok().map(|_| canvas)
    }
}

fn sides(source: &JsValue, [width, height]: &[&str; 2]) -> Option<[u32; 2]> {
    let side = |name| sys::get(source, name).as_f64().map(|side| side as u32);
    Some([side(width)?, side(height)?])
}

fn construct(class: &str, first: &JsValue, second: &JsValue) -> Option<JsValue> {
    let class = sys::get(&js_sys::global(), class);
    Reflect::construct(class.unchecked_ref::<Function>(), &Array::of2(first, second)).ok()
}

/// The size of an `<img>`'s file, which is what WebGPU copies from. Its natural size is that divided by a
/// density from `srcset` or EXIF, and only a frame tells the other without an `await`.
fn stored_size(image: &JsValue) -> Option<[u32; 2]> {
    sides(&frame_of(image)?.0, &DISPLAY)
}

/// What a video, a frame or an image shows now, if the host has frames and can make one of it.
fn frame_of(source: &JsValue) -> Option<Frame> {
    construct("VideoFrame", source, &sys::object(&[("timestamp", 0.into())])).map(Frame)
}

/// A frame of our own, which stays good until the submit, whatever becomes of its source. Other images give none,
/// since their frames have their colours multiplied by alpha, and nor does a video with a side past `most`.
pub(super) fn video_frame(source: &JsValue, class: &str, most: u32) -> Option<Frame> {
    place_in("HTMLVideoElement VideoFrame", class)?;
    let frame = frame_of(source)?;
    let [width, height] = sides(&frame.0, &DISPLAY)?;
    (width.max(height) <= most).then_some(frame)
}

/// Whether `rounded` may be `exact` scaled, with each side then off by less than 1.
fn same_shape(exact: [u32; 2], rounded: [u32; 2]) -> bool {
    let ([width, height], [across, down]) = (exact.map(u64::from), rounded.map(u64::from));
    (width * down).abs_diff(height * across) < width.max(height)
}
