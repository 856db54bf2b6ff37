//! The calls behind `DeviceTexture`, and what a dispatch is given for a texture or a sampler.

use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::arguments::{flag, list, optional_text, optional_whole, options, text, whole};
use super::objects::id_of;
use super::promises::{ignorable, promise};
use super::resources::BufferRange;
use super::scopes::is_plain;
use super::tensors::lend_halves;
use super::typed_arrays::as_class;
use super::{Js, WebGpuContext};
use crate::runtime::device::{Sampling, choice, sys};
use crate::runtime::memory::HostBytes;
use crate::runtime::{ImageOptions, Opaque, Pending, Sampler, Texture, TextureOptions};
use crate::tensor::Tensor;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};
use sluice_wgsl::{Handle, HandleKind};

/// In place of an object's id: a sampler's options, and a value that may differ each time that it is looked at.
const SAMPLER: f64 = 0.0;
const RAW: f64 = f64::NAN;

/// A count that is only ever compared with limits far below 2^32.
fn small(value: &JsValue, name: &str) -> Result<Option<u32>> {
    Ok(optional_whole(value, name)?.map(|count| count.min(u32::MAX.into()) as u32))
}

fn part(texture: &Texture, level: &JsValue, layer: &JsValue) -> Result<Texture> {
    texture.part(small(level, "mipLevel")?, small(layer, "layer")?)
}

impl BufferRange {
    /// What is given for `handle`, in the same form, so that a dispatch can tell when it repeats another. A
    /// sampler's offset is its options. A texture's is one more than its mip level, and its size is its layer.
    pub fn of_opaque(handle: &Handle, value: JsValue) -> Result<Self> {
        let mut range = Self { id: RAW, holder: value, offset: 0, size: None };
        if is_plain(&range.holder) && handle.kind == HandleKind::Sampler {
            let [filter, address, compare] = &options(&range.holder, ["filter", "address", "compare"])?;
            let (filter, address) = (optional_text(filter, "filter")?, optional_text(address, "address")?);
            let compare = optional_text(compare, "compare")?;
            let Sampler(Sampling(bits)) =
                Sampler::new(filter.as_deref(), address.as_deref(), compare.as_deref())?;
            return Ok(Self { id: SAMPLER, offset: bits.into(), ..range });
        } else if is_plain(&range.holder) && !sys::get(&range.holder, "texture").is_undefined() {
            let [texture, level, layer] = options(&range.holder, ["texture", "mipLevel", "layer"])?;
            range.offset = small(&level, "mipLevel")?.map_or(0, |level| u64::from(level) + 1);
            (range.holder, range.size) = (texture, small(&layer, "layer")?.map(u64::from));
        }
        range.id = id_of(&range.holder).unwrap_or(RAW);
        Ok(range)
    }
}

impl WebGpuContext {
    /// The reverse of [`BufferRange::of_opaque`].
    pub(super) fn opaque(&self, range: &BufferRange) -> Result<Opaque> {
        let BufferRange { id, holder, offset, size } = range;
        let texture = match (id.is_nan(), offset, size) {
            _ if *id == SAMPLER => return Ok(Opaque::Sampler(Sampler(Sampling(*offset as u32)))),
            (true, 0, None) => return Ok(Opaque::Raw(holder.clone())),
            (true, ..) => self.0.context.import_texture(holder)?,
            _ => self.argument(holder, "its value")?,
        };
        let level = offset.checked_sub(1).map(|level| level as u32);
        texture.part(level, size.map(|layer| layer as u32)).map(Opaque::Texture)
    }

    fn make_texture(&self, settings: &JsValue) -> Result<Texture> {
        let [size, format, label, dimension, levels] =
            &options(settings, ["size", "format", "label", "dimension", "mipLevelCount"])?;
        let mut sides = Vec::new();
        for side in list(size, "size", 3)? {
            sides.push(whole(&side, "size")?.min(u32::MAX.into()) as u32);
        }
        let options = TextureOptions {
            dimension: optional_text(dimension, "dimension")?,
            mip_level_count: small(levels, "mipLevelCount")?,
            label: optional_text(label, "label")?,
        };
        self.0.context.texture(&sides, &text(format, "format")?, &options)
    }

    fn write_texture(&self, id: f64, data: &JsValue, settings: &JsValue) -> Result<()> {
        let [level, layer, flip_y, space] = &options(settings, ["mipLevel", "layer", "flipY", "colorSpace"])?;
        let (texture, bytes) = (part(&self.this(id)?, level, layer)?, HostBytes::try_of(data)?);
        let flip_y = flag(flip_y, "flipY", false)?;
        let space = choice("colorSpace", optional_text(space, "colorSpace")?.as_deref(), "srgb display-p3")?;
        if bytes.is_none() && id_of(data).is_none() {
            return texture.write_image(data, ImageOptions { flip_y, display_p3: space == Some(1) });
        } else if flip_y || space.is_some() {
            bail!(InvalidArgument, "flipY and colorSpace are for images, and not for bytes or tensors.");
        }
        let (class, format) = (sys::class_name(data), &texture.form.format);
        match bytes {
            None => texture.write_tensor(&self.argument::<Tensor>(data, "data")?),
            Some(_) if is_half(&texture) && class == "Float32Array" => {
                lend_halves(data, &mut |halves| texture.write_host(halves))
            }
            Some(_) if class.starts_with("Float") && class != array_class(&texture, format.bits) => {
                bail!(InvalidArgument, "texels of {} cannot be the bytes of a {class}.", format.name)
            }
            Some(bytes) => texture.write_host(&bytes),
        }
    }

    fn read_texture(&self, id: f64, settings: &JsValue) -> Result<Pending<JsValue>> {
        let [level, layer] = &options(settings, ["mipLevel", "layer"])?;
        let texture = part(&self.this(id)?, level, layer)?;
        let (format, is_half) = (&texture.form.format, is_half(&texture));
        let bits = if is_half { 32 } else { format.bits.max(8) };
        let class = sys::get(&js_sys::global(), &array_class(&texture, bits));
        let typed = move |bytes: &Uint8Array| {
            let own = if is_half { &sys::new_bytes(bytes)? } else { bytes };
            as_class(&class, own, (own.length() / (bits / 8)).into())
        };
        match is_half {
            true => {
                texture.to_tensor().map_or_else(Pending::if_gpu_failure, |tensor| tensor.read_with(typed))
            }
            false => texture.read_with(typed),
        }
    }
}

fn array_class(texture: &Texture, bits: u32) -> String {
    let kind = match texture.form.format.number {
        b'f' => "Float",
        b's' => "Int",
        _ => "Uint",
    };
    format!("{kind}{bits}Array")
}

fn is_half(texture: &Texture) -> bool {
    (texture.form.format.number, texture.form.format.bits) == (b'f', 16)
}

#[wasm_bindgen]
impl WebGpuContext {
    /// A texture of zeros.
    pub fn texture(&self, settings: &JsValue) -> Js<f64> {
        Ok(self.add(self.make_texture(settings)?))
    }

    /// Uses a `GPUTexture` in place.
    #[wasm_bindgen(js_name = importTexture)]
    pub fn import_texture(&self, texture: &JsValue) -> Js<f64> {
        Ok(self.add(self.0.context.import_texture(texture)?))
    }

    /// Its format, and its three sides.
    #[wasm_bindgen(js_name = textureInfo)]
    pub fn texture_info(&self, id: f64) -> Js<Array> {
        let texture = self.this::<Texture>(id)?;
        let info = Array::of1(&texture.format().into());
        for side in texture.size() {
            info.push(&side.into());
        }
        Ok(info)
    }

    /// Its `GPUTexture`.
    #[wasm_bindgen(js_name = textureExport)]
    pub fn texture_export(&self, id: f64) -> Js<JsValue> {
        Ok(self.this::<Texture>(id)?.export()?)
    }

    /// Writes bytes, a tensor or an image.
    #[wasm_bindgen(js_name = textureWrite)]
    pub fn texture_write(&self, id: f64, data: &JsValue, settings: &JsValue) -> Js<()> {
        Ok(self.write_texture(id, data, settings)?)
    }

    /// Reads into a new typed array of the class that its format has.
    #[wasm_bindgen(js_name = textureRead)]
    pub fn texture_read(&self, id: f64, settings: &JsValue) -> Js<Promise> {
        Ok(ignorable(promise(self.read_texture(id, settings)?)))
    }
}
