//! Sending each byte of a file's data to its tensor, wherever the chunks happen to be cut.

use super::header::Entry;
use sluice_error::{Error, Result, error};
use sluice_plan::element::{CHUNK_BYTES, Element, bits_of};

/// One chunk, and the tensors that it goes to. Writes start on a word, and end on one or with
/// their tensor, so that none needs a kernel to mask its edges.
pub(super) trait Port {
    /// Copies the chunk's bytes from `at` into our memory.
    fn fetch(&mut self, at: u64, into: &mut [u8]) -> Result<()>;
    /// Writes `size` bytes of the chunk to a tensor, without passing through our memory.
    fn forward(&mut self, at: u64, size: u64, tensor: usize, to: u64) -> Result<()>;
    fn write(&mut self, bytes: &[u8], tensor: usize, to: u64) -> Result<()>;
}

pub(super) struct Router<'a> {
    /// As [`super::header::arrange`] gives them.
    entries: &'a [&'a Entry],
    tensor: usize,
    position: u64,
    /// The bytes just before `position`: part of a word, or elements that wait to be converted.
    held: Vec<u8>,
    converted: Vec<u8>,
}

impl<'a> Router<'a> {
    pub fn new(entries: &'a [&'a Entry]) -> Self {
        Self { entries, tensor: 0, position: 0, held: Vec::new(), converted: Vec::new() }
    }

    /// Takes the next chunk, of `size` bytes. Any that lie past the last tensor are ignored.
    pub fn route(&mut self, size: u64, port: &mut dyn Port) -> Result<()> {
        let mut at = 0;
        while let Some(entry) = self.entries.get(self.tensor).filter(|_| at < size) {
            let (left, native) = (entry.end - self.position, matches!(entry.element, Element::Native(_)));
            let mut taken = left.min(size - at);
            if native && self.held.is_empty() && (taken == left || taken >= 4) {
                taken = if taken == left { left } else { taken & !3 };
                port.forward(at, taken, self.tensor, self.position - entry.start)?;
            } else {
                let (held, full) = (self.held.len(), if native { 4 } else { CHUNK_BYTES });
                taken = taken.min((full - held) as u64);
                self.held.resize(held + taken as usize, 0);
                port.fetch(at, &mut self.held[held..])?;
                if self.held.len() == full || taken == left {
                    self.release(entry, self.position - held as u64 - entry.start, port)?;
                }
            }
            at += taken;
            self.position += taken;
            self.tensor += usize::from(taken == left);
        }
        Ok(())
    }

    /// Writes what is held, which came from `offset` in the entry's data.
    fn release(&mut self, entry: &Entry, offset: u64, port: &mut dyn Port) -> Result<()> {
        let (element, width) = (entry.element, entry.element.bytes());
        if let Element::Native(_) = element {
            port.write(&self.held, self.tensor, offset)?;
        } else {
            let first = offset / width as u64;
            self.converted.clear();
            element
                .convert(&self.held, element.dtype(), &mut self.converted)
                .map_err(|index| misfit(entry, bits_of(&self.held[index * width..]), first + index as u64))?;
            port.write(&self.converted, self.tensor, first * u64::from(element.dtype().bytes()))?;
        }
        self.held.clear();
        Ok(())
    }
}

/// Only 64-bit integers can fail to fit.
fn misfit(entry: &Entry, bits: u64, index: u64) -> Error {
    let negative = entry.element == Element::I64 && (bits as i64) < 0;
    let (sign, size) = if negative { ("-", bits.wrapping_neg()) } else { ("", bits) };
    let (name, dtype) = (&entry.name, entry.element.dtype());
    error!(OutOfRange, "tensor \"{name}\": {sign}{size} at index {index} does not fit {dtype}.")
}
