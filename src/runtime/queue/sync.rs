//! Fences: waiting until all earlier work is done, for `sync()` and for sequences.

use std::rc::Rc;

use super::{Event, Pending};
use crate::runtime::block::usage;
use crate::runtime::dependencies::Failure;
use crate::runtime::device::sys;
use crate::runtime::gpu::Gpu;
use crate::runtime::pool::Class;
use sluice_error::{Error, Result};

type Outcome = Option<Rc<Failure>>;

/// A point in the timeline that is passed when everything before it is done.
pub(crate) struct Fence {
    /// It is a `sync()`, and so fails with any earlier failure.
    reports: bool,
    /// It needs the queue done, and not just the fences before it.
    awaits_queue: bool,
    failure: Outcome,
    passed: Box<dyn FnOnce(Outcome)>,
}

impl Fence {
    /// `passed` hears only of a failure of the wait itself.
    pub fn new(passed: impl FnOnce(Outcome) + 'static) -> Self {
        Self { reports: false, awaits_queue: true, failure: None, passed: Box::new(passed) }
    }

    /// A fence that adds no wait of its own.
    pub fn behind_others(passed: impl FnOnce(Outcome) + 'static) -> Self {
        Self { awaits_queue: false, ..Self::new(passed) }
    }

    pub(super) fn abandon(self, error: &Error) {
        (self.passed)(Some(Failure::new(error.clone())));
    }
}

impl Gpu {
    pub fn sync(&self) -> Pending<()> {
        if let Err(error) = self.alive().and_then(|()| self.refuse_while_recording("sync()")) {
            return Pending::ready(Err(error));
        }
        self.fence(true)
    }

    /// Settles when all earlier work is done and its verdicts are in. Unlike [`Self::sync`], it
    /// leaves the failures of that work for others to report.
    pub fn drain(&self) -> Pending<()> {
        self.alive().map_or_else(|error| Pending::ready(Err(error)), |()| self.fence(false))
    }

    fn fence(&self, reports: bool) -> Pending<()> {
        let (pending, settle) = Pending::new();
        let fence = Fence::new(|failure| settle(failure.map_or(Ok(()), |failure| Err(failure.tell()))));
        self.follow_with_fence(Fence { reports, ..fence });
        self.flush();
        pending
    }

    /// Puts fences in the timeline, behind one wait for the queue if no read will prove it done.
    pub(super) fn start_fences(&self, fences: Vec<Fence>) {
        let mut proven = self.timeline.borrow().read_is_last;
        for fence in fences {
            let due = fence.awaits_queue && !std::mem::replace(&mut proven, true);
            match self.this.upgrade().filter(|_| due) {
                Some(gpu) => self.after(gpu.queue_done(), Event::Fence(fence)),
                None => self.after(async { Ok(()) }, Event::Fence(fence)),
            }
        }
    }

    /// The queue's promise resolves on a lost device too, so a probe runs beside it. One probe
    /// vouches for every wait that began before it.
    fn queue_done(self: Rc<Self>) -> impl Future<Output = Result<()>> {
        let done = sys::settle(self.device.raw_queue.on_submitted_work_done());
        let mut timeline = self.timeline.borrow_mut();
        timeline.queue_waits += 1;
        let wait = timeline.queue_waits;
        drop(timeline);
        async move {
            let probe_due = {
                let mut timeline = self.timeline.borrow_mut();
                let due = timeline.probed_waits < wait;
                if due {
                    timeline.probed_waits = timeline.queue_waits;
                }
                due
            };
            let probed = if probe_due { self.probe().await } else { Ok(()) };
            match probed.and(self.hurry(done).await) {
                Ok(_) => Ok(()),
                Err(thrown) => Err(self.diagnose("waiting for the GPU", &thrown).await),
            }
        }
    }

    /// Maps four bytes, which only a live device can do.
    pub(in crate::runtime) async fn probe(&self) -> sys::Thrown<()> {
        let kept = self.timeline.borrow_mut().probe.take();
        let create =
            || self.alive().and_then(|()| self.create_block(Class { capacity: 4, usage: usage::STAGING }));
        let block = kept.map_or_else(create, Ok).map_err(|error| js_sys::RangeError::new(error.message()))?;
        let mapped = self.hurry(self.map(&block, 4)).await.and_then(|_| block.raw.unmap());
        match mapped {
            Ok(()) => self.timeline.borrow_mut().probe = Some(block),
            Err(_) => self.retire_block(block),
        }
        mapped
    }

    pub(super) fn sync_is_pending(&self) -> bool {
        let reports = |(event, _): &(Event, _)| matches!(event, Event::Fence(fence) if fence.reports);
        self.timeline.borrow().events.iter().any(reports)
    }

    pub(super) fn pass_fence(&self, mut fence: Fence, outcome: Result<()>) {
        if let Err(error) = outcome {
            let failure = Failure::new(error);
            self.note_failure(&failure);
            fence.failure.get_or_insert(failure);
        }
        if fence.reports {
            let timeline = &mut *self.timeline.borrow_mut();
            for failure in timeline.unsynced.drain(..) {
                failure.synced.set(true);
                failure.told.set(true);
                // A later sync() that is already pending covers this work too.
                let later = timeline.events.iter_mut().filter_map(|(event, _)| match event {
                    Event::Fence(later) if later.reports => Some(later),
                    _ => None,
                });
                for fence in later.chain([&mut fence]) {
                    fence.failure.get_or_insert_with(|| failure.clone());
                }
            }
        }
        (fence.passed)(fence.failure);
    }
}
