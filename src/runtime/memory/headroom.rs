//! Making sure of room on the engine's stack before a call starts.
//!
//! A stack overflow runs no destructors. Inside a call it would leave cells borrowed, a batch half
//! submitted or the allocator half updated. So the overflow is brought forward, to where it does no harm.
//!
//! Wasm cannot read the stack pointer, but an engine checks a function's whole frame on entry, whichever
//! branch will run. Two calls of a function with a large frame thus test the room in about 10 ns.

use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering};

/// Of 40 KiB each. V8 wants that much to compile a function at its first call, and the rest is for ours.
/// They are few and large because Firefox's first tier checks a whole frame but calls on from its start.
const FRAMES: u32 = 2;

/// Sums 80 values and `rest` from the right, so that each is held while those after it are computed.
#[rustfmt::skip]
macro_rules! hold_80 {
    ($v:expr, $rest:expr) => {
        $v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v +
        ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v +
        ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v +
        ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v +
        ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v + ($v +
        $rest)))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))
    };
}

/// Applies a macro such as [`hold_80`] to its own result, eight times.
#[rustfmt::skip]
macro_rules! eight_times {
    ($m:ident, $v:expr, $rest:expr) => {
        $m!($v, $m!($v, $m!($v, $m!($v, $m!($v, $m!($v, $m!($v, $m!($v, $rest))))))))
    };
}

macro_rules! hold_640 {
    ($v:expr, $rest:expr) => {
        eight_times!(hold_80, $v, $rest)
    };
}

#[inline(never)]
fn descend(frames: u32) -> f64 {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    match frames {
        1 => 0.0,
        // These two are never taken. The frame has a place for each of 5,120 values, which all differ.
        0 => CALLS.fetch_add(1, Ordering::Relaxed).into(),
        u32::MAX => eight_times!(hold_640, descend(0), 0.0),
        _ => 1.0 - descend(frames - 1),
    }
}

/// Throws the engine's own error for a stack overflow, unless there is room for any call of ours.
pub(crate) fn ensure_stack() {
    black_box(descend(black_box(FRAMES)));
}
