//! The methods of `Tensor`. They share one export, and JavaScript looks each name up once.

use wasm_bindgen::prelude::*;

use super::arguments::{axes, axis_or, integers, pair_or, shape, side};
use super::data;
use crate::bindings::arguments::{flag, number, optional, optional_text, options, text, whole};
use crate::bindings::{Js, WebGpuContext};
use crate::tensor::op::Op;
use crate::tensor::ops::{AttentionOptions, Operand, Reduction, RowOp, Window};
use crate::tensor::{DType, Tensor};
use sluice_error::{Result, bail};

macro_rules! methods {
    ($($method:ident $name:literal)*) => {
        #[derive(Clone, Copy)]
        enum Method { $($method,)* }
        const METHODS: &[Method] = &[$(Method::$method,)*];
        const NAMES: &str = concat!($($name, " ",)*);
    };
}

methods! {
    Realize "realize" Write "write" Assign "assign" Put "put" Gelu "gelu" Clamp "clamp" Cast "cast"
    Cumsum "cumsum" Reshape "reshape" Transpose "transpose" BroadcastTo "broadcastTo" Take "take"
    Slice "slice" Matmul "matmul" Linear "linear" Softmax "softmax" LayerNorm "layerNorm"
    RmsNorm "rmsNorm" Rope "rope" Attention "attention" Conv2d "conv2d" MaxPool2d "maxPool2d"
}

/// Codes count through the methods above, then the reductions, then the element-wise operations.
const FIRST_REDUCTION: usize = METHODS.len();
const FIRST_OP: usize = FIRST_REDUCTION + Reduction::ALL.len();

/// The code of a method of `Tensor`, for [`WebGpuContext::tensor_call`].
#[wasm_bindgen(js_name = methodCode)]
pub fn method_code(name: &str) -> Option<usize> {
    let reductions = Reduction::ALL.into_iter().map(Reduction::name);
    NAMES
        .split(' ')
        .take(METHODS.len())
        .chain(reductions)
        .chain(Op::public_names())
        .position(|known| known == name)
}

impl WebGpuContext {
    pub(super) fn operand(&self, value: &JsValue) -> Result<Operand> {
        match value.as_f64() {
            Some(number) => Ok(Operand::Number(number)),
            None => Ok(Operand::Tensor(self.tensor_argument(value, "an operand that is no number")?)),
        }
    }

    fn optional_tensor(&self, value: &JsValue, name: &str) -> Result<Option<Tensor>> {
        optional(value).map(|value| self.tensor_argument(value, name)).transpose()
    }

    fn call(&self, x: &Tensor, code: usize, [a, b, c]: [&JsValue; 3]) -> Result<Option<Tensor>> {
        if let Some(&method) = METHODS.get(code) {
            return self.call_method(x, method, [a, b, c]);
        }
        match (Reduction::ALL.get(code - FIRST_REDUCTION), Op::public(code.wrapping_sub(FIRST_OP))) {
            (Some(&reduction), _) => x.reduce(reduction, axes(a)?.as_deref(), flag(b, "keepdims", false)?),
            (_, Some(op)) if op.is_binary() => {
                x.engine().binary(op, &Operand::Tensor(x.clone()), &self.operand(a)?)
            }
            (_, Some(op)) => x.unary(op),
            _ => bail!(InvalidArgument, "there is no such method."),
        }
        .map(Some)
    }

    /// None from a method that works in place.
    fn call_method(&self, x: &Tensor, method: Method, [a, b, c]: [&JsValue; 3]) -> Result<Option<Tensor>> {
        let tensor = |value, name| self.tensor_argument(value, name);
        let maybe = |value, name| self.optional_tensor(value, name);
        let places = |value, name| optional(value).map(|value| integers(value, name)).transpose();
        let epsilon = |value, default| optional(value).map_or(Ok(default), |value| number(value, "eps"));
        let source = |value| self.operand(value)?.as_tensor(x.engine(), x.dtype());
        let done = |outcome: Result<()>| outcome.map(|()| None);
        match method {
            Method::Realize => return done(x.contents().map(drop)),
            Method::Write => return done(data::write(&x.storage()?, x.shape(), x.dtype(), a)),
            Method::Assign => return done(x.assign(&source(a)?, places(b, "start")?.as_deref())),
            Method::Put => return done(x.put(&tensor(a, "indices")?, &source(b)?, axis_or(c, 0)?)),
            Method::Gelu => match optional_text(a, "approximate")?.as_deref() {
                None | Some("none") => x.unary(Op::Gelu),
                Some("tanh") => x.unary(Op::GeluTanh),
                Some(other) => {
                    bail!(InvalidArgument, "approximate must be \"tanh\" or left out, not \"{other}\".")
                }
            },
            Method::Clamp => x.clamp(&self.operand(a)?, &self.operand(b)?),
            Method::Cast => x.cast(DType::named(&text(a, "dtype")?)?),
            Method::Cumsum => x.cumsum(axis_or(a, -1)?),
            Method::Reshape => x.reshape(&integers(a, "shape")?),
            Method::Transpose => x.transpose(places(a, "axes")?.as_deref()),
            Method::BroadcastTo => x.broadcast_to(&shape(a)?),
            Method::Take => x.take(&tensor(a, "indices")?, axis_or(b, 0)?),
            Method::Slice => x.slice(&integers(a, "start")?, &places(b, "end")?.unwrap_or_default()),
            Method::Matmul => x.matmul(&tensor(a, "other")?),
            Method::Linear => x.linear(&tensor(a, "weight")?, maybe(b, "bias")?.as_ref()),
            Method::Softmax => x.softmax(axis_or(a, -1)?),
            Method::LayerNorm => x.norm(
                RowOp::LayerNorm,
                maybe(a, "weight")?.as_ref(),
                maybe(b, "bias")?.as_ref(),
                epsilon(c, 1e-5)?,
            ),
            Method::RmsNorm => x.norm(RowOp::RmsNorm, maybe(a, "weight")?.as_ref(), None, epsilon(b, 1e-6)?),
            Method::Rope => x.rope(&tensor(a, "positions")?, &tensor(b, "inverseFrequencies")?),
            Method::Attention => {
                let [mask, causal, key_length, scale] = options(c, ["mask", "causal", "keyLength", "scale"])?;
                let options = AttentionOptions {
                    mask: self.optional_tensor(&mask, "mask")?,
                    key_length: self.optional_tensor(&key_length, "keyLength")?,
                    causal: flag(&causal, "causal", false)?,
                    scale: optional(&scale).map(|scale| number(scale, "scale")).transpose()?,
                };
                x.attention(&tensor(a, "k")?, &tensor(b, "v")?, &options)
            }
            Method::Conv2d => {
                let [stride, padding, dilation, groups] =
                    options(c, ["stride", "padding", "dilation", "groups"])?;
                let groups = optional(&groups).map_or(Ok(1), |groups| side(groups, "groups"))?;
                let window = window(&stride, [1, 1], &padding, &dilation)?;
                x.conv2d(&tensor(a, "weight")?, maybe(b, "bias")?.as_ref(), window, groups)
            }
            Method::MaxPool2d => {
                let ([stride, padding], size) =
                    (options(b, ["stride", "padding"])?, pair_or(a, "size", [0, 0])?);
                x.max_pool2d(size, window(&stride, size, &padding, &JsValue::UNDEFINED)?)
            }
        }
        .map(Some)
    }
}

fn window(stride: &JsValue, usual_stride: [u32; 2], padding: &JsValue, dilation: &JsValue) -> Result<Window> {
    Ok(Window {
        stride: pair_or(stride, "stride", usual_stride)?,
        padding: pair_or(padding, "padding", [0, 0])?,
        dilation: pair_or(dilation, "dilation", [1, 1])?,
    })
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Calls a method, and gives the id of its result, or 0 if it has none.
    #[wasm_bindgen(js_name = tensorCall)]
    pub fn tensor_call(&self, id: f64, code: usize, a: &JsValue, b: &JsValue, c: &JsValue) -> Js<f64> {
        let result = self.call(&self.tensor(id)?, code, [a, b, c])?;
        Ok(result.map_or(Ok(0.0), |tensor| self.add_tensor(tensor))?)
    }

    /// The ids of the largest values and of their places.
    #[wasm_bindgen(js_name = tensorTopk)]
    pub fn tensor_topk(&self, id: f64, k: &JsValue) -> Js<js_sys::Array> {
        let [values, places] = self.tensor(id)?.topk(whole(k, "k")?)?;
        Ok(js_sys::Array::of2(&self.add_tensor(values)?.into(), &self.add_tensor(places)?.into()))
    }
}
