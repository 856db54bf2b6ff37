//! A user's buffer: the checks and the chores that come before any use of it.

use std::fmt;
use std::ops::Range;
use std::rc::{Rc, Weak};

use wasm_bindgen::JsValue;

use super::block::{Block, Sharing, usage};
use super::dependencies::Failure;
use super::gpu::Gpu;
use super::lease::Lease;
use super::queue::Command;
use super::range::within;
use sluice_error::{Result, bail, error};

thread_local! {
    static UNMAPPED: JsValue = "unmapped".into();
}

/// How a command uses a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// It replaces every byte, so what was there does not matter.
    Overwrite,
}

/// Something that has put off reading a buffer.
pub(crate) trait Watcher {
    /// The buffer is about to be written, by the sequence being recorded if `recording`. True if the
    /// watcher no longer needs what it holds.
    fn before_write(self: Rc<Self>, recording: bool) -> Result<bool>;
}

/// GPU memory of a given size. Clones share it, and it is freed with the last of them.
#[derive(Clone)]
pub struct Buffer {
    lease: Rc<Lease>,
    size: u64,
    /// Disposing of this handle does not dispose of an exported `GPUBuffer`.
    borrowed: bool,
}

impl Buffer {
    pub(super) fn new(lease: Rc<Lease>, size: u64) -> Self {
        Self { lease, size, borrowed: false }
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The raw `GPUBuffer`, which may be longer, after submitting what is pending. From now on it
    /// is not pooled, and only [`Self::destroy`] or the context's disposal destroys it.
    pub fn export(&self) -> Result<JsValue> {
        let (gpu, block) = (self.gpu(), self.block());
        self.check(gpu, 0)?;
        self.prepare(Access::Write)?;
        // A raw write is never recorded, so it also threatens what waits outside a recording.
        gpu.unrecorded(|| self.tell_watchers())?;
        gpu.flush_now();
        if block.is_private() {
            gpu.share_block(block, Sharing::Exported);
            if let Some(label) = &self.lease.label {
                let _ = js_sys::Reflect::set(&block.raw, &"label".into(), &(**label).into());
            }
        }
        Ok(block.raw.clone().into())
    }

    /// Drops this handle, and lets an exported `GPUBuffer` be destroyed with the last one.
    pub fn destroy(self) {
        let sharing = &self.block().sharing;
        if !self.borrowed && sharing.get() == Sharing::Exported {
            sharing.set(Sharing::Condemned);
        }
    }

    pub(crate) fn gpu(&self) -> &Rc<Gpu> {
        &self.lease.gpu
    }

    pub(super) fn lease(&self) -> &Lease {
        &self.lease
    }

    pub(super) fn block(&self) -> &Rc<Block> {
        &self.lease.block
    }

    pub(super) fn range(&self, offset: u64, size: u64) -> Result<Range<u64>> {
        within(offset, size, self.size, self)
    }

    /// Refuses a buffer that would make WebGPU drop the batch, if `gpu` used it as `usage`.
    #[inline]
    pub(crate) fn check(&self, gpu: &Gpu, usage: u32) -> Result<()> {
        let block = self.block();
        if std::ptr::eq(&**self.gpu(), gpu) && block.is_private() && block.broken().is_none() {
            return gpu.alive();
        }
        self.check_unusual(gpu, usage)
    }

    /// Fails if its allocation, or work that wrote to it, is known to have failed.
    pub(crate) fn check_contents(&self) -> Result<()> {
        self.check(self.gpu(), 0)?;
        self.block().contents.borrow().failure.as_ref().map_or(Ok(()), |failure| Err(failure.tell()))
    }

    fn check_unusual(&self, gpu: &Gpu, usage: u32) -> Result<()> {
        let block = self.block();
        if !Rc::ptr_eq(&self.gpu().common, &gpu.common) {
            bail!(InvalidArgument, "{self} belongs to another context.");
        }
        self.gpu().alive()?;
        if let Some(failure) = block.broken() {
            return Err(failure.tell().about(format_args!("{self} was never allocated")));
        }
        let missing = match usage & !block.class.usage {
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
        let (lease, recording) = (&*self.lease, self.gpu().is_recording());
        if recording {
            lease.gpu.keep_for_recording(self, &lease.home, access != Access::Read);
        }
        if access != Access::Read && !lease.watchers.borrow().is_empty() {
            self.tell_watchers()?;
        }
        // An overwrite cannot stand in for the zeros if it is recorded, and so has not run yet, or if
        // it may leave part of the last word, all of which a kernel sees.
        let stands_in = || access == Access::Overwrite && !recording && self.size.is_multiple_of(4);
        if lease.zeros_owed.get() > 0 && !stands_in() {
            let size = lease.zeros_owed.take();
            lease.gpu.push_live(Command::Clear { block: lease.block.clone(), size });
        }
        Ok(())
    }

    pub(crate) fn watch(&self, watcher: Weak<dyn Watcher>) {
        self.gpu().note_change();
        let mut watchers = self.lease.watchers.borrow_mut();
        watchers.retain(|watcher| watcher.strong_count() > 0);
        watchers.push(watcher);
    }

    /// Lets all that has put off reading the buffer do so now.
    pub(crate) fn tell_watchers(&self) -> Result<()> {
        let (watchers, recording) = (self.lease.watchers.borrow().clone(), self.gpu().is_recording());
        for watcher in watchers {
            if watcher.upgrade().map_or(Ok(true), |watcher| watcher.before_write(recording))? {
                self.lease.watchers.borrow_mut().retain(|other| !other.ptr_eq(&watcher));
            }
        }
        Ok(())
    }

    pub(super) fn of_lease(lease: Rc<Lease>) -> Self {
        Self { size: lease.block.class.capacity, lease, borrowed: true }
    }

    /// A handle that shares the buffer and does not own it.
    pub(crate) fn alias(self) -> Self {
        Self { borrowed: true, ..self }
    }

    /// The buffer and the unused bytes after it, up to a multiple of 16 if its block has them.
    pub(crate) fn padded(self) -> Self {
        Self { size: self.size.next_multiple_of(16).min(self.block().class.capacity), ..self }
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.lease, &other.lease)
    }

    /// How many handles share the buffer, this one included.
    #[allow(dead_code)]
    pub(crate) fn handles(&self) -> usize {
        Rc::strong_count(&self.lease)
    }

    /// Says that its value was computed only in case it is wanted. A recording may drop the commands
    /// that write it, if nothing reads it and it does not outlive the recording.
    #[allow(dead_code)]
    pub(crate) fn mark_dispensable(&self) {
        self.lease.dispensable.set(true);
    }

    /// Whether its `GPUBuffer` can be written without Sluice knowing.
    pub(crate) fn is_shared(&self) -> bool {
        !self.block().is_private()
    }

    /// Whether nothing else can read or write it: no handle, raw or not, and no other sequence.
    pub(crate) fn is_sole_handle(&self) -> bool {
        let own_home = self.gpu().recorded_spares().as_ref().map_or_else(Weak::new, Rc::downgrade);
        Rc::strong_count(&self.lease) == 1 && !self.is_shared() && self.lease.home.ptr_eq(&own_home)
    }

    pub(crate) fn check_for_kernels(&self, gpu: &Gpu) -> Result<()> {
        self.check(gpu, usage::STORAGE)
    }

    /// If the sequence being recorded made it, reads of it and of what is computed from it fail
    /// until a submit has filled it.
    pub(crate) fn await_first_submit(&self) {
        if self.gpu().recorded_spares().is_some_and(|spares| self.lease.home.as_ptr() == Rc::as_ptr(&spares))
        {
            let error =
                error!(InvalidState, "a sequence's result has no contents until the sequence is submitted.");
            let failure = Failure::new(error);
            failure.synced.set(true);
            self.block().contents.borrow_mut().failure = Some(failure);
        }
    }

    /// An overwrite has been accepted, so no zeros are needed.
    pub(super) fn overwritten(&self) {
        self.lease.zeros_owed.set(0);
    }

    /// [`Access::Overwrite`] if `range` is the whole buffer, else [`Access::Write`].
    pub(super) fn access_to_write(&self, range: &Range<u64>) -> Access {
        if *range == (0..self.size) { Access::Overwrite } else { Access::Write }
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.lease.label {
            Some(label) => write!(f, "buffer \"{label}\""),
            None => f.write_str("the buffer"),
        }
    }
}
