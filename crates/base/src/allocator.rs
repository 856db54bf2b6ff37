//! The npm package's allocator: small freed blocks wait in a list for each size.
//!
//! A tensor operation makes and frees a few dozen, and the general allocator takes several times as
//! long over each. A Rust crate that depends on ours keeps its own allocator.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
#[cfg(test)]
use std::alloc::System;

#[cfg(not(test))]
use dlmalloc::GlobalDlmalloc as System;

use crate::held;

const STEP: usize = 16;
const SIZES: usize = 32;
/// The most blocks in one list. The rest go back, so that a burst does not fragment the memory.
const MOST_KEPT: u32 = 256;

/// The largest block that counts as small.
const COUNTED_BYTES: usize = 4096;

/// The general allocator, with its small blocks reported to [`held`].
struct Counted;

fn counted(layout: Layout) -> usize {
    if layout.size() <= COUNTED_BYTES { layout.size() } else { 0 }
}

// SAFETY: each call goes to `System` unchanged.
unsafe impl GlobalAlloc for Counted {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        held::note_taken(counted(layout));
        unsafe { System.alloc(layout) }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        held::note_freed(counted(layout));
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        held::note_taken(counted(layout));
        unsafe { System.alloc_zeroed(layout) }
    }
}

/// For each size, the first free block and how many there are. Each block points to the next.
pub(crate) struct Recycler([Cell<(*mut u8, u32)>; SIZES]);

// SAFETY: wasm without atomics has one thread.
#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
unsafe impl Sync for Recycler {}

impl Recycler {
    pub const fn new() -> Self {
        Self([const { Cell::new((core::ptr::null_mut(), 0)) }; SIZES])
    }

    /// The list for `layout`, and the layout of that list's blocks.
    #[inline]
    fn list(&self, layout: Layout) -> Option<(&Cell<(*mut u8, u32)>, Layout)> {
        let list = self.0.get(layout.size().wrapping_sub(1) / STEP).filter(|_| layout.align() <= 8)?;
        Some((list, Layout::from_size_align(layout.size().next_multiple_of(STEP), 8).ok()?))
    }
}

// SAFETY: a block of a list came from `Counted` with that list's layout, which holds every layout
// that maps to the list, and has room for the pointer that it keeps while it is free.
unsafe impl GlobalAlloc for Recycler {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some((list, rounded)) = self.list(layout) else {
            return unsafe { Counted.alloc(layout) };
        };
        let (block, count) = list.get();
        if count == 0 {
            return unsafe { Counted.alloc(rounded) };
        }
        list.set((unsafe { block.cast::<*mut u8>().read() }, count - 1));
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.list(layout) {
            Some((list, _)) if list.get().1 < MOST_KEPT => {
                let (next, count) = list.get();
                unsafe { block.cast::<*mut u8>().write(next) };
                list.set((block, count + 1));
            }
            other => unsafe { Counted.dealloc(block, other.map_or(layout, |(_, rounded)| rounded)) },
        }
    }

    /// Large blocks keep the general allocator's way of not touching memory that is new.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { Counted.alloc_zeroed(self.list(layout).map_or(layout, |(_, rounded)| rounded)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prelude::*;

    fn bytes(size: usize) -> Layout {
        Layout::from_size_align(size, 1).unwrap()
    }

    #[test]
    fn a_freed_block_serves_the_next_request_of_its_class_only() {
        let recycler = Recycler::new();
        unsafe {
            let block = recycler.alloc(bytes(STEP + 1));
            recycler.dealloc(block, bytes(STEP + 1));
            assert_ne!(recycler.alloc(bytes(STEP)), block);
            assert_ne!(recycler.alloc(bytes(2 * STEP + 1)), block);
            assert_eq!(recycler.alloc(bytes(2 * STEP)), block);
        }
    }

    #[test]
    fn a_burst_leaves_a_bounded_number_of_blocks_and_no_large_one() {
        let recycler = Recycler::new();
        for layout in [bytes(STEP * SIZES), bytes(STEP * SIZES + 1)] {
            let blocks: Vec<_> = (0..3 * MOST_KEPT).map(|_| unsafe { recycler.alloc(layout) }).collect();
            blocks.into_iter().for_each(|block| unsafe { recycler.dealloc(block, layout) });
        }
        assert_eq!(recycler.0.iter().map(|list| list.get().1).sum::<u32>(), MOST_KEPT);
    }

    #[test]
    fn random_blocks_are_aligned_and_keep_their_bytes() {
        let (recycler, mut random) = (Recycler::new(), fastrand::Rng::with_seed(1));
        let holds = |block: *mut u8, size, byte| unsafe {
            std::slice::from_raw_parts(block, size).iter().all(|found| *found == byte)
        };
        let mut live: Vec<(*mut u8, Layout, u8)> = Vec::new();
        for _ in 0..20_000 {
            let size = random.usize(1..STEP * (SIZES + 4));
            let mut layout = Layout::from_size_align(size, 1 << random.u32(0..7)).unwrap();
            let block = if random.usize(..200) < live.len() {
                let (block, old, byte) = live.swap_remove(random.usize(..live.len()));
                assert!(holds(block, old.size(), byte));
                if random.bool() {
                    unsafe { recycler.dealloc(block, old) };
                    continue;
                }
                layout = Layout::from_size_align(size, old.align()).unwrap();
                let moved = unsafe { recycler.realloc(block, old, size) };
                assert!(holds(moved, size.min(old.size()), byte));
                moved
            } else if random.bool() {
                let block = unsafe { recycler.alloc_zeroed(layout) };
                assert!(holds(block, size, 0));
                block
            } else {
                unsafe { recycler.alloc(layout) }
            };
            assert_eq!(block.addr() % layout.align(), 0);
            let byte = random.u8(1..);
            unsafe { block.write_bytes(byte, size) };
            live.push((block, layout, byte));
        }
    }
}
