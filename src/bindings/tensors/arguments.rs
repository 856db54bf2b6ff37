//! Reading each kind of parameter in the table of operations from what JavaScript gives.

use wasm_bindgen::JsValue;

use crate::bindings::WebGpuContext;
use crate::bindings::arguments::{flag, list, number, optional, text, whole};
use crate::runtime::access::{item, length_of_list};
use crate::runtime::device::sys;
use crate::tensor::shape::{MOST_AXES, MOST_ELEMENTS, check_rank};
use crate::tensor::{Approximation, DType, Operand, Sections, Shape, Tensor};
use crate::{PackedMatrix, PadMode, Padding, ResizeMode};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// It has a method for each kind, which takes the value and the parameter's name.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a WebGpuContext);

/// The items of a list that has at most one for each axis.
fn for_axes(value: &JsValue, name: &str) -> Result<Vec<JsValue>> {
    let Some(length) = length_of_list(value) else {
        bail!(InvalidArgument, "{name} must be an array of whole numbers, not {}.", sys::describe(value));
    };
    check_rank(length as usize)?;
    list(value, name, MOST_AXES as u32)
}

/// Two numbers, if they are given.
pub(super) fn two_numbers(value: &JsValue, name: &str) -> Result<Option<[f64; 2]>> {
    match optional(value).map(|value| list(value, name, 2)).transpose()?.as_deref() {
        None => Ok(None),
        Some([first, second]) => Ok(Some([number(first, name)?, number(second, name)?])),
        Some(_) => bail!(InvalidArgument, "{name} must be two numbers."),
    }
}

/// Which of `words` it is.
pub(super) fn choice(value: &JsValue, name: &str, words: &[&str]) -> Result<usize> {
    let given = text(value, name)?;
    match words.iter().position(|word| *word == given) {
        Some(at) => Ok(at),
        None => bail!(InvalidArgument, "there is no {name} \"{given}\". There are: {}.", words.join(", ")),
    }
}

impl Reader<'_> {
    pub fn tensor(self, value: &JsValue, name: &str) -> Result<Tensor> {
        self.0.argument(value, name)
    }

    /// A packed matrix is a tensor inside, which only this kind lets through.
    pub fn weight(self, value: &JsValue, name: &str) -> Result<Tensor> {
        match crate::bindings::objects::id_of(value).and_then(|id| self.0.visit(id, PackedMatrix::clone)) {
            Some(packed) => Ok(packed.0),
            None => self.tensor(value, name),
        }
    }

    pub fn indices(self, value: &JsValue, name: &str) -> Result<Tensor> {
        self.tensor(value, name)
    }

    pub fn lengths(self, value: &JsValue, name: &str) -> Result<Tensor> {
        self.tensor(value, name)
    }

    pub fn tensors(self, value: &JsValue, name: &str) -> Result<Vec<Tensor>> {
        let mut tensors = Vec::new();
        for tensor in list(value, name, u32::MAX)? {
            tensors.push(self.tensor(&tensor, "each of tensors")?);
        }
        Ok(tensors)
    }

    /// The rest of a call's arguments: tensors, or one list of them.
    pub fn operands(self, value: &JsValue, name: &str) -> Result<Vec<Tensor>> {
        let first = item(value, 0)?;
        let is_list = length_of_list(value) == Some(1) && length_of_list(&first).is_some();
        self.tensors(if is_list { &first } else { value }, name)
    }

    pub fn operand(self, value: &JsValue, name: &str) -> Result<Operand> {
        if let Some(number) = sys::number(value) {
            return Ok(Operand::Number(number));
        }
        match crate::bindings::objects::id_of(value).and_then(|id| self.0.find(id)) {
            Some(tensor) => Ok(Operand::Tensor(tensor)),
            None => Err(self.0.refusal(value, name, "Tensor or a number")),
        }
    }

    pub fn incoming(self, value: &JsValue, name: &str) -> Result<Operand> {
        self.operand(value, name)
    }

    /// A whole number of either sign. Infinities stand for "past the end".
    pub fn axis(self, value: &JsValue, name: &str) -> Result<i64> {
        match sys::number(value) {
            Some(number) if number.trunc() == number => Ok(number.clamp(-1e15, 1e15) as i64),
            _ => bail!(InvalidArgument, "{name} must be a whole number, not {}.", sys::describe(value)),
        }
    }

    pub fn axis_or_last(self, value: &JsValue, name: &str) -> Result<i64> {
        optional(value).map_or(Ok(-1), |axis| self.axis(axis, name))
    }

    pub fn axes(self, value: &JsValue, name: &str) -> Result<Vec<i64>> {
        if !value.is_object() {
            return Ok(vec![self.axis(value, name)?]);
        } else if length_of_list(value).is_none() {
            let given = sys::describe(value);
            bail!(InvalidArgument, "{name} must be a whole number or an array of them, not {given}.");
        }
        self.places(value, name)
    }

    /// One whole number for each axis, or for some of them.
    pub fn places(self, value: &JsValue, name: &str) -> Result<Vec<i64>> {
        let mut numbers = Vec::new();
        for item in for_axes(value, name)? {
            numbers.push(self.axis(&item, name)?);
        }
        Ok(numbers)
    }

    pub fn order(self, value: &JsValue, name: &str) -> Result<Vec<i64>> {
        self.places(value, name)
    }

    pub fn sides(self, value: &JsValue, name: &str) -> Result<Vec<i64>> {
        self.places(value, name)
    }

    /// A side of a shape or of a window.
    pub fn side(self, value: &JsValue, name: &str) -> Result<u32> {
        match whole(value, name)? {
            side @ 0..=MOST_ELEMENTS => Ok(side as u32),
            side => bail!(Limit, "{name} is {side}; a tensor has at most {MOST_ELEMENTS} elements."),
        }
    }

    pub fn shape(self, value: &JsValue, name: &str) -> Result<Shape> {
        let mut shape = Shape::new();
        for item in for_axes(value, name)? {
            shape.push(self.side(&item, "a side of the shape")?);
        }
        Ok(shape)
    }

    pub fn pair(self, value: &JsValue, name: &str) -> Result<[u32; 2]> {
        match length_of_list(value) {
            None => Ok([self.side(value, name)?; 2]),
            Some(2) => Ok([self.side(&item(value, 0)?, name)?, self.side(&item(value, 1)?, name)?]),
            Some(count) => {
                bail!(InvalidArgument, "{name} must be one number, or two for height and width, not {count}.")
            }
        }
    }

    pub fn sections(self, value: &JsValue, name: &str) -> Result<Sections> {
        if !value.is_object() {
            return self.side(value, name).map(Sections::Equal);
        }
        let mut places = Vec::new();
        for item in list(value, name, u32::MAX)? {
            places.push(self.axis(&item, name)?);
        }
        Ok(Sections::At(places))
    }

    pub fn widths(self, value: &JsValue, name: &str) -> Result<Vec<[u32; 2]>> {
        let mut widths = Vec::new();
        for ends in list(value, name, MOST_AXES as u32)? {
            if length_of_list(&ends) != Some(2) {
                bail!(
                    InvalidArgument,
                    "each of {name} must be [before, after], not {}.",
                    sys::describe(&ends)
                );
            }
            widths.push(self.pair(&ends, name)?);
        }
        Ok(widths)
    }

    pub fn text(self, value: &JsValue, name: &str) -> Result<String> {
        text(value, name)
    }

    pub fn pad_mode(self, value: &JsValue, name: &str) -> Result<PadMode> {
        use PadMode::{Constant, Edge, Reflect, Wrap};
        Ok([Constant, Reflect, Edge, Wrap][choice(value, name, &["constant", "reflect", "edge", "wrap"])?])
    }

    pub fn resize_mode(self, value: &JsValue, name: &str) -> Result<ResizeMode> {
        use ResizeMode::{Bicubic, Bilinear, Nearest};
        Ok([Nearest, Bilinear, Bicubic][choice(value, name, &["nearest", "bilinear", "bicubic"])?])
    }

    pub fn padding(self, value: &JsValue, name: &str) -> Result<Padding> {
        Ok(match length_of_list(value) {
            None if value.is_string() => [Padding::Same, 0.into()][choice(value, name, &["same", "valid"])?],
            None => self.side(value, name)?.into(),
            Some(2) => {
                Padding::Ends([self.pair(&item(value, 0)?, name)?, self.pair(&item(value, 1)?, name)?])
            }
            Some(count) => bail!(
                InvalidArgument,
                "{name} must be [[top, bottom], [left, right]], one number, or two for height and width, not {count}."
            ),
        })
    }

    pub fn signal_padding(self, value: &JsValue, name: &str) -> Result<Padding> {
        let ends = match length_of_list(value) {
            None => return self.padding(value, name),
            Some(1) => item(value, 0)?,
            Some(2) => value.clone(),
            Some(count) => {
                bail!(InvalidArgument, "{name} must be one number or [before, after], not {count}.")
            }
        };
        Ok(Padding::Ends([[0; 2], self.pair(&ends, name)?]))
    }

    pub fn count(self, value: &JsValue, name: &str) -> Result<u64> {
        whole(value, name)
    }

    pub fn number(self, value: &JsValue, name: &str) -> Result<f64> {
        number(value, name)
    }

    /// A number or a boolean.
    pub fn element(self, value: &JsValue, name: &str) -> Result<f64> {
        value.as_bool().map_or_else(|| number(value, name), |flag| Ok(flag.into()))
    }

    pub fn flag(self, value: &JsValue, name: &str) -> Result<bool> {
        flag(value, name, false)
    }

    pub fn dtype(self, value: &JsValue, name: &str) -> Result<DType> {
        DType::named(&text(value, name)?)
    }

    pub fn approximation(self, value: &JsValue, name: &str) -> Result<Option<Approximation>> {
        match &*text(value, name)? {
            "none" => Ok(None),
            "tanh" => Ok(Some(Approximation::Tanh)),
            other => bail!(InvalidArgument, "{name} must be \"tanh\" or left out, not \"{other}\"."),
        }
    }
}
