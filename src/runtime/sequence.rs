//! Sequences: commands stored once, with all they use, and added to the batch any number of times.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use super::buffer::{Access, Buffer, Lease};
use super::dependencies::Failure;
use super::gpu::Gpu;
use super::heap::{Block, usage};
use super::memory::HostBytes;
use super::pool::{BlockId, Class, Touched};
use super::queue::{ARENA_BYTES, Arena, Command, Fence, Pending, Witness};
use super::readback::Mapped;
use crate::error::{Error, Result, bail};

const FIRST_ARENA_BYTES: u64 = 4096;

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

enum Step {
    Command(Command),
    Download { source: Rc<Block>, offset: u64, target: HostBytes },
}

/// Blocks that a sequence's commands use and nobody else holds: its arenas, and what its body made
/// and freed. The body's later allocations can share them.
pub(super) struct Spares {
    gpu: Rc<Gpu>,
    free: RefCell<Vec<Rc<Block>>>,
    arenas: RefCell<Vec<Rc<Block>>>,
    /// What the body made, as long as someone holds it.
    made: RefCell<Vec<Weak<Lease>>>,
}

impl Spares {
    pub fn put(&self, block: Rc<Block>) {
        self.free.borrow_mut().push(block);
    }

    pub fn note_made(&self, lease: &Rc<Lease>) {
        self.made.borrow_mut().push(Rc::downgrade(lease));
    }

    pub fn take(&self, class: Class) -> Option<Rc<Block>> {
        let mut free = self.free.borrow_mut();
        let at = free.iter().rposition(|block| block.class == class && block.is_private())?;
        Some(free.remove(at))
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        for block in self.free.take().into_iter().chain(self.arenas.take()) {
            self.gpu.end_lease(block);
        }
    }
}

/// A sequence's contents: in the [`Gpu`] while its body runs, and in the sequence afterwards.
pub(super) struct Recording {
    steps: Vec<Step>,
    pub arena: Arena,
    /// What it uses from outside, and whether it writes that.
    kept: FxHashMap<BlockId, (Buffer, bool)>,
    spares: Rc<Spares>,
}

impl Recording {
    pub fn push(&mut self, command: Command) {
        self.steps.push(Step::Command(command));
    }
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

impl Gpu {
    /// Runs `body` with every command going to a new sequence.
    pub fn record<T, E: From<Error>>(
        self: &Rc<Self>,
        body: impl FnOnce(&Sequence) -> std::result::Result<T, E>,
    ) -> std::result::Result<(Sequence, T), E> {
        self.alive()?;
        self.refuse_while_recording("record()")?;
        let spares = Rc::new(Spares {
            gpu: self.clone(),
            free: RefCell::default(),
            arenas: RefCell::default(),
            made: RefCell::default(),
        });
        let recording =
            Recording { steps: Vec::new(), arena: Arena::default(), kept: FxHashMap::default(), spares };
        self.recording.replace(Some(recording));
        let parts = Parts { gpu: self.clone(), recording: OnceCell::new(), progress: Rc::default() };
        let sequence = Sequence(Rc::new(parts));
        let result = body(&sequence).and_then(|value| {
            self.alive()?;
            self.upload_recorded_arena()?;
            Ok(value)
        });
        let _ = sequence.0.recording.set(self.recording.take().filter(|_| result.is_ok()));
        Ok((sequence, result?))
    }

    #[inline]
    pub fn is_recording(&self) -> bool {
        self.recording.borrow().is_some()
    }

    pub fn refuse_while_recording(&self, what: &str) -> Result<()> {
        if self.is_recording() {
            bail!(
                InvalidState,
                "{what} is not allowed while a sequence is being recorded. Do it after record() \
                 returns; to read as part of the sequence, use sequence.download()."
            );
        }
        Ok(())
    }

    /// Runs `body` with commands going to the batch, even during a recording.
    pub fn unrecorded<T>(&self, body: impl FnOnce() -> T) -> T {
        let recording = self.recording.take();
        let value = body();
        self.recording.replace(recording);
        value
    }

    pub(super) fn recorded_spares(&self) -> Option<Rc<Spares>> {
        self.recording.borrow().as_ref().map(|recording| recording.spares.clone())
    }

    /// Keeps a buffer for as long as the sequence, unless its block will be a spare of that anyway.
    pub(super) fn keep_for_recording(&self, buffer: &Buffer, home: &Weak<Spares>, writes: bool) {
        if let Some(recording) = &mut *self.recording.borrow_mut()
            && home.as_ptr() != Rc::as_ptr(&recording.spares)
        {
            recording.kept.entry(buffer.block().id).or_insert_with(|| (buffer.clone(), false)).1 |= writes;
        }
    }

    /// [`Self::reserve`] during a recording. Each arena is larger than the one before.
    pub(super) fn reserve_recorded(self: &Rc<Self>, size: u64) -> Result<Rc<Block>> {
        let mut capacity = FIRST_ARENA_BYTES;
        if let Some(Recording { arena, .. }) = &*self.recording.borrow() {
            if let Some(block) = arena.with_room(size, self.limits().uniform_alignment) {
                return Ok(block);
            }
            capacity = arena.block.as_ref().map_or(capacity, |full| ARENA_BYTES.min(4 * full.class.capacity));
        }
        self.upload_recorded_arena()?;
        let block =
            self.begin_lease(self.class_for(capacity.max(size), usage::GENERAL)?, Touched::Refused)?;
        if let Some(recording) = &mut *self.recording.borrow_mut() {
            recording.spares.arenas.borrow_mut().push(block.clone());
            recording.arena.block = Some(block.clone());
        }
        Ok(block)
    }

    fn upload_recorded_arena(self: &Rc<Self>) -> Result<()> {
        let arena =
            self.recording.borrow_mut().as_mut().map(|recording| std::mem::take(&mut recording.arena));
        let Some(Arena { block: Some(block), bytes }) = arena else {
            return Ok(());
        };
        let write = |bytes: &HostBytes| self.write_words(&block, 0, bytes, Access::Overwrite);
        self.unrecorded(|| HostBytes::with_slice(&bytes, write))
    }
}

impl Sequence {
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
        if let Some(recording) = &mut *gpu.recording.borrow_mut() {
            recording.steps.push(Step::Download { source: source.block().clone(), offset, target });
        }
        Ok(())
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
        gpu.report_untold()?;
        recording.check(gpu)?;
        if progress.pending.replace(progress.pending.get() + 1) == 0 {
            progress.witness.0.take();
        }
        progress.submitted.set(true);
        let replayed = recording.steps.iter().try_for_each(|step| replay(gpu, step, &progress.witness));
        let failure = replayed.clone().err().map(Failure::new);
        gpu.follow_with_fence(Fence::new(move |waited| {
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
            gpu.follow_with_fence(Fence::behind_others(passed));
            gpu.flush();
        } else {
            passed(None);
        }
        pending
    }
}

impl Recording {
    /// Readies its buffers, and refuses a replay that WebGPU would drop with the rest of the batch.
    fn check(&self, gpu: &Gpu) -> Result<()> {
        self.spares.made.borrow_mut().retain(|lease| lease.strong_count() > 0);
        let made = self.spares.made.borrow().clone();
        let made = made.iter().filter_map(Weak::upgrade).map(|lease| (Buffer::of_lease(lease), true));
        for (buffer, written) in self.kept.values().cloned().chain(made) {
            buffer.check(gpu, 0)?;
            buffer.prepare(if written { Access::Write } else { Access::Read })?;
        }
        let (free, arenas) = (self.spares.free.borrow(), self.spares.arenas.borrow());
        match free.iter().chain(&*arenas).find_map(|block| block.broken()) {
            Some(failure) => Err(failure.tell().about(format_args!("record the sequence again"))),
            None => Ok(()),
        }
    }
}

fn replay(gpu: &Gpu, step: &Step, witness: &Rc<Witness>) -> Result<()> {
    match step {
        Step::Command(command) => gpu.enqueue(command.clone(), Some(witness)),
        Step::Download { source, offset, target } => {
            let (size, target, seen_by) = (target.len(), target.clone(), witness.clone());
            let landing = move |mapped: Mapped<'_>| {
                let landed =
                    mapped.map_err(Rc::clone).and_then(|bytes| target.fill_from(bytes).map_err(Failure::new));
                landed.inspect_err(|failure| seen_by.see(failure))
            };
            gpu.download(source, *offset, size, Box::new(landing), Some(witness))?;
        }
    }
    gpu.flush_if_full();
    Ok(())
}
