//! A tensor as text: its dtype and shape, and its elements.

use core::cell::RefCell;

use js_sys::{Promise, Uint8Array};
use sluice_base::prelude::*;
use sluice_plan::print::{print, shown_places};
use wasm_bindgen::prelude::*;

use crate::bindings::promises::{ignorable, promise};
use crate::bindings::{Js, WebGpuContext};
use crate::runtime::memory::HostBytes;
use crate::tensor::shape::Listed;
use crate::tensor::{DType, Shape, Tensor};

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

/// The numbers in the bytes that a tensor of `dtype` is read as.
fn numbers(bytes: &[u8], dtype: DType) -> Vec<f64> {
    let words = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
    match dtype.widened() {
        DType::F32 => words.map(|word| f32::from_bits(word).into()).collect(),
        DType::I32 => words.map(|word| (word as i32).into()).collect(),
        DType::U32 => words.map(f64::from).collect(),
        DType::I8 => bytes.iter().map(|byte| (*byte as i8).into()).collect(),
        _ => bytes.iter().copied().map(f64::from).collect(),
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Such as `float32 [2, 3]`.
    #[wasm_bindgen(js_name = tensorAbout)]
    pub fn tensor_about(&self, id: f64) -> JsValue {
        self.visit(id, dtype_and_shape).unwrap_or_else(|| "".into())
    }

    /// Reads the elements that NumPy would show, and prints them as it would.
    #[wasm_bindgen(js_name = tensorFormat)]
    pub fn tensor_format(&self, id: f64) -> Js<Promise> {
        let mut shown = self.read_tensor(id)?;
        shown.gpu().refuse_while_recording("a read")?;
        let (shape, dtype) = (Shape::from(shown.shape()), shown.dtype());
        for axis in 0..shape.len() {
            if let Some(places) = shown_places(&shape, axis) {
                shown = shown.take(&self.0.context.tensor(&places, &[places.len() as u32])?, axis as i64)?;
            }
        }
        let reading = shown.read_with(move |view: &Uint8Array| {
            let source = HostBytes::of(view, "the elements")?;
            let mut bytes = vec![0; source.len() as usize];
            source.copy_to(&mut bytes)?;
            Ok(JsValue::from(print(&numbers(&bytes, dtype), &shape, dtype)))
        });
        Ok(ignorable(promise(reading?)))
    }
}
