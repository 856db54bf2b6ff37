//! A user's texture: making one, and the checks and the chores that come before any use of it.
//!
//! It is a lease on a block, as a buffer is, and so is pooled, recorded and tracked as one.

use alloc::rc::Rc;
use core::fmt;

use wasm_bindgen::JsValue;

use crate::runtime::buffer::Buffer;
use crate::runtime::buffers::{Block, Class, Lease, Touched};
use crate::runtime::device::{Form, Format, Region, choice, sys, texture_usage, word_at};
use crate::runtime::gpu::Gpu;
use crate::runtime::timeline::Access;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

const DIMENSIONS: &str = "1d 2d 2d-array cube cube-array 3d";

/// What a new texture has beside its size and its format.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TextureOptions {
    /// A `GPUTextureViewDimension`. The default follows the size, in which a depth above 1 means `3d`.
    pub dimension: Option<String>,
    /// The default is 1.
    pub mip_level_count: Option<u32>,
    /// Its name in errors.
    pub label: Option<String>,
}

/// A texture, or one mip level or layer of it. Clones share it, and it is freed with the last of them.
#[derive(Clone)]
pub struct Texture {
    pub(super) memory: Buffer,
    pub(crate) form: Rc<Form>,
    pub(super) level: Option<u32>,
    pub(super) layer: Option<u32>,
}

impl Texture {
    /// One of zeros. `sides` are one to three.
    pub(in crate::runtime) fn new(
        gpu: &Rc<Gpu>,
        sides: &[u32],
        format: &str,
        options: &TextureOptions,
        touched: Touched,
    ) -> Result<Self> {
        gpu.alive()?;
        let (form, class) = plan(gpu, sides, format, options)?;
        if gpu.heap.is_crowded() {
            gpu.queue.flush_now();
        }
        let block = gpu.heap.begin_texture_lease(&form, class, touched)?;
        let lease = Lease::new(&gpu.heap, block, options.label.as_deref(), gpu.recorder.holdings().as_ref());
        lease.zeros_owed.set((!lease.block().pristine.get()).into());
        let raw = &lease.block().raw;
        let only_view = sys::get(raw, "textureBindingViewDimension").as_string();
        let texture = Self::of(Buffer::owning(gpu, lease), Form { only_view, ..form });
        if gpu.is_recording() {
            texture.prepare(Access::Overwrite)?;
            texture.wipe()?;
        }
        Ok(texture)
    }

    pub(in crate::runtime) fn import(gpu: &Rc<Gpu>, raw: &JsValue) -> Result<Self> {
        let Some(form) = Form::of(raw) else {
            bail!(InvalidArgument, "expected a GPUTexture, got {}.", sys::describe(raw));
        };
        let lease = Lease::adopt(&gpu.heap, raw, Class { capacity: form.bytes(), usage: 0, shape: 0 });
        Ok(Self::of(Buffer::of_lease(gpu, lease), form))
    }

    fn of(memory: Buffer, form: Form) -> Self {
        let form = memory.block().form.get_or_init(|| Rc::new(form)).clone();
        Self { memory, form, level: None, layer: None }
    }

    /// Its width, its height, and its depth or count of layers.
    pub fn size(&self) -> [u32; 3] {
        self.region().size
    }

    /// Its `GPUTextureFormat`.
    pub fn format(&self) -> &str {
        &self.form.format.name
    }

    /// One mip level of it, or one layer, or both.
    pub fn part(&self, mip_level: Option<u32>, layer: Option<u32>) -> Result<Self> {
        let form = &self.form;
        let layers = if form.axes == 2 { form.size[2] } else { 0 };
        for (name, given, count) in [("mipLevel", mip_level, form.levels), ("layer", layer, layers)] {
            if let Some(given) = given.filter(|given| *given >= count) {
                bail!(OutOfRange, "{name} is {given}, and must be below the {count} that {self} has.");
            }
        }
        Ok(Self { level: mip_level.or(self.level), layer: layer.or(self.layer), ..self.clone() })
    }

    /// The raw `GPUTexture`, after submitting what is pending. From now on it is not pooled, and only
    /// [`Self::destroy`] or the context's disposal destroys it.
    pub fn export(&self) -> Result<JsValue> {
        self.check(self.gpu(), 0)?;
        self.memory.place()?;
        self.gpu().unrecorded(|| self.prepare(Access::Write))?;
        self.memory.export()
    }

    /// Drops this handle, and lets an exported `GPUTexture` be destroyed with the last one.
    pub fn destroy(self) {
        self.memory.destroy();
    }

    pub(crate) fn gpu(&self) -> &Rc<Gpu> {
        self.memory.gpu()
    }

    pub(super) fn block(&self) -> &Rc<Block> {
        self.memory.block()
    }

    /// What a copy reaches: the first mip level, unless it is a part of another.
    pub(super) fn region(&self) -> Region {
        let mut region = self.form.level(self.level.unwrap_or(0));
        if let Some(layer) = self.layer {
            (region.layer, region.size[2]) = (layer, 1);
        }
        region
    }

    /// Refuses a texture that would make WebGPU drop the batch, if `gpu` used it as `usage`.
    pub(super) fn check(&self, gpu: &Gpu, usage: u32) -> Result<()> {
        self.memory.check(gpu, 0)?;
        let lacking = usage & !self.form.usage;
        let Some(name) = word_at(texture_usage::NAMES, lacking.trailing_zeros()) else { return Ok(()) };
        bail!(
            InvalidArgument,
            "{self} of format {} lacks GPUTextureUsage.{name}, which this needs.",
            self.format()
        )
    }

    /// Fails if its allocation, or work that wrote to it, is known to have failed.
    pub(in crate::runtime) fn check_contents(&self) -> Result<()> {
        self.memory.check_contents()
    }

    /// Does what must come before a command that uses the texture. It may submit.
    pub(super) fn prepare(&self, access: Access) -> Result<()> {
        let (gpu, owed) = (self.gpu(), self.memory.zeros_owed());
        if owed.get() > 0 && !gpu.is_rehearsing() {
            if access == Access::Overwrite && !gpu.is_recording() {
                return Ok(());
            }
            gpu.unrecorded(|| self.wipe())?;
            owed.set(0);
        }
        self.memory.prepare(access)
    }
}

/// What to ask WebGPU for, and the textures that would do as well.
fn plan(gpu: &Gpu, sides: &[u32], format: &str, options: &TextureOptions) -> Result<(Form, Class)> {
    let (format, limits) = (Format::of(format.into()), gpu.limits());
    let (usage, number) = gpu.device.usage_for(&format)?;
    let size @ [width, height, depth] = [0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1));
    let usual = if depth > 1 { 5 } else { u32::from(sides.len() > 1) };
    let place = choice("dimension", options.dimension.as_deref(), DIMENSIONS)?.unwrap_or(usual);
    // As in WebGPU, a flat texture with a depth is an array.
    let place = if place == 1 && depth > 1 { 2 } else { place };
    let (dimension, axes) =
        (word_at(DIMENSIONS, place).unwrap_or_default(), [1, 2, 2, 2, 2, 3][place as usize]);
    let levels = options.mip_level_count.unwrap_or(1);
    let longest = [0, 1, width.max(height), width.max(height).max(depth)][axes as usize];
    let fault = if !(1..=3).contains(&sides.len()) || size.contains(&0) {
        "it needs one to three sides of 1 or more"
    } else if axes == 1 && (height, depth) != (1, 1) {
        "it has only a width"
    } else if (place == 3 && depth != 6) || (matches!(place, 3 | 4) && (width != height || depth % 6 != 0)) {
        "a cube has six square layers"
    } else if axes != 2 && format.texel == "depth" {
        "depth formats are flat"
    } else if levels == 0 || levels > u32::BITS - longest.leading_zeros() {
        "its sides cannot be halved into that mipLevelCount"
    } else {
        ""
    };
    if !fault.is_empty() {
        bail!(
            InvalidArgument,
            "a {dimension} texture of {width} × {height} × {depth} cannot be made: {fault}."
        );
    }
    if (place == 4 || format.name == "bgra8unorm-srgb") && !gpu.device.is_core() {
        bail!(Unsupported, "in compatibility mode, a {dimension} texture of {} cannot be made.", format.name);
    }
    // A class has 16 bits for each side, which is more than devices allow.
    let (most, layers) =
        (limits.texture_sides[axes as usize - 1].min(u16::MAX.into()), limits.texture_layers);
    if width.max(height) > most || depth > if axes == 2 { layers } else { most } {
        bail!(
            Limit,
            "a texture of {width} × {height} × {depth} passes this device's maxTextureDimension{axes}D of \
             {most}, or its maxTextureArrayLayers of {layers}."
        );
    }
    let usage = if axes == 2 { usage } else { usage & !texture_usage::RENDER };
    let form = Form { format, size, axes, levels, samples: 1, usage, only_view: Some(dimension.into()) };
    // With the rest known, the bytes tell the depth.
    let class = Class {
        capacity: form.bytes(),
        usage: number << 16 | place << 8 | levels,
        shape: width << 16 | height,
    };
    Ok((form, class))
}

impl fmt::Display for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.memory.fmt(f)
    }
}
