//! Making a dispatch command: every check that WebGPU would drop the batch for, done at the call.

use alloc::rc::Rc;

use smallvec::SmallVec;

use crate::runtime::buffer::Buffer;
use crate::runtime::buffers::Block;
use crate::runtime::device::{Limits, usage};
use crate::runtime::gpu::Gpu;
use crate::runtime::pipeline::{BoundRange, Call, Pipeline, Slot};
use crate::runtime::queue::{Command, Offsets, Workgroups};
use crate::runtime::range::whole_words;
use crate::runtime::timeline::Access;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};
use sluice_wgsl::BindingKind;

/// How many workgroups a dispatch runs.
#[derive(Clone)]
#[non_exhaustive]
pub enum Grid {
    /// Counts along x, y and z. Any zero makes the dispatch do nothing.
    Workgroups([u32; 3]),
    /// Three `u32` counts that the GPU reads from a buffer, at a byte offset.
    Indirect(Buffer, u64),
}

/// What is bound to one slot.
#[derive(Clone, Copy)]
pub(crate) enum Resource<'a> {
    /// `overwrites` promises that the kernel replaces the whole buffer and reads none of it.
    Buffer { buffer: &'a Buffer, offset: u64, size: u64, overwrites: bool },
    /// A uniform's bytes.
    Value(&'a [u8]),
    /// What needs no more checks, as a texture or a sampler that has had its own.
    Ready(&'a BoundRange),
}

impl Slot {
    fn access(&self, overwrites: bool) -> Access {
        match self.kind {
            BindingKind::ReadWrite if overwrites => Access::Overwrite,
            BindingKind::ReadWrite => Access::Write,
            _ => Access::Read,
        }
    }

    fn usage(&self) -> u32 {
        if self.kind == BindingKind::Uniform { usage::UNIFORM } else { usage::STORAGE }
    }
}

/// `resources` follow the pipeline's slots. Gives the call, unless the grid is empty.
pub(super) fn dispatch(
    gpu: &Gpu,
    pipeline: &Rc<Pipeline>,
    label: &Rc<str>,
    resources: &[Resource<'_>],
    grid: &Grid,
) -> Result<Option<Rc<Call>>> {
    let workgroups = match grid {
        Grid::Workgroups(counts) => {
            check_counts(gpu.limits(), counts.map(u64::from))?;
            if counts.contains(&0) {
                check_buffers(gpu, pipeline, resources)?;
                return check_ranges(gpu, pipeline, resources, true).map(|()| None);
            }
            Workgroups::Direct(*counts)
        }
        Grid::Indirect(buffer, offset) => {
            check_indirect(gpu, buffer, *offset, pipeline, resources)?;
            buffer.prepare(Access::Read)?;
            Workgroups::Indirect(buffer.block().clone(), *offset)
        }
    };
    let (call, offsets) = bind(gpu, pipeline, resources)?;
    gpu.recorder.push(Command::Dispatch { call: call.clone(), offsets, workgroups, label: label.clone() })?;
    Ok(Some(call))
}

#[inline]
pub(super) fn check_counts(limits: &Limits, counts: [u64; 3]) -> Result<()> {
    let (most, limit) = (counts[0].max(counts[1]).max(counts[2]), limits.workgroups);
    if most > limit.into() {
        bail!(
            Limit,
            "{most} workgroups along one axis pass this device's \
                 maxComputeWorkgroupsPerDimension of {limit}. Use a second axis or larger workgroups."
        );
    }
    Ok(())
}

/// Checks the resources and stages their values. The command must be pushed next.
pub(super) fn bind(
    gpu: &Gpu,
    pipeline: &Rc<Pipeline>,
    resources: &[Resource<'_>],
) -> Result<(Rc<Call>, Offsets)> {
    check_buffers(gpu, pipeline, resources)?;
    let alignment = gpu.limits().uniform_alignment;
    let mut staged = 0u64;
    for (slot, resource) in pipeline.slots.iter().zip(resources) {
        match *resource {
            Resource::Buffer { buffer, overwrites, .. } => buffer.prepare(slot.access(overwrites))?,
            Resource::Value(bytes) => {
                staged = staged.next_multiple_of(alignment) + whole_words(bytes.len() as u64);
            }
            Resource::Ready(_) => {}
        }
    }
    let arena = if staged > 0 { Some(gpu.recorder.reserve(staged)?) } else { None };

    // The key holds all that the remaining checks depend on, so a cached call has passed them.
    let mut key: SmallVec<[u64; 40]> = SmallVec::new();
    let mut offsets = Offsets::new();
    key.push(pipeline.id);
    for (slot, resource) in pipeline.slots.iter().zip(resources) {
        let dynamic = gpu.limits().is_dynamic(slot, offsets.len());
        let (id, offset, size, moved) = match *resource {
            Resource::Buffer { buffer, offset, size, overwrites } => {
                let flags = u64::from(overwrites) << 63 | u64::from(offset + size == buffer.size()) << 62;
                (buffer.block().id | flags, offset, size, 0)
            }
            Resource::Value(bytes) => {
                let at = gpu.recorder.stage(bytes.len(), alignment as usize, |staged| {
                    staged.copy_from_slice(bytes);
                    Ok(())
                })?;
                let id = arena.as_ref().map_or(0, |arena| arena.id);
                (id, if dynamic { 0 } else { at.into() }, bytes.len() as u64, at)
            }
            Resource::Ready(range) => (range.block.id, range.offset, range.size, 0),
        };
        key.push(id);
        key.push(offset);
        key.push(size);
        if dynamic {
            offsets.push(moved);
        }
    }
    let cached = gpu.queue.calls.get(&key);
    let call = match cached {
        Some(call) => call,
        None => new_call(gpu, pipeline, resources, arena.as_ref(), &key)?,
    };
    for resource in resources {
        if let Resource::Buffer { buffer, overwrites: true, .. } = resource {
            buffer.overwritten();
        }
    }
    Ok((call, offsets))
}

fn new_call(
    gpu: &Gpu,
    pipeline: &Rc<Pipeline>,
    resources: &[Resource<'_>],
    arena: Option<&Rc<Block>>,
    key: &[u64],
) -> Result<Rc<Call>> {
    check_ranges(gpu, pipeline, resources, false)?;
    let offsets = key.iter().skip(2).step_by(3);
    let range = |((slot, resource), &offset): ((&Slot, &Resource<'_>), &u64)| {
        let (block, size, overwrites) = match *resource {
            Resource::Buffer { buffer, size, overwrites, .. } => (buffer.block(), size, overwrites),
            Resource::Value(bytes) => (arena?, bytes.len() as u64, false),
            Resource::Ready(range) => return Some(range.clone()),
        };
        let size = if slot.kind == BindingKind::Uniform { slot.min_size.into() } else { size };
        let access = slot.access(overwrites);
        Some(BoundRange { block: block.clone(), offset, size: whole_words(size), access })
    };
    let ranges = pipeline.slots.iter().zip(resources).zip(offsets).filter_map(range).collect();
    Ok(gpu.queue.calls.insert(key, pipeline, ranges))
}

#[inline]
fn check_buffers(gpu: &Gpu, pipeline: &Pipeline, resources: &[Resource<'_>]) -> Result<()> {
    for (slot, resource) in pipeline.slots.iter().zip(resources) {
        if let Resource::Buffer { buffer, offset, size, .. } = *resource {
            let checked = buffer.check(gpu, slot.usage()).and_then(|()| buffer.range(offset, size));
            checked.map_err(|error| error.about(format_args!("binding \"{}\"", slot.name)))?;
        }
    }
    gpu.alive()
}

fn check_ranges(gpu: &Gpu, pipeline: &Pipeline, resources: &[Resource<'_>], idle: bool) -> Result<()> {
    let buffers: Vec<_> = (pipeline.slots.iter().zip(resources))
        .filter_map(|(slot, resource)| match *resource {
            Resource::Buffer { buffer, offset, size, .. } => Some((slot, buffer, offset..offset + size)),
            _ => None,
        })
        .filter(|(_, _, range)| !(idle && range.is_empty()))
        .collect();
    for (at, (slot, buffer, range)) in buffers.iter().enumerate() {
        check_range(gpu, slot, range.start, range.end - range.start, range.end == buffer.size())?;
        for (other, _, other_range) in
            buffers[..at].iter().filter(|(_, b, _)| Rc::ptr_eq(b.block(), buffer.block()))
        {
            let overlap = range.start < other_range.end && other_range.start < range.end;
            let writers = [slot, other].iter().filter(|s| s.kind == BindingKind::ReadWrite).count();
            if writers == 1 || (writers == 2 && overlap) {
                bail!(
                    InvalidArgument,
                    "bindings \"{}\" and \"{}\" alias one buffer. WebGPU allows that only if \
                         neither is read_write, or both are and their ranges do not overlap.",
                    other.name,
                    slot.name
                );
            }
        }
    }
    Ok(())
}

fn check_range(gpu: &Gpu, slot: &Slot, offset: u64, size: u64, to_the_end: bool) -> Result<()> {
    let (name, limits, uniform) = (&slot.name, gpu.limits(), slot.kind == BindingKind::Uniform);
    let alignment = if uniform { limits.uniform_alignment } else { limits.storage_alignment };
    let (largest, limit) = limits.largest_binding(slot.kind);
    let bound = if uniform { size } else { whole_words(size) };
    if size == 0 {
        bail!(InvalidArgument, "binding \"{name}\" is empty, which WebGPU cannot bind.");
    } else if !offset.is_multiple_of(alignment) {
        bail!(
            InvalidArgument,
            "binding \"{name}\" has offset {offset}, which must be aligned to a multiple of {alignment} on this device."
        );
    } else if bound != size && !to_the_end {
        bail!(InvalidArgument, "binding \"{name}\" has size {size}, which must be a multiple of 4.");
    } else if bound < slot.min_size.into() {
        bail!(
            InvalidArgument,
            "binding \"{name}\" has {size} bytes; its WGSL type needs at least {}.",
            slot.min_size
        );
    } else if !uniform && bound > largest {
        bail!(
            Limit,
            "binding \"{name}\" needs {size} bytes; this device's {limit} is {largest}. Bind a smaller range."
        );
    }
    Ok(())
}

fn check_indirect(
    gpu: &Gpu,
    counts: &Buffer,
    offset: u64,
    pipeline: &Pipeline,
    resources: &[Resource<'_>],
) -> Result<()> {
    let checked = counts.check(gpu, usage::INDIRECT).and_then(|()| counts.range(offset, 12));
    checked.map_err(|error| error.about(format_args!("indirect")))?;
    if !offset.is_multiple_of(4) {
        bail!(InvalidArgument, "the indirect offset {offset} must be a multiple of 4.");
    }
    for (slot, resource) in pipeline.slots.iter().zip(resources) {
        if let (BindingKind::ReadWrite, Resource::Buffer { buffer, .. }) = (slot.kind, resource)
            && Rc::ptr_eq(buffer.block(), counts.block())
        {
            bail!(
                InvalidArgument,
                "the indirect buffer aliases the read_write binding \"{}\". Keep the counts in a buffer of their own.",
                slot.name
            );
        }
    }
    Ok(())
}
