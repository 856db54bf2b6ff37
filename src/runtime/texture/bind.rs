//! Binding textures, samplers and video frames: every check that WebGPU would drop the batch for.

use alloc::rc::Rc;

use wasm_bindgen::JsValue;

use super::Texture;
use super::picture::{Picture, video_frame};
use crate::runtime::buffer::Buffer;
use crate::runtime::buffers::Block;
use crate::runtime::device::{Sampling, View, choice, place_in, sys, texture_usage};
use crate::runtime::gpu::Gpu;
use crate::runtime::pipeline::{BoundRange, Slot};
use crate::runtime::timeline::Access;
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail, error};
use sluice_wgsl::{BindingKind, Handle, HandleKind};

/// How a kernel samples a texture.
#[derive(Clone, Copy)]
pub struct Sampler(pub(crate) Sampling);

impl Sampler {
    /// Each option has WebGPU's words. By default it takes the `nearest` texel, has the address mode
    /// `clamp-to-edge`, and does not compare.
    pub fn new(filter: Option<&str>, address: Option<&str>, compare: Option<&str>) -> Result<Self> {
        Ok(Self(Sampling::new(
            choice("filter", filter, Sampling::FILTERS)?,
            choice("address", address, Sampling::ADDRESSES)?,
            choice("compare", compare, Sampling::COMPARISONS)?,
        )))
    }
}

/// What is given for a binding that is no buffer.
pub(crate) enum Opaque {
    Texture(Texture),
    Sampler(Sampler),
    /// An object of WebGPU's, or a video, a frame or an image.
    Raw(JsValue),
}

/// What a slot will see.
pub(in crate::runtime) struct Bound {
    pub range: BoundRange,
    /// A sampler that blends texels, or a texture that cannot have them blended.
    pub blends: bool,
    pub is_coarse: bool,
    /// It shows a video as that is now, so the dispatch cannot simply be repeated.
    pub is_frame: bool,
    /// A texture's, held so that nothing else gets its block before the command is made.
    pub memory: Option<Buffer>,
}

impl Bound {
    fn of(block: Rc<Block>, blends: bool) -> Self {
        Self {
            range: BoundRange { block, offset: 0, size: 0, access: Access::Read },
            blends,
            is_coarse: false,
            is_frame: false,
            memory: None,
        }
    }

    /// Checks what is `given`, and readies it. It may submit.
    pub fn new(gpu: &Rc<Gpu>, handle: &Handle, kind: BindingKind, given: &Opaque) -> Result<Self> {
        let class = if let Opaque::Raw(raw) = given { sys::class_name(raw) } else { String::new() };
        match (handle.kind, given, &*class) {
            (HandleKind::Sampler, &Opaque::Sampler(Sampler(sampling)), _) => {
                if sampling.compares() == handle.texel.is_empty() {
                    bail!(
                        InvalidArgument,
                        "a sampler_comparison needs the option compare, and a sampler has none."
                    );
                }
                let block = gpu.heap.sampler(&sampling.0.into(), &|| gpu.device.create_sampler(sampling))?;
                Ok(Self::of(block, sampling.is_linear() && !sampling.compares()))
            }
            (HandleKind::Sampler, Opaque::Raw(raw), "GPUSampler") => {
                Ok(Self::of(gpu.heap.sampler(raw, &|| Ok(raw.clone()))?, false))
            }
            (HandleKind::Sampler, ..) | (_, Opaque::Sampler(_), _) => Err(misfit(handle, given)),
            (_, Opaque::Texture(texture), _) => texture.bind(gpu, handle, kind),
            (_, Opaque::Raw(raw), "GPUTexture") => Texture::import(gpu, raw)?.bind(gpu, handle, kind),
            (HandleKind::ExternalTexture, Opaque::Raw(raw), class) => {
                if !gpu.is_rehearsing() {
                    gpu.refuse_while_recording("binding a video or a frame")?;
                }
                if class == "GPUExternalTexture" {
                    return Ok(Self::of(gpu.heap.fleeting(raw.clone(), None), false));
                }
                if let Some(frame) = video_frame(raw, class, gpu.limits().texture_sides[1]) {
                    let descriptor = sys::object(&[("source", frame.0.clone())]);
                    if let Ok(external) = sys::call(&gpu.device.raw, "importExternalTexture", &[&descriptor])
                    {
                        return Ok(Self::of(gpu.heap.fleeting(external, Some(frame)), false));
                    }
                }
                gpu.unrecorded(|| Texture::holding(gpu, &Picture::of(raw)?, false))?.bind(gpu, handle, kind)
            }
            _ => Err(misfit(handle, given)),
        }
    }

    fn view(&self) -> View {
        bytemuck::cast(self.range.offset)
    }
}

fn misfit(handle: &Handle, given: &Opaque) -> Error {
    let wanted = match handle.kind {
        HandleKind::Sampler => "{ filter, address, compare } or a GPUSampler",
        _ => "a DeviceTexture, a GPUTexture or { texture, mipLevel, layer }",
    };
    let given = if let Opaque::Raw(raw) = given { sys::describe(raw) } else { "that".into() };
    error!(InvalidArgument, "a {} takes {wanted}, not {given}.", handle.name)
}

impl Texture {
    pub(in crate::runtime) fn bind(&self, gpu: &Gpu, handle: &Handle, used_as: BindingKind) -> Result<Bound> {
        let (form, format, Handle { kind, name, dimension, texel, .. }) =
            (&*self.form, &self.form.format, handle);
        let stores = *kind == HandleKind::StorageTexture;
        let suits = match kind {
            HandleKind::StorageTexture => *texel == format.name,
            HandleKind::ExternalTexture => {
                place_in("rgba8unorm bgra8unorm rgba16float", &format.name).is_some()
            }
            _ => match &**texel {
                "float" if format.texel == "depth" => true,
                "uint" if format.name.ends_with("stencil8") => true,
                _ => texel == format.texel,
            },
        };
        if !suits {
            bail!(
                InvalidArgument,
                "a {name} of {texel} cannot take {self}, whose format is {}.",
                format.name
            );
        }
        self.check(gpu, if stores { texture_usage::STORAGE } else { texture_usage::SAMPLED })?;

        let levels = if self.level.is_some() || *kind != HandleKind::Texture { 1 } else { form.levels };
        let (layers, [width, height, depth]) =
            (if self.layer.is_some() { 1 } else { form.layers() }, form.size);
        let fits = match *dimension {
            "1d" => form.axes == 1,
            "3d" => form.axes == 3,
            _ if form.axes != 2 => false,
            "2d" => layers == 1,
            "2d-array" => true,
            cubes => width == height && layers % 6 == 0 && (layers == 6 || cubes != "cube"),
        };
        if !fits || handle.multisampled != (form.samples > 1) {
            bail!(
                InvalidArgument,
                "a {name} cannot take {self}, which is {}d, {width} × {height} × {depth}, with {} samples a texel. \
                 Make it with the dimension \"{dimension}\", or bind one layer.",
                form.axes,
                form.samples
            );
        }
        if let Some(only) =
            form.only_view.as_ref().filter(|only| only != dimension || layers != form.layers())
        {
            bail!(Unsupported, "in compatibility mode, {self} can be bound only whole, and as {only}.");
        }

        let access = if used_as == BindingKind::ReadWrite { Access::Write } else { Access::Read };
        self.prepare(access)?;
        let view: View =
            [self.level.unwrap_or(0), levels, self.layer.unwrap_or(0), layers].map(|count| count as u16);
        let block = self.block().clone();
        Ok(Bound {
            range: BoundRange { offset: bytemuck::cast(view), size: block.class.capacity, block, access },
            blends: false,
            is_coarse: !gpu.device.filters(format),
            is_frame: handle.kind == HandleKind::ExternalTexture,
            memory: Some(self.memory.clone()),
        })
    }
}

/// `bound` follow the slots.
pub(in crate::runtime) fn check_aliases(slots: &[Slot], bound: &[Option<Bound>]) -> Result<()> {
    for (at, (slot, one)) in slots.iter().zip(bound).enumerate() {
        for (earlier, other) in slots.iter().zip(bound).take(at) {
            let (Some(one), Some(other)) = (one, other) else { continue };
            let (true, Some(form)) =
                (Rc::ptr_eq(&one.range.block, &other.range.block), one.range.block.form.get())
            else {
                continue;
            };
            let (ours, theirs) = (one.view(), other.view());
            let meet =
                |at: usize| ours[at] < theirs[at] + theirs[at + 1] && theirs[at] < ours[at] + ours[at + 1];
            let writes = one.range.access != Access::Read || other.range.access != Access::Read;
            if writes && meet(0) && meet(2) {
                bail!(
                    InvalidArgument,
                    "bindings \"{}\" and \"{}\" alias one texture. WebGPU allows that only if neither is written, \
                     or they have different mip levels or layers.",
                    earlier.name,
                    slot.name
                );
            }
            let samples = |slot: &Slot| {
                slot.handle.as_ref().is_some_and(|handle| handle.kind != HandleKind::StorageTexture)
            };
            if form.only_view.is_some() && ours != theirs && samples(slot) && samples(earlier) {
                bail!(
                    Unsupported,
                    "in compatibility mode, bindings \"{}\" and \"{}\" of one texture cannot have different mip levels.",
                    earlier.name,
                    slot.name
                );
            }
        }
    }
    Ok(())
}
