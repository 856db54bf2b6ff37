//! Arenas: uniform values and small writes, gathered on the CPU and uploaded in one `writeBuffer`.
//!
//! The batch has one, which is free again as soon as it is submitted, because the next upload joins
//! the queue behind that submit. A sequence has its own, uploaded once.

use std::rc::Rc;

use crate::runtime::buffers::{Block, BlockId};
use sluice_error::Result;

pub(crate) const ARENA_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct Arena {
    pub block: Option<Rc<Block>>,
    pub bytes: Vec<u8>,
}

impl Arena {
    /// Its block, if `size` more bytes fit there after padding to `alignment`.
    #[inline]
    pub fn with_room(&self, size: u64, alignment: u64) -> Option<Rc<Block>> {
        let block = self.block.as_ref().filter(|block| block.tracker.broken().is_none())?;
        let end = (self.bytes.len() as u64).next_multiple_of(alignment) + size;
        (end <= block.class.capacity).then(|| block.clone())
    }

    /// Has `fill` write `size` bytes for which there is room, and returns their offset in the block.
    #[inline]
    pub fn stage(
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

    /// Stages a uniform, if the block is still `id` and has room. `alignment` is a power of two.
    #[inline]
    pub(super) fn stage_in(&mut self, id: BlockId, value: &[u8], alignment: usize) -> Option<u32> {
        let start = (self.bytes.len() + alignment - 1) & !(alignment - 1);
        let end = start + value.len().next_multiple_of(4);
        if self.block.as_ref()?.id != id || end > ARENA_BYTES as usize {
            return None;
        }
        self.bytes.resize(end, 0);
        self.bytes[start..start + value.len()].copy_from_slice(value);
        Some(start as u32)
    }
}

/// `resize` goes a byte at a time in a build for size, and each uniform brings a slot's worth of padding.
fn grow_zeroed(bytes: &mut Vec<u8>, length: usize) {
    static ZEROS: [u8; 256] = [0; 256];
    while bytes.len() < length {
        bytes.extend_from_slice(&ZEROS[..ZEROS.len().min(length - bytes.len())]);
    }
}
