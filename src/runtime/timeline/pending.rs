//! The result of work that is already under way.

use alloc::rc::Rc;
use core::cell::Cell;
use core::pin::Pin;
use core::task::{Context, Poll, Waker};

use sluice_error::{Code, Error, Result, error};

/// A future of work that was queued by the call that returned it. Dropping it cancels nothing.
pub struct Pending<T>(Rc<Slot<T>>);

struct Slot<T> {
    result: Cell<Option<Result<T>>>,
    waker: Cell<Option<Waker>>,
}

/// The other holder of a slot. Its end wakes the future, with a result or without.
struct Settler<T>(Rc<Slot<T>>);

impl<T> Drop for Settler<T> {
    fn drop(&mut self) {
        self.0.waker.take().into_iter().for_each(Waker::wake);
    }
}

impl<T> Pending<T> {
    /// The future, and the function that settles it.
    pub(crate) fn new() -> (Self, impl FnOnce(Result<T>)) {
        let slot = Rc::new(Slot { result: Cell::new(None), waker: Cell::new(None) });
        let settler = Settler(slot.clone());
        (Self(slot), move |result| { settler }.0.result.set(Some(result)))
    }

    /// A read that cannot start fails its future if the GPU is to blame, and else the call.
    pub(crate) fn if_gpu_failure(error: Error) -> Result<Self> {
        match error.code() {
            Code::DeviceLost | Code::OutOfMemory | Code::Validation => Ok(Self::ready(Err(error))),
            _ => Err(error),
        }
    }

    pub(crate) fn ready(result: Result<T>) -> Self {
        let (pending, settle) = Self::new();
        settle(result);
        pending
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        if Rc::strong_count(&self.0) > 1 {
            self.0.waker.set(Some(context.waker().clone()));
            return Poll::Pending;
        }
        let dropped = || Err(error!(Disposed, "the context was dropped before the work finished."));
        Poll::Ready(self.0.result.take().unwrap_or_else(dropped))
    }
}
