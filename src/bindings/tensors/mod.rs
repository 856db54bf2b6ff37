//! The calls that make tensors, and that bring them out: as data, as a buffer, or on a canvas.

mod arguments;
mod data;
mod elements;
mod gradients;
mod operations;
mod packed;
mod text;

use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use self::arguments::Reader;
pub(super) use self::data::lend_halves;
use super::arguments::{flag, optional, optional_text, optional_whole, options, whole};
use super::objects::id_of;
use super::promises::{ignorable, promise};
use super::typed_arrays::{as_class, element_size};
use super::{Js, WebGpuContext};
use crate::runtime::device::sys;
use crate::runtime::{Buffer, ImageOptions, Texture};
use crate::tensor::shape::Listed;
use crate::tensor::tuning::Tuning;
use crate::tensor::{DType, Tensor};
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};

impl WebGpuContext {
    /// Looks at the tensor that a getter was called on, which is no use of its elements.
    fn peek<R>(&self, id: f64, look: impl FnOnce(&Tensor) -> R) -> Result<R> {
        self.visit(id, look).ok_or_else(|| self.gone("Tensor"))
    }

    /// The tensor that a read was called on.
    fn read_tensor(&self, id: f64) -> Result<Tensor> {
        self.0.debug.as_ref().inspect(|debug| debug.note_read(id as u64));
        self.this(id)
    }

    /// None if there is a tensor or a texture to put them `into`.
    fn pixels(&self, source: &JsValue, flip_y: bool, into: &JsValue) -> Result<Option<Tensor>> {
        if let Some(texture) = id_of(into).and_then(|id| self.find::<Texture>(id)) {
            return texture.write_image(source, ImageOptions { flip_y, display_p3: false }).map(|()| None);
        }
        let into = optional(into).map(|into| self.argument::<Tensor>(into, "into")).transpose()?;
        let (rows, width, height, row_bytes) = self.0.context.live_gpu()?.pixels(source, flip_y)?;
        let image = Tensor::of_rows(rows, &[height, width, 4], DType::U8, row_bytes)?;
        let Some(into) = into else { return Ok(Some(image)) };
        if into.shape() != image.shape() {
            bail!(
                InvalidArgument,
                "into must have shape {}, not {}.",
                Listed(image.shape()),
                Listed(into.shape())
            );
        }
        into.assign(&image, None).map(|()| None)
    }
}

/// A read of a typed array, which must be of the class `expected` if that is given, and which `finish` then gets.
fn read_typed(
    tensor: &Tensor,
    expected: &JsValue,
    finish: Box<dyn FnOnce(JsValue) -> JsValue>,
) -> Js<Promise> {
    let class = match tensor.dtype().widened() {
        DType::F32 => "Float32Array",
        DType::I32 => "Int32Array",
        DType::U32 => "Uint32Array",
        DType::I8 => "Int8Array",
        _ => "Uint8Array",
    };
    check_class(expected, class, tensor.dtype())?;
    let (class, count) = (sys::get(&js_sys::global(), class), tensor.size());
    let convert =
        move |bytes: &Uint8Array| Ok(finish(as_class(&class, &sys::new_bytes(bytes)?, count.into())?));
    Ok(ignorable(promise(tensor.read_with(convert)?)))
}

#[wasm_bindgen]
impl WebGpuContext {
    /// A tensor of data, or of a `DeviceTexture`, or one that shares a `DeviceBuffer`.
    #[wasm_bindgen(js_name = tensorFrom)]
    pub fn tensor_from(&self, value: &JsValue, settings: &JsValue) -> Js<f64> {
        let ([sides, dtype], gpu) = (options(settings, ["shape", "dtype"])?, self.0.context.live_gpu()?);
        let sides = optional(&sides).map(|sides| Reader(self).shape(sides, "shape")).transpose()?;
        let dtype = optional(&dtype).map(|name| Reader(self).dtype(name, "dtype")).transpose()?;
        let Some(id) = id_of(value) else {
            return Ok(self.add(data::upload(&gpu, value, sides, dtype)?));
        };
        if let Some(texture) = self.find::<Texture>(id) {
            if sides.is_some() || dtype.is_some() {
                return Err(error!(InvalidArgument, "a texture decides its tensor's shape and dtype.").into());
            }
            return Ok(self.add(texture.to_tensor()?));
        }
        let (buffer, dtype) = (self.argument::<Buffer>(value, "data")?, dtype.unwrap_or(DType::F32));
        let flat = (buffer.size() / u64::from(dtype.bytes())).min(u32::MAX.into()) as u32;
        Ok(self.add(self.0.context.tensor_over(&buffer, sides.as_deref().unwrap_or(&[flat]), dtype)?))
    }

    /// A tensor of an image's pixels, or 0 if they went `into` something.
    #[wasm_bindgen(js_name = tensorFromPixels)]
    pub fn tensor_from_pixels(&self, source: &JsValue, settings: &JsValue) -> Js<f64> {
        let [flip_y, into] = &options(settings, ["flipY", "into"])?;
        Ok(self.pixels(source, flag(flip_y, "flipY", false)?, into)?.map_or(0.0, |image| self.add(image)))
    }

    /// Adds to the batch what has been put off.
    #[wasm_bindgen(js_name = tensorRealize)]
    pub fn tensor_realize(&self, id: f64) -> Js<()> {
        Ok(self.this::<Tensor>(id)?.realize()?)
    }

    /// Replaces its elements with data.
    #[wasm_bindgen(js_name = tensorWrite)]
    pub fn tensor_write(&self, id: f64, value: &JsValue) -> Js<()> {
        let tensor = self.this::<Tensor>(id)?;
        data::write(&tensor.buffer()?, tensor.shape(), tensor.dtype(), value)?;
        self.debug_write(id);
        Ok(())
    }

    /// Its sides.
    #[wasm_bindgen(js_name = tensorShape)]
    pub fn tensor_shape(&self, id: f64) -> Js<Array> {
        Ok(self.peek(id, |tensor| tensor.shape().iter().map(|side| JsValue::from(*side)).collect())?)
    }

    /// How many elements it has.
    #[wasm_bindgen(js_name = tensorSize)]
    pub fn tensor_size(&self, id: f64) -> Js<u32> {
        Ok(self.peek(id, Tensor::size)?)
    }

    /// The name of its dtype.
    #[wasm_bindgen(js_name = tensorDtype)]
    pub fn tensor_dtype(&self, id: f64) -> Js<JsValue> {
        Ok(self.peek(id, Tensor::dtype)?.name().into())
    }

    /// The id of its buffer: the same one each time, unless that was disposed.
    #[wasm_bindgen(js_name = tensorBuffer)]
    pub fn tensor_buffer(&self, id: f64) -> Js<f64> {
        Ok(self.buffer_of(id)?)
    }

    /// Reads it: as a typed array, or as nested arrays if `nested`, of one element if `single`.
    /// `expected`, if given, must be the typed array's class.
    #[wasm_bindgen(js_name = tensorRead)]
    pub fn tensor_read(&self, id: f64, nested: bool, single: bool, expected: &JsValue) -> Js<Promise> {
        let tensor = self.read_tensor(id)?;
        if single && tensor.size() != 1 {
            return Err(not_single(&tensor).into());
        }
        let shape = if single { Vec::new() } else { tensor.shape().to_vec() };
        if nested {
            data::check_nestable(&shape)?;
        }
        read_typed(
            &tensor,
            expected,
            Box::new(move |flat| if nested { data::nested(&flat, &shape) } else { flat }),
        )
    }

    /// The ids of the indices of its elements that are not zero.
    #[wasm_bindgen(js_name = tensorNonzero)]
    pub fn tensor_nonzero(&self, id: f64) -> Js<Promise> {
        let (finding, this) = (self.read_tensor(id)?.nonzero()?, self.clone());
        Ok(promise(async move {
            Ok(finding.await?.into_iter().map(|indices| JsValue::from(this.add(indices))).collect::<Array>())
        }))
    }

    /// Draws it, or a texture, on a canvas.
    #[wasm_bindgen(js_name = drawTensor)]
    pub fn draw_tensor(&self, id: f64, image: &JsValue, settings: &JsValue) -> Js<()> {
        let canvas = self.canvas(Some(id))?;
        if let Some(texture) = id_of(image).and_then(|id| self.find::<Texture>(id)) {
            if draw_options(settings)? != (None, false) {
                return Err(
                    error!(InvalidArgument, "a range or a colormap needs gpu.tensor(texture).").into()
                );
            }
            return Ok(canvas.draw_texture(&texture)?);
        }
        let image = self.argument::<Tensor>(image, "image")?;
        image.gpu().alive()?;
        image.gpu().refuse_while_recording("drawing")?;
        let (range, viridis) = draw_options(settings)?;
        let (pixels, height, width) = image.paint(range, viridis, canvas.is_float())?;
        Ok(canvas.draw_pixels(&pixels, height.into(), width.into(), canvas.is_float())?)
    }

    /// Overrides the choice of kernels, so that tests and benchmarks reach each variant.
    #[wasm_bindgen(js_name = tuneKernels)]
    pub fn tune_kernels(&self, settings: &JsValue) -> Js<()> {
        let [barriers, tile, lanes, attention, parts, effort] =
            options(settings, ["barriers", "tile", "lanes", "attention", "parts", "effort"])?;
        let gpu = self.0.context.live_gpu()?;
        let choice = |value: &JsValue| {
            optional(value).map_or(Ok(0), |value| whole(value, "a choice").map(|n| n.min(256) as u32))
        };
        let lanes = choice(&lanes)?;
        gpu.tuning.set(Tuning {
            barriers: flag(&barriers, "barriers", !gpu.device.is_software())?,
            tile: choice(&tile)?,
            lanes: if lanes == 0 { 0 } else { lanes.next_power_of_two() },
            attention: choice(&attention)?,
            parts: choice(&parts)?,
            effort: optional_whole(&effort, "effort")?.unwrap_or(gpu.tuning.get().effort).max(1),
            ..gpu.tuning.get()
        });
        Ok(())
    }
}

/// It goes by name, so that the class of another realm will do.
fn check_class(expected: &JsValue, class: &str, dtype: DType) -> Result<()> {
    if expected.is_undefined() {
        return Ok(());
    }
    element_size(expected)?;
    let name = sys::get(expected, "name").as_string().unwrap_or_default();
    if name != class {
        bail!(InvalidArgument, "this {dtype} tensor is read as {class}, not {name}. cast() it first.");
    }
    Ok(())
}

fn not_single(tensor: &Tensor) -> crate::Error {
    error!(
        InvalidArgument,
        "item() needs one element, and shape {} has {}.",
        Listed(tensor.shape()),
        tensor.size()
    )
}

fn draw_options(settings: &JsValue) -> Result<(Option<[f64; 2]>, bool)> {
    let [range, colormap] = options(settings, ["range", "colormap"])?;
    let range = arguments::two_numbers(&range, "range")?;
    match optional_text(&colormap, "colormap")?.as_deref() {
        None | Some("gray") => Ok((range, false)),
        Some("viridis") => Ok((range, true)),
        Some(other) => bail!(InvalidArgument, "colormap must be \"gray\" or \"viridis\", not \"{other}\"."),
    }
}
