//! How many bytes the allocator's small blocks hold, and up to where that is known to leave room.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// The least growth between two checks for room.
pub const LEAST_STEP: usize = 1 << 20;

static HELD: AtomicUsize = AtomicUsize::new(0);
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
pub fn bytes() -> usize {
    HELD.load(Relaxed)
}

/// Room was found with `held` bytes, so they may grow by a sixteenth before the next check.
pub fn allow_past(held: usize) {
    ALLOWED.store(one_step_past(held), Relaxed);
}

#[inline]
pub fn is_allowed() -> bool {
    bytes() <= ALLOWED.load(Relaxed)
}

#[inline]
fn one_step_past(held: usize) -> usize {
    held.saturating_add((held / 16).max(LEAST_STEP))
}
