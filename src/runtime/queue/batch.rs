//! The open batch: taking commands, tracking what they touch, and submitting them together.

use std::mem::take;
use std::rc::Rc;

use wasm_bindgen_futures::spawn_local;

use super::{Arena, Command, Fence, Subject, Witness};
use crate::runtime::block::Block;
use crate::runtime::buffer::Access;
use crate::runtime::dependencies::{Dependencies, Ticket};
use crate::runtime::device::{Filters, sys};
use crate::runtime::gpu::Gpu;
use crate::runtime::readback::Read;

#[derive(Default)]
pub(crate) struct Batch {
    /// Taken with the first command.
    pub(super) ticket: Option<Ticket>,
    commands: Vec<Command>,
    pub(super) arena: Arena,
    /// Blocks in use whose allocation may yet prove to have failed, and the batch with it.
    suspects: Vec<Rc<Block>>,
    witnesses: Vec<Rc<Witness>>,
    /// What starts once the commands are submitted.
    pub(in crate::runtime) reads: Vec<Read>,
    pub(in crate::runtime) fences: Vec<Fence>,
    /// How many writes ride in it. Each ends a compute pass.
    pub(in crate::runtime) staged_writes: u32,
    ends_in_read: bool,
    flush_scheduled: bool,
    /// How much work it is known to hold, and how often that has sent a batch off in this task.
    effort: u64,
    early_submits: u32,
}

/// Work worth a submit of its own, as bytes moved: about what a fast GPU does while one is made.
const EARLY_EFFORT: u64 = 192 << 20;
const MOST_DOUBLINGS: u32 = 5;
/// The most commands that wait for kernels to compile in the background.
const MOST_HELD: usize = 1024;

impl Gpu {
    /// Whether a command in the open batch uses `block`.
    pub(in crate::runtime) fn is_touched(&self, block: &Block) -> bool {
        self.batch.borrow().ticket == Some(block.used_by.get())
    }

    /// Adds a command to the sequence being recorded, or else to the batch.
    #[inline]
    pub(in crate::runtime) fn push(&self, command: Command) {
        if let Some(recording) = &mut *self.recording.borrow_mut() {
            return recording.push(command);
        }
        self.push_live(command);
    }

    pub(in crate::runtime) fn push_live(&self, command: Command) {
        self.enqueue(command, None);
        self.flush_if_full();
    }

    /// Adds a command without submitting. `witness` will hear if its batch fails.
    pub(in crate::runtime) fn enqueue(&self, command: Command, witness: Option<&Rc<Witness>>) {
        let batch = &mut *self.batch.borrow_mut();
        if !batch.commands.last().is_some_and(|last| last.touches_the_same(&command)) {
            self.track(batch, &command);
        }
        if let Some(witness) = witness
            && !batch.witnesses.last().is_some_and(|last| Rc::ptr_eq(last, witness))
        {
            batch.witnesses.push(witness.clone());
        }
        if let Command::Dispatch { label, .. } = &command {
            self.count(|stats| stats.dispatches += 1);
            self.profiler.borrow_mut().note_dispatch(batch.commands.len(), label);
        }
        batch.commands.push(command);
        batch.ends_in_read = false;
        self.schedule_flush(batch);
    }

    /// Marks the blocks that `command` uses, and passes what its inputs depend on to its outputs.
    fn track(&self, batch: &mut Batch, command: &Command) {
        let mut timeline = self.timeline.borrow_mut();
        let ticket = *batch.ticket.get_or_insert_with(|| timeline.new_ticket());
        let oldest_open = timeline.oldest_open();
        drop(timeline);

        let mut inherited = Dependencies::default();
        command.each_block(|block, access| {
            if block.used_by.replace(ticket) != ticket && block.allocated.get().is_none_or(Result::is_err) {
                batch.suspects.push(block.clone());
            }
            if access != Access::Overwrite {
                inherited.inherit(&block.contents.borrow(), oldest_open);
            }
        });
        inherited.add(ticket);
        command.each_block(|block, access| {
            if access != Access::Read {
                block.contents.borrow_mut().replace_with(&inherited);
            }
        });
    }

    /// Starts `read` when the batch is submitted. Its copy is the command just added.
    pub(in crate::runtime) fn follow_with_read(&self, read: Read) {
        let batch = &mut *self.batch.borrow_mut();
        batch.ends_in_read |= read.has_copy();
        batch.reads.push(read);
        self.schedule_flush(batch);
    }

    pub(in crate::runtime) fn follow_with_fence(&self, fence: Fence) {
        let batch = &mut *self.batch.borrow_mut();
        batch.fences.push(fence);
        self.schedule_flush(batch);
    }

    fn schedule_flush(&self, batch: &mut Batch) {
        if !batch.flush_scheduled
            && let Some(gpu) = self.this.upgrade()
        {
            batch.flush_scheduled = true;
            spawn_local(async move {
                let mut batch = gpu.batch.borrow_mut();
                (batch.flush_scheduled, batch.early_submits) = (false, 0);
                drop(batch);
                gpu.flush();
            });
        }
    }

    /// Submits heavy work early, so that the GPU is busy while the rest is encoded. Each such batch
    /// is twice the one before, as the GPU by then has work queued.
    pub fn note_effort(&self, effort: u64) {
        let mut batch = self.batch.borrow_mut();
        batch.effort += if self.is_recording() { 0 } else { effort };
        if batch.effort >= EARLY_EFFORT << batch.early_submits.min(MOST_DOUBLINGS) {
            batch.early_submits += 1;
            drop(batch);
            self.flush();
        }
    }

    pub(in crate::runtime) fn flush_if_full(&self) {
        if self.batch.borrow().commands.len() >= self.common.options.max_batch as usize {
            self.flush();
        }
    }

    /// Submits the batch, unless it can wait a moment: for the profiler's timers to prove sound, or
    /// for the kernels of a replay to compile.
    pub(in crate::runtime) fn flush(&self) {
        let batch = self.batch.borrow();
        let compiling =
            self.compiling.get() > 0 && !batch.witnesses.is_empty() && batch.commands.len() < MOST_HELD;
        drop(batch);
        if !compiling && !self.profiler.borrow().holds_batch() {
            self.flush_now();
        }
    }

    /// Submits the batch, and fails with any GPU failure that the user has not heard of.
    pub fn flush_commands(&self) -> crate::Result<()> {
        self.alive()?;
        self.flush_now();
        self.report_untold()
    }

    /// Submits the batch, if it has commands, and starts what waits for that.
    pub(in crate::runtime) fn flush_now(&self) {
        let ticket = self.batch.borrow().ticket;
        if let Some(ticket) = ticket {
            self.submit(ticket);
        }
        let mut batch = self.batch.borrow_mut();
        let (reads, fences) = (take(&mut batch.reads), take(&mut batch.fences));
        drop(batch);
        reads.into_iter().for_each(|read| self.start_read(read));
        self.start_fences(fences);
    }

    fn submit(&self, ticket: Ticket) {
        let started = sys::now();
        let timing = self.begin_timing(ticket);
        let mut batch = self.batch.borrow_mut();
        (batch.ticket, batch.staged_writes, batch.effort) = (None, 0, 0);
        let (mut commands, mut arena) = (take(&mut batch.commands), take(&mut batch.arena));
        let (suspects, witnesses) = (take(&mut batch.suspects), take(&mut batch.witnesses));
        let ends_in_read = take(&mut batch.ends_in_read);
        drop(batch);

        let (submitted, verdict) = self.device.scoped(Filters::All, "running a batch", || {
            self.upload_arena(&arena)?;
            sys::guard(|| self.encode_and_submit(&commands, timing.as_ref()))
        });
        let subject = Subject::Work { ticket, suspects, witnesses };
        self.await_verdict(submitted.map(|()| verdict), subject);
        self.timeline.borrow_mut().read_is_last = ends_in_read;
        if let Some(timing) = timing {
            self.end_timing(timing);
        }

        // The two vectors go back, so that a steady loop allocates nothing.
        commands.clear();
        arena.bytes.clear();
        let mut batch = self.batch.borrow_mut();
        (batch.commands, batch.arena) = (commands, arena);
        drop(batch);
        self.blocks_submitted();
        self.calls.borrow_mut().sweep();
        self.count(|stats| stats.last_submit_ms = sys::now() - started);
    }
}
