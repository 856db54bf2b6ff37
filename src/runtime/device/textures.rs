//! Raw textures: what is known of one, and making them, their views and samplers.
//!
//! wgpu's descriptors would bring its tables of every format into the download.

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::words::word_at;
use super::{Device, Format, sys};
use sluice_base::prelude::*;
use sluice_wgsl::Handle;

/// `GPUTextureUsage` flags.
pub(crate) mod texture_usage {
    pub const COPY_SRC: u32 = 0x1;
    pub const COPY_DST: u32 = 0x2;
    pub const SAMPLED: u32 = 0x4;
    pub const STORAGE: u32 = 0x8;
    pub const RENDER: u32 = 0x10;
    /// Their names, from the lowest.
    pub const NAMES: &str = "COPY_SRC COPY_DST TEXTURE_BINDING STORAGE_BINDING RENDER_ATTACHMENT";
}

/// Rows of a texture lie in a buffer at multiples of this many bytes.
pub(crate) const ROW_ALIGNMENT: u32 = 256;

/// What a `GPUTexture` says of itself.
pub(crate) struct Form {
    pub format: Format,
    pub size: [u32; 3],
    /// 1, 2 or 3.
    pub axes: u32,
    pub levels: u32,
    pub samples: u32,
    pub usage: u32,
    /// In compatibility mode, the only view of it that can be sampled.
    pub only_view: Option<String>,
}

/// Whole layers of one mip level.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub level: u32,
    pub layer: u32,
    pub size: [u32; 3],
}

/// The mip levels and the layers that a binding sees: the first of each, and how many.
pub(crate) type View = [u16; 4];

impl Form {
    /// None for anything but a `GPUTexture`.
    pub fn of(raw: &JsValue) -> Option<Self> {
        let number = |name| sys::number(&sys::get(raw, name)).unwrap_or(0.0) as u32;
        let text = |name| sys::get(raw, name).as_string();
        sys::get(raw, "createView").is_function().then_some(())?;
        Some(Self {
            axes: u32::from(text("dimension")?.as_bytes().first()? & 3),
            format: Format::of(text("format")?),
            size: [number("width"), number("height"), number("depthOrArrayLayers")],
            levels: number("mipLevelCount"),
            samples: number("sampleCount"),
            usage: number("usage"),
            only_view: text("textureBindingViewDimension"),
        })
    }

    pub fn layers(&self) -> u32 {
        if self.axes == 3 { 1 } else { self.size[2] }
    }

    /// All of a mip level.
    pub fn level(&self, level: u32) -> Region {
        let ([width, height, depth], halved) = (self.size, |side: u32| (side >> (level & 31)).max(1));
        Region {
            level,
            layer: 0,
            size: [halved(width), halved(height), if self.axes == 3 { halved(depth) } else { depth }],
        }
    }

    /// Its size in memory, as far as that can be known.
    pub fn bytes(&self) -> u64 {
        let (mut texels, format) = (0, &self.format);
        for level in 0..self.levels {
            let region = self.level(level);
            texels += u64::from(region.size[0]) * region.rows();
        }
        let unknown = if format.texel == "depth" { 4 } else { 1 };
        texels * u64::from(self.samples * if format.bits == 0 { unknown } else { format.bytes() })
    }

    /// Whether a render pass can clear it.
    pub fn is_drawable(&self) -> bool {
        self.axes == 2 && self.usage & texture_usage::RENDER != 0
    }

    pub fn view(&self, raw: &JsValue, dimension: &str, texel: &str, view: View) -> sys::Thrown<JsValue> {
        let aspect = match (self.format.texel, texel) {
            ("depth", "uint") => "stencil-only",
            ("depth", _) => "depth-only",
            _ => "all",
        };
        let [level, levels, layer, layers] = view.map(u32::from);
        let descriptor = sys::parse(format_args!(
            r#"{{"dimension":"{dimension}","aspect":"{aspect}","baseMipLevel":{level},"mipLevelCount":{levels},"baseArrayLayer":{layer},"arrayLayerCount":{layers}}}"#
        ));
        sys::call(raw, "createView", &[&descriptor])
    }
}

impl Region {
    pub fn rows(&self) -> u64 {
        u64::from(self.size[1]) * u64::from(self.size[2])
    }

    /// What WebGPU's copies take, with rows `row_bytes` apart: its place in `texture`, its layout, and its size.
    pub fn describe(&self, texture: &JsValue, row_bytes: u32) -> [JsValue; 3] {
        let Self { level, layer, size: [width, height, depth] } = self;
        let all = Array::from(&sys::parse(format_args!(
            r#"[{{"mipLevel":{level},"origin":[0,0,{layer}]}},{{"bytesPerRow":{row_bytes},"rowsPerImage":{height}}},[{width},{height},{depth}]]"#
        )));
        sys::set(&all.get(0), "texture", texture);
        [all.get(0), all.get(1), all.get(2)]
    }
}

/// A sampler as a number: the places of its options among their words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sampling(pub u32);

impl Sampling {
    pub const FILTERS: &str = "nearest linear";
    pub const ADDRESSES: &str = "clamp-to-edge repeat mirror-repeat";
    pub const COMPARISONS: &str = "never less equal less-equal greater not-equal greater-equal always";

    pub fn new(filter: Option<u32>, address: Option<u32>, compare: Option<u32>) -> Self {
        Self(filter.unwrap_or(0) | address.unwrap_or(0) << 1 | compare.map_or(0, |place| place + 1) << 3)
    }

    pub fn is_linear(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn compares(self) -> bool {
        self.0 >> 3 > 0
    }
}

impl Device {
    /// A `GPUTexture` that the caller must put in an error scope, and destroy. Its `only_view` must be given.
    pub fn create_texture(&self, form: &Form) -> sys::Thrown<JsValue> {
        let Form { size: [width, height, depth], axes, levels, usage, .. } = form;
        let (format, view) = (&form.format.name, form.only_view.as_deref().unwrap_or_default());
        let descriptor = sys::parse(format_args!(
            r#"{{"size":[{width},{height},{depth}],"format":"{format}","dimension":"{axes}d","mipLevelCount":{levels},"usage":{usage},"textureBindingViewDimension":"{view}"}}"#
        ));
        let raw = sys::call(&self.raw, "createTexture", &[&descriptor])?;
        self.count(|stats| stats.textures_created += 1);
        Ok(raw)
    }

    pub fn create_sampler(&self, Sampling(bits): Sampling) -> sys::Thrown<JsValue> {
        let filter = word_at(Sampling::FILTERS, bits & 1).unwrap_or_default();
        let address = word_at(Sampling::ADDRESSES, bits >> 1 & 3).unwrap_or_default();
        let descriptor = sys::parse(format_args!(
            r#"{{"magFilter":"{filter}","minFilter":"{filter}","mipmapFilter":"{filter}","addressModeU":"{address}","addressModeV":"{address}","addressModeW":"{address}"}}"#
        ));
        if let Some(compare) = word_at(Sampling::COMPARISONS, (bits >> 3).wrapping_sub(1)) {
            sys::set(&descriptor, "compare", &compare.into());
        }
        sys::call(&self.raw, "createSampler", &[&descriptor])
    }
}

/// The member of a layout's entry that describes `handle`, as JSON. WebGPU ignores what a kind has no use for.
pub(super) fn layout_of(handle: &Handle, filters: bool) -> String {
    let Handle { kind, dimension, texel, access, multisampled, .. } = handle;
    let kind = ["texture", "storageTexture", "externalTexture", "sampler"][*kind as usize];
    let sample = if texel == "float" && !filters { "unfilterable-float" } else { texel };
    let sampler = match (&**texel, filters) {
        ("", true) => "filtering",
        ("", false) => "non-filtering",
        _ => texel,
    };
    format!(
        r#""{kind}":{{"viewDimension":"{dimension}","sampleType":"{sample}","multisampled":{multisampled},"format":"{texel}","access":"{access}","type":"{sampler}"}}"#
    )
}
