//! A canvas that is bound to a context: configuring it, and drawing on it.
//!
//! The canvas is configured directly: wgpu's surfaces overwrite its size and miss a later resize.

use alloc::rc::{Rc, Weak};
use core::cell::RefCell;

use wasm_bindgen::JsValue;

use crate::runtime::buffer::Buffer;
use crate::runtime::device::{Filters, Format, Texture, sys};
use crate::runtime::dispatch::{Resource, bind};
use crate::runtime::gpu::{Current, Gpu};
use crate::runtime::pipeline::{Pipeline, Shader};
use crate::runtime::queue::Command;
use crate::runtime::timeline::Access;
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};
use sluice_wgsl::BindingKind::{Read, Uniform};

/// A canvas that Sluice draws on. It goes on working after [`crate::Context::recover`], and keeps its
/// picture when this is dropped.
#[derive(Clone)]
pub struct Canvas(Rc<Surface>);

struct Surface {
    current: Rc<Current>,
    canvas: JsValue,
    webgpu: JsValue,
    format: Format,
    configured_for: RefCell<Weak<Gpu>>,
}

/// The canvases that a context has taken over.
#[derive(Default)]
pub(in crate::runtime) struct Canvases(RefCell<Vec<Weak<Surface>>>);

impl Canvases {
    fn surfaces(&self) -> Vec<Rc<Surface>> {
        self.0.borrow_mut().retain(|surface| surface.strong_count() > 0);
        self.0.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    pub fn release(&self) {
        self.surfaces().iter().for_each(|surface| surface.release());
    }

    pub fn bind(&self, current: &Rc<Current>, canvas: &JsValue) -> Result<Canvas> {
        let gpu = current.live_gpu()?;
        // Configuring it again would wipe its picture.
        if let Some(bound) = self.surfaces().into_iter().find(|surface| surface.canvas == *canvas) {
            return Ok(Canvas(bound));
        }
        if !sys::get(canvas, "getContext").is_function() {
            bail!(
                InvalidArgument,
                "expected an HTMLCanvasElement or an OffscreenCanvas, got {}.",
                sys::describe(canvas)
            );
        }
        let webgpu = sys::call(canvas, "getContext", &[&"webgpu".into()]).map_err(|thrown| {
            error!(InvalidState, "the canvas gave no WebGPU context: {}", sys::message(&thrown))
        })?;
        if !webgpu.is_object() {
            bail!(
                InvalidState,
                "the canvas gave no WebGPU context: it already has a 2d or WebGL one. Use a new canvas."
            );
        }
        let preferred = sys::call(&gpu.common.options.gpu(), "getPreferredCanvasFormat", &[]);
        let format = match preferred {
            Ok(name) if name == "bgra8unorm" => Format::Bgra8Unorm,
            _ => Format::Rgba8Unorm,
        };
        let configured_for = RefCell::default();
        let surface = Rc::new(Surface {
            current: current.clone(),
            canvas: canvas.clone(),
            webgpu,
            format,
            configured_for,
        });
        surface.configure(&gpu)?;
        self.0.borrow_mut().push(Rc::downgrade(&surface));
        Ok(Canvas(surface))
    }
}

impl Surface {
    fn format_name(&self) -> &'static str {
        if self.format == Format::Bgra8Unorm { "bgra8unorm" } else { "rgba8unorm" }
    }

    /// A canvas of no size, or too large, raises a validation error here, and works once resized.
    fn configure(&self, gpu: &Rc<Gpu>) -> Result<()> {
        let configuration = sys::object(&[
            ("device", gpu.device.raw.clone().into()),
            ("format", self.format_name().into()),
            ("alphaMode", "premultiplied".into()),
        ]);
        let configure = || sys::call(&self.webgpu, "configure", &[&configuration]);
        gpu.device.scoped(Filters::Memory, "configuring a canvas", configure).0?;
        self.configured_for.replace(Rc::downgrade(gpu));
        Ok(())
    }

    /// Whether the canvas is set up for `gpu`. Another context may have taken it over since.
    fn serves(&self, gpu: &Rc<Gpu>) -> bool {
        self.configured_for.borrow().as_ptr() == Rc::as_ptr(gpu)
            && !sys::call(&self.webgpu, "getConfiguration", &[])
                .is_ok_and(|configuration| sys::get(&configuration, "device") != *gpu.device.raw)
    }

    fn release(&self) {
        let gpu = self.configured_for.borrow().upgrade();
        if gpu.is_some_and(|gpu| self.serves(&gpu)) {
            let _ = sys::call(&self.webgpu, "unconfigure", &[]);
        }
    }

    fn pipeline(&self, gpu: &Gpu) -> Result<Rc<Pipeline>> {
        let key = &[self.format_name().as_ptr().addr() as u64];
        if let Some(pipeline) = gpu.queue.builtins.cached(key) {
            return Ok(pipeline);
        }
        let wgsl = sluice_plan::wgsl!("draw.wgsl").into();
        let shader = Shader { label: "draw".into(), wgsl, bindings: vec![Uniform, Read], uniform_bytes: 16 };
        gpu.queue.builtins.render(key, &shader, self.format)
    }

    fn texture(&self, gpu: &Gpu, size: [u32; 2]) -> Result<Texture> {
        let current = || sys::call(&self.webgpu, "getCurrentTexture", &[]);
        // An invalid texture fails the draw's own submit, which reports it.
        let texture = gpu.device.scoped(Filters::Memory, "getting the canvas's texture", current).0?;
        Ok(gpu.device.wrap_texture(texture, size, self.format))
    }
}

impl Canvas {
    /// Draws `height` rows of `width` straight RGBA8 pixels, scaled to the canvas.
    pub fn draw_image(&self, rgba8: &Buffer, height: u64, width: u64) -> Result<()> {
        let gpu = self.0.current.live_gpu()?;
        rgba8.check(&gpu, 0)?;
        let range = rgba8.range(0, height.saturating_mul(width).saturating_mul(4));
        let size =
            range.map_err(|error| error.about(format_args!("an image of {width} × {height} pixels")))?.end;
        rgba8.check_contents()?;
        self.present(&gpu, (size > 0).then_some((rgba8, [width as u32, height as u32], size)))
    }

    /// Makes the canvas transparent.
    pub fn clear(&self) -> Result<()> {
        self.present(&self.0.current.live_gpu()?, None)
    }

    /// The texture may expire with this task, so the draw is submitted at once. It goes apart from
    /// the pending commands, which a bad texture must not take down with it.
    fn present(&self, gpu: &Rc<Gpu>, image: Option<(&Buffer, [u32; 2], u64)>) -> Result<()> {
        let surface = &*self.0;
        gpu.refuse_while_recording("drawing")?;
        let canvas =
            ["width", "height"].map(|side| sys::get(&surface.canvas, side).as_f64().unwrap_or(0.0) as u32);
        let ([width, height], limit) = (canvas, gpu.limits().texture_side);
        if width.max(height) > limit {
            bail!(
                Limit,
                "a canvas of {width} × {height} passes this device's maxTextureDimension2D of {limit}."
            );
        }
        if let Some((buffer, ..)) = image {
            buffer.prepare(Access::Read)?;
        }
        gpu.flush_commands()?;
        if canvas.contains(&0) {
            return Ok(());
        }
        if !surface.serves(gpu) {
            surface.configure(gpu)?;
        }
        let bound = |(buffer, image, size)| {
            let sizes = [image, canvas];
            let pixels = Resource::Buffer { buffer, offset: 0, size, overwrites: false };
            bind(gpu, &surface.pipeline(gpu)?, &[Resource::Value(bytemuck::cast_slice(&sizes)), pixels])
        };
        let image = image.map(bound).transpose()?;
        gpu.queue.enqueue(Command::Draw { texture: surface.texture(gpu, canvas)?, image }, None);
        gpu.queue.flush_now();
        Ok(())
    }
}
