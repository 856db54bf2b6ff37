//! Copying an image, a canvas or a video's frame into a texture, without passing through the CPU.

use wasm_bindgen::JsValue;

use super::Texture;
use super::copy::restride;
use super::picture::Picture;
use crate::runtime::device::{sys, texture_usage};
use sluice_error::{Error, Result, bail, error};

#[derive(Clone, Copy, Default)]
pub(crate) struct ImageOptions {
    pub flip_y: bool,
    /// Colours are converted to Display P3, and not to sRGB.
    pub display_p3: bool,
}

impl Texture {
    /// Replaces its texels with the pixels that `source` has now, with straight alpha.
    pub(crate) fn write_image(&self, source: &JsValue, options: ImageOptions) -> Result<()> {
        let gpu = self.gpu();
        if !gpu.is_rehearsing() {
            gpu.refuse_while_recording("writing an image to a texture")?;
        }
        self.write_picture(&Picture::of(source)?, options)
    }

    pub(super) fn write_picture(&self, picture: &Picture<'_>, options: ImageOptions) -> Result<()> {
        let (&Picture { source, size: [width, height], .. }, gpu) = (picture, self.gpu());
        let (format, size @ [across, down, depth]) = (&self.form.format, self.size());
        self.check_copy(true)?;
        if size != [width, height, 1]
            || self.form.axes != 2
            || format.texel != "float"
            || format.number == b's'
        {
            bail!(
                InvalidArgument,
                "an image of {width} × {height} needs one 2d layer of that size, in a unorm or float format. \
                 {self} is {across} × {down} × {depth} of {}.",
                format.name
            );
        }
        if let Some(data) =
            picture.bytes()?.filter(|_| format.name.starts_with("rgba8") && !options.display_p3)
        {
            let flipped = || restride(&data, 4 * width, [4 * width; 2], true);
            return self.write_host(&if options.flip_y { flipped()? } else { data });
        }
        // A browser may draw the source into the texture.
        self.check(gpu, texture_usage::RENDER)?;
        if gpu.is_rehearsing() {
            return Ok(());
        }
        let [to, _, extent] = self.region().describe(&self.block().raw, 0);
        if options.display_p3 {
            sys::set(&to, "colorSpace", &"display-p3".into());
        }
        let copy = |source| {
            let from = sys::object(&[("source", source), ("flipY", options.flip_y.into())]);
            sys::call(&gpu.device.raw_queue, "copyExternalImageToTexture", &[&from, &to, &extent])
        };
        self.write_at_once("copying an image", &|| {
            let first = picture.needs_painting.then(|| picture.painted()).flatten();
            let copied = copy(first.unwrap_or_else(|| source.clone())).or_else(|thrown| {
                // Firefox cannot copy a video or a frame to a texture, but it can draw one on a canvas.
                let is_wrong_kind = sys::get(&thrown, "name") == "TypeError";
                is_wrong_kind.then(|| picture.painted()).flatten().map_or(Err(thrown), copy)
            });
            Ok(copied.map(drop).map_err(|thrown| refusal(source, &thrown)))
        })
    }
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
