//! The result of work that is already under way.

use core::pin::Pin;
use core::task::{Context, Poll};

use futures_channel::oneshot;

use sluice_error::{Code, Error, Result, error};

/// A future of work that was queued by the call that returned it. Dropping it cancels nothing.
pub struct Pending<T>(oneshot::Receiver<Result<T>>);

impl<T> Pending<T> {
    /// The future, and the function that settles it.
    pub(crate) fn new() -> (Self, impl FnOnce(Result<T>)) {
        let (sender, receiver) = oneshot::channel();
        (Self(receiver), move |result| drop(sender.send(result)))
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

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let dropped = |_| Err(error!(Disposed, "the context was dropped before the work finished."));
        Pin::new(&mut self.0).poll(context).map(|sent| sent.unwrap_or_else(dropped))
    }
}
