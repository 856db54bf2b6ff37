//! Arenas: uniform values and small writes, gathered on the CPU and uploaded in one `writeBuffer`.
//!
//! The batch has one, which is free again as soon as it is submitted, because the next upload joins
//! the queue behind that submit. A sequence has its own, uploaded once.

use alloc::rc::Rc;

use crate::runtime::buffers::{Block, BlockId};
use crate::runtime::timeline::Ticket;
use sluice_base::prelude::*;
use sluice_error::Result;

pub(crate) const ARENA_BYTES: u64 = 1 << 20;

/// Comparing more would cost about as much as the upload.
const MOST_REMEMBERED: usize = 4096;

/// What the batch's arena holds on the GPU, so that a loop whose values stay the same need not upload them again.
#[derive(Default)]
pub(super) struct Uploaded {
    block: BlockId,
    pub bytes: Vec<u8>,
    /// The batch that first took them. They count once its verdict is in, and a failure clears them.
    since: Ticket,
}

impl Uploaded {
    /// Whether `block` has `bytes` already. If not, the batch `ticket` is to upload them.
    pub fn has(&mut self, block: BlockId, bytes: &[u8], ticket: Ticket, oldest_open: Ticket) -> bool {
        if self.block == block && self.bytes == bytes {
            return self.since < oldest_open;
        }
        (self.block, self.since) = (block, ticket);
        self.bytes.clear();
        if bytes.len() <= MOST_REMEMBERED {
            self.bytes.extend_from_slice(bytes);
        }
        false
    }
}

#[derive(Default)]
pub(crate) struct Arena {
    pub block: Option<Rc<Block>>,
    /// It keeps its length when the arena is emptied, as nothing reads the padding between values.
    bytes: Vec<u8>,
    used: usize,
}

impl Arena {
    pub fn staged(&self) -> &[u8] {
        &self.bytes[..self.used]
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }

    /// Its block, if `size` more bytes fit there after padding to `alignment`.
    #[inline]
    pub fn with_room(&self, size: u64, alignment: u64) -> Option<&Rc<Block>> {
        let block = self.block.as_ref().filter(|block| block.tracker.broken().is_none())?;
        (self.next_start(alignment as usize) as u64 + size <= block.class.capacity).then_some(block)
    }

    /// Alignments are powers of two.
    #[inline]
    fn next_start(&self, alignment: usize) -> usize {
        (self.used + alignment - 1) & !(alignment - 1)
    }

    /// Has `fill` write `size` bytes for which there is room, and returns their offset in the block.
    #[inline]
    pub fn stage(
        &mut self,
        size: usize,
        alignment: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<u32> {
        let start = self.next_start(alignment);
        self.used = start + size.next_multiple_of(4);
        if self.bytes.len() < self.used {
            self.bytes.resize(self.used.next_power_of_two(), 0);
        }
        fill(&mut self.bytes[start..start + size])?;
        Ok(start as u32)
    }
}
