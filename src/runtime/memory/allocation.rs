//! Users' allocations in our own linear memory. Only these ranges of it may be read or written.

use alloc::alloc::{Layout, alloc_zeroed, dealloc};
use alloc::rc::Rc;
use core::cell::RefCell;

use sluice_base::prelude::*;
use sluice_error::{Result, bail, error, room};

const ALIGNMENT: usize = 16;
/// What users may hold in all. The rest of the 4 GiB is ours: if we ran out, the wasm would trap.
const MOST_BYTES: u64 = (4 << 30) - (256 << 20);
/// What is left for us wherever the memory ends.
const SPARE_BYTES: usize = 16 << 20;

/// Zeroed memory, freed when the user and every pending download have let go of it.
pub(super) struct Allocation {
    pointer: *mut u8,
    layout: Layout,
    size: u64,
    /// The [`super::LinearMemory`] that frees it, if the user does not.
    owner: usize,
}

thread_local! {
    /// Sorted by address.
    static LIVE: RefCell<Vec<Rc<Allocation>>> = RefCell::default();
}

impl Allocation {
    fn start(&self) -> u64 {
        self.pointer as usize as u64
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `allocate` got the pointer with this layout, and nothing else frees it.
        unsafe { dealloc(self.pointer, self.layout) }
    }
}

pub(super) fn allocate(size: u64, owner: usize) -> Result<u64> {
    let layout =
        usize::try_from(size.max(1)).ok().and_then(|size| Layout::from_size_align(size, ALIGNMENT).ok());
    let Some(layout) = layout else {
        bail!(Limit, "{size} bytes cannot be allocated: one allocation in wasm memory must be under 2 GiB.");
    };
    let full = || {
        error!(OutOfMemory, "wasm memory has no room for {size} more bytes: it holds at most {MOST_BYTES}.")
    };
    // SAFETY: the layout's size is not zero.
    let pointer = unsafe { alloc_zeroed(layout) };
    if pointer.is_null() {
        return Err(full());
    }
    let allocation = Allocation { pointer, layout, size, owner };
    let start = allocation.start();
    if start + size > MOST_BYTES {
        return Err(full());
    }
    // A host may stop the memory well short of 4 GiB.
    if start + size > room::AMPLE_BYTES as u64 {
        room::ensure(SPARE_BYTES)?;
    }
    LIVE.with_borrow_mut(|live| {
        live.insert(live.partition_point(|other| other.start() < start), Rc::new(allocation));
    });
    Ok(start)
}

pub(super) fn free(pointer: u64) -> Result<()> {
    LIVE.with_borrow_mut(|live| {
        let Ok(at) = live.binary_search_by_key(&pointer, |allocation| allocation.start()) else {
            bail!(InvalidArgument, "pointer {pointer} did not come from alloc(), or was freed already.");
        };
        live.remove(at);
        Ok(())
    })
}

pub(super) fn free_all(owner: usize) {
    LIVE.with_borrow_mut(|live| live.retain(|allocation| allocation.owner != owner));
}

/// The allocation that holds the whole range.
pub(super) fn holding(pointer: u64, size: u64) -> Result<Rc<Allocation>> {
    LIVE.with_borrow(|live| {
        let before = live.partition_point(|allocation| allocation.start() <= pointer);
        match live[..before].last() {
            Some(found) if pointer + size <= found.start() + found.size => Ok(found.clone()),
            _ => bail!(
                OutOfRange,
                "{size} bytes at pointer {pointer} do not lie within one live allocation from alloc()."
            ),
        }
    })
}
