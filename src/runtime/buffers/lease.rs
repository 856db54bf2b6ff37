//! Allocation: the lease of a block to a buffer, from its start to its end.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use wasm_bindgen::JsValue;

use super::block::{Block, Sharing, usage};
use super::buffer::{Buffer, Watcher};
use super::device::sys;
use super::gpu::Gpu;
use super::memory::HostBytes;
use super::pool::{Class, Touched};
use super::range::whole_words;
use super::recording::Spares;
use super::transfer::STAGED_BYTES;
use sluice_error::{Result, bail};

const FEW_WRITES: u32 = 8;

/// The sole right to a block. Dropping it gives the block back.
pub(super) struct Lease {
    pub gpu: Rc<Gpu>,
    pub block: Rc<Block>,
    pub label: Option<Box<str>>,
    /// Zeros are owed for this many bytes. They are put off, as an overwrite often comes first.
    pub zeros_owed: Cell<u64>,
    /// The sequence whose body made it, which gets the block when the lease ends.
    pub home: Weak<Spares>,
    pub watchers: RefCell<Vec<Weak<dyn Watcher>>>,
    #[allow(dead_code)]
    pub dispensable: Cell<bool>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        match self.home.upgrade() {
            Some(spares) => spares.put(self.block.clone()),
            None => self.gpu.end_lease(self.block.clone()),
        }
    }
}

impl Gpu {
    /// A buffer with any contents, which GPU commands will overwrite.
    pub fn scratch(self: &Rc<Self>, size: u64) -> Result<Buffer> {
        self.allocate(size, None, Touched::Fine)
    }

    /// A buffer with any contents, which the host will overwrite.
    pub fn upload_target(self: &Rc<Self>, size: u64, label: Option<&str>) -> Result<Buffer> {
        let touched = if size <= STAGED_BYTES { self.for_small_writes() } else { Touched::Refused };
        self.allocate(size, label, touched)
    }

    /// A few small writes may as well ride in the batch. Many are faster with buffers of their own.
    fn for_small_writes(&self) -> Touched {
        if self.batch.borrow().staged_writes < FEW_WRITES { Touched::LastResort } else { Touched::Refused }
    }

    pub fn zeros(self: &Rc<Self>, size: u64, label: Option<&str>) -> Result<Buffer> {
        let buffer = self.allocate(size, label, self.for_small_writes())?;
        if !buffer.block().pristine.get() {
            buffer.lease().zeros_owed.set(whole_words(size));
        }
        if self.is_recording() {
            buffer.fill(0)?;
        }
        Ok(buffer)
    }

    pub fn buffer_from(self: &Rc<Self>, bytes: &HostBytes, label: Option<&str>) -> Result<Buffer> {
        let buffer = self.upload_target(bytes.len(), label)?;
        if self.is_recording() {
            self.unrecorded(|| buffer.write_host(0, bytes))?;
        }
        buffer.write_host(0, bytes)?;
        Ok(buffer)
    }

    fn allocate(self: &Rc<Self>, size: u64, label: Option<&str>, touched: Touched) -> Result<Buffer> {
        self.alive()?;
        let class = self.class_for(size, usage::GENERAL)?;
        let spares = self.recorded_spares();
        // Replays write to a spare, so it cannot hold what the host puts there once.
        let spare = spares.as_ref().filter(|_| touched == Touched::Fine).and_then(|s| s.take(class));
        let block = match spare {
            Some(block) => block,
            None => self.begin_lease(class, touched)?,
        };
        let home = spares.as_ref().map_or_else(Weak::new, Rc::downgrade);
        let lease = self.lease(block, label, home);
        spares.inspect(|spares| spares.note_made(&lease));
        Ok(Buffer::new(lease, size))
    }

    fn lease(self: &Rc<Self>, block: Rc<Block>, label: Option<&str>, home: Weak<Spares>) -> Rc<Lease> {
        let lease = Rc::new(Lease {
            gpu: self.clone(),
            block,
            label: label.map(Box::from),
            zeros_owed: Cell::new(0),
            home,
            watchers: RefCell::default(),
            dispensable: Cell::new(false),
        });
        lease.block.lease.replace(Rc::downgrade(&lease));
        lease
    }

    /// A block that counts as live until [`Self::end_lease`].
    pub(super) fn begin_lease(&self, class: Class, touched: Touched) -> Result<Rc<Block>> {
        if self.heap.borrow().is_crowded() {
            self.flush_now();
        }
        let block = self.take_block(class, touched)?;
        self.count_live(&block);
        Ok(block)
    }

    fn count_live(&self, block: &Block) {
        if block.sharing.get() != Sharing::Imported {
            let mut heap = self.heap.borrow_mut();
            heap.live_bytes += block.class.capacity;
            self.count(|stats| stats.peak_bytes = stats.peak_bytes.max(heap.live_bytes));
        }
    }

    pub(super) fn end_lease(&self, block: Rc<Block>) {
        if self.alive().is_err() {
            return;
        }
        if block.sharing.get() != Sharing::Imported {
            self.heap.borrow_mut().live_bytes -= block.class.capacity;
        }
        self.release_block(block);
    }

    pub(super) fn import(self: &Rc<Self>, raw: &JsValue) -> Result<Buffer> {
        self.alive()?;
        let (size, usage) = (sys::get(raw, "size").as_f64(), sys::get(raw, "usage").as_f64());
        let (Some(size), Some(usage), true) = (size, usage, sys::get(raw, "mapAsync").is_function()) else {
            bail!(InvalidArgument, "expected a GPUBuffer, got {}.", sys::describe(raw));
        };
        let size = size as u64;
        if !size.is_multiple_of(4) {
            bail!(
                InvalidArgument,
                "a GPUBuffer of {size} bytes cannot be imported: WebGPU reaches only whole words. \
                 Make its size a multiple of 4."
            );
        }
        let block = self.import_block(raw, Class { capacity: size, usage: usage as u32 });
        let held = block.lease.borrow().upgrade();
        let lease = held.unwrap_or_else(|| {
            self.count_live(&block);
            let label = sys::get(raw, "label").as_string().filter(|label| !label.is_empty());
            self.lease(block, label.as_deref(), Weak::new())
        });
        Ok(Buffer::new(lease, size).alias())
    }
}
