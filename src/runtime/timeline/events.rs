//! The timeline: everything that comes back from the GPU, taken in the order it was asked for.
//!
//! WebGPU settles its promises in almost any order. One task awaits them in turn, so a read lands
//! only after the verdicts on the work before it, and a fence passes only after those reads.

use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;

use wasm_bindgen_futures::spawn_local;

use super::{Fence, Subject};
use crate::runtime::dependencies::{Failure, Ticket};
use crate::runtime::gpu::Gpu;
use crate::runtime::readback::Read;
use sluice_error::{Error, Result};

type Wait = Pin<Box<dyn Future<Output = Result<()>>>>;

pub(crate) enum Event {
    Verdict(Subject),
    Read(Read),
    Fence(Fence),
}

#[derive(Default)]
pub(crate) struct Timeline {
    /// The first stays here while it is awaited, so that a loss can fail it at once.
    pub(super) events: VecDeque<(Event, Option<Wait>)>,
    driven: bool,
    last_ticket: Ticket,
    /// Tickets whose verdict is out, in rising order.
    open: VecDeque<Ticket>,
    /// Nothing has joined the queue since the copy of a read, so that read proves it done.
    pub(in crate::runtime) read_is_last: bool,
    /// Failures that no `sync()` has rejected with.
    pub(super) unsynced: Vec<Rc<Failure>>,
    /// How many waits for the queue have begun, and how many of those a probe has covered.
    pub(super) queue_waits: u64,
    pub(super) probed_waits: u64,
    pub(super) probe: Option<Rc<crate::runtime::block::Block>>,
}

impl Timeline {
    pub(in crate::runtime) fn new_ticket(&mut self) -> Ticket {
        self.last_ticket += 1;
        self.open.push_back(self.last_ticket);
        self.last_ticket
    }

    pub(super) fn close_ticket(&mut self, ticket: Ticket) {
        if let Some(at) = self.open.iter().position(|open| *open == ticket) {
            self.open.remove(at);
        }
    }

    pub(super) fn oldest_open(&self) -> Ticket {
        self.open.front().copied().unwrap_or(self.last_ticket + 1)
    }
}

impl Gpu {
    /// Handles `event` with the outcome of `wait`, after all earlier events.
    pub(in crate::runtime) fn after(&self, wait: impl Future<Output = Result<()>> + 'static, event: Event) {
        self.add_event(event, Box::pin(wait));
    }

    fn add_event(&self, event: Event, wait: Wait) {
        let mut timeline = self.timeline.borrow_mut();
        timeline.events.push_back((event, Some(wait)));
        if !timeline.driven
            && let Some(gpu) = self.this.upgrade()
        {
            timeline.driven = true;
            spawn_local(async move { gpu.drive().await });
        }
    }

    async fn drive(&self) {
        while let Some(wait) = self.next_wait() {
            let outcome = wait.await;
            let front = self.timeline.borrow_mut().events.pop_front();
            match front {
                Some((Event::Verdict(subject), _)) => self.hear_verdict(subject, outcome),
                Some((Event::Read(read), _)) => self.finish_read(read, outcome),
                Some((Event::Fence(fence), _)) => self.pass_fence(fence, outcome),
                None => {}
            }
        }
    }

    fn next_wait(&self) -> Option<Wait> {
        let mut timeline = self.timeline.borrow_mut();
        let wait = timeline.events.front_mut().and_then(|(_, wait)| wait.take());
        timeline.driven = wait.is_some();
        wait
    }

    /// Fails everything that waits, submitted or not.
    pub(in crate::runtime) fn abandon_events(&self, error: &Error) {
        let (timeline, batch) = (self.timeline.take(), self.batch.take());
        let submitted = timeline.events.into_iter().map(|(event, _)| event);
        let reads = batch.reads.into_iter().map(Event::Read);
        for event in submitted.chain(reads).chain(batch.fences.into_iter().map(Event::Fence)) {
            match event {
                Event::Verdict(_) => {}
                Event::Read(read) => read.abandon(error),
                Event::Fence(fence) => fence.abandon(error),
            }
        }
    }
}
