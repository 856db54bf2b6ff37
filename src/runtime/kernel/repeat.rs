//! Dispatching again with the same buffers, which needs no check but that nothing has changed.

use std::rc::Rc;

use super::calls::Call;
use crate::runtime::gpu::Gpu;
use crate::runtime::pool::BlockId;
use crate::runtime::queue::{Command, Launch, Offsets};
use sluice_wgsl::BindingKind;

/// A dispatch that passed every check, and whose buffers need nothing done before the next.
pub(crate) struct Repeat {
    gpu: Rc<Gpu>,
    call: Rc<Call>,
    label: Rc<str>,
    /// [`Gpu::changes`] at the time.
    changes: u64,
    arena: Option<BlockId>,
}

impl Gpu {
    /// Ends every [`Repeat`]: a buffer was given up, exported or watched, or failed, or the device ended.
    pub fn note_change(&self) {
        self.changes.set(self.changes.get() + 1);
    }

    /// None if `call`, which has `values` uniforms in the arena, must be checked each time.
    pub(super) fn repeat_of(
        self: &Rc<Self>,
        call: Rc<Call>,
        label: &Rc<str>,
        values: usize,
    ) -> Option<Repeat> {
        let uniforms = call.pipeline.slots.iter().filter(|slot| slot.kind == BindingKind::Uniform).count();
        let settled =
            call.entries.iter().all(|entry| entry.block.is_private() && entry.block.broken().is_none());
        let plain = uniforms == values && uniforms <= self.limits().dynamic_uniform_buffers as usize;
        let arena = self.arena_id().filter(|_| values > 0);
        (settled && plain && !self.is_recording()).then(|| Repeat {
            gpu: self.clone(),
            call,
            label: label.clone(),
            changes: self.changes.get(),
            arena,
        })
    }
}

impl Repeat {
    /// Dispatches with new uniform `values`, in binding order. None if it has to go the long way.
    #[inline]
    pub(super) fn dispatch<'a>(
        &self,
        values: impl Iterator<Item = &'a [u8]>,
        counts: [u32; 3],
    ) -> Option<()> {
        let gpu = &*self.gpu;
        if gpu.changes.get() != self.changes || gpu.is_recording() || counts.contains(&0) {
            return None;
        }
        let mut offsets = Offsets::new();
        for bytes in values {
            offsets.push(gpu.stage_in(self.arena?, bytes)?);
        }
        let (call, label) = (self.call.clone(), self.label.clone());
        gpu.push_live(Command::Dispatch { call, offsets, launch: Launch::Direct(counts), label });
        Some(())
    }
}
