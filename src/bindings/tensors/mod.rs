//! The calls that make tensors, and that bring them out: as data, as a buffer, or on a canvas.

mod arguments;
mod data;
mod elements;
mod methods;

use std::rc::Rc;

use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use self::arguments::{axis_or, dtype_or, shape};
use super::arguments::{flag, list, number, optional, optional_text, optional_whole, options, whole};
use super::objects::id_of;
use super::promises::{ignorable, promise};
use super::typed_arrays::as_class;
use super::{Js, WebGpuContext};
use crate::runtime::Buffer;
use crate::runtime::device::sys;
use crate::tensor::shape::Listed;
use crate::tensor::tuning::Tuning;
use crate::tensor::{DType, Engine, Tensor};
use sluice_error::{Result, bail};

impl WebGpuContext {
    /// The engine of the current device.
    pub(super) fn engine(&self) -> Result<Rc<Engine>> {
        let gpu = self.0.context.live_gpu()?;
        let mut kept = self.0.engine.borrow_mut();
        let engine = kept.take().filter(|engine| Rc::ptr_eq(&engine.gpu, &gpu));
        Ok(kept.insert(engine.unwrap_or_else(|| Engine::new(gpu))).clone())
    }

    pub(super) fn add_tensor(&self, tensor: Tensor) -> Result<f64> {
        Ok(self.add(tensor.finished()?))
    }

    /// The tensor that a method was called on, if its device lives.
    pub(super) fn tensor(&self, id: f64) -> Result<Tensor> {
        self.this::<Tensor>(id)?.alive()
    }

    pub(super) fn tensor_argument(&self, value: &JsValue, name: &str) -> Result<Tensor> {
        self.argument::<Tensor>(value, name)?.alive()
    }

    fn make(&self, method: &str, [a, b, c]: [&JsValue; 3]) -> Result<Tensor> {
        let engine = self.engine()?;
        match method {
            "full" => {
                let value = b.as_bool().map_or_else(|| number(b, "value"), |flag| Ok(flag.into()))?;
                engine.full(&shape(a)?, value, dtype_or(c, DType::F32)?)
            }
            "arange" => {
                let step = optional(c).map_or(Ok(1.0), |step| number(step, "step"))?;
                match optional(b) {
                    Some(stop) => engine.arange(number(a, "start")?, number(stop, "stop")?, step),
                    None => engine.arange(0.0, number(a, "stop")?, step),
                }
            }
            "rand" | "randn" => {
                let [seed] = options(b, ["seed"])?;
                let any = || (js_sys::Math::random() * (1u64 << 53) as f64) as u64;
                let seed = optional_whole(&seed, "seed")?.unwrap_or_else(any);
                if method == "rand" { engine.rand(&shape(a)?, seed) } else { engine.randn(&shape(a)?, seed) }
            }
            "concat" => {
                let mut tensors = Vec::new();
                for tensor in list(a, "tensors", u32::MAX)? {
                    tensors.push(self.tensor_argument(&tensor, "each of tensors")?);
                }
                engine.concat(&tensors, axis_or(b, 0)?)
            }
            "where" => {
                engine.select(&self.tensor_argument(a, "condition")?, &self.operand(b)?, &self.operand(c)?)
            }
            "fromPixels" => {
                let (rows, width, height, row_bytes) = engine.gpu.pixels(a)?;
                engine.image(rows, width, height, row_bytes)
            }
            _ => bail!(InvalidArgument, "there is no such method."),
        }
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// A tensor of data, or one that shares a `DeviceBuffer`.
    #[wasm_bindgen(js_name = tensorFrom)]
    pub fn tensor_from(&self, value: &JsValue, settings: &JsValue) -> Js<f64> {
        let ([sides, dtype], engine) = (options(settings, ["shape", "dtype"])?, self.engine()?);
        let sides = optional(&sides).map(shape).transpose()?;
        let dtype = optional(&dtype).map(|name| dtype_or(name, DType::F32)).transpose()?;
        if id_of(value).is_none() {
            return Ok(self.add_tensor(data::upload(&engine, value, sides, dtype)?)?);
        }
        let (buffer, dtype) = (self.argument::<Buffer>(value, "data")?.alias(), dtype.unwrap_or(DType::F32));
        let flat = (buffer.size() / u64::from(dtype.bytes())).min(u32::MAX.into()) as u32;
        Ok(self.add_tensor(engine.stored(buffer, sides.as_deref().unwrap_or(&[flat]), dtype)?)?)
    }

    /// A tensor from `full`, `arange`, `rand`, `randn`, `concat`, `where` or `fromPixels`.
    #[wasm_bindgen(js_name = tensorMake)]
    pub fn tensor_make(&self, method: &str, a: &JsValue, b: &JsValue, c: &JsValue) -> Js<f64> {
        Ok(self.add_tensor(self.make(method, [a, b, c])?)?)
    }

    /// Its sides.
    #[wasm_bindgen(js_name = tensorShape)]
    pub fn tensor_shape(&self, id: f64) -> Js<Array> {
        Ok(self.this::<Tensor>(id)?.shape().iter().map(|side| JsValue::from(*side)).collect())
    }

    /// How many elements it has.
    #[wasm_bindgen(js_name = tensorSize)]
    pub fn tensor_size(&self, id: f64) -> Js<u32> {
        Ok(self.this::<Tensor>(id)?.count())
    }

    /// The name of its dtype.
    #[wasm_bindgen(js_name = tensorDtype)]
    pub fn tensor_dtype(&self, id: f64) -> Js<JsValue> {
        Ok(self.this::<Tensor>(id)?.dtype().name().into())
    }

    /// The id of its buffer: the same one each time, unless that was disposed.
    #[wasm_bindgen(js_name = tensorBuffer)]
    pub fn tensor_buffer(&self, id: f64) -> Js<f64> {
        Ok(self.buffer_of(id)?)
    }

    /// Reads it: as a typed array, or as nested arrays if `nested`, of one element if `single`.
    #[wasm_bindgen(js_name = tensorRead)]
    pub fn tensor_read(&self, id: f64, nested: bool, single: bool) -> Js<Promise> {
        let tensor = self.this::<Tensor>(id)?;
        if single && tensor.count() != 1 {
            return Err(not_single(&tensor).into());
        }
        let class = match tensor.dtype().widened() {
            DType::F32 => "Float32Array",
            DType::I32 => "Int32Array",
            DType::U32 => "Uint32Array",
            _ => "Uint8Array",
        };
        let (class, count) = (sys::get(&js_sys::global(), class), tensor.count());
        let shape = if single { Vec::new() } else { tensor.shape().to_vec() };
        if nested {
            data::check_nestable(&shape)?;
        }
        let convert = move |bytes: &Uint8Array| {
            let flat = as_class(&class, &sys::new_bytes(bytes)?, count.into())?;
            Ok(if nested { data::nested(&flat, &shape) } else { flat })
        };
        Ok(ignorable(promise(tensor.read_with(convert)?)))
    }

    /// Draws it on a canvas.
    #[wasm_bindgen(js_name = drawTensor)]
    pub fn draw_tensor(&self, id: f64, image: &JsValue, settings: &JsValue) -> Js<()> {
        let (canvas, image) = (self.canvas(Some(id))?, self.tensor_argument(image, "image")?);
        image.engine().gpu.refuse_while_recording("drawing")?;
        let (range, viridis) = draw_options(settings)?;
        let (pixels, height, width) = image.paint(range, viridis)?;
        Ok(canvas.draw_image(&pixels, height.into(), width.into())?)
    }

    /// Overrides the choice of kernels, so that tests and benchmarks reach each variant.
    #[wasm_bindgen(js_name = tuneKernels)]
    pub fn tune_kernels(&self, settings: &JsValue) -> Js<()> {
        let [barriers, tile, lanes, attention] =
            options(settings, ["barriers", "tile", "lanes", "attention"])?;
        let engine = self.engine()?;
        let choice = |value: &JsValue| {
            optional(value).map_or(Ok(0), |value| whole(value, "a choice").map(|n| n.min(256) as u32))
        };
        let lanes = choice(&lanes)?;
        engine.tuning.set(Tuning {
            barriers: flag(&barriers, "barriers", engine.usual_tuning().barriers)?,
            tile: choice(&tile)?,
            lanes: if lanes == 0 { 0 } else { lanes.next_power_of_two() },
            attention: choice(&attention)?,
        });
        Ok(())
    }
}

fn not_single(tensor: &Tensor) -> crate::Error {
    sluice_error::error!(
        InvalidArgument,
        "item() needs one element, and shape {} has {}.",
        Listed(tensor.shape()),
        tensor.count()
    )
}

fn draw_options(settings: &JsValue) -> Result<(Option<[f64; 2]>, bool)> {
    let [range, colormap] = options(settings, ["range", "colormap"])?;
    let range = match optional(&range).map(|range| list(range, "range", 2)).transpose()?.as_deref() {
        None => None,
        Some([low, high]) => Some([number(low, "range")?, number(high, "range")?]),
        Some(_) => bail!(InvalidArgument, "range must be two numbers."),
    };
    match optional_text(&colormap, "colormap")?.as_deref() {
        None | Some("gray") => Ok((range, false)),
        Some("viridis") => Ok((range, true)),
        Some(other) => bail!(InvalidArgument, "colormap must be \"gray\" or \"viridis\", not \"{other}\"."),
    }
}
