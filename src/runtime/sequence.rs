//! Sequences: a recording that is added to the batch any number of times, and how its submits went.

use alloc::rc::Rc;
use core::cell::{Cell, OnceCell};

use crate::runtime::buffer::{Buffer, OBSERVER};
use crate::runtime::gpu::Gpu;
use crate::runtime::memory::HostBytes;
use crate::runtime::queue::{Fence, Mapped, Queue};
use crate::runtime::recording::{Recorded, Recording};
use crate::runtime::timeline::{Access, Failure, Pending, Witness};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail};

/// Where a sequence stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Its body is running.
    Recording,
    /// It has not been submitted.
    Idle,
    /// A submit is under way.
    Submitted,
    /// Every submit is done, and its downloads have landed.
    Complete,
    /// One of the latest submits failed.
    Failed,
}

/// How the submits of a sequence are going. It outlives the sequence, which can be dropped early.
#[derive(Default)]
struct Progress {
    submitted: Cell<bool>,
    pending: Cell<u32>,
    witness: Rc<Witness>,
}

/// Recorded work. Clones share it.
#[derive(Clone)]
pub struct Sequence(Rc<Parts>);

struct Parts {
    gpu: Rc<Gpu>,
    /// None if the body failed.
    recording: OnceCell<Option<Recording>>,
    progress: Rc<Progress>,
}

impl Sequence {
    /// Runs `body` with every command going to a new sequence.
    pub(super) fn record<T, E: From<Error>>(
        gpu: &Rc<Gpu>,
        body: impl FnOnce(&Self) -> core::result::Result<T, E>,
    ) -> core::result::Result<(Self, T), E> {
        gpu.alive()?;
        gpu.refuse_while_recording("record()")?;
        gpu.recorder.begin(false);
        let sequence =
            Self(Rc::new(Parts { gpu: gpu.clone(), recording: OnceCell::new(), progress: Rc::default() }));
        let result = body(&sequence).and_then(|value| {
            gpu.alive()?;
            gpu.recorder.complete()?;
            Ok(value)
        });
        let _ = sequence.0.recording.set(gpu.recorder.take().filter(|_| result.is_ok()));
        Ok((sequence, result?))
    }

    /// Where it stands. This changes only between turns of the event loop, or at a submit.
    pub fn status(&self) -> Status {
        let progress = &self.0.progress;
        match self.0.recording.get() {
            None => Status::Recording,
            Some(None) => Status::Failed,
            _ if progress.pending.get() > 0 => Status::Submitted,
            _ if progress.witness.0.borrow().is_some() => Status::Failed,
            _ if progress.submitted.get() => Status::Complete,
            _ => Status::Idle,
        }
    }

    /// While recording: has each submit copy bytes of `source` to `target`.
    pub(crate) fn download(&self, source: &Buffer, offset: u64, target: HostBytes) -> Result<()> {
        let gpu = &self.0.gpu;
        if self.status() != Status::Recording {
            bail!(
                InvalidState,
                "the sequence is finished: download() belongs in the body given to record()."
            );
        }
        source.check(gpu, 0)?;
        source.prepare_read(offset, target.len())?;
        gpu.recorder.add(Recorded::Download { source: source.block().clone(), offset, target })
    }

    fn ready(&self, call: &str) -> Result<&Recording> {
        self.0.gpu.alive()?;
        self.0.gpu.refuse_while_recording(call)?;
        match self.0.recording.get() {
            Some(Some(recording)) => Ok(recording),
            _ => bail!(InvalidState, "the sequence's body failed, so it has nothing to run."),
        }
    }

    /// Adds the recorded work to the batch. It sees the buffers as they are at this point.
    pub fn submit(&self) -> Result<()> {
        let (gpu, progress) = (&self.0.gpu, self.0.progress.clone());
        let recording = self.ready("submit()")?;
        gpu.timeline.failures.report_untold()?;
        prepare(gpu, recording)?;
        if progress.pending.replace(progress.pending.get() + 1) == 0 {
            progress.witness.0.take();
        }
        progress.submitted.set(true);
        let replayed = recording.work.iter().try_for_each(|work| replay(&gpu.queue, work, &progress.witness));
        let failure = replayed.clone().err().map(Failure::new);
        gpu.queue.follow_with(Fence::new(move |waited| {
            if let Some(failure) = failure.or(waited) {
                progress.witness.see(&failure);
            }
            progress.pending.set(progress.pending.get() - 1);
        }));
        replayed
    }

    /// Settles when every submit so far is done and its downloads have landed.
    pub fn wait(&self) -> Pending<()> {
        if let Err(error) = self.ready("wait()") {
            return Pending::ready(Err(error));
        }
        let (gpu, witness) = (&self.0.gpu, self.0.progress.witness.clone());
        let (pending, settle) = Pending::new();
        let passed = move |waited: Option<Rc<Failure>>| {
            let failure = witness.0.borrow().clone().or(waited);
            settle(failure.map_or(Ok(()), |failure| Err(failure.tell())));
        };
        if self.status() == Status::Submitted {
            gpu.queue.follow_with(Fence::behind_others(passed));
            gpu.queue.flush();
        } else {
            passed(None);
        }
        pending
    }
}

/// Readies the buffers, and refuses a replay that WebGPU would drop with the rest of the batch.
fn prepare(gpu: &Rc<Gpu>, recording: &Recording) -> Result<()> {
    let made = recording.holdings.survivors().into_iter().map(|lease| (lease, true));
    let (observer, mut used) = (OBSERVER.get(), Vec::new());
    for (lease, written) in recording.kept.values().cloned().chain(made) {
        let buffer = Buffer::of_lease(gpu, lease);
        buffer.check(gpu, 0)?;
        buffer.prepare(if written { Access::Write } else { Access::Read })?;
        if observer.is_some() {
            used.push((buffer, written));
        }
    }
    recording.arbitrary.iter().for_each(|block| drop(block.tracker.contents.take()));
    if let Some(observe) = observer {
        observe(&"a sequence", &used.iter().map(|(buffer, written)| (buffer, *written)).collect::<Vec<_>>());
    }
    match recording.holdings.broken() {
        Some(failure) => Err(failure.tell().about(format_args!("record the sequence again"))),
        None => Ok(()),
    }
}

fn replay(queue: &Rc<Queue>, work: &Recorded, witness: &Rc<Witness>) -> Result<()> {
    match work {
        Recorded::Command(command, effort) => {
            queue.enqueue(command.clone(), Some(witness));
            queue.weigh(*effort);
        }
        Recorded::Download { source, offset, target } => {
            let (size, target, seen_by) = (target.len(), target.clone(), witness.clone());
            let landing = move |mapped: Mapped<'_>| {
                let landed =
                    mapped.map_err(Rc::clone).and_then(|bytes| target.fill_from(bytes).map_err(Failure::new));
                landed.inspect_err(|failure| seen_by.see(failure))
            };
            queue.download(source, *offset, size, Box::new(landing), Some(witness))?;
        }
    }
    queue.flush_if_full();
    Ok(())
}
