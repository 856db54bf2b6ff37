//! Everything that comes back from the GPU, taken in the order it was asked for.
//!
//! WebGPU settles its promises in almost any order. One task awaits them in turn, so a read lands
//! only after the verdicts on the work before it, and a fence passes only after those reads.

use alloc::collections::VecDeque;
use alloc::rc::Rc;
use core::cell::{Cell, RefCell};
use core::pin::Pin;

use wasm_bindgen_futures::spawn_local;

use super::{Failure, Failures, Tickets};
use crate::runtime::device::Verdict;
use sluice_base::prelude::*;
use sluice_error::{Error, Result};

type Wait = Pin<Box<dyn Future<Output = Result<()>>>>;

enum Event {
    /// It takes the verdict, unless the device ends first.
    Verdict(Box<dyn FnOnce(Option<Rc<Failure>>)>),
    /// A read or a fence, which someone awaits. It hears of the device's end too.
    Awaited(Box<dyn FnOnce(Result<()>)>),
}

#[derive(Default)]
pub(crate) struct Timeline {
    pub tickets: Tickets,
    pub failures: Failures,
    /// The first stays here while it is awaited, so that a loss can fail it at once.
    events: RefCell<VecDeque<(Event, Option<Wait>)>>,
    driven: Cell<bool>,
}

impl Timeline {
    /// Gives `land` the outcome of `wait`, after all earlier events.
    pub fn after(
        self: &Rc<Self>,
        wait: impl Future<Output = Result<()>> + 'static,
        land: impl FnOnce(Result<()>) + 'static,
    ) {
        self.add(Event::Awaited(Box::new(land)), Box::pin(wait));
    }

    /// Gives `hear` the failure that `verdict` holds, if any. It is an error where the call itself threw.
    pub fn on_verdict(self: &Rc<Self>, verdict: Result<Verdict>, hear: Box<dyn FnOnce(Option<Rc<Failure>>)>) {
        self.add(Event::Verdict(hear), Box::pin(async move { verdict?.heard().await }));
    }

    fn add(self: &Rc<Self>, event: Event, wait: Wait) {
        self.events.borrow_mut().push_back((event, Some(wait)));
        if !self.driven.replace(true) {
            spawn_local(self.clone().drive());
        }
    }

    async fn drive(self: Rc<Self>) {
        while let Some(wait) = self.next_wait() {
            let outcome = wait.await;
            let front = self.events.borrow_mut().pop_front();
            match front {
                Some((Event::Verdict(hear), _)) => hear(outcome.err().map(Failure::new)),
                Some((Event::Awaited(land), _)) => land(outcome),
                None => {}
            }
        }
        self.driven.set(false);
    }

    fn next_wait(&self) -> Option<Wait> {
        self.events.borrow_mut().front_mut()?.1.take()
    }

    /// Fails everything that waits.
    pub fn abandon(&self, error: &Error) {
        for (event, _) in self.events.take() {
            if let Event::Awaited(land) = event {
                land(Err(error.clone()));
            }
        }
    }
}
