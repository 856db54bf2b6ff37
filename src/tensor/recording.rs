//! Tensors in a sequence: those that outlive its body are its results.

use std::rc::Rc;

use super::value::{State, Value};
use super::version::WeakValues;
use crate::runtime::{Context, Gpu, Sequence};
use sluice_error::{Error, Result};

thread_local! {
    /// The tensors made by the bodies that are running, of which each context has at most one.
    static MADE: WeakValues = WeakValues::default();
}

pub(super) fn note_made(value: &Value) {
    MADE.with(|made| made.add(value));
}

/// Has the sequence compute each result. After a failure they are left with no contents, for good.
fn settle_results(gpu: &Rc<Gpu>, failed: bool) -> Result<()> {
    let (own, others): (Vec<_>, Vec<_>) =
        MADE.with(WeakValues::take).partition(|value| Rc::ptr_eq(value.gpu(), gpu));
    others.iter().for_each(note_made);
    let mut outcome = Ok(());
    for value in own {
        if !failed && outcome.is_ok() {
            outcome = value.storage().map(drop);
        }
        if value.backlog().0 > 0 {
            value.set_state(State::Stored(gpu.scratch(value.bytes())?, std::rc::Weak::new()));
        }
        value.storage()?.await_first_submit();
    }
    outcome
}

/// Runs `body` with every command going to a new sequence.
pub(crate) fn record<T, E: From<Error>>(
    gpu: &Rc<Gpu>,
    body: impl FnOnce(&Sequence) -> std::result::Result<T, E>,
) -> std::result::Result<(Sequence, T), E> {
    gpu.record(|sequence| {
        let outcome = body(sequence);
        let settled = settle_results(gpu, outcome.is_err());
        outcome.and_then(|value| Ok(settled.map(|()| value)?))
    })
}

impl Context {
    /// Stores the commands that `body` makes, and runs none of them. The tensors that it makes and does not
    /// drop are filled by each submit.
    pub fn record(&self, body: impl FnOnce() -> Result<()>) -> Result<Sequence> {
        Ok(record(&self.live_gpu()?, |_| body())?.0)
    }
}
