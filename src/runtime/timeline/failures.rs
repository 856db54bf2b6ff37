//! Reporting failures of GPU work: to each `sync()` that covers them, or else to the next submit.

use alloc::collections::VecDeque;
use alloc::rc::Rc;
use core::cell::RefCell;

use super::Failure;
use sluice_base::prelude::*;
use sluice_error::Result;

/// A context that never syncs remembers this many failures.
const MOST_UNSYNCED: usize = 64;

/// Keeps the first failure of the work that it watches.
#[derive(Default)]
pub(crate) struct Witness(pub RefCell<Option<Rc<Failure>>>);

impl Witness {
    pub fn see(&self, failure: &Rc<Failure>) {
        self.0.borrow_mut().get_or_insert_with(|| failure.clone());
    }
}

#[derive(Default)]
pub(crate) struct Failures {
    /// Those that no `sync()` has rejected with.
    unsynced: RefCell<Vec<Rc<Failure>>>,
    /// For each `sync()` under way, oldest first, what it will reject with.
    syncs: RefCell<VecDeque<Option<Rc<Failure>>>>,
}

impl Failures {
    /// Has a `sync()` report `failure`: one that is pending, or else the next if none has yet.
    pub fn note(&self, failure: &Rc<Failure>) {
        let due = !failure.synced.get() || !self.syncs.borrow().is_empty();
        let mut unsynced = self.unsynced.borrow_mut();
        if due && !unsynced.iter().any(|noted| Rc::ptr_eq(noted, failure)) {
            if unsynced.len() == MOST_UNSYNCED {
                unsynced.pop();
            }
            unsynced.push(failure.clone());
        }
    }

    pub fn begin_sync(&self) {
        self.syncs.borrow_mut().push_back(None);
    }

    /// What the oldest `sync()` rejects with, if anything. `own` is a failure of its wait.
    pub fn end_sync(&self, own: Option<Rc<Failure>>) -> Option<Rc<Failure>> {
        let mut syncs = self.syncs.borrow_mut();
        let mut outcome = syncs.pop_front().flatten().or(own);
        for failure in self.unsynced.take() {
            failure.synced.set(true);
            failure.told.set(true);
            // A later sync() that is already pending covers this work too.
            for outcome in syncs.iter_mut().chain([&mut outcome]) {
                outcome.get_or_insert_with(|| failure.clone());
            }
        }
        outcome
    }

    /// Fails with a GPU failure that the user has not heard of, so that a loop which never reads
    /// does not run on in silence.
    pub fn report_untold(&self) -> Result<()> {
        let mut first = None;
        for failure in &*self.unsynced.borrow() {
            if !failure.told.replace(true) {
                first.get_or_insert_with(|| failure.error.clone());
            }
        }
        first.map_or(Ok(()), Err)
    }
}
