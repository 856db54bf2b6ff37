//! A canvas that is bound to a context: configuring it, and drawing on it.
//!
//! The canvas is configured directly: wgpu's surfaces overwrite its size and miss a later resize.

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, RefCell};

use wasm_bindgen::JsValue;

use crate::runtime::buffer::Buffer;
use crate::runtime::device::{Filters, Sampling, choice, sys, word_at};
use crate::runtime::dispatch::{Resource, bind};
use crate::runtime::gpu::{Current, Gpu};
use crate::runtime::pipeline::{Pipeline, Shader};
use crate::runtime::queue::Command;
use crate::runtime::texture::Texture;
use crate::runtime::timeline::Access;
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};
use sluice_plan::wgsl;
use sluice_wgsl::BindingKind::{Read, Uniform};
use sluice_wgsl::{Handle, HandleKind};

static FORMATS: &str = "rgba8unorm bgra8unorm rgba16float";
const FLOAT: u32 = 2;
const COLOR_SPACES: &str = "srgb display-p3";

/// How a canvas shows what is drawn on it. Each has WebGPU's words.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CanvasOptions {
    /// `rgba16float` keeps values outside 0 to 1. The default is the format that the browser prefers.
    pub format: Option<String>,
    /// What the values that are drawn mean: `srgb`, the default, or `display-p3`.
    pub color_space: Option<String>,
    /// `linear` blends the pixels of an image that is scaled. The default is `nearest`.
    pub filter: Option<String>,
}

/// The same, as places among their words.
#[derive(Clone, Copy, PartialEq)]
struct Look {
    format: u32,
    color_space: u32,
    filter: u32,
}

/// What is drawn, with its width and height, and its `form` as the WGSL that loads it knows that.
#[derive(Clone, Copy)]
struct Image<'a>(Pixels<'a>, [u32; 2], u32);

#[derive(Clone, Copy)]
enum Pixels<'a> {
    /// So many bytes of it.
    Buffer(&'a Buffer, u64),
    Texture(&'a Texture),
}

/// A canvas that Sluice draws on. It goes on working after [`crate::Context::recover`], and keeps its
/// picture when this is dropped.
#[derive(Clone)]
pub struct Canvas(Rc<Surface>);

struct Surface {
    current: Rc<Current>,
    canvas: JsValue,
    webgpu: JsValue,
    look: Cell<Look>,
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

    pub fn bind(&self, current: &Rc<Current>, canvas: &JsValue, options: &CanvasOptions) -> Result<Canvas> {
        let gpu = current.live_gpu()?;
        let preferred = sys::call(&gpu.common.options.gpu(), "getPreferredCanvasFormat", &[]);
        let look = Look {
            format: choice("format", options.format.as_deref(), FORMATS)?
                .unwrap_or(preferred.is_ok_and(|name| name == "bgra8unorm").into()),
            color_space: choice("colorSpace", options.color_space.as_deref(), COLOR_SPACES)?.unwrap_or(0),
            filter: choice("filter", options.filter.as_deref(), Sampling::FILTERS)?.unwrap_or(0),
        };
        if let Some(bound) = self.surfaces().into_iter().find(|surface| surface.canvas == *canvas) {
            // Configuring it again wipes its picture.
            let before = bound.look.replace(look);
            if before != look {
                bound.configure(&gpu).inspect_err(|_| bound.look.set(before))?;
            }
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
        let configured_for = RefCell::default();
        let surface = Rc::new(Surface {
            current: current.clone(),
            canvas: canvas.clone(),
            webgpu,
            look: Cell::new(look),
            configured_for,
        });
        surface.configure(&gpu)?;
        self.0.borrow_mut().push(Rc::downgrade(&surface));
        Ok(Canvas(surface))
    }
}

impl Surface {
    fn format_name(&self) -> &'static str {
        word_at(FORMATS, self.look.get().format).unwrap_or_default()
    }

    /// A canvas of no size, or too large, raises a validation error here, and works once resized.
    fn configure(&self, gpu: &Rc<Gpu>) -> Result<()> {
        let (look, format) = (self.look.get(), self.format_name());
        let space = word_at(COLOR_SPACES, look.color_space).unwrap_or_default();
        let mode = if look.format == FLOAT { "extended" } else { "standard" };
        let configuration = sys::parse(format_args!(
            r#"{{"format":"{format}","colorSpace":"{space}","alphaMode":"premultiplied","toneMapping":{{"mode":"{mode}"}}}}"#
        ));
        sys::set(&configuration, "device", &gpu.device.raw);
        let configure = || sys::call(&self.webgpu, "configure", &[&configuration]);
        let configured = gpu.device.scoped(Filters::Memory, "configuring a canvas", configure).0;
        // Firefox throws for a float format, and ignores a colour space.
        let taken = sys::call(&self.webgpu, "getConfiguration", &[]);
        if (look.format == FLOAT && configured.is_err())
            || (look.color_space > 0 && taken.is_ok_and(|taken| sys::get(&taken, "colorSpace") != space))
        {
            bail!(Unsupported, "this browser has no canvas of {format} in {space}.");
        }
        configured?;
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

    fn pipeline(&self, gpu: &Gpu, of_texture: bool) -> Result<Rc<Pipeline>> {
        let key = &[self.format_name().as_ptr().addr() as u64 + u64::from(of_texture)];
        if let Some(pipeline) = gpu.queue.builtins.cached(key) {
            return Ok(pipeline);
        }
        let load = if of_texture { wgsl!("texture.wgsl") } else { wgsl!("buffer.wgsl") };
        let wgsl = format!("{}{load}", wgsl!("draw.wgsl"));
        let shader = Shader { label: "draw".into(), wgsl, bindings: vec![Uniform, Read], uniform_bytes: 24 };
        let texture = of_texture.then(|| Rc::new(Canvas::takes()));
        gpu.queue.builtins.render(key, &shader, texture, self.format_name())
    }
}

impl Canvas {
    /// What texture.wgsl binds.
    fn takes() -> Handle {
        let (name, texel) = ("canvas".into(), "float".into());
        Handle { kind: HandleKind::Texture, name, dimension: "2d", texel, access: "", multisampled: false }
    }

    /// Draws `height` rows of `width` straight RGBA8 pixels, scaled to the canvas.
    pub fn draw_image(&self, rgba8: &Buffer, height: u64, width: u64) -> Result<()> {
        self.draw_pixels(rgba8, height, width, false)
    }

    /// Whether it can show more than bytes can hold.
    pub(crate) fn is_float(&self) -> bool {
        self.0.look.get().format == FLOAT
    }

    /// [`Self::draw_image`], of half floats if `halves`.
    pub(crate) fn draw_pixels(&self, pixels: &Buffer, height: u64, width: u64, halves: bool) -> Result<()> {
        let gpu = self.0.current.live_gpu()?;
        pixels.check(&gpu, 0)?;
        let range = pixels.range(0, height.saturating_mul(width).saturating_mul(if halves { 8 } else { 4 }));
        let size =
            range.map_err(|error| error.about(format_args!("an image of {width} × {height} pixels")))?.end;
        pixels.check_contents()?;
        let image = Image(Pixels::Buffer(pixels, size), [width as u32, height as u32], halves.into());
        self.present(&gpu, (size > 0).then_some(image))
    }

    /// Draws a 2d texture of a unorm or float format, with straight alpha, scaled to the canvas. One channel is grey.
    pub fn draw_texture(&self, texture: &Texture) -> Result<()> {
        let (format, [width, height, _]) = (&texture.form.format, texture.size());
        texture.check_contents()?;
        let is_grey = format.texel == "depth" || matches!(format.name.as_bytes(), [b'r', b'0'..=b'9', ..]);
        let form = if format.name.ends_with("-srgb") { 2 } else { is_grey.into() };
        self.present(
            &self.0.current.live_gpu()?,
            Some(Image(Pixels::Texture(texture), [width, height], form)),
        )
    }

    /// Makes the canvas transparent.
    pub fn clear(&self) -> Result<()> {
        self.present(&self.0.current.live_gpu()?, None)
    }

    /// The canvas's texture may expire with this task, so the draw is submitted at once. That of a texture joins
    /// the pending commands. Any other goes apart, so that a bad canvas cannot take them down with it.
    fn present(&self, gpu: &Rc<Gpu>, image: Option<Image<'_>>) -> Result<()> {
        let surface = &*self.0;
        gpu.refuse_while_recording("drawing")?;
        let canvas =
            ["width", "height"].map(|side| sys::get(&surface.canvas, side).as_f64().unwrap_or(0.0) as u32);
        let ([width, height], limit) = (canvas, gpu.limits().texture_sides[1]);
        if width.max(height) > limit {
            bail!(
                Limit,
                "a canvas of {width} × {height} passes this device's maxTextureDimension2D of {limit}."
            );
        }
        if let Some(Image(Pixels::Buffer(buffer, _), ..)) = image {
            buffer.prepare(Access::Read)?;
        }
        let of_texture = matches!(image, Some(Image(Pixels::Texture(_), ..)));
        if !of_texture || canvas.contains(&0) {
            gpu.queue.flush_now();
        }
        gpu.timeline.failures.report_untold()?;
        if canvas.contains(&0) {
            return Ok(());
        }
        if !surface.serves(gpu) {
            surface.configure(gpu)?;
        }
        let bound = |Image(pixels, size, form)| {
            let (pipeline, texture) = (surface.pipeline(gpu, of_texture)?, &mut None);
            let pixels = match pixels {
                Pixels::Buffer(buffer, size) => {
                    Resource::Buffer { buffer, offset: 0, size, overwrites: false }
                }
                Pixels::Texture(given) => {
                    Resource::Ready(&texture.insert(given.bind(gpu, &Self::takes(), Read)?).range)
                }
            };
            let values = [size, canvas, [if size == canvas { 0 } else { surface.look.get().filter }, form]];
            bind(gpu, &pipeline, &[Resource::Value(bytemuck::cast_slice(&values)), pixels])
        };
        let image = image.map(bound).transpose()?;
        // An invalid texture fails the draw's submit, which reports it.
        let current = || sys::call(&surface.webgpu, "getCurrentTexture", &[]);
        let texture = gpu.device.scoped(Filters::Memory, "getting the canvas's texture", current).0?;
        gpu.queue.enqueue(Command::Draw { texture, image }, None);
        gpu.queue.flush_now();
        Ok(())
    }
}
