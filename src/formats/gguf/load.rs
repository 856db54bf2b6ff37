//! Making a load ready for a file, and for the others of a split model.

use alloc::collections::BinaryHeap;
use core::cmp::Reverse;

use js_sys::Map;
use wasm_bindgen::JsValue;

use super::header::{Entry, MOST_HEADER_BYTES, parse};
use crate::formats::router::{about, check_size};
use crate::formats::{Head, Load, Opening};
use crate::runtime::device::sys::Thrown;
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error, room};
use sluice_plan::shape::count;

/// How much of a file is worth trying first.
const FIRST_BYTES: u64 = 1 << 16;

/// How much to ask for next, of a file whose header has `length` bytes or more, and is longer than `head`.
fn longer(head: &Head<'_>, length: u64) -> Result<u64> {
    let size = if head.bytes.len() < head.asked { head.bytes.len() } else { head.size.unwrap_or(length) };
    check_size(size.min(length), length)?;
    if length > MOST_HEADER_BYTES {
        bail!(Format, "its header calls for {length} bytes or more, and the limit is {MOST_HEADER_BYTES}.");
    }
    Ok(length.max(2 * head.asked).clamp(FIRST_BYTES, MOST_HEADER_BYTES))
}

/// A number in the metadata, which must be whole, and from `least` to below 2³².
fn setting(metadata: &Map, key: &str, least: u32, default: u32) -> Result<u32> {
    let value = metadata.get(&key.into());
    match value.as_f64() {
        _ if value.is_undefined() => Ok(default),
        Some(number) if f64::from(number as u32) == number && number as u32 >= least => Ok(number as u32),
        _ => bail!(Format, "the header does not add up: {key} must be a whole number, {least} or more."),
    }
}

#[derive(Default)]
pub(crate) struct Model {
    /// Of its first file.
    metadata: Map,
    /// Of all its tensors, wanted or not.
    names: Map,
    files: u32,
    opened: u32,
}

fn add(load: &mut Load, entry: &Entry, data: u64, alignment: u64) -> Result<()> {
    let (element, offset) = (entry.element()?, entry.offset);
    if !offset.is_multiple_of(alignment) || offset >= 1 << 52 {
        bail!(
            Format,
            "its offset of {offset} is not a multiple of the alignment, {alignment}, within a file."
        );
    }
    load.add(&entry.name, &entry.shape, element, data + offset)
}

impl Model {
    /// For its next file.
    pub fn open(&mut self, load: &mut Load, head: &Head<'_>) -> Thrown<Opening> {
        room::ensure(2 * head.bytes.len() as usize)?;
        let bytes = head.bytes.to_vec()?;
        let length = parse(&bytes, false)?.length;
        if length > head.bytes.len() {
            return Ok(Opening::Longer(longer(head, length)?));
        }
        let (header, mut wanted) = (parse(&bytes, true)?, BinaryHeap::new());
        for (index, entry) in header.entries.iter().enumerate() {
            let name = JsValue::from(&entry.name);
            if self.names.has(&name) {
                return Err(about(&entry.name, &error!(Format, "it is listed twice.")).into());
            }
            self.names.set(&name, &name);
            if head.wants(&name)? {
                wanted.push(Reverse([entry.offset, count(&entry.shape).min(1).into(), index as u64]));
            }
        }
        self.opened += 1;
        let alignment = self.check(&header.metadata, self.opened)?;
        while let Some(Reverse([.., index])) = wanted.pop() {
            let entry = &header.entries[index as usize];
            add(load, entry, length.next_multiple_of(alignment), alignment)
                .map_err(|error| about(&entry.name, &error))?;
        }
        let end = load.begin_file(None)?;
        check_size(head.size.unwrap_or(end).min(end), end)?;
        // The files of a split model are of much the same size.
        let later = end.saturating_mul((self.files - self.opened).into()).min(1 << 52);
        Ok(Opening::Ready { end, data: end, later })
    }

    /// Gives the alignment of a file's data.
    fn check(&mut self, metadata: &Map, number: u32) -> Result<u64> {
        // Files that were merged into one say 0.
        let files = setting(metadata, "split.count", 0, 1)?.max(1);
        let own = u64::from(setting(metadata, "split.no", 0, 0)?) + 1;
        if number == 1 {
            (self.metadata, self.files) = (metadata.clone(), files);
        }
        if (own, files) != (number.into(), self.files) {
            bail!(
                Format,
                "it is file {own} of {files} of a split model, where file {number} of {} is needed.",
                self.files
            );
        }
        setting(metadata, "general.alignment", 1, 32).map(u64::from)
    }

    /// The name of its next file, if it has one, from that of the first.
    pub fn next_file(&self, first: &str) -> Result<Option<String>> {
        let suffix = |number: u32| format!("-{number:05}-of-{:05}.gguf", self.files);
        if self.opened >= self.files {
            return Ok(None);
        }
        match first.strip_suffix(&*suffix(1)) {
            Some(stem) => Ok(Some(["./", stem, &suffix(self.opened + 1)].concat())),
            None => bail!(
                Format,
                "it is the first file of a split model. To find the others, load it by a URL or path that ends in {}.",
                suffix(1)
            ),
        }
    }

    /// Its metadata, if it has all its tensors.
    pub fn finish(&self) -> Result<&JsValue> {
        let found = self.names.size();
        let listed = setting(&self.metadata, "split.tensors.count", 0, found)?;
        if listed != found {
            bail!(Format, "the model does not add up: it has {found} tensors, and should have {listed}.");
        }
        Ok(&self.metadata)
    }
}
