//! Writes, copies and fills, at any byte offset and length.
//!
//! WebGPU moves only whole words. The rest is done by two small kernels that mask their edges.

use std::ops::Range;
use std::rc::Rc;

use super::block::{Block, usage};
use super::buffer::{Access, Buffer};
use super::device::{Filters, Verdict, sys};
use super::gpu::Gpu;
use super::kernel::{Grid, Pipeline, Resource, Shader};
use super::memory::HostBytes;
use super::queue::{Command, Subject};
use super::range::{Words, whole_words};
use sluice_error::Result;
use sluice_wgsl::BindingKind::{Read, ReadWrite, Uniform};

/// A write of up to this many bytes, to a buffer that the open batch uses, rides in the batch.
pub(super) const STAGED_BYTES: u64 = 4096;
/// From this size a write can plausibly fail for want of memory, and an error scope costs little.
const SCOPED_BYTES: u64 = 256 << 10;
/// The bytes per dispatch of the edge kernels: within the default binding size and grid.
const KERNEL_BYTES: u64 = 32 << 20;
const KERNEL_THREADS: u64 = 256;

impl Buffer {
    /// Writes `data` at `offset`, in program order with everything else.
    pub fn write<T: bytemuck::NoUninit>(&self, offset: u64, data: &[T]) -> Result<()> {
        HostBytes::with_slice(bytemuck::cast_slice(data), |bytes| self.write_host(offset, bytes))
    }

    pub(crate) fn write_host(&self, offset: u64, bytes: &HostBytes) -> Result<()> {
        let gpu = self.gpu();
        self.check(gpu, usage::COPY_DST)?;
        let range = self.range(offset, bytes.len())?;
        if range.is_empty() {
            return Ok(());
        }
        let Words { head, middle, tail } = Words::of(&range);
        // The rest of the last word is nobody's, so it can be written with the tail.
        let padded = range.end == self.size();
        if !head.is_empty() || !(tail.is_empty() || padded) {
            self.check(gpu, usage::STORAGE)?;
        }
        let whole = self.access_to_write(&range);
        self.prepare(whole)?;

        let part = |part: &Range<u64>| bytes.slice(part.start - offset, part.end - part.start);
        let word = |edge: &Range<u64>| -> Result<[u8; 4]> {
            let (mut word, at) = ([0; 4], (edge.start % 4) as usize);
            part(edge).copy_to(&mut word[at..at + (edge.end - edge.start) as usize])?;
            Ok(word)
        };
        let mut access = whole;
        if !middle.is_empty() {
            gpu.write_words(self.block(), middle.start, &part(&middle), access)?;
            access = Access::Write;
        }
        if !tail.is_empty() && padded {
            let write = |word: &HostBytes| gpu.write_words(self.block(), tail.start, word, access);
            HostBytes::with_slice(&word(&tail)?, write)?;
        } else if !tail.is_empty() {
            self.fill_range(&tail, u32::from_le_bytes(word(&tail)?))?;
        }
        if !head.is_empty() {
            self.fill_range(&head, u32::from_le_bytes(word(&head)?))?;
        }
        self.overwritten();
        gpu.count(|stats| stats.uploaded_bytes += bytes.len());
        Ok(())
    }

    /// Copies `size` bytes at `from` to `target` at `to`. The ranges may overlap.
    pub fn copy_to(&self, from: u64, target: &Buffer, to: u64, size: u64) -> Result<()> {
        let gpu = self.gpu();
        self.check(gpu, 0)?;
        target.check(gpu, 0)?;
        let (source, range) = (self.range(from, size)?, target.range(to, size)?);
        let padded = source.end == self.size() && range.end == target.size();
        let aligned = (from | to).is_multiple_of(4) && (size.is_multiple_of(4) || padded);
        self.check(gpu, if aligned { usage::COPY_SRC } else { usage::STORAGE })?;
        target.check(gpu, if aligned { usage::COPY_DST } else { usage::STORAGE })?;
        if size == 0 {
            return Ok(());
        }
        if Rc::ptr_eq(self.block(), target.block()) {
            // WebGPU refuses a copy within one buffer, even between ranges that do not meet.
            // The rest of a last word may travel on with it, so that must be zeros.
            let between = if size.is_multiple_of(4) { gpu.scratch(size) } else { gpu.zeros(size, None) }?;
            self.copy_to(from, &between, 0, size)?;
            return between.copy_to(0, target, to, size);
        }
        if !aligned {
            return self.copy_bytes(from, target, &range);
        }
        let access = target.access_to_write(&range);
        self.prepare(Access::Read)?;
        target.prepare(access)?;
        target.overwritten();
        let (source, target) = (self.block().clone(), target.block().clone());
        gpu.push(Command::Copy { source, from, target, to, size: whole_words(size), access });
        Ok(())
    }

    /// Repeats the four little-endian bytes of `pattern` through the buffer, on the GPU.
    pub fn fill(&self, pattern: u32) -> Result<()> {
        self.check(self.gpu(), if pattern == 0 { usage::COPY_DST } else { usage::STORAGE })?;
        if pattern != 0 || self.size() == 0 {
            return self.fill_range(&(0..self.size()), pattern);
        }
        self.prepare(Access::Overwrite)?;
        self.overwritten();
        let (block, size) = (self.block().clone(), whole_words(self.size()));
        self.gpu().push(Command::Clear { block, size });
        Ok(())
    }

    fn fill_range(&self, range: &Range<u64>, pattern: u32) -> Result<()> {
        let fill = edge_kernel(self.gpu(), "sluice fill", include_str!("fill.wgsl"), 2)?;
        self.in_pieces(range, |piece, target, start| {
            let values = [start, start + (piece.end - piece.start) as u32, pattern];
            let resources = [Resource::Value(bytemuck::cast_slice(&values)), target];
            self.gpu().dispatch(&fill, &fill.label, &resources, &grid_over(piece)).map(drop)
        })
    }

    fn copy_bytes(&self, from: u64, target: &Buffer, range: &Range<u64>) -> Result<()> {
        let copy = edge_kernel(self.gpu(), "sluice copy", include_str!("copy.wgsl"), 3)?;
        target.in_pieces(range, |piece, target, start| {
            let (first, size) = (from + piece.start - range.start, piece.end - piece.start);
            let (source, source_start) = self.window(&(first..first + size), false);
            let values = [start, start + size as u32, source_start];
            let resources = [Resource::Value(bytemuck::cast_slice(&values)), target, source];
            self.gpu().dispatch(&copy, &copy.label, &resources, &grid_over(piece)).map(drop)
        })
    }

    /// Calls `run` with each piece of `range`, a binding that covers it, and its start in that.
    fn in_pieces(
        &self,
        range: &Range<u64>,
        run: impl Fn(&Range<u64>, Resource<'_>, u32) -> Result<()>,
    ) -> Result<()> {
        let whole = self.access_to_write(range) == Access::Overwrite;
        let mut start = range.start;
        while start < range.end {
            let piece = start..range.end.min(start + KERNEL_BYTES);
            let (window, inner) = self.window(&piece, whole && start == 0);
            run(&piece, window, inner)?;
            start = piece.end;
        }
        Ok(())
    }

    fn window(&self, range: &Range<u64>, overwrites: bool) -> (Resource<'_>, u32) {
        let inner = range.start % self.gpu().limits().storage_alignment;
        let offset = range.start - inner;
        let size = whole_words(range.end).min(self.size()) - offset;
        (Resource::Buffer { buffer: self, offset, size, overwrites }, inner as u32)
    }
}

fn edge_kernel(gpu: &Gpu, label: &'static str, wgsl: &str, bindings: usize) -> Result<Rc<Pipeline>> {
    gpu.builtin(&[label.as_ptr().addr() as u64], || Shader {
        label: label.into(),
        wgsl: [include_str!("edges.wgsl"), wgsl].concat(),
        bindings: [Uniform, ReadWrite, Read][..bindings].into(),
        uniform_bytes: 12,
    })
}

fn grid_over(range: &Range<u64>) -> Grid {
    let words = range.end.div_ceil(4) - range.start / 4;
    Grid::Workgroups([words.div_ceil(KERNEL_THREADS) as u32, 1, 1])
}

impl Gpu {
    /// Writes whole words so that they land after the commands already in the batch.
    /// `writeBuffer` alone would overtake those.
    pub(super) fn write_words(
        self: &Rc<Self>,
        block: &Rc<Block>,
        to: u64,
        bytes: &HostBytes,
        access: Access,
    ) -> Result<()> {
        if !self.is_recording() && !self.is_touched(block) {
            return self.write_to_queue(block, to, bytes, access);
        }
        let (target, size) = (block.clone(), bytes.len());
        if size <= STAGED_BYTES {
            let source = self.reserve(size)?;
            self.batch.borrow_mut().staged_writes += 1;
            let from = self.stage(size as usize, 4, |slot| bytes.copy_to(slot))?.into();
            self.push(Command::Copy { source, from, target, to, size, access });
        } else if self.is_recording() {
            let held = self.unrecorded(|| self.buffer_from(bytes, None))?;
            held.prepare(Access::Read)?;
            self.push(Command::Copy { source: held.block().clone(), from: 0, target, to, size, access });
        } else {
            self.flush_now();
            self.write_to_queue(block, to, bytes, access)?;
        }
        Ok(())
    }

    fn write_to_queue(&self, block: &Rc<Block>, to: u64, bytes: &HostBytes, access: Access) -> Result<()> {
        const DOING: &str = "writing to a buffer";
        let write = || self.write_raw(block, to, bytes);
        let known_good = block.is_private() && block.allocated.get().is_some();
        let verdict = if known_good && bytes.len() < SCOPED_BYTES {
            write().map_err(|thrown| sys::gpu_error(DOING, &thrown))??;
            None
        } else {
            let (written, verdict) = self.device.scoped(Filters::Memory, DOING, write);
            written??;
            Some(verdict)
        };
        if access == Access::Overwrite {
            block.contents.take();
        }
        if let Some(verdict) = verdict {
            self.rest_on(block, verdict);
        }
        self.timeline.borrow_mut().read_is_last = false;
        Ok(())
    }

    /// Has the contents of `block` be spoiled if `verdict`, on work outside the batch, is a failure.
    pub(super) fn rest_on(&self, block: &Rc<Block>, verdict: Verdict) {
        let ticket = self.timeline.borrow_mut().new_ticket();
        block.contents.borrow_mut().add(ticket);
        self.await_verdict(Ok(verdict), Subject::upload(ticket, block));
    }

    /// Chromium refuses views of resizable buffers with a `TypeError`, and a browser may refuse shared
    /// ones. Those are copied after the refusal, or first where trying is fatal.
    pub(super) fn write_raw(&self, block: &Block, to: u64, bytes: &HostBytes) -> sys::Thrown<Result<()>> {
        // Nothing may allocate between the view and the write. Our memory could grow, and a detached view
        // is written as no bytes, with no error.
        let write = |copied: bool| match bytes.view() {
            Ok(view) => {
                let view = if copied { sys::copy_of(&view)? } else { view };
                self.device.raw_queue.write_buffer(&block.raw, to as f64, &view).map(Ok)
            }
            Err(error) => Ok(Err(error)),
        };
        if self.device.crashes_on_shared_views && bytes.is_shared() {
            return write(true);
        }
        write(false).or_else(|thrown| {
            if bytes.is_shared() || bytes.is_resizable() { write(true) } else { Err(thrown) }
        })
    }
}
