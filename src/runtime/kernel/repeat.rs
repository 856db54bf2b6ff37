//! Dispatching again with the same buffers, which needs no check but that nothing has changed.

use alloc::rc::Rc;

use crate::runtime::buffers::BlockId;
use crate::runtime::gpu::Gpu;
use crate::runtime::pipeline::Call;
use crate::runtime::queue::{Command, Offsets, Workgroups};
use sluice_error::room;
use sluice_wgsl::BindingKind;

/// A dispatch that passed every check, and whose buffers need nothing done before the next.
pub(crate) struct Repeat {
    gpu: Rc<Gpu>,
    call: Rc<Call>,
    label: Rc<str>,
    /// The heap's count of changes at the time.
    changes: u64,
    arena: Option<BlockId>,
}

impl Repeat {
    /// None if `call`, which has `values` uniforms in the arena, must be checked each time.
    pub(super) fn of(gpu: &Rc<Gpu>, call: Rc<Call>, label: &Rc<str>, values: usize) -> Option<Self> {
        let uniforms = call.pipeline.slots.iter().filter(|slot| slot.kind == BindingKind::Uniform).count();
        let settled = call.ranges.iter().all(|range| range.block.is_ordinary());
        let plain = uniforms == values && uniforms <= gpu.limits().dynamic_uniform_buffers as usize;
        let arena = gpu.queue.arena_id().filter(|_| values > 0);
        (settled && plain && !gpu.is_recording()).then(|| Self {
            gpu: gpu.clone(),
            call,
            label: label.clone(),
            changes: gpu.heap.changes(),
            arena,
        })
    }

    /// Dispatches with new uniform `values`, in binding order. None if it has to go the long way.
    #[inline]
    pub(super) fn dispatch<'a>(
        &self,
        values: impl Iterator<Item = &'a [u8]>,
        counts: [u32; 3],
    ) -> Option<()> {
        let gpu = &*self.gpu;
        if gpu.heap.changes() != self.changes
            || gpu.is_recording()
            || !room::is_known()
            || counts.contains(&0)
        {
            return None;
        }
        let mut offsets = Offsets::new();
        for bytes in values {
            offsets.push(gpu.queue.stage_in(self.arena?, bytes)?);
        }
        let (call, label) = (self.call.clone(), self.label.clone());
        gpu.queue.push(Command::Dispatch { call, offsets, workgroups: Workgroups::Direct(counts), label });
        Some(())
    }
}
