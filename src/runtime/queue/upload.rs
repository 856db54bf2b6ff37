//! Getting the host's bytes to the GPU in program order: straight to the queue, or through the batch's arena.

use alloc::rc::Rc;

use js_sys::Uint8Array;
use wasm_bindgen::JsValue;

use super::batch::Parties;
use super::{ARENA_BYTES, Arena, Command, Queue};
use crate::runtime::buffers::{Block, BlockId, Class, Touched};
use crate::runtime::device::{Filters, sys, usage};
use crate::runtime::memory::HostBytes;
use crate::runtime::timeline::{Access, Ticket};
use sluice_base::prelude::*;
use sluice_error::Result;

/// A write of up to this many bytes, to a buffer that the open batch uses, rides in the batch.
pub(crate) const STAGED_BYTES: u64 = 4096;
/// From this size a write can plausibly fail for want of memory, and an error scope costs little.
const SCOPED_BYTES: u64 = 256 << 10;
const FEW_WRITES: u32 = 8;

impl Queue {
    /// A few small writes may as well ride in the batch. Many are faster with buffers of their own.
    pub fn for_small_writes(&self) -> Touched {
        if self.batch.borrow().staged_writes < FEW_WRITES { Touched::LastResort } else { Touched::Refused }
    }

    /// The block in which the next `size` staged bytes will lie. It may submit; nothing else may,
    /// between this and the command that uses them.
    #[inline]
    pub fn reserve(self: &Rc<Self>, size: u64) -> Result<Rc<Block>> {
        let room = self.batch.borrow().arena.with_room(size, self.device.limits.uniform_alignment).cloned();
        room.map_or_else(|| self.renew_arena(), Ok)
    }

    fn renew_arena(self: &Rc<Self>) -> Result<Rc<Block>> {
        let old = self.batch.borrow().arena.block.clone();
        if let Some(block) = old {
            self.flush_now();
            self.batch.borrow_mut().arena.clear();
            if block.tracker.broken().is_none() {
                return Ok(block);
            }
            self.heap.retire(block);
        }
        let usage = usage::UNIFORM | usage::COPY_SRC | usage::COPY_DST;
        let block = self.heap.create(Class { capacity: ARENA_BYTES, usage, shape: 0 })?;
        self.batch.borrow_mut().arena.block = Some(block.clone());
        Ok(block)
    }

    /// Has `fill` write `size` reserved bytes, and returns their offset in the block.
    #[inline]
    pub fn stage(
        &self,
        size: usize,
        alignment: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<u32> {
        self.batch.borrow_mut().arena.stage(size, alignment, fill)
    }

    pub fn arena_id(&self) -> Option<BlockId> {
        self.batch.borrow().arena.block.as_ref().map(|block| block.id)
    }

    /// Stages a uniform, if the arena is still the block `id` and has room.
    #[inline]
    pub fn stage_in(&self, id: BlockId, value: &[u8]) -> Option<u32> {
        let (arena, alignment) = (&mut self.batch.borrow_mut().arena, self.device.limits.uniform_alignment);
        arena.with_room(value.len() as u64, alignment).filter(|block| block.id == id)?;
        let copy = |staged: &mut [u8]| {
            staged.copy_from_slice(value);
            Ok(())
        };
        arena.stage(value.len(), alignment as usize, copy).ok()
    }

    pub(super) fn upload_arena(&self, arena: &Arena, ticket: Ticket) -> sys::Thrown<()> {
        let Some(block) = arena.block.as_ref().filter(|_| !arena.staged().is_empty()) else {
            return Ok(());
        };
        if self.uploaded.borrow_mut().has(
            block.id,
            arena.staged(),
            ticket,
            self.timeline.tickets.oldest_open(),
        ) {
            return Ok(());
        }
        HostBytes::with_slice(arena.staged(), |bytes| self.write_raw(block, 0, bytes))?
            .map_err(|error| JsValue::from(error.message()))
    }

    /// Writes whole words so that they land after the commands already in the batch.
    /// `writeBuffer` alone would overtake those.
    pub fn write(
        self: &Rc<Self>,
        block: &Rc<Block>,
        to: u64,
        bytes: &HostBytes,
        access: Access,
    ) -> Result<()> {
        let size = bytes.len();
        if self.timeline.tickets.is_touched(&block.tracker) {
            if size <= STAGED_BYTES {
                let source = self.reserve(size)?;
                self.batch.borrow_mut().staged_writes += 1;
                let from = self.stage(size as usize, 4, |slot| bytes.copy_to(slot))?.into();
                self.push(Command::Copy { source, from, target: block.clone(), to, size, access });
                return Ok(());
            }
            self.flush_now();
        }
        self.write_at_once(block, to, bytes, access)
    }

    fn write_at_once(
        self: &Rc<Self>,
        block: &Rc<Block>,
        to: u64,
        bytes: &HostBytes,
        access: Access,
    ) -> Result<()> {
        const DOING: &str = "writing to a buffer";
        let write = || self.write_raw(block, to, bytes);
        let known_good = block.is_private() && block.tracker.is_judged();
        if !known_good || bytes.len() >= SCOPED_BYTES {
            return self.write_apart(block, access, DOING, &write);
        }
        write().map_err(|thrown| sys::gpu_error(DOING, &thrown))??;
        self.note_written(block, access);
        Ok(())
    }

    fn note_written(&self, block: &Block, access: Access) {
        if access == Access::Overwrite {
            block.tracker.contents.take();
        }
        self.read_is_last.set(false);
    }

    /// Has `write` use the device's queue, behind the commands that use `block`. If WebGPU drops that work, it
    /// spoils the block's contents.
    pub fn write_apart(
        self: &Rc<Self>,
        block: &Rc<Block>,
        access: Access,
        doing: &'static str,
        write: &dyn Fn() -> sys::Thrown<Result<()>>,
    ) -> Result<()> {
        if self.timeline.tickets.is_touched(&block.tracker) {
            self.flush_now();
        }
        // A browser may copy an image with a pipeline of its own.
        let filters = if block.form.get().is_some() { Filters::All } else { Filters::Memory };
        let (written, verdict) = self.device.scoped(filters, doing, write);
        written??;
        self.note_written(block, access);
        let ticket = self.timeline.tickets.issue();
        block.tracker.contents.borrow_mut().add(ticket);
        self.await_verdict(
            Ok(verdict),
            ticket,
            Parties { suspects: vec![block.clone()], witnesses: Vec::new() },
        );
        Ok(())
    }

    fn write_raw(&self, block: &Block, to: u64, bytes: &HostBytes) -> sys::Thrown<Result<()>> {
        self.lend(bytes, &|view| self.device.raw_queue.write_buffer(&block.raw, to as f64, view))
    }

    /// Gives `take` a view of `bytes` that the queue accepts.
    ///
    /// Chromium refuses views of resizable buffers with a `TypeError`, and a browser may refuse shared
    /// ones. Those are copied after the refusal, or first where trying is fatal.
    pub fn lend(
        &self,
        bytes: &HostBytes,
        take: &dyn Fn(&Uint8Array) -> sys::Thrown<()>,
    ) -> sys::Thrown<Result<()>> {
        // Nothing may allocate between the view and the write. Our memory could grow, and a detached view
        // is written as no bytes, with no error.
        let write = |copied: bool| match bytes.view() {
            Ok(view) => {
                let view = if copied { sys::copy_of(&view)? } else { view };
                take(&view).map(Ok)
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
