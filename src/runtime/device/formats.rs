//! Texture formats, kept as WebGPU's own names: what a name says, and what a device can do with it.

use super::{Device, place_in, sys, texture_usage};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

const ALWAYS: &str = "";
const NEVER: &str = "-";
const CORE: &str = "core-features-and-limits";
const TIER1: &str = "texture-formats-tier1";

/// The formats that Sluice makes, with the feature that lets kernels write them, and whether a pass can.
const FORMATS: [(&str, &str, bool); 9] = [
    (
        "rgba8unorm rgba8uint rgba8sint rgba16uint rgba16sint rgba16float r32uint r32sint r32float rgba32uint \
         rgba32sint rgba32float",
        ALWAYS,
        true,
    ),
    ("rgba8snorm", ALWAYS, false),
    ("rg32uint rg32sint rg32float", CORE, true),
    ("bgra8unorm", "bgra8unorm-storage", true),
    (
        "r8unorm r8uint r8sint rg8unorm rg8uint rg8sint r16uint r16sint r16float rg16uint rg16sint rg16float \
         rgb10a2uint rgb10a2unorm",
        TIER1,
        true,
    ),
    ("r16unorm r16snorm rg16unorm rg16snorm rgba16unorm rgba16snorm", TIER1, true),
    ("r8snorm rg8snorm rg11b10ufloat", TIER1, false),
    ("rgba8unorm-srgb bgra8unorm-srgb depth16unorm depth24plus depth32float", NEVER, true),
    ("rgb9e5ufloat", NEVER, false),
];

#[derive(Clone)]
pub(crate) struct Format {
    pub name: String,
    /// How a shader sees it: `float`, `sint`, `uint` or `depth`.
    pub texel: &'static str,
    /// How the host sees it: so many numbers of so many bits, which are `f`loat, `s`igned or `u`nsigned. A packed
    /// texel is one word. Those that cannot be copied row by row, such as compressed ones, have no bits.
    pub channels: u32,
    pub bits: u32,
    pub number: u8,
}

impl Format {
    pub fn of(name: String) -> Self {
        let after_depth = name.strip_prefix("depth").map(str::as_bytes);
        let (mut rest, mut channels, mut bits) = (after_depth.unwrap_or(name.as_bytes()), 0, 0u32);
        while let [b'r' | b'g' | b'b' | b'a', after @ ..] = rest {
            (rest, channels) = (after, channels + 1);
        }
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            (rest, bits) = (after, bits.wrapping_mul(10).wrapping_add((digit - b'0').into()));
        }
        let (channels, bits, number) = match (bits, rest) {
            _ if name.ends_with("stencil8") => (1, 0, 0),
            (9..=11, _) => (1, 32, b'u'),
            (8 | 16 | 32, [number, ..]) => (channels.max(1), bits, *number),
            _ => (1, 0, 0),
        };
        let texel = if after_depth.is_some() {
            "depth"
        } else if name.ends_with("sint") {
            "sint"
        } else if name.ends_with("uint") || name.ends_with("stencil8") {
            "uint"
        } else {
            "float"
        };
        Self { name, texel, channels, bits, number }
    }

    /// The size of a texel, or 0 if it cannot be copied.
    pub fn bytes(&self) -> u32 {
        self.channels * self.bits / 8
    }

    fn is_norm16(&self) -> bool {
        self.texel == "float" && self.bits == 16 && self.number != b'f'
    }
}

impl Device {
    pub fn filters(&self, format: &Format) -> bool {
        let is_float32 = (format.bits, format.number) == (32, b'f');
        format.texel == "float" && !format.is_norm16() && (!is_float32 || self.filters_float32)
    }

    /// False in compatibility mode. A host from before that, such as Deno, has neither the feature nor the limit.
    pub fn is_core(&self) -> bool {
        self.has_feature(CORE)
            || sys::get(&sys::get(&self.raw, "limits"), "maxStorageBuffersInVertexStage").is_undefined()
    }

    /// All that a flat texture of this format can be used for, and a number that stands for the format.
    pub fn usage_for(&self, format: &Format) -> Result<(u32, u32)> {
        let name = &format.name;
        for (row, &(names, storage, renders)) in (0..).zip(&FORMATS) {
            let Some(place) = place_in(names, name) else { continue };
            let stores =
                storage == ALWAYS || self.has_feature(storage) || (storage == CORE && self.is_core());
            if format.is_norm16() && !stores {
                bail!(Unsupported, "{name} needs the feature \"{storage}\", which this device lacks.");
            }
            let usage = texture_usage::COPY_SRC | texture_usage::COPY_DST | texture_usage::SAMPLED;
            let more =
                u32::from(stores) * texture_usage::STORAGE + u32::from(renders) * texture_usage::RENDER;
            return Ok((usage | more, row << 4 | place));
        }
        bail!(
            InvalidArgument,
            "\"{name}\" is no format that Sluice makes, such as rgba8unorm, rgba16float or r32float. A \
             compressed or stencil texture can be imported."
        )
    }
}
