//! A recording: the commands that a sequence's body made, and the memory that they use.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use super::block::{Block, usage};
use super::buffer::{Access, Buffer};
use super::gpu::Gpu;
use super::lease::Lease;
use super::memory::HostBytes;
use super::pool::{BlockId, Class, Touched};
use super::queue::{ARENA_BYTES, Arena, Command};
use sluice_error::{Result, bail};

const FIRST_ARENA_BYTES: u64 = 4096;

pub(super) enum Step {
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
    pub steps: Vec<Step>,
    pub arena: Arena,
    /// What it uses from outside, and whether it writes that.
    kept: FxHashMap<BlockId, (Buffer, bool)>,
    spares: Rc<Spares>,
}

impl Recording {
    pub fn new(gpu: &Rc<Gpu>) -> Self {
        let spares = Rc::new(Spares {
            gpu: gpu.clone(),
            free: RefCell::default(),
            arenas: RefCell::default(),
            made: RefCell::default(),
        });
        Self { steps: Vec::new(), arena: Arena::default(), kept: FxHashMap::default(), spares }
    }

    pub fn push(&mut self, command: Command) {
        self.steps.push(Step::Command(command));
    }

    /// Readies its buffers, and refuses a replay that WebGPU would drop with the rest of the batch.
    pub fn check(&self, gpu: &Gpu) -> Result<()> {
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

impl Gpu {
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

    pub(super) fn upload_recorded_arena(self: &Rc<Self>) -> Result<()> {
        let arena =
            self.recording.borrow_mut().as_mut().map(|recording| std::mem::take(&mut recording.arena));
        let Some(Arena { block: Some(block), bytes }) = arena else {
            return Ok(());
        };
        let write = |bytes: &HostBytes| self.write_words(&block, 0, bytes, Access::Overwrite);
        self.unrecorded(|| HostBytes::with_slice(&bytes, write))
    }
}
