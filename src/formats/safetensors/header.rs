//! The entries of a header, and the checks that they add up to the file.

use alloc::collections::BinaryHeap;

use sluice_base::prelude::*;
use sluice_error::{Result, bail};
use sluice_plan::element::Element::{self, Native};
use sluice_plan::shape::Listed;
use sluice_plan::{DType, Shape};

const DTYPES: [(&str, Element); 15] = [
    ("F64", Element::F64),
    ("F32", Native(DType::F32)),
    ("F16", Native(DType::F16)),
    ("BF16", Native(DType::BF16)),
    ("F8_E4M3", Element::F8E4M3),
    ("F8_E5M2", Element::F8E5M2),
    ("I64", Element::I64),
    ("I32", Native(DType::I32)),
    ("I16", Element::I16),
    ("I8", Element::I8),
    ("U64", Element::U64),
    ("U32", Native(DType::U32)),
    ("U16", Element::U16),
    ("U8", Native(DType::U8)),
    ("BOOL", Element::Flag),
];

/// One tensor of a file. Its offsets count from the end of the header.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub name: String,
    pub element: Element,
    /// It fits the offsets, but may be too large for a tensor.
    pub shape: Shape,
    pub start: u64,
    pub end: u64,
    /// If not, only its name and its offsets mean anything.
    pub wanted: bool,
}

impl Entry {
    pub fn new(name: String, dtype: &str, sides: &[u64], [start, end]: [u64; 2]) -> Result<Self> {
        let Some(&(_, element)) = DTYPES.iter().find(|known| known.0 == dtype) else {
            bail!(
                Format,
                "tensor \"{name}\" has the unsupported dtype {dtype}. Save it as F32, F16 or BF16, or \
                 leave it out with `filter`."
            );
        };
        let (mut shape, mut bytes) = (Shape::new(), element.bytes() as u64);
        for &side in sides {
            shape.push(side.min(u32::MAX.into()) as u32);
            bytes = bytes.saturating_mul(side);
        }
        if end.checked_sub(start) != Some(bytes) {
            bail!(
                Format,
                "the header does not add up: size mismatch in tensor \"{name}\": {dtype} of shape {} takes \
                 {bytes} bytes, but its data_offsets are [{start}, {end}].",
                Listed(sides)
            );
        }
        Ok(Self { name, element, shape, start, end, wanted: true })
    }

    /// One that is passed over, and so may have any dtype and shape.
    pub fn unwanted(name: String, offsets @ [start, end]: [u64; 2]) -> Result<Self> {
        Ok(Self { wanted: false, ..Self::new(name, "U8", &[end.saturating_sub(start)], offsets)? })
    }
}

/// The entries in the order of their data, which they must tile from its first byte.
pub(super) fn arrange(entries: &[Entry]) -> Result<Vec<&Entry>> {
    // A heap, because the standard sorts are several times its size in wasm.
    let mut heap = BinaryHeap::new();
    for (index, entry) in entries.iter().enumerate() {
        heap.push(core::cmp::Reverse([entry.start, entry.end, index as u64]));
    }
    let (mut arranged, mut end) = (Vec::new(), 0);
    while let Some(first) = heap.pop() {
        let entry @ Entry { name, start, .. } = &entries[first.0[2] as usize];
        if *start != end {
            let fault = if *start < end { "overlaps" } else { "leaves a gap after" };
            bail!(
                Format,
                "the header does not add up: tensor \"{name}\" starts at {start}, and so {fault} the data \
                 before it, which ends at {end}."
            );
        }
        end = entry.end;
        arranged.push(entry);
    }
    Ok(arranged)
}
