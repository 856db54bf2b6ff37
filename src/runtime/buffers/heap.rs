//! The life of blocks: making or reusing one, and pooling or destroying it.

use std::rc::{Rc, Weak};

use js_sys::{WeakMap, WeakRef};
use rustc_hash::FxHashMap;
use wasm_bindgen::{JsCast, JsValue};

use super::block::{Block, Sharing};
use super::dependencies::{Failure, Ticket};
use super::device::{Filters, sys};
use super::gpu::Gpu;
use super::pool::{BlockId, Class, Pool, Touched};
use super::queue::Subject;
use super::size_class::capacity_for;
use sluice_error::{Result, bail};

/// Past this many bytes waiting for the open batch before they are destroyed, it is submitted.
const DOOMED_BYTES: u64 = 256 << 20;
/// Dropping a `wgpu::Buffer` sweeps all the live ones, so only this many blocks keep one.
const MOST_WRAPPED: usize = 256;

#[derive(Default)]
pub(super) struct Heap {
    /// Every block that is in use, idle or doomed.
    blocks: FxHashMap<BlockId, Rc<Block>>,
    made: BlockId,
    /// The capacity of the blocks of ours that are leased.
    pub live_bytes: u64,
    pool: Pool,
    doomed: Vec<Rc<Block>>,
    doomed_bytes: u64,
    wrapped: Vec<Weak<Block>>,
    /// The id of each `GPUBuffer` that a user has seen.
    shared: WeakMap,
    /// Exported buffers whose handle was collected. They are still ours to destroy at the end.
    strays: Vec<WeakRef>,
}

impl Heap {
    pub fn pooled_bytes(&self) -> u64 {
        self.pool.bytes()
    }

    fn add(&mut self, raw: sys::Buffer, class: Class) -> Rc<Block> {
        self.made += 1;
        let block = Rc::new(Block::new(self.made, raw, class));
        self.blocks.insert(block.id, block.clone());
        block
    }

    /// Whether so much waits to be destroyed that the open batch should go before more is made.
    pub fn is_crowded(&self) -> bool {
        self.doomed_bytes > DOOMED_BYTES
    }

    fn take_idle(&mut self, class: Class, touched: Touched) -> Option<Rc<Block>> {
        let id = self.pool.take(class, touched)?;
        self.blocks.get(&id).cloned()
    }

    /// Marks all that depends on `ticket` as spoiled.
    pub fn spoil(&self, ticket: Ticket, failure: &Rc<Failure>) {
        for block in self.blocks.values() {
            block.contents.borrow_mut().spoil(ticket, failure);
        }
    }
}

impl Gpu {
    pub(super) fn class_for(&self, size: u64, usage: u32) -> Result<Class> {
        let largest = self.limits().buffer_bytes;
        if size > largest {
            bail!(
                Limit,
                "a buffer of {size} bytes is too large: this device's maxBufferSize is {largest}. \
                 Split the data over several buffers."
            );
        }
        Ok(Class { capacity: capacity_for(size, largest), usage })
    }

    /// A block with any contents, from the pool if it has one.
    pub(super) fn take_block(&self, class: Class, mut touched: Touched) -> Result<Rc<Block>> {
        let mut heap = self.heap.borrow_mut();
        // Making one more buffer, to spare a submit, is only worth it if the pool could keep it.
        if touched == Touched::Refused && heap.pool.bytes() + class.capacity > self.pool_cap() {
            touched = Touched::LastResort;
        }
        let idle = heap.take_idle(class, touched);
        drop(heap);
        if let Some(block) = idle {
            block.contents.take();
            return Ok(block);
        }
        self.create_block(class)
    }

    pub(super) fn create_block(&self, class: Class) -> Result<Rc<Block>> {
        let (raw, verdict) =
            self.device.scoped(Filters::Memory, "allocating a buffer", || self.create_raw(class));
        let raw = raw.inspect_err(|_| self.trim_pool(0))?;
        let block = self.heap.borrow_mut().add(raw, class);
        self.await_verdict(Ok(verdict), Subject::Allocation(block.clone()));
        Ok(block)
    }

    /// A `GPUBuffer` that the caller must put in an error scope, and destroy.
    pub(super) fn create_raw(&self, class: Class) -> sys::Thrown<sys::Buffer> {
        let size = class.capacity as f64;
        let descriptor = sys::object(&[("size", size.into()), ("usage", class.usage.into())]);
        let raw = sys::call(&self.device.raw, "createBuffer", &[&descriptor])?;
        self.count(|stats| stats.buffers_created += 1);
        Ok(raw.unchecked_into())
    }

    /// The block of a user's `GPUBuffer`: the same one for as long as anything of ours uses it.
    pub(super) fn import_block(&self, raw: &JsValue, class: Class) -> Rc<Block> {
        let mut heap = self.heap.borrow_mut();
        let id = heap.shared.get(raw.unchecked_ref()).as_f64();
        if let Some(block) = id.and_then(|id| heap.blocks.get(&(id as BlockId))) {
            return block.clone();
        }
        let block = heap.add(raw.clone().unchecked_into(), class);
        drop(heap);
        let _ = block.allocated.set(Ok(()));
        self.share_block(&block, Sharing::Imported);
        block
    }

    pub(super) fn share_block(&self, block: &Block, sharing: Sharing) {
        self.note_change();
        block.sharing.set(sharing);
        self.heap.borrow().shared.set(block.raw.unchecked_ref(), &(block.id as f64).into());
    }

    fn pool_cap(&self) -> u64 {
        self.common.options.pool_bytes
    }

    /// Takes back a block that its holder is done with. It never submits.
    pub(super) fn release_block(&self, block: Rc<Block>) {
        block.pristine.set(false);
        let reusable = block.is_private() && block.broken().is_none() && !block.retired.get();
        if !reusable || block.class.capacity > self.pool_cap() {
            return self.retire_block(block);
        }
        let touched = self.is_touched(&block);
        self.heap.borrow_mut().pool.put(block.class, block.id, touched);
        self.trim_pool(self.pool_cap());
    }

    pub fn trim_pool(&self, cap: u64) {
        loop {
            let mut heap = self.heap.borrow_mut();
            let Some(block) = heap.pool.evict(cap).and_then(|id| heap.blocks.get(&id).cloned()) else {
                return;
            };
            drop(heap);
            self.retire_block(block);
        }
    }

    /// Gives a block up for good, as soon as the open batch no longer needs it.
    pub(super) fn retire_block(&self, block: Rc<Block>) {
        // A doomed buffer that was imported again has a new holder.
        if block.retired.get() || block.lease.borrow().strong_count() > 0 {
            return;
        }
        let touched = self.is_touched(&block);
        let mut heap = self.heap.borrow_mut();
        if touched {
            heap.doomed_bytes += block.class.capacity;
            return heap.doomed.push(block);
        }
        heap.blocks.remove(&block.id);
        if block.sharing.get() == Sharing::Exported {
            if heap.strays.len() == heap.strays.capacity() {
                heap.strays.retain(|stray| stray.deref().is_some());
            }
            heap.strays.push(WeakRef::new(block.raw.unchecked_ref()));
        }
        drop(heap);
        block.retired.set(true);
        block.wrapped.take();
        self.calls.borrow_mut().note_retirement();
        if matches!(block.sharing.get(), Sharing::Private | Sharing::Condemned) {
            let _ = block.raw.destroy();
        }
    }

    /// The open batch is on its way, so the blocks that it used are free of it.
    pub(super) fn blocks_submitted(&self) {
        let mut heap = self.heap.borrow_mut();
        heap.pool.submitted();
        heap.doomed_bytes = 0;
        let doomed = std::mem::take(&mut heap.doomed);
        drop(heap);
        doomed.into_iter().for_each(|block| self.retire_block(block));
    }

    pub(super) fn destroy_blocks(&self) {
        let heap = self.heap.take();
        for block in heap.blocks.values() {
            block.retired.set(true);
            if block.sharing.get() != Sharing::Imported {
                let _ = block.raw.destroy();
            }
        }
        for stray in heap.strays.iter().filter_map(WeakRef::deref) {
            let _ = stray.unchecked_ref::<sys::Buffer>().destroy();
        }
    }

    /// The block as wgpu sees it.
    pub(super) fn wgpu_buffer(&self, block: &Rc<Block>) -> wgpu::Buffer {
        let buffer = block.wrapped.take().unwrap_or_else(|| {
            let mut heap = self.heap.borrow_mut();
            if heap.wrapped.len() >= MOST_WRAPPED {
                for old in heap.wrapped.drain(..).filter_map(|old| old.upgrade()) {
                    old.wrapped.take();
                }
            }
            heap.wrapped.push(Rc::downgrade(block));
            drop(heap);
            self.wrap_raw(&block.raw, block.class.capacity)
        });
        block.wrapped.set(Some(buffer.clone()));
        buffer
    }

    pub(super) fn wrap_raw(&self, raw: &sys::Buffer, size: u64) -> wgpu::Buffer {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size,
            usage: wgpu::BufferUsages::empty(),
            mapped_at_creation: false,
        };
        self.device.facade.wrap(raw, || self.device.wgpu.create_buffer(&descriptor))
    }
}
