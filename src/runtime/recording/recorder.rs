//! The recorder: sends each command to the recording under way, or else to the queue.

use alloc::rc::Rc;
use core::cell::RefCell;

use super::{Recorded, Recording};
use crate::runtime::buffers::{Block, Heap, Holdings, Lease, Touched};
use crate::runtime::device::{Device, usage};
use crate::runtime::memory::HostBytes;
use crate::runtime::queue::{ARENA_BYTES, Arena, Command, Queue};
use crate::runtime::timeline::Access;
use sluice_error::{Error, Result, bail, room};

const FIRST_ARENA_BYTES: u64 = 4096;
/// From this many commands, a recording makes sure of room before it grows.
const LONG: usize = 4096;

pub(crate) struct Recorder {
    device: Rc<Device>,
    heap: Rc<Heap>,
    queue: Rc<Queue>,
    current: RefCell<Option<Recording>>,
}

impl Recorder {
    pub fn new(device: Rc<Device>, heap: Rc<Heap>, queue: Rc<Queue>) -> Self {
        Self { device, heap, queue, current: RefCell::default() }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.current.borrow().is_some()
    }

    #[inline]
    pub fn is_rehearsal(&self) -> bool {
        self.current.borrow().as_ref().is_some_and(|recording| recording.is_rehearsal)
    }

    pub fn begin(&self, is_rehearsal: bool) {
        let (work, arena, kept, arbitrary, refusal) = Default::default();
        let holdings = Holdings::new(&self.heap);
        self.current.replace(Some(Recording {
            work,
            arena,
            kept,
            holdings,
            arbitrary,
            is_rehearsal,
            refusal,
        }));
    }

    pub fn note_refusal(&self, error: &Error) {
        if let Some(recording) = &mut *self.current.borrow_mut() {
            recording.refusal.get_or_insert_with(|| error.clone());
        }
    }

    /// Readies the recording under way for replays.
    pub fn complete(&self) -> Result<()> {
        self.upload_arena()?;
        let mut recording = self.current.take();
        let placed =
            recording.as_mut().map_or(Ok(()), |recording| recording.place(&self.heap, &self.queue.calls));
        self.current.replace(recording);
        placed
    }

    /// Stops recording.
    pub fn take(&self) -> Option<Recording> {
        self.current.take()
    }

    /// Runs `body` with commands going to the queue, even during a recording.
    pub fn paused<T>(&self, body: impl FnOnce() -> T) -> T {
        let recording = self.current.take();
        let value = body();
        self.current.replace(recording);
        value
    }

    /// Those of the recording under way.
    pub fn holdings(&self) -> Option<Rc<Holdings>> {
        self.current.borrow().as_ref().map(|recording| recording.holdings.clone())
    }

    /// Keeps a lease for as long as the sequence, unless its block will go to that anyway.
    pub fn keep(&self, lease: &Rc<Lease>, writes: bool) {
        if let Some(recording) = &mut *self.current.borrow_mut()
            && !recording.is_rehearsal
            && !lease.is_from(Some(&recording.holdings))
        {
            recording.kept.entry(lease.block().id).or_insert_with(|| (lease.clone(), false)).1 |= writes;
        }
    }

    /// Adds to [`Recording::arbitrary`].
    pub fn note_arbitrary(&self, block: &Rc<Block>) {
        if let Some(recording) = &mut *self.current.borrow_mut() {
            recording.arbitrary.push(block.clone());
        }
    }

    #[inline]
    pub fn push(&self, mut command: Command) -> Result<()> {
        if self.is_on() {
            if let Command::Dispatch { label, .. } = &mut command {
                *label = self.queue.profiler.prefixed(label);
            }
            return self.add(Recorded::Command(command, 0));
        }
        self.queue.push(command);
        Ok(())
    }

    /// Adds to the recording under way.
    pub fn add(&self, work: Recorded) -> Result<()> {
        if let Some(Recording { work: all, .. }) = &mut *self.current.borrow_mut() {
            if all.len() == all.capacity() && all.len() >= LONG {
                // The list is about to double, and planning it takes as much again.
                room::ensure(size_of_val(&all[..]).saturating_mul(4))?;
            }
            all.push(work);
        }
        Ok(())
    }

    /// [`Queue::note_effort`] for the command just pushed.
    #[inline]
    pub fn note_effort(&self, effort: u64) {
        if !self.is_on() {
            return self.queue.note_effort(effort);
        }
        let mut current = self.current.borrow_mut();
        if let Some(Recorded::Command(_, noted)) =
            current.as_mut().and_then(|recording| recording.work.last_mut())
        {
            *noted = effort.max(*noted);
        }
    }

    /// [`Queue::reserve`], in the recording's own arena if there is one.
    #[inline]
    pub fn reserve(&self, size: u64) -> Result<Rc<Block>> {
        if size > ARENA_BYTES {
            bail!(
                Limit,
                "uniform values of {size} bytes pass the {ARENA_BYTES} that one dispatch takes. Bind buffers."
            );
        }
        if self.is_on() { self.reserve_recorded(size) } else { self.queue.reserve(size) }
    }

    /// [`Queue::stage`], likewise.
    #[inline]
    pub fn stage(
        &self,
        size: usize,
        alignment: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<u32> {
        match &mut *self.current.borrow_mut() {
            Some(recording) => recording.arena.stage(size, alignment, fill),
            None => self.queue.stage(size, alignment, fill),
        }
    }

    /// Each arena is larger than the one before.
    fn reserve_recorded(&self, size: u64) -> Result<Rc<Block>> {
        let mut capacity = FIRST_ARENA_BYTES;
        if let Some(Recording { arena, .. }) = &*self.current.borrow() {
            if let Some(block) = arena.with_room(size, self.device.limits.uniform_alignment) {
                return Ok(block.clone());
            }
            capacity = arena.block.as_ref().map_or(capacity, |full| ARENA_BYTES.min(4 * full.class.capacity));
        }
        self.upload_arena()?;
        let class = self.heap.class_for(capacity.max(size), usage::GENERAL)?;
        let block = if self.is_rehearsal() {
            self.heap.create_virtual(class, size)
        } else {
            self.heap.begin_lease(class, Touched::Refused)?
        };
        if let Some(recording) = &mut *self.current.borrow_mut() {
            recording.holdings.keep(block.clone());
            recording.arena.block = Some(block.clone());
        }
        Ok(block)
    }

    fn upload_arena(&self) -> Result<()> {
        let arena = self.current.borrow_mut().as_mut().map(|recording| core::mem::take(&mut recording.arena));
        let Some(arena @ Arena { block: Some(block), .. }) = &arena.filter(|_| !self.is_rehearsal()) else {
            return Ok(());
        };
        HostBytes::with_slice(arena.staged(), |bytes| self.queue.write(block, 0, bytes, Access::Overwrite))
    }
}
