//! Hearing WebGPU's verdicts, spreading a failure to all that it spoiled, and reporting it.

use std::cell::RefCell;
use std::rc::Rc;

use super::Event;
use crate::runtime::block::Block;
use crate::runtime::dependencies::{Failure, Ticket};
use crate::runtime::device::Verdict;
use crate::runtime::gpu::Gpu;
use sluice_error::{Code, Result};

/// Keeps the first failure of the work that it watches.
#[derive(Default)]
pub(crate) struct Witness(pub RefCell<Option<Rc<Failure>>>);

impl Witness {
    pub fn see(&self, failure: &Rc<Failure>) {
        self.0.borrow_mut().get_or_insert_with(|| failure.clone());
    }
}

/// What a verdict is about.
pub(crate) enum Subject {
    Allocation(Rc<Block>),
    /// A batch, or a write straight to the queue.
    Work {
        ticket: Ticket,
        suspects: Vec<Rc<Block>>,
        witnesses: Vec<Rc<Witness>>,
    },
    /// A pipeline that was made without waiting, as Sluice's own are.
    Builtin,
    /// The profiler's timers.
    Timers,
}

impl Subject {
    pub fn upload(ticket: Ticket, block: &Rc<Block>) -> Self {
        Self::Work { ticket, suspects: vec![block.clone()], witnesses: Vec::new() }
    }
}

/// A context that never syncs remembers this many failures.
const MOST_UNSYNCED: usize = 64;

impl Gpu {
    /// `verdict` is an error where the call itself threw.
    pub(in crate::runtime) fn await_verdict(&self, verdict: Result<Verdict>, subject: Subject) {
        self.after(async move { verdict?.heard().await }, Event::Verdict(subject));
    }

    pub(super) fn hear_verdict(&self, subject: Subject, outcome: Result<()>) {
        let failure = outcome.err().map(Failure::new);
        match subject {
            Subject::Allocation(block) => {
                let _ = block.allocated.set(failure.clone().map_or(Ok(()), Err));
                if let Some(failure) = failure {
                    // The block may be idle by now, and must not be handed out again.
                    self.trim_pool(0);
                    self.note_failure(&failure);
                }
            }
            Subject::Work { ticket, suspects, witnesses } => {
                let cause = suspects.iter().find_map(|block| block.broken()).cloned();
                if let Some(failure) = cause.or(failure) {
                    self.heap.borrow().spoil(ticket, &failure);
                    self.calls.borrow_mut().distrust_groups();
                    witnesses.iter().for_each(|witness| witness.see(&failure));
                    self.note_failure(&failure);
                }
                self.timeline.borrow_mut().close_ticket(ticket);
            }
            Subject::Builtin => {
                if let Some(failure) = failure {
                    self.builtins.take();
                    self.note_failure(&failure);
                }
            }
            Subject::Timers => self.timers_judged(failure.is_none()),
        }
    }

    /// Has a `sync()` report `failure`: one that is pending, or else the next if none has yet.
    pub(in crate::runtime) fn note_failure(&self, failure: &Rc<Failure>) {
        self.note_change();
        if failure.error.code() == Code::OutOfMemory {
            self.trim_pool(0);
        }
        let due = !failure.synced.get() || self.sync_is_pending();
        let unsynced = &mut self.timeline.borrow_mut().unsynced;
        if due && !unsynced.iter().any(|noted| Rc::ptr_eq(noted, failure)) {
            if unsynced.len() == MOST_UNSYNCED {
                unsynced.pop();
            }
            unsynced.push(failure.clone());
        }
    }

    /// Fails with a GPU failure that the user has not heard of, so that a loop which never reads
    /// does not run on in silence.
    pub(in crate::runtime) fn report_untold(&self) -> Result<()> {
        let mut first = None;
        for failure in &self.timeline.borrow().unsynced {
            if !failure.told.replace(true) {
                first.get_or_insert_with(|| failure.error.clone());
            }
        }
        first.map_or(Ok(()), Err)
    }
}
