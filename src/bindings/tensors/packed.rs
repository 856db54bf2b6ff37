//! The calls that make a packed matrix, and that look into one.

use js_sys::Array;
use wasm_bindgen::prelude::*;

use super::arguments::{Reader, choice};
use crate::bindings::arguments::optional;
use crate::bindings::{Js, WebGpuContext};
use crate::tensor::{PackedMatrix, Quantization, Tensor};

#[wasm_bindgen]
impl WebGpuContext {
    /// Packs a tensor as the format named. Or with `nibbles`, packs its bytes with those scales and `zeros`.
    #[wasm_bindgen(js_name = tensorPack)]
    pub fn tensor_pack(&self, id: f64, nibbles: bool, how: &JsValue, zeros: &JsValue) -> Js<f64> {
        let (tensor, reader) = (self.this::<Tensor>(id)?, Reader(self));
        let packed = if nibbles {
            let zeros = optional(zeros).map(|zeros| reader.tensor(zeros, "zeros")).transpose()?;
            tensor.pack_nibbles(&reader.tensor(how, "scales")?, zeros.as_ref())
        } else {
            tensor
                .quantize([Quantization::Q4_0, Quantization::Q8_0][choice(how, "format", &["Q4_0", "Q8_0"])?])
        };
        Ok(self.add(packed?))
    }

    /// Its format, its bytes, and then its sides.
    #[wasm_bindgen(js_name = packedFacts)]
    pub fn packed_facts(&self, id: f64) -> Js<Array> {
        let packed = self.this::<PackedMatrix>(id)?;
        let facts = Array::of2(&packed.format().into(), &(packed.byte_length() as f64).into());
        packed.shape().iter().for_each(|side| _ = facts.push(&(*side).into()));
        Ok(facts)
    }

    /// A tensor of the `rows` named, or of `all`.
    #[wasm_bindgen(js_name = packedRows)]
    pub fn packed_rows(&self, id: f64, all: bool, rows: &JsValue) -> Js<f64> {
        let packed = self.this::<PackedMatrix>(id)?;
        Ok(self.add(if all { packed.unpack() } else { packed.take(&Reader(self).tensor(rows, "rows")?) }?))
    }
}
