//! Tensors in a sequence or a rehearsal: those that outlive its body are its results.

use alloc::rc::Rc;

use super::value::{State, Value};
use super::version::WeakValues;
use super::{Tensor, autograd};
use crate::runtime::{Context, Gpu, Sequence};
use sluice_base::prelude::*;
use sluice_error::{Error, Result};

/// Options of [`Context::prepare`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PrepareOptions {
    /// Also time the kernels that could do each product, attention and reduction, and use the fastest from
    /// then on. That can change the last bits of results.
    pub tune: bool,
}

thread_local! {
    /// The tensors made by the bodies that are running, of which each context has at most one.
    static MADE: WeakValues = WeakValues::default();
}

pub(super) fn note_made(value: &Value) {
    MADE.with(|made| made.add(value));
}

fn take_made(gpu: &Rc<Gpu>) -> Vec<Value> {
    let (own, others): (Vec<_>, Vec<_>) =
        MADE.with(WeakValues::take).partition(|value| Rc::ptr_eq(value.gpu(), gpu));
    others.iter().for_each(note_made);
    own
}

/// Has the sequence compute each result. After a failure they are left with no contents, for good.
fn settle_results(gpu: &Rc<Gpu>, results: Vec<Value>, failed: bool) -> Result<()> {
    let mut outcome = Ok(());
    for value in results {
        if !failed && outcome.is_ok() {
            outcome = value.storage().map(drop);
        }
        if value.backlog().0 > 0 {
            value.set_state(State::Stored(gpu.scratch(value.bytes())?, alloc::rc::Weak::new()));
        }
        value.storage()?.await_first_submit();
    }
    outcome
}

/// Runs `body` with every command going to a new sequence.
pub(crate) fn record<T, E: From<Error>>(
    gpu: &Rc<Gpu>,
    body: impl FnOnce(&Sequence) -> core::result::Result<T, E>,
) -> core::result::Result<(Sequence, T), E> {
    autograd::refuse("record()")?;
    gpu.record(|sequence| {
        let outcome = body(sequence);
        let settled = settle_results(gpu, take_made(gpu), outcome.is_err());
        outcome.and_then(|value| Ok(settled.map(|()| value)?))
    })
}

/// Compiles what `body` would run, and what would compute the tensors that it gives or does nothing more with.
pub(crate) fn prepare(
    gpu: &Rc<Gpu>,
    tune: bool,
    body: &mut dyn FnMut() -> Result<Vec<Tensor>>,
) -> Result<impl Future<Output = Result<()>> + use<>> {
    autograd::refuse("prepare()")?;
    gpu.rehearse(tune, &mut || {
        let (given, made) = (body(), take_made(gpu));
        let outcome = given.and_then(|given| {
            given.iter().for_each(|tensor| tensor.0.0.extended.set(false));
            let mut results = made.clone();
            results.retain(|value| !value.0.extended.get() && value.backlog().0 > 0);
            results.into_iter().try_for_each(|value| {
                value.rehearse_alone()?;
                Tensor(value).realize()
            })
        });
        outcome.and(settle_results(gpu, made, true))
    })
}

impl Context {
    /// Compiles, side by side, the kernels that `body` would run and those that would compute what it returns.
    /// It calls `body` at once, and runs none of its commands. What `body` makes has no contents.
    pub fn prepare<Body: FnOnce() -> Result<Vec<Tensor>>>(
        &self,
        body: Body,
        options: &PrepareOptions,
    ) -> impl Future<Output = Result<()>> + use<Body> {
        let mut body = Some(body);
        let mut once = || body.take().map_or(Ok(Vec::new()), |body| body());
        let preparing = self.live_gpu().and_then(|gpu| prepare(&gpu, options.tune, &mut once));
        async move { preparing?.await }
    }

    /// Stores the commands that `body` makes, and runs none of them. The tensors that it makes and does not
    /// drop are filled by each submit.
    pub fn record(&self, body: impl FnOnce() -> Result<()>) -> Result<Sequence> {
        Ok(record(&self.live_gpu()?, |_| body())?.0)
    }
}
