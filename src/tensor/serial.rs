//! Identities for scalars and products, by which programs tell that they hold the same one.

use core::cell::Cell;

use sluice_base::prelude::*;

thread_local! {
    static SERIAL: Cell<u64> = const { Cell::new(0) };
}

/// A number that is never given twice, and rises.
pub(super) fn serial() -> u64 {
    SERIAL.replace(SERIAL.get() + 1)
}
