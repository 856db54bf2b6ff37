//! Reading a header, whose length nothing gives.
//!
//! A first pass only measures it, and is repeated on more of the file until it reaches the end. So no count
//! sizes anything before the bytes that it counts have been seen.

use js_sys::{Array, Map};
use wasm_bindgen::JsValue;

use crate::formats::kind::{Kind, TELLING_BYTES};
use crate::runtime::device::sys;
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail, error};
use sluice_plan::element::{Element, bits_of};
use sluice_plan::packing::Packing;
use sluice_plan::shape::{Listed, MOST_AXES, MOST_ELEMENTS};
use sluice_plan::{DType, Shape};

pub(super) const MOST_HEADER_BYTES: u64 = 100_000_000;
/// Of arrays within arrays.
const MOST_DEPTH: u32 = 16;

/// The types of tensors, by their numbers.
const TYPES: &str = "F32 F16 Q4_0 Q4_1 Q4_2 Q4_3 Q5_0 Q5_1 Q8_0 Q8_1 Q2_K Q3_K Q4_K Q5_K Q6_K Q8_K IQ2_XXS IQ2_XS \
    IQ3_XXS IQ1_S IQ4_NL IQ3_S IQ2_S IQ4_XS I8 I16 I32 I64 F64 IQ1_M BF16 Q4_0_4_4 Q4_0_4_8 Q4_0_8_8 TQ1_0 TQ2_0 \
    IQ4_NL_4_4 IQ4_NL_4_8 IQ4_NL_8_8 MXFP4 NVFP4 Q1_0";

const STRING: u64 = 8;
const ARRAY: u64 = 9;
/// The bytes of each type of value, or the least that a string or an array has.
const WIDTHS: [u8; 13] = [1, 1, 2, 2, 4, 4, 4, 1, 8, 12, 8, 8, 8];

/// One tensor of a file.
pub(super) struct Entry {
    pub name: String,
    /// Outermost first, which is the reverse of the file.
    pub shape: Shape,
    kind: u64,
    /// From the start of the data.
    pub offset: u64,
}

impl Entry {
    /// What it is made of.
    pub fn element(&self) -> Result<Element> {
        let name = TYPES.split(' ').nth(self.kind as usize).unwrap_or("unknown");
        let dtype = match (self.kind, Packing::named(name)) {
            (0, _) => DType::F32,
            (1, _) => DType::F16,
            (30, _) => DType::BF16,
            (_, Some(packing)) => {
                let weights = packing.format().weights;
                if !self.shape.last().unwrap_or(&1).is_multiple_of(weights) {
                    bail!(
                        Format,
                        "{name} has blocks of {weights}, which do not fill rows of shape {}.",
                        Listed(&self.shape)
                    );
                }
                return Ok(Element::Block(packing));
            }
            (kind, _) => bail!(
                Unsupported,
                "its type, {name} (number {kind}), is not supported. Use a file of Q4_K_M, Q5_K_M, Q6_K, Q8_0, Q4_0 \
                 or IQ4_XS, or leave the tensor out with `filter`."
            ),
        };
        Ok(Element::Native(dtype))
    }
}

pub(super) struct Header {
    pub metadata: Map,
    pub entries: Vec<Entry>,
    /// How many bytes it has. If that is more than were read, it has at least so many.
    pub length: u64,
}

/// Past the end it reads zeros, and after a fault nothing, so that its users need check only once.
struct Reader<'a> {
    bytes: &'a [u8],
    at: u64,
    /// Whether to make values of what is read.
    keeps: bool,
    fault: Option<Error>,
}

impl<'a> Reader<'a> {
    fn goes_on(&self) -> bool {
        self.at <= self.bytes.len() as u64 && self.fault.is_none()
    }

    fn refuse(&mut self, what: core::fmt::Arguments<'_>) {
        if self.goes_on() {
            self.fault = Some(error!(Format, "the header does not add up: {what}, before byte {}.", self.at));
        }
    }

    fn take(&mut self, size: u64) -> &'a [u8] {
        let start = self.at;
        if self.goes_on() {
            self.at = start.saturating_add(size);
        }
        if self.goes_on() { &self.bytes[start as usize..self.at as usize] } else { &[] }
    }

    fn number(&mut self, size: u8) -> u64 {
        bits_of(self.take(size.into()))
    }

    /// A count of things that each have at least `size` bytes. If those are not all here, it stops.
    fn count(&mut self, size: u8) -> u64 {
        let (count, here) = (self.number(8), self.at);
        self.take(count.saturating_mul(size.into()));
        if self.goes_on() {
            self.at = here;
        }
        count
    }

    fn text(&mut self) -> JsValue {
        let length = self.number(8);
        let bytes = self.take(length);
        if self.keeps { JsValue::from_utf8_lossy(bytes) } else { JsValue::UNDEFINED }
    }

    fn width(&mut self, kind: u64) -> u8 {
        WIDTHS.get(kind as usize).copied().unwrap_or_else(|| {
            self.refuse(format_args!("a value has the unknown type {kind}"));
            0
        })
    }

    fn value(&mut self, kind: u64, depth: u32) -> JsValue {
        if kind == ARRAY {
            if depth == MOST_DEPTH {
                self.refuse(format_args!("arrays are nested past the limit of {MOST_DEPTH}"));
            }
            let (kind, items) = (self.number(4), self.keeps.then(Array::new));
            let width = self.width(kind);
            let mut left = self.count(width);
            while left > 0 && self.goes_on() {
                let item = self.value(kind, depth + 1);
                items.as_ref().map(|items| items.push(&item));
                left -= 1;
            }
            return items.map_or(JsValue::UNDEFINED, Array::into);
        } else if kind == STRING {
            return self.text();
        }
        let width = self.width(kind);
        let (bits, spare) = (self.number(width), (64 - 8 * u32::from(width)) % 64);
        let signed = (bits << spare) as i64 >> spare;
        match kind {
            _ if !self.keeps => JsValue::UNDEFINED,
            6 => f64::from(f32::from_bits(bits as u32)).into(),
            12 => f64::from_bits(bits).into(),
            7 => (bits != 0).into(),
            11 if signed.unsigned_abs() >= 1 << 53 => signed.into(),
            10 if bits >= 1 << 53 => bits.into(),
            1 | 3 | 5 | 11 => (signed as f64).into(),
            _ => (bits as f64).into(),
        }
    }

    fn entry(&mut self) -> Entry {
        let (name, rank, mut shape) = (self.text(), self.number(4), Shape::new());
        if rank > MOST_AXES as u64 {
            self.refuse(format_args!("a tensor has {rank} axes, and the limit is {MOST_AXES}"));
        }
        for _ in 0..rank.min(MOST_AXES as u64) {
            let side = self.number(8);
            if side > MOST_ELEMENTS {
                self.refuse(format_args!("a tensor has a side of {side}, and the limit is {MOST_ELEMENTS}"));
            }
            shape.insert(0, side as u32);
        }
        Entry {
            name: name.as_string().unwrap_or_default(),
            shape,
            kind: self.number(4),
            offset: self.number(8),
        }
    }
}

/// Reads the header that `bytes` start with. Unless it `keeps` what it reads, that gives only a length.
pub(super) fn parse(bytes: &[u8], keeps: bool) -> Result<Header> {
    let mut reader = Reader { bytes, at: 0, keeps, fault: None };
    let (signature, version) = (reader.take(4), reader.number(4));
    if signature != b"GGUF" && !signature.is_empty() {
        let kind = Kind::of(bytes.get(..TELLING_BYTES as usize).unwrap_or(bytes));
        return Err(kind.unwrap_or(Kind::Other("a file that starts otherwise")).mistaken_for("GGUF"));
    } else if reader.goes_on() && !matches!(version, 2 | 3) {
        let order = if version.trailing_zeros() >= 24 && version > 0 { ", and is big-endian" } else { "" };
        let version = if order.is_empty() { version } else { version >> 24 };
        bail!(Unsupported, "it is GGUF of version {version}{order}. Only little-endian 2 and 3 are read.");
    }
    let (tensors, pairs) = (reader.count(24), reader.count(13));
    let (metadata, mut entries) = (Map::new(), Vec::new());
    for at in 0..pairs.saturating_add(tensors) {
        if !reader.goes_on() {
            break;
        } else if at < pairs {
            let (key, kind) = (reader.text(), reader.number(4));
            let value = reader.value(kind, 0);
            if keeps && metadata.set(&key, &value).size() == at as u32 {
                reader.refuse(format_args!("the key \"{}\" comes twice", sys::message(&key)));
            }
        } else {
            let entry = reader.entry();
            if keeps {
                sluice_error::room::check()?;
                entries.push(entry);
            }
        }
    }
    reader.fault.map_or(Ok(Header { metadata, entries, length: reader.at }), Err)
}
