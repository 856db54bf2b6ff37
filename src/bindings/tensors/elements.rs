//! JS numbers and typed arrays as the bytes of a dtype, made without growing wasm memory.

use js_sys::Symbol;
use wasm_bindgen::prelude::*;

use crate::runtime::access::{item, property};
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::HostBytes;
use crate::tensor::DType;
use crate::tensor::element::Element::{self, Native};
use crate::tensor::element::{CHUNK_BYTES, append};
use crate::tensor::shape::{Listed, Shape, count};
use sluice_base::prelude::*;
use sluice_error::{Code, Error, Result, bail};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Number)]
    fn number_of(bigint: &JsValue) -> f64;

    #[wasm_bindgen(js_name = Float32Array)]
    type Floats;
    #[wasm_bindgen(constructor, catch, js_class = "Float32Array")]
    fn rounding(typed: &JsValue) -> Thrown<Floats>;
    #[wasm_bindgen(js_name = Float64Array)]
    type Doubles;
    #[wasm_bindgen(constructor, catch, js_class = "Float64Array")]
    fn copying(numbers: &JsValue) -> Thrown<Doubles>;
}

const CLASSES: [(&str, Element); 12] = [
    ("Float32Array", Native(DType::F32)),
    ("Int32Array", Native(DType::I32)),
    ("Uint32Array", Native(DType::U32)),
    ("Uint8Array", Native(DType::U8)),
    ("Uint8ClampedArray", Native(DType::U8)),
    ("Float16Array", Native(DType::F16)),
    ("Float64Array", Element::F64),
    ("BigInt64Array", Element::I64),
    ("BigUint64Array", Element::U64),
    ("Int16Array", Element::I16),
    ("Uint16Array", Element::U16),
    ("Int8Array", Element::I8),
];

/// The value of a number, a boolean or a bigint, and the dtype that it has by default.
pub(super) fn scalar(value: &JsValue) -> Option<(f64, DType)> {
    if let Some(number) = value.as_f64() {
        Some((number, DType::F32))
    } else if let Some(flag) = value.as_bool() {
        Some((flag.into(), DType::Bool))
    } else {
        value.is_bigint().then(|| (number_of(value), DType::I32))
    }
}

/// The index along each axis of the element that comes `index`th.
pub(super) fn place(shape: &[u32], mut index: u32) -> String {
    if shape.len() < 2 {
        return format!("{index}");
    }
    let mut place = Shape::from(shape);
    for side in place.iter_mut().rev() {
        (*side, index) = (index % (*side).max(1), index / (*side).max(1));
    }
    format!("{}", Listed(&place))
}

/// A typed array, or raw bytes.
pub(super) struct Flat {
    bytes: HostBytes,
    pub element: Element,
    pub length: u32,
}

impl Flat {
    pub fn of(value: &JsValue, asked: Option<DType>) -> Result<Option<Self>> {
        let Some(bytes) = HostBytes::try_of(value)? else {
            return Ok(None);
        };
        // The tag holds across realms, and for subclasses such as Node's Buffer.
        let tag = property(value, &Symbol::to_string_tag())?.as_string().unwrap_or_default();
        let element = match (CLASSES.iter().find(|class| class.0 == tag), asked) {
            (Some((_, Element::U16)), Some(half @ (DType::F16 | DType::BF16))) => Native(half),
            (Some((_, Element::I8)), Some(DType::I8)) => Native(DType::I8),
            (Some(class), _) => class.1,
            (None, Some(DType::Bool)) => Element::Flag,
            (None, _) => Native(asked.unwrap_or(DType::F32)),
        };
        let (size, width) = (bytes.len(), element.bytes() as u64);
        if !size.is_multiple_of(width) {
            bail!(InvalidArgument, "{size} bytes are no whole number of {} elements.", element.dtype());
        }
        Ok(Some(Self { bytes, element, length: (size / width).min(u32::MAX.into()) as u32 }))
    }

    /// A plain array of finite numbers, copied by the engine, which is five times as fast as reading each from here.
    pub fn of_numbers(array: &JsValue, dtype: DType) -> Option<Self> {
        let is_finite = sys::get(&sys::get(&js_sys::global(), "Number"), "isFinite");
        // `every` passes over holes.
        let has_holes = sys::call(array, "includes", &[&JsValue::UNDEFINED]).ok()?.as_bool()?;
        (!has_holes && sys::call(array, "every", &[&is_finite]).ok()?.as_bool()?).then_some(())?;
        let typed: JsValue = if dtype == DType::F32 {
            Floats::rounding(array).ok()?.into()
        } else {
            Doubles::copying(array).ok()?.into()
        };
        Self::of(&typed, None).ok()?
    }

    /// Whether its bytes are already those of a tensor of `dtype`. Flags are if each is 0 or 1.
    fn is_stored_as(&self, dtype: DType) -> Result<bool> {
        if (self.element, dtype) != (Element::Flag, DType::Bool) {
            return Ok(self.element == Native(dtype));
        }
        let (mut chunk, mut bits) = (Vec::new(), 0);
        for start in (0..self.bytes.len()).step_by(CHUNK_BYTES) {
            chunk.resize((self.bytes.len() - start).min(CHUNK_BYTES as u64) as usize, 0);
            self.bytes.slice(start, chunk.len() as u64).copy_to(&mut chunk)?;
            bits = chunk.iter().fold(bits, |bits, byte| bits | byte);
        }
        Ok(bits <= 1)
    }
}

/// Gathers all the elements of a shape before any is written, so that a bad one spoils nothing.
pub(super) struct Packer<'a> {
    shape: &'a [u32],
    dtype: DType,
    /// The latest elements. A small tensor never leaves here.
    chunk: Vec<u8>,
    /// Room for all the elements on the JS heap, of which `moved` bytes are filled.
    whole: Option<HostBytes>,
    moved: u64,
}

impl<'a> Packer<'a> {
    pub fn new(shape: &'a [u32], dtype: DType) -> Self {
        Self { shape, dtype, chunk: Vec::new(), whole: None, moved: 0 }
    }

    /// `number` is what [`scalar`] makes of `value`.
    pub fn add(&mut self, value: &JsValue, number: f64) -> Result<()> {
        if !append(number, self.dtype, &mut self.chunk) {
            return Err(self.misfit(value));
        }
        self.make_room()
    }

    /// `row` is what [`Flat::of`] makes of `value`.
    pub fn add_row(&mut self, value: &JsValue, row: &Flat) -> Result<()> {
        let (mut done, mut source) = (0, Vec::new());
        while done < row.bytes.len() {
            let size = (row.bytes.len() - done).min(CHUNK_BYTES as u64);
            source.resize(size as usize, 0);
            row.bytes.slice(done, size).copy_to(&mut source)?;
            if row.element == Native(self.dtype) {
                self.chunk.extend_from_slice(&source);
            } else if let Err(index) = row.element.convert(&source, self.dtype, &mut self.chunk) {
                let index = done / row.element.bytes() as u64 + index as u64;
                return Err(self.misfit(&item(value, index as u32)?));
            }
            self.make_room()?;
            done += size;
        }
        Ok(())
    }

    /// Takes `flat` as all the elements: as it is, or converted by the engine, where either is right.
    pub fn add_all(&mut self, value: &JsValue, flat: &Flat) -> Result<()> {
        if flat.is_stored_as(self.dtype)? {
            self.whole = Some(flat.bytes.clone());
        } else if self.dtype == DType::F32
            && flat.bytes.len() > CHUNK_BYTES as u64
            && let Ok(floats) = Floats::rounding(value)
        {
            self.whole = HostBytes::try_of(&floats)?.filter(|floats| floats.len() == self.size());
        }
        if self.whole.is_some() { Ok(()) } else { self.add_row(value, flat) }
    }

    /// Calls `body` with the bytes of all the elements.
    pub fn lend<T>(mut self, body: &mut dyn FnMut(&HostBytes) -> Result<T>) -> Result<T> {
        match self.whole {
            None => HostBytes::with_slice(&self.chunk, body),
            Some(_) => body(&self.move_out()?),
        }
    }

    fn size(&self) -> u64 {
        u64::from(count(self.shape)) * u64::from(self.dtype.bytes())
    }

    fn make_room(&mut self) -> Result<()> {
        if self.chunk.len() >= CHUNK_BYTES {
            self.move_out()?;
        }
        Ok(())
    }

    /// Empties the chunk into the whole, and gives that.
    fn move_out(&mut self) -> Result<HostBytes> {
        let whole = self.whole.take().map_or_else(|| HostBytes::zeros(self.size()), Ok)?;
        let size = self.chunk.len() as u64;
        if size > 0 {
            HostBytes::with_slice(&self.chunk, |chunk| chunk.copy_into(&whole.slice(self.moved, size)))?;
        }
        self.moved += size;
        self.chunk.clear();
        Ok(self.whole.insert(whole).clone())
    }

    /// The error for `value`, which was to be the next element.
    fn misfit(&self, value: &JsValue) -> Error {
        let (dtype, shown) = (self.dtype, sys::describe(value));
        let index = (self.moved + self.chunk.len() as u64) / u64::from(dtype.bytes());
        let (code, fault) = match value.as_f64() {
            Some(number) if number.trunc() != number => {
                (Code::InvalidArgument, "is not a whole number, as needed for")
            }
            _ => (Code::OutOfRange, "does not fit"),
        };
        Error::new(
            code,
            format_args!("{shown} at index {} {fault} {dtype}.", place(self.shape, index as u32)),
        )
    }
}
