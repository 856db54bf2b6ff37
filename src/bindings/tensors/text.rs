//! A tensor as text: its dtype and shape, and its elements.

use core::cell::RefCell;

use js_sys::{Function, Promise};
use sluice_base::prelude::*;
use wasm_bindgen::prelude::*;

use super::read_typed;
use crate::bindings::{Js, WebGpuContext};
use crate::runtime::device::sys;
use crate::tensor::shape::Listed;
use crate::tensor::{DType, Shape, Tensor};

/// Of a tensor with more elements than this, only three at each end of a long axis are shown.
const MOST_SHOWN: u32 = 1000;
const KEPT: usize = 61;

thread_local! {
    /// Every new tensor asks for its text, and making a string would take a tenth of an operation's time.
    static TEXTS: RefCell<[Option<(DType, Shape, JsValue)>; KEPT]> = const { RefCell::new([const { None }; KEPT]) };
}

fn dtype_and_shape(tensor: &Tensor) -> JsValue {
    let (dtype, shape) = (tensor.dtype(), tensor.shape());
    let hash =
        shape.iter().fold(dtype as usize, |hash, side| hash.wrapping_mul(31).wrapping_add(*side as usize));
    TEXTS.with_borrow_mut(|texts| match &mut texts[hash % KEPT] {
        Some(kept) if kept.0 == dtype && kept.1.iter().eq(shape) => kept.2.clone(),
        slot => slot.insert((dtype, shape.into(), format!("{dtype} {}", Listed(shape)).into())).2.clone(),
    })
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Such as `float32 [2, 3]`.
    #[wasm_bindgen(js_name = tensorAbout)]
    pub fn tensor_about(&self, id: f64) -> JsValue {
        self.visit(id, dtype_and_shape).unwrap_or_else(|| "".into())
    }

    /// Reads the elements that NumPy would show, and gives what `print` makes of them and of their shape.
    #[wasm_bindgen(js_name = tensorFormat)]
    pub fn tensor_format(&self, id: f64, print: Function) -> Js<Promise> {
        let mut shown = self.read_tensor(id)?;
        shown.gpu().refuse_while_recording("a read")?;
        for axis in 0..if shown.size() > MOST_SHOWN { shown.shape().len() } else { 0 } {
            if let side @ 7.. = shown.shape()[axis] {
                let ends = [0, 1, 2, side - 3, side - 2, side - 1];
                shown = shown.take(&self.0.context.tensor(&ends, &[6])?, axis as i64)?;
            }
        }
        let shape = sys::parse(format_args!("{}", Listed(shown.shape())));
        let finish = move |flat| {
            print.call2(&shape, &flat, &shape).unwrap_or_else(|thrown| Promise::reject(&thrown).into())
        };
        read_typed(&shown, &JsValue::UNDEFINED, Box::new(finish))
    }
}
