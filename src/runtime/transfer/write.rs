//! Writes, copies and fills, at any byte offset and length.
//!
//! WebGPU moves only whole words. The rest is done by two small kernels that mask their edges.

use alloc::rc::Rc;
use core::ops::Range;

use crate::runtime::buffer::{Buffer, OBSERVER};
use crate::runtime::device::usage;
use crate::runtime::dispatch::{Grid, Resource, dispatch};
use crate::runtime::gpu::Gpu;
use crate::runtime::memory::HostBytes;
use crate::runtime::pipeline::{Pipeline, Shader};
use crate::runtime::queue::{Command, STAGED_BYTES};
use crate::runtime::range::{Words, whole_words};
use crate::runtime::timeline::Access;
use sluice_base::prelude::*;
use sluice_error::Result;
use sluice_plan::wgsl;
use sluice_wgsl::BindingKind::{Read, ReadWrite, Uniform};

/// The workgroups in one dispatch of an edge kernel: within the default binding size and grid.
const KERNEL_WORKGROUPS: u64 = 1 << 15;

impl Buffer {
    pub(in crate::runtime) fn holding(gpu: &Rc<Gpu>, bytes: &HostBytes, label: Option<&str>) -> Result<Self> {
        let buffer = Self::upload_target(gpu, bytes.len(), label)?;
        if gpu.is_recording() && !gpu.is_rehearsing() {
            gpu.unrecorded(|| buffer.write_host(0, bytes))?;
        }
        buffer.write_host(0, bytes)?;
        Ok(buffer)
    }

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
            self.write_words(middle.start, &part(&middle), access)?;
            access = Access::Write;
        }
        if !tail.is_empty() && padded {
            let write = |word: &HostBytes| self.write_words(tail.start, word, access);
            HostBytes::with_slice(&word(&tail)?, write)?;
        } else if !tail.is_empty() {
            self.fill_range(&tail, u32::from_le_bytes(word(&tail)?))?;
        }
        if !head.is_empty() {
            self.fill_range(&head, u32::from_le_bytes(word(&head)?))?;
        }
        self.overwritten();
        if !gpu.is_rehearsing() {
            gpu.device.count(|stats| stats.uploaded_bytes += bytes.len());
        }
        Ok(())
    }

    /// A recording keeps the bytes on the GPU, and each replay copies them from there.
    fn write_words(&self, to: u64, bytes: &HostBytes, access: Access) -> Result<()> {
        let (gpu, size) = (self.gpu(), bytes.len());
        if !gpu.is_recording() {
            return gpu.queue.write(self.block(), to, bytes, access);
        } else if gpu.is_rehearsing() {
            return Ok(());
        }
        let (source, from) = if size <= STAGED_BYTES {
            (
                gpu.recorder.reserve(size)?,
                gpu.recorder.stage(size as usize, 4, |slot| bytes.copy_to(slot))?.into(),
            )
        } else {
            let held = gpu.unrecorded(|| Self::holding(gpu, bytes, None))?;
            // The write counts these bytes itself.
            gpu.device.count(|stats| stats.uploaded_bytes -= size);
            held.prepare(Access::Read)?;
            (held.block().clone(), 0)
        };
        gpu.recorder.push(Command::Copy { source, from, target: self.block().clone(), to, size, access })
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
        OBSERVER.get().inspect(|observe| observe(&"copyTo()", &[(self, false), (target, true)]));
        if Rc::ptr_eq(self.block(), target.block()) {
            // WebGPU refuses a copy within one buffer, even between ranges that do not meet.
            // The rest of a last word may travel on with it, so that must be zeros.
            let between =
                if size.is_multiple_of(4) { Self::scratch(gpu, size) } else { Self::zeros(gpu, size, None) }?;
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
        gpu.recorder.push(Command::Copy { source, from, target, to, size: whole_words(size), access })
    }

    /// Repeats the four little-endian bytes of `pattern` through the buffer, on the GPU.
    pub fn fill(&self, pattern: u32) -> Result<()> {
        self.check(self.gpu(), if pattern == 0 { usage::COPY_DST } else { usage::STORAGE })?;
        if pattern != 0 || self.size() == 0 {
            return self.fill_range(&(0..self.size()), pattern);
        }
        self.clear()
    }

    fn fill_range(&self, range: &Range<u64>, pattern: u32) -> Result<()> {
        let fill = edge_kernel(self.gpu(), "sluice fill", wgsl!("fill.wgsl"), 2)?;
        self.in_pieces(range, |piece, target, start| {
            let values = [start, start + (piece.end - piece.start) as u32, pattern];
            let resources = [Resource::Value(bytemuck::cast_slice(&values)), target];
            dispatch(self.gpu(), &fill, &fill.label, &resources, &grid_over(self.gpu(), piece)).map(drop)
        })
    }

    fn copy_bytes(&self, from: u64, target: &Buffer, range: &Range<u64>) -> Result<()> {
        let copy = edge_kernel(self.gpu(), "sluice copy", wgsl!("copy.wgsl"), 3)?;
        target.in_pieces(range, |piece, target, start| {
            let (first, size) = (from + piece.start - range.start, piece.end - piece.start);
            let (source, source_start) = self.window(&(first..first + size), false);
            let values = [start, start + size as u32, source_start];
            let resources = [Resource::Value(bytemuck::cast_slice(&values)), target, source];
            dispatch(self.gpu(), &copy, &copy.label, &resources, &grid_over(self.gpu(), piece)).map(drop)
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
            let piece = start..range.end.min(start + 4 * KERNEL_WORKGROUPS * threads(self.gpu()));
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
    gpu.builtin(&[label.as_ptr().addr() as u64], false, || Shader {
        label: label.into(),
        wgsl: format!("const THREADS = {};\n{}{wgsl}", threads(gpu), wgsl!("edges.wgsl")),
        bindings: [Uniform, ReadWrite, Read][..bindings].into(),
        uniform_bytes: 12,
    })
}

/// A device in compatibility mode may have only 128 threads in a workgroup.
fn threads(gpu: &Gpu) -> u64 {
    gpu.limits().invocations.min(gpu.limits().workgroup_size[0]).min(256).into()
}

fn grid_over(gpu: &Gpu, range: &Range<u64>) -> Grid {
    let words = range.end.div_ceil(4) - range.start / 4;
    Grid::Workgroups([words.div_ceil(threads(gpu)) as u32, 1, 1])
}
