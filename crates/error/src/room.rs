//! Failing with an error while wasm memory still has room, since a failed allocation is a trap.
//!
//! The npm package's allocator reports its small blocks, of which tensors, commands and waits are made.
//! Each time they have grown by a sixteenth, [`check`] tries to allocate half as much again, which covers
//! the doubling of the tables that list them. That also grows the memory in a few large steps. Each
//! step can cost a garbage collection, so many small ones would take quadratic time.

use core::hint::black_box;

use crate::{Result, bail};
use sluice_base::held::{self, LEAST_STEP};
use sluice_base::prelude::*;

/// Room that is kept however little is held.
const LEAST_ROOM: usize = 4 * LEAST_STEP;
/// While less than this is held, in a memory smaller than [`AMPLE_BYTES`], nothing is tried.
const FEW_BYTES: usize = 16 << 20;
/// Every host gives a memory well over this size.
pub const AMPLE_BYTES: usize = 256 << 20;

/// Whether [`check`] has nothing to try.
#[inline]
pub fn is_known() -> bool {
    held::is_allowed()
}

/// Fails if memory is nearly full. Whatever lets a caller hold more must ask first.
#[inline]
pub fn check() -> Result<()> {
    if is_known() { Ok(()) } else { try_step() }
}

#[cold]
fn try_step() -> Result<()> {
    let held = held::bytes();
    let outcome = if held < FEW_BYTES && is_memory_small() { Ok(()) } else { ensure(0) };
    // The first failures come early, so that whoever catches one can still work.
    if outcome.is_ok() || fits(held / 3 + LEAST_ROOM / 2) {
        held::allow_past(held);
    }
    outcome
}

/// Fails unless `bytes` can be allocated, with room to spare.
pub fn ensure(bytes: usize) -> Result<()> {
    let held = held::bytes();
    if !fits(bytes.saturating_add(held / 2 + LEAST_ROOM)) {
        bail!(
            OutOfMemory,
            "wasm memory is nearly full, with {} MiB in tensors, buffers and pending work. Dispose of some, \
             or await something: the garbage collector frees none until then.",
            held >> 20
        );
    }
    Ok(())
}

fn fits(bytes: usize) -> bool {
    black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}

fn is_memory_small() -> bool {
    #[cfg(target_arch = "wasm32")]
    return core::arch::wasm32::memory_size::<0>() < AMPLE_BYTES >> 16;
    #[cfg(not(target_arch = "wasm32"))]
    true
}
