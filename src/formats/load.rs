//! One call of a loader: streaming ranges of its files into buffers, with progress and a filter.

use alloc::rc::Rc;

use js_sys::{Array, Function, Map, Reflect};
use wasm_bindgen::prelude::*;

use super::router::{Port, Range, Router, about, check_size};
use super::source::Source;
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::HostBytes;
use crate::runtime::{Buffer, Gpu, Pending};
use sluice_base::prelude::*;
use sluice_error::{Result, error};

/// The browser keeps a copy of each write until the GPU has it, so a source that is faster than the
/// GPU is held back to two stretches of this many bytes.
const STRETCH_BYTES: u64 = 32 << 20;
/// A larger chunk is taken in pieces, between which it can report progress, wait or be aborted.
const PIECE_BYTES: u64 = 8 << 20;
/// A new buffer counts as this many bytes of a stretch or a piece. Until WebGPU has vouched for it, it
/// holds promises and closures, and with a great many of those the collector takes most of the time.
const BYTES_A_BUFFER: u64 = 32 << 10;

pub(crate) struct Load {
    pub gpu: Rc<Gpu>,
    on_progress: JsValue,
    filter: JsValue,
    /// What the filter said of each name.
    answers: Map,
    /// The bytes of the files that are done.
    loaded: u64,
    /// The bytes that progress expects of the files after the one being streamed.
    pub(super) promised: u64,
    /// Settles when the GPU has the last full stretch.
    behind: Option<Pending<()>>,
    stretch: u64,
}

impl Load {
    /// Each callback is a function, or undefined.
    pub fn new(gpu: Rc<Gpu>, on_progress: JsValue, filter: JsValue) -> Self {
        Self {
            gpu,
            on_progress,
            filter,
            answers: Map::new(),
            loaded: 0,
            promised: 0,
            behind: None,
            stretch: 0,
        }
    }

    /// Whether to load the tensor. The filter is asked once for each name, and what it throws passes.
    pub(super) fn wants(&self, name: &JsValue) -> Thrown<bool> {
        let Some(filter) = given(&self.filter) else { return Ok(true) };
        if let Some(known) = self.answers.get(name).as_bool() {
            return Ok(known);
        }
        let answer = Reflect::apply(filter, &JsValue::UNDEFINED, &Array::of1(name))?;
        if answer.is_object() && sys::get(&answer, "then").is_function() {
            drop(sys::settle(Ok(answer)));
            return Err(error!(InvalidArgument, "filter returned a promise. It must be synchronous.").into());
        }
        self.answers.set(name, &answer.is_truthy().into());
        Ok(answer.is_truthy())
    }

    /// Gives a buffer for each of `ranges`, to be trusted after [`Self::finish`]. A file whose `size` is
    /// given is read to its end, which must be there. Any other is read only as far as the last range.
    pub(super) async fn stream(
        &mut self,
        source: &Source,
        ranges: &[Range<'_>],
        size: Option<u64>,
    ) -> Thrown<Vec<Buffer>> {
        let mut router = Router::new(ranges).map_err(|error| source.blame(error))?;
        let end = size.unwrap_or(ranges.last().map_or(0, |last| last.end));
        let (gpu, mut position) = (self.gpu.clone(), 0);
        let mut targets = Targets { gpu: &gpu, ranges, buffers: Vec::new() };
        loop {
            self.report(position, end)?;
            source.check_wanted()?;
            let made = targets.buffers.len();
            let most = match ranges.get(made + (PIECE_BYTES / BYTES_A_BUFFER) as usize) {
                Some(later) if later.start > position => PIECE_BYTES.min(later.start - position),
                _ if size.is_some() => PIECE_BYTES,
                _ => PIECE_BYTES.min(end - position),
            };
            let Some(chunk) = (if most > 0 { source.next(most).await? } else { None }) else { break };
            let length = chunk.len();
            position += length;
            check_size(position.max(end), end)
                .and_then(|()| router.route(length, &mut Inlet { targets: &mut targets, chunk }))
                .map_err(|error| source.blame(error))?;
            self.keep_pace(length + (targets.buffers.len() - made) as u64 * BYTES_A_BUFFER).await?;
        }
        check_size(position, end)
            .and_then(|()| targets.allocate(ranges.len()))
            .map_err(|error| source.blame(error))?;
        self.loaded += end;
        Ok(targets.buffers)
    }

    /// Waits until the GPU has all the data, and fails for the first tensor whose buffer did not get it.
    pub(super) async fn finish(&self, tensors: impl Iterator<Item = (&str, &Buffer)>) -> Result<()> {
        self.gpu.drain().await?;
        for (name, buffer) in tensors {
            buffer.check_contents().map_err(|error| about(name, &error))?;
        }
        Ok(())
    }

    async fn keep_pace(&mut self, bytes: u64) -> Result<()> {
        self.stretch += bytes;
        if self.stretch >= STRETCH_BYTES {
            self.stretch = 0;
            if let Some(earlier) = self.behind.replace(self.gpu.drain()) {
                earlier.await?;
            }
        }
        Ok(())
    }

    fn report(&self, position: u64, size: u64) -> Thrown<()> {
        if let Some(on_progress) = given(&self.on_progress) {
            let (loaded, total) = (self.loaded + position, self.loaded + size + self.promised);
            let arguments = Array::of2(&(loaded as f64).into(), &(total as f64).into());
            Reflect::apply(on_progress, &JsValue::UNDEFINED, &arguments)?;
        }
        Ok(self.gpu.alive()?)
    }
}

fn given(callback: &JsValue) -> Option<&Function> {
    callback.is_function().then(|| callback.unchecked_ref())
}

/// The buffers of one file. They are made as their data comes, so a header that lies costs at most one.
struct Targets<'a> {
    gpu: &'a Rc<Gpu>,
    ranges: &'a [Range<'a>],
    buffers: Vec<Buffer>,
}

impl Targets<'_> {
    /// Makes sure of the first `count`.
    fn allocate(&mut self, count: usize) -> Result<()> {
        while let Some(range) = self.ranges[..count].get(self.buffers.len()) {
            let buffer = self.gpu.upload_target(range.buffer_bytes(), Some(range.name));
            self.buffers.push(buffer.map_err(|error| about(range.name, &error))?);
        }
        Ok(())
    }

    fn write(&mut self, bytes: &HostBytes, buffer: usize, to: u64) -> Result<()> {
        self.allocate(buffer + 1)?;
        self.buffers[buffer].write_host(to, bytes)
    }
}

/// A chunk on its way to the buffers of its file.
struct Inlet<'a, 'b> {
    targets: &'a mut Targets<'b>,
    chunk: HostBytes,
}

impl Port for Inlet<'_, '_> {
    fn fetch(&mut self, at: u64, into: &mut [u8]) -> Result<()> {
        self.chunk.slice(at, into.len() as u64).copy_to(into)
    }

    fn forward(&mut self, at: u64, size: u64, buffer: usize, to: u64) -> Result<()> {
        self.targets.write(&self.chunk.slice(at, size), buffer, to)
    }

    fn write(&mut self, bytes: &[u8], buffer: usize, to: u64) -> Result<()> {
        HostBytes::with_slice(bytes, |bytes| self.targets.write(bytes, buffer, to))
    }
}
