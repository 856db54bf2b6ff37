//! Leases: who holds a block, and where it goes when they are done with it.

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, RefCell};

use wasm_bindgen::JsValue;

use super::{Block, Class, Heap};
use crate::runtime::device::sys;
use crate::runtime::timeline::Failure;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// Something that has put off reading a buffer.
pub(crate) trait Watcher {
    /// The buffer is about to be written, by the sequence being recorded if `recording`. True if the
    /// watcher no longer needs what it holds.
    fn before_write(self: Rc<Self>, recording: bool) -> Result<bool>;
}

/// The sole right to a block. Dropping it gives the block back.
pub(crate) struct Lease {
    heap: Rc<Heap>,
    block: Rc<Block>,
    pub label: Option<Box<str>>,
    /// Zeros are owed for this many bytes. They are put off, as an overwrite often comes first.
    pub zeros_owed: Cell<u64>,
    /// The sequence whose body made it, which gets the block when the lease ends.
    home: Weak<Holdings>,
    pub watchers: RefCell<Vec<Weak<dyn Watcher>>>,
}

impl Lease {
    /// `block` is virtual, or counts as live already.
    pub fn new(
        heap: &Rc<Heap>,
        block: Rc<Block>,
        label: Option<&str>,
        home: Option<&Rc<Holdings>>,
    ) -> Rc<Self> {
        let lease = Rc::new(Self {
            heap: heap.clone(),
            block,
            label: label.map(Box::from),
            zeros_owed: Cell::new(0),
            home: home.map_or_else(Weak::new, Rc::downgrade),
            watchers: RefCell::default(),
        });
        label.inspect(|label| lease.block.set_label(label));
        lease.block.lease.replace(Rc::downgrade(&lease));
        home.inspect(|home| home.made.borrow_mut().push(Rc::downgrade(&lease)));
        lease
    }

    /// The lease on a user's `GPUBuffer`, which is shared if there is one.
    pub fn import(heap: &Rc<Heap>, raw: &JsValue) -> Result<Rc<Self>> {
        let (size, usage) = (sys::get(raw, "size").as_f64(), sys::get(raw, "usage").as_f64());
        let (Some(size), Some(usage), true) = (size, usage, sys::is_gpu_buffer(raw)) else {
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
        Ok(Self::adopt(heap, raw, Class { capacity: size, usage: usage as u32, shape: 0 }))
    }

    /// The same for a buffer or a texture that has been checked.
    pub fn adopt(heap: &Rc<Heap>, raw: &JsValue, class: Class) -> Rc<Self> {
        let block = heap.import(raw, class);
        let held = block.lease.borrow().upgrade();
        held.unwrap_or_else(|| {
            heap.count_live(&block);
            let label = sys::get(raw, "label").as_string().filter(|label| !label.is_empty());
            Self::new(heap, block, label.as_deref(), None)
        })
    }

    #[inline]
    pub fn block(&self) -> &Rc<Block> {
        self.block.placed()
    }

    /// Gives a virtual block its memory: `block`, which counts as live already.
    pub fn place(self: &Rc<Self>, block: Rc<Block>) {
        if block.pristine.take() {
            self.zeros_owed.set(0);
        }
        block.tracker.contents.replace(self.block.tracker.contents.take());
        block.lease.replace(Rc::downgrade(self));
        self.label.as_ref().inspect(|label| block.set_label(label));
        if let Some(virtually) = &self.block.virtually {
            let _ = virtually.place.set(block);
        }
    }

    /// Whether the body of that sequence made it or, for None, of no sequence.
    pub fn is_from(&self, home: Option<&Rc<Holdings>>) -> bool {
        self.home.ptr_eq(&home.map_or_else(Weak::new, Rc::downgrade))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let block = self.block().clone();
        if self.label.is_some() {
            block.set_label("");
        }
        match self.home.upgrade() {
            _ if block.is_virtual() => {}
            Some(home) => home.keep(block),
            None => self.heap.end_lease(block),
        }
    }
}

/// Blocks that a sequence's commands use and nobody else holds.
pub(crate) struct Holdings {
    heap: Rc<Heap>,
    blocks: RefCell<Vec<Rc<Block>>>,
    /// What the body made, as long as someone holds it.
    made: RefCell<Vec<Weak<Lease>>>,
}

impl Holdings {
    pub fn new(heap: &Rc<Heap>) -> Rc<Self> {
        let (blocks, made) = Default::default();
        Rc::new(Self { heap: heap.clone(), blocks, made })
    }

    /// `block` is virtual, or counts as live already.
    pub fn keep(&self, block: Rc<Block>) {
        if !block.is_virtual() {
            self.blocks.borrow_mut().push(block);
        }
    }

    /// What the body made and someone still holds.
    pub fn survivors(&self) -> Vec<Rc<Lease>> {
        let mut made = self.made.borrow_mut();
        made.retain(|lease| lease.strong_count() > 0);
        made.iter().filter_map(Weak::upgrade).collect()
    }

    /// Why one of the blocks was never allocated, if that is known.
    pub fn broken(&self) -> Option<Rc<Failure>> {
        self.blocks.borrow().iter().find_map(|block| block.tracker.broken()).cloned()
    }
}

impl Drop for Holdings {
    fn drop(&mut self) {
        for block in self.blocks.take() {
            self.heap.end_lease(block);
        }
    }
}
