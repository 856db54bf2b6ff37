//! Arenas: uniform values and small writes, gathered on the CPU and uploaded in one `writeBuffer`.
//!
//! The batch has one, which is free again as soon as it is submitted, because the next upload joins
//! the queue behind that submit. A sequence has its own, uploaded once.

use std::rc::Rc;

use wasm_bindgen::JsValue;

use crate::runtime::block::{Block, usage};
use crate::runtime::device::sys;
use crate::runtime::gpu::Gpu;
use crate::runtime::memory::HostBytes;
use crate::runtime::pool::{BlockId, Class};
use sluice_error::{Result, bail};

pub(crate) const ARENA_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct Arena {
    pub block: Option<Rc<Block>>,
    pub bytes: Vec<u8>,
}

impl Arena {
    /// Its block, if `size` more bytes fit there after padding to `alignment`.
    pub fn with_room(&self, size: u64, alignment: u64) -> Option<Rc<Block>> {
        let block = self.block.as_ref().filter(|block| block.broken().is_none())?;
        let end = (self.bytes.len() as u64).next_multiple_of(alignment) + size;
        (end <= block.class.capacity).then(|| block.clone())
    }

    fn stage(
        &mut self,
        size: usize,
        alignment: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<u32> {
        let start = self.bytes.len().next_multiple_of(alignment);
        grow_zeroed(&mut self.bytes, start + size.next_multiple_of(4));
        fill(&mut self.bytes[start..start + size])?;
        Ok(start as u32)
    }
}

/// `resize` goes a byte at a time in a build for size, and each uniform brings a slot's worth of padding.
fn grow_zeroed(bytes: &mut Vec<u8>, length: usize) {
    static ZEROS: [u8; 256] = [0; 256];
    while bytes.len() < length {
        bytes.extend_from_slice(&ZEROS[..ZEROS.len().min(length - bytes.len())]);
    }
}

impl Gpu {
    /// The block in which the next `size` staged bytes will lie. It may submit; nothing else may,
    /// between this and the command that uses them.
    #[inline]
    pub(in crate::runtime) fn reserve(self: &Rc<Self>, size: u64) -> Result<Rc<Block>> {
        if size > ARENA_BYTES {
            bail!(
                Limit,
                "uniform values of {size} bytes pass the {ARENA_BYTES} that one dispatch takes. Bind buffers."
            );
        }
        if self.is_recording() {
            return self.reserve_recorded(size);
        }
        let room = self.batch.borrow().arena.with_room(size, self.limits().uniform_alignment);
        room.map_or_else(|| self.renew_arena(), Ok)
    }

    /// Not through wgpu, which would turn an exception into a trap.
    pub(super) fn upload_arena(&self, arena: &Arena) -> sys::Thrown<()> {
        let Some(block) = arena.block.as_ref().filter(|_| !arena.bytes.is_empty()) else {
            return Ok(());
        };
        HostBytes::with_slice(&arena.bytes, |bytes| self.write_raw(block, 0, bytes))?
            .map_err(|error| JsValue::from(error.message()))
    }

    fn renew_arena(&self) -> Result<Rc<Block>> {
        let old = self.batch.borrow().arena.block.clone();
        if let Some(block) = old {
            self.flush_now();
            self.batch.borrow_mut().arena.bytes.clear();
            if block.broken().is_none() {
                return Ok(block);
            }
            self.retire_block(block);
        }
        let usage = usage::UNIFORM | usage::COPY_SRC | usage::COPY_DST;
        let block = self.create_block(Class { capacity: ARENA_BYTES, usage })?;
        self.batch.borrow_mut().arena.block = Some(block.clone());
        Ok(block)
    }

    pub(in crate::runtime) fn arena_id(&self) -> Option<BlockId> {
        self.batch.borrow().arena.block.as_ref().map(|block| block.id)
    }

    /// Stages a uniform in the batch's arena, if that is still the block `id` and has room.
    #[inline]
    pub(in crate::runtime) fn stage_in(&self, id: BlockId, value: &[u8]) -> Option<u32> {
        let Arena { block, bytes } = &mut self.batch.borrow_mut().arena;
        // Alignments are powers of two.
        let mask = self.limits().uniform_alignment as usize - 1;
        let start = (bytes.len() + mask) & !mask;
        let end = start + value.len().next_multiple_of(4);
        if block.as_ref()?.id != id || end > ARENA_BYTES as usize {
            return None;
        }
        bytes.resize(end, 0);
        bytes[start..start + value.len()].copy_from_slice(value);
        Some(start as u32)
    }

    /// Has `fill` write `size` reserved bytes, and returns their offset in the block.
    #[inline]
    pub(in crate::runtime) fn stage(
        &self,
        size: usize,
        alignment: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<u32> {
        match &mut *self.recording.borrow_mut() {
            Some(recording) => recording.arena.stage(size, alignment, fill),
            None => self.batch.borrow_mut().arena.stage(size, alignment, fill),
        }
    }
}
