//! The queue: taking commands, deciding when the batch goes, submitting it, and hearing how it went.

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, RefCell};
use core::mem::take;

use wasm_bindgen_futures::spawn_local;

use super::arena::Uploaded;
use super::batch::{Batch, Parties};
use super::encode::encode_and_submit;
use super::readback::Read;
use super::{Command, Fence, Landing, Mapped, Waits};
use crate::runtime::buffers::{Block, Heap, Touched};
use crate::runtime::device::{Device, Filters, Verdict, sys, usage};
use crate::runtime::pipeline::{Builtins, Calls};
use crate::runtime::profile::{Profiler, Timing};
use crate::runtime::range::whole_words;
use crate::runtime::timeline::{Access, Failure, Pending, Ticket, Timeline, Witness};
use sluice_base::prelude::*;
use sluice_error::{Error, Result};

/// Work worth a submit of its own, as bytes moved: about what a fast GPU does while one is made.
const EARLY_EFFORT: u64 = 192 << 20;
const MOST_DOUBLINGS: u32 = 5;
/// The most commands that wait for kernels to compile in the background.
const MOST_HELD: usize = 1024;

pub(crate) struct Queue {
    pub(super) device: Rc<Device>,
    pub(super) timeline: Rc<Timeline>,
    pub(super) heap: Rc<Heap>,
    waits: Rc<Waits>,
    /// These two can hold the batch back.
    pub builtins: Rc<Builtins>,
    pub profiler: Rc<Profiler>,
    pub calls: Calls,
    pub(super) batch: RefCell<Batch>,
    pub(super) uploaded: RefCell<Uploaded>,
    /// The most commands in one submit.
    max_batch: usize,
    flush_scheduled: Cell<bool>,
    /// Itself, while the batch is held back: its reads must land even if the context is dropped.
    held: Cell<Option<Rc<Self>>>,
    /// For how many more settled promises the scheduled flush waits.
    pub patience: Cell<u8>,
    /// How often effort has sent a batch off in this task.
    early_submits: Cell<u32>,
    /// Nothing has joined the device's queue since the copy of a read, so that read proves it done.
    pub(super) read_is_last: Cell<bool>,
}

impl Queue {
    pub fn new(waits: Rc<Waits>, max_batch: u32) -> Rc<Self> {
        let (device, timeline, heap) = (waits.device.clone(), waits.timeline.clone(), waits.heap.clone());
        Rc::new_cyclic(|this: &Weak<Self>| {
            let this = this.clone();
            let flush = Rc::new(move || this.upgrade().iter().for_each(Self::flush));
            Self {
                builtins: Builtins::new(device.clone(), timeline.clone(), flush.clone()),
                profiler: Profiler::new(device.clone(), timeline.clone(), flush),
                device,
                timeline,
                heap,
                waits,
                calls: Calls::default(),
                batch: RefCell::default(),
                uploaded: RefCell::default(),
                max_batch: max_batch as usize,
                flush_scheduled: Cell::new(false),
                held: Cell::new(None),
                patience: Cell::new(0),
                early_submits: Cell::new(0),
                read_is_last: Cell::new(false),
            }
        })
    }

    /// Adds a command, and submits if that fills the batch.
    #[inline]
    pub fn push(self: &Rc<Self>, command: Command) {
        self.enqueue(command, None);
        self.flush_if_full();
    }

    /// Adds a command without submitting. `witness` will hear if its batch fails.
    pub fn enqueue(self: &Rc<Self>, command: Command, witness: Option<&Rc<Witness>>) {
        let mut batch = self.batch.borrow_mut();
        if let Command::Dispatch { label, .. } = &command {
            self.device.count(|stats| stats.dispatches += 1);
            self.profiler.note_dispatch(batch.commands.len(), label);
        }
        batch.add(command, witness, &self.timeline.tickets);
        self.schedule_flush();
    }

    /// Adds a read of a checked range.
    pub fn download(
        self: &Rc<Self>,
        source: &Rc<Block>,
        offset: u64,
        size: u64,
        landing: Landing,
        witness: Option<&Rc<Witness>>,
    ) -> Result<()> {
        let (skip, mut staging) = (offset % 4, None);
        if size > 0 {
            let (source, from, size) = (source.clone(), offset - skip, whole_words(skip + size));
            let target = self.heap.take(self.heap.class_for(size, usage::STAGING)?, Touched::Fine)?;
            staging = Some(target.clone());
            self.enqueue(
                Command::Copy { source, from, target, to: 0, size, access: Access::Overwrite },
                witness,
            );
        }
        let mut batch = self.batch.borrow_mut();
        batch.ends_in_read |= size > 0;
        batch.reads.push(Read { staging, skip, size, landing });
        self.device.count(|stats| stats.downloaded_bytes += size);
        self.schedule_flush();
        Ok(())
    }

    /// Starts `fence` when the batch is submitted.
    pub fn follow_with(self: &Rc<Self>, fence: Fence) {
        self.batch.borrow_mut().fences.push(fence);
        self.schedule_flush();
    }

    /// Settles when all earlier work is done. If it `reports`, it fails with any failure of that work.
    pub fn fence(self: &Rc<Self>, reports: bool) -> Pending<()> {
        let (pending, settle) = Pending::new();
        let fence = Fence::new(|failure| settle(failure.map_or(Ok(()), |failure| Err(failure.tell()))));
        self.follow_with(if reports { fence.reporting() } else { fence });
        self.flush();
        pending
    }

    #[inline]
    fn schedule_flush(self: &Rc<Self>) {
        if !self.flush_scheduled.replace(true) {
            let queue = self.clone();
            spawn_local(async move {
                while let Some(left) = queue.patience.get().checked_sub(1) {
                    queue.patience.set(left);
                    let _ = sys::settle(Ok(wasm_bindgen::JsValue::UNDEFINED)).await;
                }
                queue.flush_scheduled.set(false);
                queue.early_submits.set(0);
                queue.flush();
            });
        }
    }

    /// Says that the latest command takes at least `effort`, which decides where the batch is cut.
    #[inline]
    pub fn weigh(&self, effort: u64) {
        let batch = &mut *self.batch.borrow_mut();
        if let Some(at) = batch.commands.len().checked_sub(1) {
            batch.cuts.raise(at, effort);
        }
    }

    /// Submits heavy work early, so that the GPU is busy while the rest is encoded. Each such batch
    /// is twice the one before, as the GPU by then has work queued.
    pub fn note_effort(self: &Rc<Self>, effort: u64) {
        self.weigh(effort);
        let (mut batch, early_submits) = (self.batch.borrow_mut(), self.early_submits.get());
        batch.effort += effort;
        if batch.effort >= EARLY_EFFORT << early_submits.min(MOST_DOUBLINGS) {
            drop(batch);
            self.early_submits.set(early_submits + 1);
            self.flush();
        }
    }

    #[inline]
    pub fn flush_if_full(self: &Rc<Self>) {
        if self.batch.borrow().commands.len() >= self.max_batch {
            self.flush();
        }
    }

    /// Submits the batch, unless it can wait a moment: for the profiler's timers to prove sound, or
    /// for its kernels to compile side by side.
    pub fn flush(self: &Rc<Self>) {
        let batch = self.batch.borrow();
        let waits =
            self.builtins.is_compiling() && batch.commands.len() < MOST_HELD && batch.awaits_kernels();
        drop(batch);
        if waits || self.profiler.holds_batch() {
            self.held.set(Some(self.clone()));
        } else {
            self.flush_now();
        }
    }

    /// Submits the batch, if it has commands, and starts what waits for that.
    pub fn flush_now(self: &Rc<Self>) {
        self.held.take();
        if let Some(ticket) = self.timeline.tickets.end_batch() {
            self.submit(ticket);
        }
        let mut batch = self.batch.borrow_mut();
        let (reads, fences) = (take(&mut batch.reads), take(&mut batch.fences));
        drop(batch);
        reads.into_iter().for_each(|read| read.start(&self.waits));
        let mut proven = self.read_is_last.get();
        fences.into_iter().for_each(|fence| fence.start(&self.waits, &mut proven));
    }

    fn submit(self: &Rc<Self>, ticket: Ticket) {
        let started = sys::now();
        let mut batch = self.batch.borrow_mut();
        (batch.staged_writes, batch.effort) = (0, 0);
        let (mut commands, mut arena) = (take(&mut batch.commands), take(&mut batch.arena));
        let (parties, cuts) = (take(&mut batch.parties), take(&mut batch.cuts));
        let ends_in_read = take(&mut batch.ends_in_read);
        drop(batch);

        let timing = self.profiler.time_batch(&self.heap, ticket);
        let (submitted, verdict) = self.device.scoped(Filters::All, "running a batch", || {
            self.upload_arena(&arena, ticket)?;
            sys::guard(|| {
                encode_and_submit(
                    &self.device,
                    &self.heap,
                    &self.calls,
                    &commands,
                    &cuts.before,
                    self.max_batch,
                    timing.as_ref(),
                )
            })
        });
        self.await_verdict(submitted.map(|()| verdict), ticket, parties);
        self.read_is_last.set(ends_in_read);
        if let Some(timing) = timing {
            self.read_timestamps(timing);
        }

        // The two vectors go back, so that a steady loop allocates nothing.
        commands.clear();
        arena.clear();
        let mut batch = self.batch.borrow_mut();
        (batch.commands, batch.arena) = (commands, arena);
        drop(batch);
        self.heap.submitted();
        if self.heap.take_retirements() {
            self.calls.sweep();
        }
        self.device.count(|stats| stats.last_submit_ms = sys::now() - started);
    }

    fn read_timestamps(&self, timing: Timing) {
        let (profiler, staging, size) = (self.profiler.clone(), Some(timing.staging.clone()), timing.bytes());
        let landing = Box::new(move |mapped: Mapped<'_>| {
            profiler.land(&timing, mapped.ok());
            Ok(())
        });
        Read { staging, skip: 0, size, landing }.start(&self.waits);
    }

    /// Spoils all that rests on `ticket`, if `verdict` or one on a suspect turns out to be a failure.
    pub(super) fn await_verdict(self: &Rc<Self>, verdict: Result<Verdict>, ticket: Ticket, parties: Parties) {
        let queue = self.clone();
        let hear = move |failure: Option<Rc<Failure>>| {
            let cause = parties.suspects.iter().find_map(|suspect| suspect.tracker().broken()).cloned();
            if let Some(failure) = cause.or(failure) {
                queue.heap.spoil(ticket, &failure);
                queue.calls.distrust_groups();
                queue.uploaded.borrow_mut().bytes.clear();
                parties.witnesses.iter().for_each(|witness| witness.see(&failure));
                queue.heap.note_failure(&failure);
            }
            queue.timeline.tickets.close(ticket);
        };
        self.timeline.on_verdict(verdict, Box::new(hear));
    }

    /// Fails everything that waits, submitted or not, and lets go of all that it has made.
    pub fn abandon(&self, error: &Error) {
        let (batch, _held) = (self.batch.take(), self.held.take());
        self.timeline.tickets.end_batch();
        self.timeline.abandon(error);
        batch.reads.into_iter().for_each(|read| read.abandon(error));
        batch.fences.into_iter().for_each(|fence| fence.abandon(error));
        self.calls.clear();
        self.builtins.clear();
        self.profiler.destroy_timers();
    }
}
