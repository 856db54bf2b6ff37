//! Sending each byte of a file to the buffer of its range, wherever the chunks happen to be cut.

use alloc::rc::Rc;

use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail, error};
use sluice_plan::element::{CHUNK_BYTES, Element, bits_of};

/// The bytes of a file that fill one buffer: a whole number of elements. Offsets count from the
/// file's start.
#[derive(Clone, Debug)]
pub(super) struct Range {
    /// Of its tensor.
    pub name: Rc<str>,
    /// Any but a plain one is converted to its dtype on the way.
    pub element: Element,
    pub start: u64,
    pub end: u64,
}

impl Range {
    /// Adds one range or more, each but the last of that many elements.
    pub fn cut(mut self, elements: u32, ranges: &mut Vec<Self>) {
        let step = u64::from(elements.max(1)) * self.element.bytes() as u64;
        while self.end - self.start > step {
            ranges.push(Self { end: self.start + step, ..self.clone() });
            self.start += step;
        }
        ranges.push(self);
    }

    pub fn buffer_bytes(&self) -> u64 {
        self.element.bytes_on_gpu((self.end - self.start) / self.element.bytes() as u64)
    }
}

/// One chunk, and the buffers that it goes to, which are numbered as the ranges are. Writes start on
/// a word, and end on one or with their buffer, so that none needs a kernel to mask its edges.
pub(super) trait Port {
    /// Copies the chunk's bytes from `at` into our memory.
    fn fetch(&mut self, at: u64, into: &mut [u8]) -> Result<()>;
    /// Writes `size` bytes of the chunk to a buffer, without passing through our memory.
    fn forward(&mut self, at: u64, size: u64, buffer: usize, to: u64) -> Result<()>;
    fn write(&mut self, bytes: &[u8], buffer: usize, to: u64) -> Result<()>;
}

#[derive(Default)]
pub(super) struct Router {
    /// The range that `position` is in or before.
    current: usize,
    position: u64,
    /// The bytes just before `position`: part of a word, or elements that wait to be converted.
    held: Vec<u8>,
    converted: Vec<u8>,
}

impl Router {
    /// The ranges come in the order of the file, and may leave gaps.
    pub fn new(ranges: &[Range]) -> Result<Self> {
        let mut reached = 0;
        for &Range { ref name, start, end, .. } in ranges {
            if start < reached || end < start {
                bail!(Format, "tensor \"{name}\" at [{start}, {end}] overlaps the data before {reached}.");
            }
            reached = end;
        }
        Ok(Self::default())
    }

    /// How many bytes it has taken.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Takes the next chunk, of `size` bytes. Those that lie in no range are ignored.
    pub fn route(&mut self, ranges: &[Range], size: u64, port: &mut dyn Port) -> Result<()> {
        let (first, last) = (self.position, self.position + size);
        while let Some(range) = ranges.get(self.current).filter(|it| it.start.max(self.position) < last) {
            self.position = self.position.max(range.start);
            let (at, offset) = (self.position - first, self.position - range.start);
            let (left, native) = (range.end - self.position, range.element.is_plain());
            let mut taken = left.min(size - at);
            if native && self.held.is_empty() && (taken == left || taken >= 4) {
                taken = if taken == left { left } else { taken & !3 };
                port.forward(at, taken, self.current, offset)?;
            } else {
                // Blocks are converted eight at a time.
                let eight = 8 * range.element.bytes();
                let (held, full) = (self.held.len(), if native { 4 } else { CHUNK_BYTES / eight * eight });
                taken = taken.min((full - held) as u64);
                // `resize` would write the zeros one by one.
                self.held.extend_from_slice(&vec![0; taken as usize]);
                port.fetch(at, &mut self.held[held..])?;
                if self.held.len() == full || taken == left {
                    self.release(range, offset - held as u64, port)?;
                }
            }
            self.position += taken;
            self.current += usize::from(taken == left);
        }
        self.position = last;
        Ok(())
    }

    /// Writes what is held, which came from `offset` in the range.
    fn release(&mut self, range: &Range, offset: u64, port: &mut dyn Port) -> Result<()> {
        let (element, width) = (range.element, range.element.bytes());
        if element.is_plain() {
            port.write(&self.held, self.current, offset)?;
        } else {
            let first = offset / width as u64;
            self.converted.clear();
            element
                .convert(&self.held, element.dtype(), &mut self.converted)
                .map_err(|index| misfit(range, bits_of(&self.held[index * width..]), first + index as u64))?;
            port.write(&self.converted, self.current, element.bytes_on_gpu(first))?;
        }
        self.held.clear();
        Ok(())
    }
}

/// Only 64-bit integers can fail to fit.
fn misfit(range: &Range, bits: u64, index: u64) -> Error {
    let negative = range.element == Element::I64 && (bits as i64) < 0;
    let (sign, size) = if negative { ("-", bits.wrapping_neg()) } else { ("", bits) };
    about(
        &range.name,
        &error!(OutOfRange, "{sign}{size} at index {index} does not fit {}.", range.element.dtype()),
    )
}

/// Refuses a file that has, or has reached, `actual` bytes where its header makes it `expected`.
pub(super) fn check_size(actual: u64, expected: u64) -> Result<()> {
    if actual < expected {
        bail!(Format, "truncated: it has {actual} bytes, and its header calls for {expected}.");
    } else if actual > expected {
        bail!(
            Format,
            "the header does not add up: there are trailing bytes after the {expected} it calls for."
        );
    }
    Ok(())
}

/// The error, with the tensor that it is about.
pub(super) fn about(tensor: &str, error: &Error) -> Error {
    error.about(format_args!("tensor \"{tensor}\""))
}
