//! Failing with an error while wasm memory still has room, since a failed allocation is a trap.
//!
//! The npm package's allocator reports its small blocks, of which tensors, commands and waits are made.
//! Each time they have grown by a sixteenth, [`check`] tries to allocate half as much again, which covers
//! the doubling of the tables that list them. That also grows the memory in a few large steps. Each
//! step can cost a garbage collection, so many small ones would take quadratic time.

use std::hint::black_box;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Result, bail};

const LEAST_STEP: usize = 1 << 20;
/// Room that is kept however little is held.
const LEAST_ROOM: usize = 4 * LEAST_STEP;
/// While less than this is held, in a memory smaller than [`AMPLE_BYTES`], nothing is tried.
const FEW_BYTES: usize = 16 << 20;
/// Every host gives a memory well over this size.
pub const AMPLE_BYTES: usize = 256 << 20;

static HELD: AtomicUsize = AtomicUsize::new(0);
/// Up to here, what is held is known to leave room.
static ALLOWED: AtomicUsize = AtomicUsize::new(LEAST_STEP);

/// The allocator has taken `bytes` for a small block.
#[inline]
pub fn note_taken(bytes: usize) {
    HELD.fetch_add(bytes, Relaxed);
}

/// The allocator has given back a small block of `bytes`.
#[inline]
pub fn note_freed(bytes: usize) {
    ALLOWED.fetch_min(one_step_past(HELD.fetch_sub(bytes, Relaxed)), Relaxed);
}

#[inline]
fn one_step_past(held: usize) -> usize {
    held.saturating_add((held / 16).max(LEAST_STEP))
}

/// Whether [`check`] has nothing to try.
#[inline]
pub fn is_known() -> bool {
    HELD.load(Relaxed) <= ALLOWED.load(Relaxed)
}

/// Fails if memory is nearly full. Whatever lets a caller hold more must ask first.
#[inline]
pub fn check() -> Result<()> {
    if is_known() { Ok(()) } else { try_step() }
}

#[cold]
fn try_step() -> Result<()> {
    let held = HELD.load(Relaxed);
    let outcome = if held < FEW_BYTES && is_memory_small() { Ok(()) } else { ensure(0) };
    // The first failures come early, so that whoever catches one can still work.
    if outcome.is_ok() || fits(held / 3 + LEAST_ROOM / 2) {
        ALLOWED.store(one_step_past(held), Relaxed);
    }
    outcome
}

/// Fails unless `bytes` can be allocated, with room to spare.
pub fn ensure(bytes: usize) -> Result<()> {
    let held = HELD.load(Relaxed);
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
    return std::arch::wasm32::memory_size::<0>() < AMPLE_BYTES >> 16;
    #[cfg(not(target_arch = "wasm32"))]
    true
}
