//! Tracking the use and the failure of anything that commands use: a buffer, a texture or a pipeline.

use alloc::collections::VecDeque;
use alloc::rc::Rc;
use core::cell::{Cell, OnceCell, RefCell};

use super::{Dependencies, Failure, Ticket};

/// How a command uses a resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// It replaces every byte, so what was there does not matter.
    Overwrite,
}

/// What is known of one resource, whoever holds it.
#[derive(Default)]
pub(crate) struct Tracker {
    /// The last batch that used it. The mark outlives a holder, so that a host write by the next
    /// cannot overtake commands of the one before.
    used_by: Cell<Ticket>,
    pub contents: RefCell<Dependencies>,
    /// The verdict on its making, once that is in.
    made: OnceCell<Result<(), Rc<Failure>>>,
}

/// A resource that a batch can hold on to, to ask later whether it was to blame.
pub(crate) trait Tracked {
    fn tracker(&self) -> &Tracker;
}

impl Tracker {
    /// Takes the verdict on its making. Only the first counts.
    pub fn judge(&self, failure: Option<Rc<Failure>>) {
        let _ = self.made.set(failure.map_or(Ok(()), Err));
    }

    pub fn is_judged(&self) -> bool {
        self.made.get().is_some()
    }

    /// Whether it is known to have been made.
    #[inline]
    pub fn is_sound(&self) -> bool {
        matches!(self.made.get(), Some(Ok(())))
    }

    /// Why it was never made, if that is known.
    #[inline]
    pub fn broken(&self) -> Option<&Rc<Failure>> {
        self.made.get()?.as_ref().err()
    }

    /// Marks it as used by `batch`. True if that makes it a new suspect, should the batch fail.
    #[inline]
    pub fn touch(&self, batch: Ticket) -> bool {
        self.used_by.replace(batch) != batch && !self.is_sound()
    }
}

/// The tickets whose verdict is out.
#[derive(Default)]
pub(crate) struct Tickets {
    last: Cell<Ticket>,
    /// In rising order.
    open: RefCell<VecDeque<Ticket>>,
    /// The open batch's, taken with its first command.
    batch: Cell<Option<Ticket>>,
}

impl Tickets {
    pub fn issue(&self) -> Ticket {
        self.last.set(self.last.get() + 1);
        self.open.borrow_mut().push_back(self.last.get());
        self.last.get()
    }

    pub fn close(&self, ticket: Ticket) {
        let mut open = self.open.borrow_mut();
        if let Some(at) = open.iter().position(|open| *open == ticket) {
            open.remove(at);
        }
    }

    #[inline]
    pub fn oldest_open(&self) -> Ticket {
        self.open.borrow().front().copied().unwrap_or(self.last.get() + 1)
    }

    #[inline]
    pub fn of_batch(&self) -> Ticket {
        let ticket = self.batch.get().unwrap_or_else(|| self.issue());
        self.batch.set(Some(ticket));
        ticket
    }

    /// The open batch is on its way. None if it has no commands.
    pub fn end_batch(&self) -> Option<Ticket> {
        self.batch.take()
    }

    /// Whether a command in the open batch uses the resource.
    pub fn is_touched(&self, tracker: &Tracker) -> bool {
        self.batch.get() == Some(tracker.used_by.get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_is_touched_until_its_batch_goes_and_suspect_until_it_is_judged() {
        let (tickets, tracker) = (Tickets::default(), Tracker::default());
        assert!(!tickets.is_touched(&tracker));
        assert_eq!([(); 2].map(|()| tracker.touch(tickets.of_batch())), [true, false]);
        assert!(tickets.is_touched(&tracker));
        tickets.end_batch();
        tracker.judge(None);
        let next = tickets.of_batch();
        assert!(!tickets.is_touched(&tracker) && !tracker.touch(next));
    }
}
