//! A user's data as a tensor's: finding its shape and dtype, and getting it to the GPU and back.

use alloc::rc::Rc;

use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::elements::{Flat, Packer, scalar};
use crate::runtime::access::{item, length_of_array};
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::HostBytes;
use crate::runtime::{Buffer, Gpu};
use crate::tensor::shape::{Listed, MOST_AXES, checked_count, count};
use crate::tensor::{DType, Shape, Tensor, bytes_of};
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Array, js_name = from)]
    fn plain_array(typed: &JsValue) -> Thrown<JsValue>;
}

/// That many arrays take about a gigabyte of the JS heap.
const MOST_ROWS: u32 = 1 << 24;
/// From this many numbers, a row is quicker to copy whole than to read one by one.
const LONG_ROW: u32 = 40;

/// A new tensor of a number, a boolean, nested arrays or bytes.
pub(super) fn upload(
    gpu: &Rc<Gpu>,
    data: &JsValue,
    shape: Option<Shape>,
    dtype: Option<DType>,
) -> Result<Tensor> {
    let data = Data::of(data, dtype)?;
    let (shape, dtype) = (shape.unwrap_or_else(|| data.shape.clone()), data.dtype);
    bytes_of(gpu, &shape, dtype)?;
    data.check_count(&shape)?;
    let buffer = data.packed()?.lend(&mut |bytes: &HostBytes| gpu.buffer_from(bytes, None))?;
    Tensor::over(gpu, buffer, &shape, dtype)
}

/// Replaces all of a tensor's elements, or none of them.
pub(super) fn write(buffer: &Buffer, shape: &[u32], dtype: DType, data: &JsValue) -> Result<()> {
    let data = Data::of(data, Some(dtype))?;
    // Nested arrays cannot show the sides that follow an empty one.
    let shown = shape.iter().position(|side| *side == 0).map_or(shape, |empty| &shape[..=empty]);
    if data.shape.len() > 1 && *data.shape != *shown {
        let (from, to) = (Listed(&data.shape), Listed(shape));
        bail!(InvalidArgument, "data of shape {from} cannot be written to a tensor of shape {to}.");
    }
    data.check_count(shape)?;
    data.packed()?.lend(&mut |bytes: &HostBytes| buffer.write_host(0, bytes))
}

/// Calls `body` with the numbers of a typed array as half floats.
pub(in crate::bindings) fn lend_halves(
    data: &JsValue,
    body: &mut dyn FnMut(&HostBytes) -> Result<()>,
) -> Result<()> {
    Data::of(data, Some(DType::F16))?.packed()?.lend(body)
}

/// Refuses a shape with so many rows that making them would end the page, which nothing can catch.
pub(super) fn check_nestable(shape: &[u32]) -> Result<()> {
    let outer = shape.split_last().map_or(shape, |(_, outer)| outer);
    let rows = count(outer.split(|side| *side == 0).next().unwrap_or_default());
    if rows > MOST_ROWS {
        let shape = Listed(shape);
        bail!(Limit, "shape {shape} has {rows} rows; array() makes at most {MOST_ROWS}. Use data().");
    }
    Ok(())
}

/// Nested arrays of the numbers in a typed array, to resolve a promise with: if JavaScript cannot
/// make arrays so long, this is a rejected one.
pub(super) fn nested(flat: &JsValue, shape: &[u32]) -> JsValue {
    nest(flat.unchecked_ref(), 0, shape).unwrap_or_else(|_| {
        let error = error!(Limit, "shape {} is too large for nested arrays. Use data().", Listed(shape));
        Promise::reject(&error.into()).into()
    })
}

/// `flat` is of any class of typed array: they all have `subarray`.
fn nest(flat: &Uint8Array, start: u32, shape: &[u32]) -> Thrown<JsValue> {
    match shape {
        [] => Ok(item(flat, start)?),
        [side] => plain_array(&flat.subarray(start, start + side)),
        [side, inner @ ..] => {
            let rows = Array::new();
            for row in 0..*side {
                rows.push(&nest(flat, start + row * count(inner), inner)?);
            }
            Ok(rows.into())
        }
    }
}

/// Data with the shape and dtype that its first element shows. Packing it checks the rest.
struct Data<'a> {
    value: &'a JsValue,
    /// The bytes of `value`, unless it is an array or a scalar.
    flat: Option<Flat>,
    shape: Shape,
    dtype: DType,
    /// The dtype that the user asked for.
    asked: Option<DType>,
}

impl<'a> Data<'a> {
    fn of(value: &'a JsValue, asked: Option<DType>) -> Result<Self> {
        let mut data = Self { value, flat: None, shape: Shape::new(), dtype: DType::F32, asked };
        let mut first = value.clone();
        while let Some(length) = length_of_array(&first) {
            data.add_side(length)?;
            first = if length == 0 { JsValue::from_f64(0.0) } else { item(&first, 0)? };
        }
        if let Some((_, dtype)) = scalar(&first) {
            data.dtype = dtype;
        } else if let Some(flat) = Flat::of(&first, asked)? {
            data.add_side(flat.length)?;
            data.dtype = flat.element.dtype();
            data.flat = (data.shape.len() == 1).then_some(flat);
        } else {
            return Err(data.misplaced(&first, data.shape.len(), 0));
        }
        data.dtype = asked.unwrap_or(data.dtype);
        checked_count(&data.shape)?;
        Ok(data)
    }

    fn add_side(&mut self, side: u32) -> Result<()> {
        self.shape.push(side);
        if self.shape.len() > MOST_AXES {
            let shape = Listed(&self.shape);
            bail!(
                Limit,
                "the data is cyclic or too deep: its shape starts {shape}, and a tensor has at most {MOST_AXES} axes."
            );
        }
        Ok(())
    }

    fn check_count(&self, shape: &[u32]) -> Result<()> {
        let (has, needs) = (count(&self.shape), count(shape));
        if has != needs {
            let (from, to) = (Listed(&self.shape), Listed(shape));
            bail!(InvalidArgument, "data of shape {from} has {has} elements, but shape {to} needs {needs}.");
        }
        Ok(())
    }

    fn packed(&self) -> Result<Packer<'_>> {
        let mut packer = Packer::new(&self.shape, self.dtype);
        match &self.flat {
            Some(flat) => packer.add_all(self.value, flat)?,
            None => self.walk(self.value, 0, 0, &mut packer)?,
        }
        Ok(packer)
    }

    /// `value` is number `index` of all those at its depth.
    fn walk(&self, value: &JsValue, depth: usize, index: u32, packer: &mut Packer<'_>) -> Result<()> {
        let suits = |dtype| self.asked.is_some() || dtype == self.dtype;
        let Some(&side) = self.shape.get(depth) else {
            return match scalar(value) {
                Some((number, dtype)) if suits(dtype) => packer.add(value, number),
                Some((_, dtype)) => Err(self.mixed(dtype)),
                None => Err(self.misplaced(value, depth, index)),
            };
        };
        if length_of_array(value) == Some(side) {
            if side >= LONG_ROW
                && depth + 1 == self.shape.len()
                && suits(DType::F32)
                && let Some(row) = Flat::of_numbers(value, self.dtype).filter(|row| row.length == side)
            {
                return packer.add_row(value, &row);
            }
            for at in 0..side {
                self.walk(&item(value, at)?, depth + 1, index * side + at, packer)?;
            }
            return Ok(());
        }
        match Flat::of(value, self.asked)?.filter(|row| row.length == side && depth + 1 == self.shape.len()) {
            Some(row) if suits(row.element.dtype()) => packer.add_row(value, &row),
            Some(row) => Err(self.mixed(row.element.dtype())),
            None => Err(self.misplaced(value, depth, index)),
        }
    }

    fn mixed(&self, other: DType) -> crate::Error {
        error!(InvalidArgument, "the data mixes {} and {other} values. Give a dtype.", self.dtype)
    }

    fn misplaced(&self, value: &JsValue, depth: usize, index: u32) -> crate::Error {
        let found = sys::describe(value);
        if depth == 0 {
            return error!(InvalidArgument, "data must be a number, nested arrays or bytes, not {found}.");
        }
        let (outer, inner) = self.shape.split_at(depth);
        let (shape, place) = (Listed(&self.shape), super::elements::place(outer, index));
        let (fault, wanted) = match inner {
            [] if !value.is_object() => ("sparse or not numeric", "a number".into()),
            [] => ("ragged or not numeric", "a number".into()),
            _ => ("ragged", format!("an array of shape {}", Listed(inner))),
        };
        error!(
            InvalidArgument,
            "the data is {fault}: shape {shape} needs {wanted} at index {place}, not {found}."
        )
    }
}
