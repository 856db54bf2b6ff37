//! A user's buffer: making one, and the checks and the chores that come before any use of it.

use alloc::rc::{Rc, Weak};
use core::cell::Cell;
use core::fmt;
use core::ops::Range;

use wasm_bindgen::JsValue;

use crate::runtime::buffers::{Block, Lease, Sharing, Touched, Watcher};
use crate::runtime::device::usage;
use crate::runtime::gpu::Gpu;
use crate::runtime::queue::{Command, STAGED_BYTES};
use crate::runtime::range::{whole_words, within};
use crate::runtime::timeline::{Access, Failure};
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};

/// It gets a command's name, and its buffers, each with whether it is written.
type Observer = fn(&dyn fmt::Display, &[(&Buffer, bool)]);

thread_local! {
    /// While gradients are taken, it hears what a user's kernels and copies read and write.
    pub(crate) static OBSERVER: Cell<Option<Observer>> = const { Cell::new(None) };
    static UNMAPPED: JsValue = "unmapped".into();
}

/// GPU memory of a given size. Clones share it, and it is freed with the last of them.
#[derive(Clone)]
pub struct Buffer {
    gpu: Rc<Gpu>,
    lease: Rc<Lease>,
    /// The size, and [`BORROWED`]. In one word, they leave a handle small enough to move in one instruction.
    extent: u64,
}

/// Disposing of this handle does not dispose of an exported `GPUBuffer`.
const BORROWED: u64 = 1 << 63;

impl Buffer {
    /// A buffer with any contents, which GPU commands will overwrite.
    pub(super) fn scratch(gpu: &Rc<Gpu>, size: u64) -> Result<Self> {
        Self::allocate(gpu, size, None, Touched::Fine)
    }

    /// A buffer with any contents, which the host will overwrite.
    pub(super) fn upload_target(gpu: &Rc<Gpu>, size: u64, label: Option<&str>) -> Result<Self> {
        let touched = if size <= STAGED_BYTES { gpu.queue.for_small_writes() } else { Touched::Refused };
        Self::allocate(gpu, size, label, touched)
    }

    pub(super) fn zeros(gpu: &Rc<Gpu>, size: u64, label: Option<&str>) -> Result<Self> {
        let touched = if gpu.is_recording() { Touched::Fine } else { gpu.queue.for_small_writes() };
        let buffer = Self::allocate(gpu, size, label, touched)?;
        if !buffer.block().pristine.get() {
            buffer.lease.zeros_owed.set(whole_words(size));
        }
        if gpu.is_recording() && size > 0 {
            buffer.clear()?;
        }
        Ok(buffer)
    }

    /// In a recording, a buffer that the host does not write at once is virtual.
    fn allocate(gpu: &Rc<Gpu>, size: u64, label: Option<&str>, touched: Touched) -> Result<Self> {
        gpu.alive()?;
        let (class, home) = (gpu.heap.class_for(size, usage::GENERAL)?, gpu.recorder.holdings());
        if gpu.heap.is_crowded() {
            gpu.queue.flush_now();
        }
        let block = match home {
            Some(_) if touched == Touched::Fine || gpu.is_rehearsing() => {
                gpu.heap.create_virtual(class, size)
            }
            _ => gpu.heap.begin_lease(class, touched)?,
        };
        let lease = Lease::new(&gpu.heap, block, label, home.as_ref());
        Ok(Self { gpu: gpu.clone(), lease, extent: size })
    }

    /// A handle on the whole of a lease's block, which does not own it.
    pub(super) fn of_lease(gpu: &Rc<Gpu>, lease: Rc<Lease>) -> Self {
        Self { gpu: gpu.clone(), extent: lease.block().class.capacity | BORROWED, lease }
    }

    /// The same, which does.
    pub(super) fn owning(gpu: &Rc<Gpu>, lease: Rc<Lease>) -> Self {
        Self { gpu: gpu.clone(), extent: lease.block().class.capacity, lease }
    }

    pub(super) fn zeros_owed(&self) -> &Cell<u64> {
        &self.lease.zeros_owed
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.extent & !BORROWED
    }

    /// The raw `GPUBuffer`, which may go on with zeros, after submitting what is pending. From now
    /// on it is not pooled, and only [`Self::destroy`] or the context's disposal destroys it.
    pub fn export(&self) -> Result<JsValue> {
        self.check(&self.gpu, 0)?;
        self.place()?;
        let (gpu, block) = (self.gpu(), self.block());
        self.prepare(Access::Write)?;
        // A raw write is never recorded or rehearsed, so it also threatens what waits outside those.
        gpu.unrecorded(|| self.prepare(Access::Write))?;
        let (offset, capacity) = (whole_words(self.size()), block.class.capacity);
        if block.is_private() && !block.pristine.get() && offset < capacity {
            gpu.queue.push(Command::Clear { block: block.clone(), offset, size: capacity - offset });
        }
        gpu.queue.flush_now();
        if block.is_private() {
            gpu.heap.share(block, Sharing::Exported);
        }
        Ok(block.raw.clone().into())
    }

    /// Drops this handle, and lets an exported `GPUBuffer` be destroyed with the last one.
    pub fn destroy(self) {
        let sharing = &self.block().sharing;
        if self.extent & BORROWED == 0 && sharing.get() == Sharing::Exported {
            sharing.set(Sharing::Condemned);
        }
    }

    pub(crate) fn gpu(&self) -> &Rc<Gpu> {
        &self.gpu
    }

    pub(super) fn block(&self) -> &Rc<Block> {
        self.lease.block()
    }

    pub(super) fn range(&self, offset: u64, size: u64) -> Result<Range<u64>> {
        within(offset, size, self.size(), self)
    }

    /// Refuses a buffer that would make WebGPU drop the batch, if `gpu` used it as `usage`.
    #[inline]
    pub(crate) fn check(&self, gpu: &Gpu, usage: u32) -> Result<()> {
        let block = self.block();
        if core::ptr::eq(&**self.gpu(), gpu) && block.is_ordinary() {
            return gpu.alive();
        }
        self.check_unusual(gpu, usage)
    }

    /// Fails if its allocation, or work that wrote to it, is known to have failed.
    pub(crate) fn check_contents(&self) -> Result<()> {
        self.check(self.gpu(), 0)?;
        self.block().tracker.contents.borrow().failure.as_ref().map_or(Ok(()), |failure| Err(failure.tell()))
    }

    fn check_unusual(&self, gpu: &Gpu, usage: u32) -> Result<()> {
        let block = self.block();
        if !Rc::ptr_eq(&self.gpu.common, &gpu.common) {
            bail!(InvalidArgument, "{self} belongs to another context.");
        }
        self.gpu.alive()?;
        if let Some(failure) = block.tracker.broken() {
            return Err(failure.tell().about(format_args!("{self} was never allocated")));
        }
        let missing = match usage & !block.class.usage {
            0 if block.form.get().is_some() => return Ok(()),
            0 if UNMAPPED.with(|unmapped| block.raw.map_state() == *unmapped) => return Ok(()),
            0 => bail!(InvalidState, "{self} is mapped. Call unmap() on its GPUBuffer first."),
            usage::COPY_SRC => "COPY_SRC",
            usage::COPY_DST => "COPY_DST",
            usage::UNIFORM => "UNIFORM",
            usage::INDIRECT => "INDIRECT",
            _ => "STORAGE",
        };
        bail!(InvalidArgument, "{self} was made without GPUBufferUsage.{missing}, which this needs.")
    }

    /// Does what must come before a command that uses the buffer. It may submit.
    #[inline]
    pub(super) fn prepare(&self, access: Access) -> Result<()> {
        let (lease, recording) = (&*self.lease, self.gpu.is_recording());
        let waits_for_plan = self.block().is_virtual() && self.is_made_by_recording();
        if !waits_for_plan {
            self.place()?;
        }
        if recording {
            self.gpu.recorder.keep(&self.lease, access != Access::Read);
        }
        if access != Access::Read && !lease.watchers.borrow().is_empty() {
            self.tell_watchers()?;
        }
        // An overwrite cannot stand in for the zeros if it is recorded, and so has not run yet, or if
        // it may leave part of the last word, all of which a kernel sees.
        let stands_in = || access == Access::Overwrite && !recording && self.size().is_multiple_of(4);
        if lease.zeros_owed.get() > 0 && !waits_for_plan && !stands_in() && !self.gpu.is_rehearsing() {
            let size = lease.zeros_owed.take();
            self.gpu.queue.push(Command::Clear { block: lease.block().clone(), offset: 0, size });
        }
        Ok(())
    }

    /// Gives a virtual buffer memory of its own, for a use that its recording does not know of.
    #[inline]
    pub(super) fn place(&self) -> Result<()> {
        if self.block().is_virtual() {
            self.lease.place(self.gpu.heap.begin_lease(self.block().class, Touched::Fine)?);
        }
        Ok(())
    }

    /// Whether the body now being recorded made it.
    fn is_made_by_recording(&self) -> bool {
        self.gpu.recorder.holdings().is_some_and(|home| self.lease.is_from(Some(&home)))
    }

    pub(crate) fn watch(&self, watcher: Weak<dyn Watcher>) {
        self.gpu.note_change();
        let mut watchers = self.lease.watchers.borrow_mut();
        watchers.retain(|watcher| watcher.strong_count() > 0);
        watchers.push(watcher);
    }

    /// Lets all that has put off reading the buffer do so now.
    pub(crate) fn tell_watchers(&self) -> Result<()> {
        let (watchers, recording) = (self.lease.watchers.borrow().clone(), self.gpu.is_recording());
        for watcher in watchers {
            if watcher.upgrade().map_or(Ok(true), |watcher| watcher.before_write(recording))? {
                self.lease.watchers.borrow_mut().retain(|other| !other.ptr_eq(&watcher));
            }
        }
        Ok(())
    }

    /// A handle that shares the buffer and does not own it.
    pub(crate) fn alias(self) -> Self {
        Self { extent: self.extent | BORROWED, ..self }
    }

    /// The buffer and the unused bytes after it, up to a multiple of 16 if its block has them.
    pub(crate) fn padded(self) -> Self {
        let size = self.size().next_multiple_of(16).min(self.block().class.capacity);
        if size != self.size() {
            self.block().pristine.set(false);
        }
        Self { extent: size | self.extent & BORROWED, ..self }
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.lease, &other.lease)
    }

    /// Says that its value was computed only in case it is wanted. A recording may drop the commands
    /// that write it, if nothing reads it and it does not outlive the recording.
    pub(crate) fn mark_dispensable(&self) {
        self.block().virtually.iter().for_each(|virtually| virtually.dispensable.set(true));
    }

    /// Tells the recording under way that any value in it will do, even what a failed batch left.
    pub(crate) fn mark_arbitrary(&self) {
        self.gpu.recorder.note_arbitrary(self.block());
    }

    /// Whether its `GPUBuffer` can be written without Sluice knowing.
    pub(crate) fn is_shared(&self) -> bool {
        !self.block().is_private()
    }

    /// Whether nothing but that many handles can read or write it: no raw one, and no other sequence.
    pub(crate) fn is_held_only_by(&self, handles: usize) -> bool {
        Rc::strong_count(&self.lease) == handles
            && !self.is_shared()
            && (self.lease.is_from(self.gpu.recorder.holdings().as_ref())
                || self.gpu.is_rehearsing() && self.lease.is_from(None))
    }

    pub(crate) fn check_for_kernels(&self, gpu: &Gpu) -> Result<()> {
        self.check(gpu, usage::STORAGE)
    }

    /// If the sequence being recorded made it, reads of it and of what is computed from it fail
    /// until a submit has filled it.
    pub(crate) fn await_first_submit(&self) {
        if self.is_made_by_recording() {
            let error =
                error!(InvalidState, "a sequence's result has no contents until the sequence is submitted.");
            let failure = Failure::new(error);
            failure.synced.set(true);
            self.block().tracker.contents.borrow_mut().failure = Some(failure);
        }
    }

    /// Zeroes a checked buffer that is not empty.
    pub(super) fn clear(&self) -> Result<()> {
        self.prepare(Access::Overwrite)?;
        self.overwritten();
        self.gpu.recorder.push(Command::Clear {
            block: self.block().clone(),
            offset: 0,
            size: whole_words(self.size()),
        })
    }

    /// An overwrite has been accepted, so no zeros are needed, unless it has only been recorded.
    pub(super) fn overwritten(&self) {
        if self.lease.zeros_owed.get() > 0 && !self.block().is_virtual() && !self.gpu.is_rehearsing() {
            self.lease.zeros_owed.set(0);
        }
    }

    /// [`Access::Overwrite`] if `range` is the whole buffer, else [`Access::Write`].
    pub(super) fn access_to_write(&self, range: &Range<u64>) -> Access {
        if *range == (0..self.size()) { Access::Overwrite } else { Access::Write }
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.block().form.get().is_some() { "texture" } else { "buffer" };
        match &self.lease.label {
            Some(label) => write!(f, "{kind} \"{label}\""),
            None => write!(f, "the {kind}"),
        }
    }
}
