//! Fences: waiting until all earlier work is done, for `sync()` and for sequences.

use alloc::rc::Rc;

use super::Waits;
use crate::runtime::timeline::Failure;
use sluice_base::prelude::*;
use sluice_error::{Error, Result};

type Outcome = Option<Rc<Failure>>;

/// A point in the timeline that is passed when everything before it is done.
pub(crate) struct Fence {
    /// It is a `sync()`, and so fails with any earlier failure.
    reports: bool,
    /// It needs the queue done, and not just the fences before it.
    awaits_queue: bool,
    passed: Box<dyn FnOnce(Outcome)>,
}

impl Fence {
    /// `passed` hears only of a failure of the wait itself.
    pub fn new(passed: impl FnOnce(Outcome) + 'static) -> Self {
        Self { reports: false, awaits_queue: true, passed: Box::new(passed) }
    }

    /// A fence that adds no wait of its own.
    pub fn behind_others(passed: impl FnOnce(Outcome) + 'static) -> Self {
        Self { awaits_queue: false, ..Self::new(passed) }
    }

    /// The fence of a `sync()`.
    pub(super) fn reporting(self) -> Self {
        Self { reports: true, ..self }
    }

    /// Puts it in the timeline, behind a wait for the queue unless something before it has `proven` that done.
    pub(super) fn start(self, waits: &Rc<Waits>, proven: &mut bool) {
        if self.reports {
            waits.timeline.failures.begin_sync();
        }
        let due = self.awaits_queue && !core::mem::replace(proven, true);
        let (done, passing) = (due.then(|| waits.clone().queue_done()), waits.clone());
        let wait = async move { if let Some(done) = done { done.await } else { Ok(()) } };
        waits.timeline.after(wait, move |outcome| self.pass(&passing, outcome));
    }

    fn pass(self, waits: &Waits, outcome: Result<()>) {
        if let Err(error) = waits.device.alive() {
            return self.abandon(&error);
        }
        let own = outcome.err().map(Failure::new).inspect(|failure| waits.heap.note_failure(failure));
        (self.passed)(if self.reports { waits.timeline.failures.end_sync(own) } else { own });
    }

    pub(super) fn abandon(self, error: &Error) {
        (self.passed)(Some(Failure::new(error.clone())));
    }
}
