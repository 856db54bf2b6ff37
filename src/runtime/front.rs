//! What the layers above the runtime call on a [`Gpu`] to make buffers, dispatches, sequences and profiles.

use alloc::rc::Rc;

use wasm_bindgen::JsValue;

use crate::runtime::buffer::Buffer;
use crate::runtime::dispatch::{Grid, Resource, dispatch};
use crate::runtime::gpu::Gpu;
use crate::runtime::memory::HostBytes;
use crate::runtime::pipeline::Pipeline;
use crate::runtime::profile::{Profile, Span};
use crate::runtime::rehearsal::rehearse;
use crate::runtime::sequence::Sequence;
use crate::runtime::texture::pixels;
use sluice_error::{Error, Result};
use sluice_plan::candidates::Problem;
use sluice_plan::tuning::Tuning;

impl Gpu {
    /// A buffer with any contents, which GPU commands will overwrite.
    pub fn scratch(self: &Rc<Self>, size: u64) -> Result<Buffer> {
        Buffer::scratch(self, size)
    }

    /// A buffer with any contents, which the host will overwrite.
    pub fn upload_target(self: &Rc<Self>, size: u64, label: Option<&str>) -> Result<Buffer> {
        Buffer::upload_target(self, size, label)
    }

    pub fn zeros(self: &Rc<Self>, size: u64, label: Option<&str>) -> Result<Buffer> {
        Buffer::zeros(self, size, label)
    }

    pub fn buffer_from(self: &Rc<Self>, bytes: &HostBytes, label: Option<&str>) -> Result<Buffer> {
        Buffer::holding(self, bytes, label)
    }

    /// The pixels of an image, its width and height, and the bytes from one row to the next.
    pub fn pixels(self: &Rc<Self>, source: &JsValue, flip_y: bool) -> Result<(Buffer, u32, u32, u32)> {
        pixels(self, source, flip_y)
    }

    /// `resources` follow the pipeline's slots.
    #[inline]
    pub fn dispatch(
        &self,
        pipeline: &Rc<Pipeline>,
        label: &Rc<str>,
        resources: &[Resource<'_>],
        grid: &Grid,
    ) -> Result<()> {
        dispatch(self, pipeline, label, resources, grid).map(drop)
    }

    /// Runs `body` with every command going to a new sequence.
    pub fn record<T, E: From<Error>>(
        self: &Rc<Self>,
        body: impl FnOnce(&Sequence) -> core::result::Result<T, E>,
    ) -> core::result::Result<(Sequence, T), E> {
        Sequence::record(self, body)
    }

    /// Rehearses `body` now. The future ends when its kernels have compiled and, if `timed`, been chosen.
    pub fn rehearse(
        self: &Rc<Self>,
        timed: bool,
        body: &mut dyn FnMut() -> Result<()>,
    ) -> Result<impl Future<Output = Result<()>> + use<>> {
        rehearse(self, timed, body)
    }

    /// How to choose the kernel for `problem`, of which `details` say more. `again` must repeat the work
    /// that asks: a rehearsal does it with each candidate, so that whichever wins is compiled.
    #[inline]
    pub fn tuning_for(&self, problem: Problem, details: &[u32], again: &dyn Fn() -> Result<()>) -> Tuning {
        let mut tuning = self.tuning.get();
        if self.tuner.is_used() {
            let again = self.is_rehearsing().then_some(again);
            tuning = self.tuner.look_up(problem, problem.key(details), tuning, again);
        }
        tuning.half &= !self.is_going_back.get();
        tuning
    }

    /// Whether a profile may show the label of a dispatch made now, as it can in any replay.
    #[inline]
    pub fn shows_labels(&self) -> bool {
        self.is_recording() || self.queue.profiler.is_running()
    }

    /// Runs `body` with `prefix` before the labels of its dispatches.
    pub fn with_prefix<T>(&self, prefix: &str, body: impl FnOnce() -> T) -> T {
        self.queue.profiler.with_prefix(prefix, body)
    }

    /// Times every dispatch from now until [`Profiling::finish`].
    pub fn begin_profile(self: &Rc<Self>) -> Result<Profiling> {
        self.alive()?;
        self.refuse_while_recording("profile()")?;
        Ok(Profiling { gpu: self.clone(), span: self.queue.profiler.begin() })
    }
}

/// A profile whose body is running. Dropping it gives the profile up.
pub(crate) struct Profiling {
    gpu: Rc<Gpu>,
    span: Span,
}

impl Profiling {
    /// Stops timing, and waits for the work as `sync()` does.
    pub fn finish(self) -> impl Future<Output = Result<Profile>> {
        self.span.stop();
        let synced = self.gpu.sync();
        async move { synced.await.map(|()| self.span.into_profile()) }
    }
}
