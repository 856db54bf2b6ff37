//! The npm package's allocator: small freed blocks wait in a list for each size.
//!
//! A tensor operation makes and frees a few dozen, and the general allocator takes several times as
//! long over each. A Rust crate that depends on ours keeps its own allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

const STEP: usize = 16;
const SIZES: usize = 32;
/// The most blocks in one list. The rest go back, so that a burst does not fragment the memory.
const MOST_KEPT: u32 = 256;

/// For each size, the first free block and how many there are. Each block points to the next.
struct Recycler([Cell<(*mut u8, u32)>; SIZES]);

// SAFETY: the package's wasm is built without threads.
unsafe impl Sync for Recycler {}

#[global_allocator]
static RECYCLER: Recycler = Recycler([const { Cell::new((std::ptr::null_mut(), 0)) }; SIZES]);

impl Recycler {
    /// The list for `layout`, and the layout of that list's blocks.
    #[inline]
    fn list(&self, layout: Layout) -> Option<(&Cell<(*mut u8, u32)>, Layout)> {
        let list = self.0.get(layout.size().wrapping_sub(1) / STEP).filter(|_| layout.align() <= 8)?;
        Some((list, Layout::from_size_align(layout.size().next_multiple_of(STEP), 8).ok()?))
    }
}

// SAFETY: a block of a list came from `System` with that list's layout, which holds every layout
// that maps to the list, and has room for the pointer that it keeps while it is free.
unsafe impl GlobalAlloc for Recycler {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some((list, rounded)) = self.list(layout) else {
            return unsafe { System.alloc(layout) };
        };
        let (block, count) = list.get();
        if count == 0 {
            return unsafe { System.alloc(rounded) };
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
            other => unsafe { System.dealloc(block, other.map_or(layout, |(_, rounded)| rounded)) },
        }
    }

    /// Large blocks keep the general allocator's way of not touching memory that is new.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc_zeroed(self.list(layout).map_or(layout, |(_, rounded)| rounded)) }
    }
}
