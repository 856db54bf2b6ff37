//! One call of a loader: the tensors that its files have, and the buffers that their chunks fill.
//!
//! It waits for nothing. js/source/ asks what it needs next, gets that, and hands it over.

use alloc::rc::Rc;

use js_sys::Function;
use wasm_bindgen::JsValue;

use super::router::{Port, Range, Router, about, check_size};
use crate::runtime::device::sys::Thrown;
use crate::runtime::memory::HostBytes;
use crate::runtime::{Buffer, Gpu};
use crate::tensor::{Shape, Tensor, elements_per_part};
use sluice_base::prelude::*;
use sluice_error::Result;
use sluice_plan::element::Element;
use sluice_plan::packing::Packing;
use sluice_plan::shape::count;

/// A new buffer counts as this many bytes of a file. Until WebGPU has vouched for it, it holds promises and
/// closures, and with a great many of those the collector takes most of the time.
const BYTES_A_BUFFER: u64 = 32 << 10;
/// The most buffers that one chunk makes.
const MOST_NEW_BUFFERS: usize = 256;

/// The start of a file, as far as it has been read.
pub(crate) struct Head<'a> {
    pub bytes: HostBytes,
    /// How many bytes were asked for. Fewer came if the file has no more.
    pub asked: u64,
    /// Of the whole file, where that is known.
    pub size: Option<u64>,
    /// Says of a tensor's name whether to load it.
    pub filter: &'a Function,
}

impl Head<'_> {
    pub(super) fn wants(&self, name: &JsValue) -> Thrown<bool> {
        Ok(self.filter.call1(&JsValue::UNDEFINED, name)?.is_truthy())
    }
}

/// What a format makes of a [`Head`].
pub(crate) enum Opening {
    /// It needs the first so many bytes.
    Longer(u64),
    /// The file is this index of shards.
    Index(JsValue),
    /// The load is ready for the file's chunks, up to `end`. The file has `data` bytes of tensors, and `later`
    /// ones are expected of the files after it.
    Ready { end: u64, data: u64, later: u64 },
}

struct Planned {
    name: Rc<str>,
    shape: Shape,
    element: Element,
    /// How many of the buffers it has.
    parts: usize,
}

fn packing_of(element: Element) -> Option<Packing> {
    if let Element::Block(packing) = element { Some(packing) } else { None }
}

pub(crate) struct Load {
    tensors: Vec<Planned>,
    /// The buffers of the files that are done.
    filled: Vec<Buffer>,
    targets: Targets,
    router: Router,
    /// Where reading the file stops, and whether it must end there.
    end: u64,
    to_the_end: bool,
}

impl Load {
    pub fn new(gpu: Rc<Gpu>) -> Self {
        let (tensors, filled, ranges, buffers, router) = Default::default();
        Self { tensors, filled, targets: Targets { gpu, ranges, buffers }, router, end: 0, to_the_end: false }
    }

    /// Adds a tensor whose data is at `start` in the next file, after that of those added so far.
    pub(super) fn add(&mut self, name: &str, shape: &Shape, element: Element, start: u64) -> Result<()> {
        let (Targets { gpu, ranges, .. }, packing) = (&mut self.targets, packing_of(element));
        let elements = elements_per_part(gpu, shape, element.dtype(), packing)?;
        let (name, before) = (Rc::<str>::from(name), ranges.len());
        let weights = packing.map_or(1, |packing| packing.format().weights);
        let end = start + u64::from(count(shape) / weights) * element.bytes() as u64;
        Range { name: name.clone(), element, start, end }.cut(elements / weights, ranges);
        self.tensors.push(Planned { name, shape: shape.clone(), element, parts: ranges.len() - before });
        Ok(())
    }

    /// A file whose `size` is given is read to its end, which must be there. Any other is read only as far as its
    /// last tensor. This gives how far.
    pub(super) fn begin_file(&mut self, size: Option<u64>) -> Result<u64> {
        let ranges = &self.targets.ranges;
        (self.router, self.to_the_end) = (Router::new(ranges)?, size.is_some());
        self.end = size.unwrap_or(ranges.last().map_or(0, |last| last.end));
        Ok(self.end)
    }

    /// The most bytes that the next chunk may have.
    pub fn room(&self) -> u64 {
        let (Targets { ranges, buffers, .. }, position) = (&self.targets, self.router.position());
        match ranges.get(buffers.len() + MOST_NEW_BUFFERS) {
            Some(later) if later.start > position => later.start - position,
            _ if self.to_the_end => u64::MAX,
            _ => self.end - position,
        }
    }

    /// Sends a chunk to its buffers, and gives what that costs the GPU, in bytes.
    pub fn take(&mut self, chunk: HostBytes) -> Result<u64> {
        let (length, made, ranges) = (chunk.len(), self.targets.buffers.len(), &self.targets.ranges);
        check_size((self.router.position() + length).max(self.end), self.end)?;
        let inlet = &mut Inlet { gpu: &self.targets.gpu, ranges, buffers: &mut self.targets.buffers, chunk };
        self.router.route(ranges, length, inlet)?;
        Ok(length + (self.targets.buffers.len() - made) as u64 * BYTES_A_BUFFER)
    }

    pub fn end_file(&mut self) -> Result<()> {
        let Targets { gpu, ranges, buffers } = &mut self.targets;
        check_size(self.router.position(), self.end)?;
        allocate(gpu, ranges, buffers)?;
        ranges.clear();
        self.filled.append(buffers);
        Ok(())
    }

    /// The tensors, in the order of their data. It is for when the GPU has all of that, and fails for the first
    /// tensor whose buffer did not get it.
    pub fn finish(&mut self) -> Result<Vec<(Rc<str>, Tensor)>> {
        let (mut buffers, mut tensors) = (self.filled.drain(..), Vec::new());
        for Planned { name, shape, element, parts } in &self.tensors {
            let parts: Vec<_> = buffers.by_ref().take(*parts).collect();
            parts.iter().try_for_each(Buffer::check_contents).map_err(|error| about(name, &error))?;
            tensors
                .push((name.clone(), Tensor::loaded(parts, shape, element.dtype(), packing_of(*element))?));
        }
        Ok(tensors)
    }
}

/// The buffers of one file. They are made as their data comes, so a header that lies costs at most one.
struct Targets {
    gpu: Rc<Gpu>,
    ranges: Vec<Range>,
    buffers: Vec<Buffer>,
}

/// Makes sure of a buffer for each of `ranges`.
fn allocate(gpu: &Rc<Gpu>, ranges: &[Range], buffers: &mut Vec<Buffer>) -> Result<()> {
    while let Some(range) = ranges.get(buffers.len()) {
        let buffer = gpu.upload_target(range.buffer_bytes(), Some(&range.name));
        buffers.push(buffer.map_err(|error| about(&range.name, &error))?);
    }
    Ok(())
}

/// A chunk on its way to the buffers of its file.
struct Inlet<'a> {
    gpu: &'a Rc<Gpu>,
    ranges: &'a [Range],
    buffers: &'a mut Vec<Buffer>,
    chunk: HostBytes,
}

impl Inlet<'_> {
    fn send(&mut self, bytes: &HostBytes, buffer: usize, to: u64) -> Result<()> {
        allocate(self.gpu, &self.ranges[..=buffer], self.buffers)?;
        self.buffers[buffer].write_host(to, bytes)
    }
}

impl Port for Inlet<'_> {
    fn fetch(&mut self, at: u64, into: &mut [u8]) -> Result<()> {
        self.chunk.slice(at, into.len() as u64).copy_to(into)
    }

    fn forward(&mut self, at: u64, size: u64, buffer: usize, to: u64) -> Result<()> {
        self.send(&self.chunk.slice(at, size), buffer, to)
    }

    fn write(&mut self, bytes: &[u8], buffer: usize, to: u64) -> Result<()> {
        HostBytes::with_slice(bytes, |bytes| self.send(bytes, buffer, to))
    }
}
