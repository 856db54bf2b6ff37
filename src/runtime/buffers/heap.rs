//! The life of blocks: making or reusing one, and pooling or destroying it.

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, OnceCell, RefCell};

use js_sys::{WeakMap, WeakRef};
use sluice_base::FxHashMap;
use sluice_base::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::spawn_local;

use super::block::Virtual;
use super::pool::Pool;
use super::size_class::capacity_for;
use super::{Block, BlockId, Class, Sharing, Touched};
use crate::runtime::device::{Device, Filters, Form, Options, WrappedBuffer, sys};
use crate::runtime::timeline::{Failure, Pending, Ticket, Timeline};
use sluice_error::{Code, Result, bail};

/// Past this many bytes waiting for the open batch before they are destroyed, it is submitted.
const DOOMED_BYTES: u64 = 256 << 20;
/// Dropping a wrapper sweeps all the live ones, so only this many blocks keep one.
const MOST_WRAPPED: usize = 256;
/// What a loop kept beside the pool's cap goes when it has been idle for between once and twice this long.
const COOLING_MS: u32 = 500;

pub(crate) struct Heap {
    pub(super) device: Rc<Device>,
    timeline: Rc<Timeline>,
    /// The most idle bytes to keep.
    pool_cap: u64,
    /// A loop may keep its buffers beside the cap.
    stretches: Cell<bool>,
    state: RefCell<State>,
    changes: Cell<u64>,
    retirements: Cell<bool>,
    /// Each with the options or the `GPUSampler` that it is known by.
    pub(super) samplers: RefCell<Vec<(JsValue, Rc<Block>)>>,
}

#[derive(Default)]
struct State {
    /// Every block that is in use, idle or doomed.
    blocks: FxHashMap<BlockId, Rc<Block>>,
    made: BlockId,
    /// The capacity of the blocks of ours that are leased.
    live_bytes: u64,
    peak_bytes: u64,
    pool: Pool,
    /// While the pool has hot classes: the bytes made lately for other ones.
    cold_bytes: Option<u64>,
    doomed: Vec<Rc<Block>>,
    doomed_bytes: u64,
    /// Users' textures that nobody here holds, but whose contents are in doubt. A raw one has no holder between two
    /// dispatches, and must pass a failure on all the same.
    doubtful: FxHashMap<BlockId, Rc<Block>>,
    /// The oldest open ticket when those were last looked at.
    doubted_at: Ticket,
    wrapped: Vec<Weak<Block>>,
    /// The id of each `GPUBuffer` that a user has seen.
    shared: WeakMap,
    /// Exported buffers whose handle was collected. They are still ours to destroy at the end.
    strays: Vec<WeakRef>,
}

impl Heap {
    pub fn new(device: Rc<Device>, timeline: Rc<Timeline>, options: &Options) -> Rc<Self> {
        let (pool_cap, stretches) = (options.pool_bytes, Cell::new(!options.has_own_pool_cap()));
        let (state, changes, retirements, samplers) = Default::default();
        Rc::new(Self { device, timeline, pool_cap, stretches, state, changes, retirements, samplers })
    }

    pub fn live_bytes(&self) -> u64 {
        self.state.borrow().live_bytes
    }

    pub fn pooled_bytes(&self) -> u64 {
        self.state.borrow().pool.bytes()
    }

    /// Whether so much waits to be destroyed that the open batch should go before more is made.
    pub fn is_crowded(&self) -> bool {
        self.state.borrow().doomed_bytes > DOOMED_BYTES
    }

    /// Counts the events after which a checked dispatch must be checked again.
    #[inline]
    pub fn changes(&self) -> u64 {
        self.changes.get()
    }

    /// A buffer was given up, exported or watched, or failed, or the device ended.
    #[inline]
    pub fn note_change(&self) {
        self.changes.set(self.changes.get() + 1);
    }

    /// Whether any block was retired since the last time this was asked.
    pub fn take_retirements(&self) -> bool {
        self.retirements.take()
    }

    /// Has a `sync()` report `failure`, and makes room if it was for want of memory.
    pub fn note_failure(&self, failure: &Rc<Failure>) {
        self.note_change();
        if failure.error.code() == Code::OutOfMemory {
            self.stretches.set(false);
            self.trim_pool(0);
        }
        self.timeline.failures.note(failure);
    }

    /// Marks all that depends on `ticket` as spoiled.
    pub fn spoil(&self, ticket: Ticket, failure: &Rc<Failure>) {
        for block in self.state.borrow().blocks.values() {
            block.tracker.contents.borrow_mut().spoil(ticket, failure);
        }
    }

    pub fn class_for(&self, size: u64, usage: u32) -> Result<Class> {
        let largest = self.device.limits.buffer_bytes;
        if size > largest {
            bail!(
                Limit,
                "a buffer of {size} bytes is too large: this device's maxBufferSize is {largest}. \
                 Split the data over several buffers."
            );
        }
        Ok(Class { capacity: capacity_for(size, largest), usage, shape: 0 })
    }

    /// A block with any contents, from the pool if it has one.
    pub fn take(self: &Rc<Self>, class: Class, touched: Touched) -> Result<Rc<Block>> {
        self.take_idle(class, touched).map_or_else(|| self.create(class), Ok)
    }

    #[inline]
    fn take_idle(self: &Rc<Self>, class: Class, mut touched: Touched) -> Option<Rc<Block>> {
        let mut state = self.state.borrow_mut();
        // Making one more buffer, to spare a submit, is only worth it if the pool could keep it.
        if touched == Touched::Refused && state.pool.bytes() + class.capacity > self.pool_cap {
            touched = Touched::LastResort;
        }
        let idle = state.pool.take(class, touched).and_then(|id| state.blocks.get(&id).cloned());
        drop(state);
        if idle.is_none() && self.stretches.get() {
            self.note_miss(class);
        }
        idle.inspect(|block| drop(block.tracker.contents.take()))
    }

    /// Lets a loop keep a class that the cap has cost it. Much new memory of other classes means that the
    /// program has moved on, and may need the room.
    fn note_miss(self: &Rc<Self>, class: Class) {
        let mut state = self.state.borrow_mut();
        match (state.pool.heat(class), state.cold_bytes) {
            (true, None) => {
                state.cold_bytes = Some(0);
                spawn_local(Self::cool_down(Rc::downgrade(self)));
            }
            (false, Some(bytes)) => {
                state.cold_bytes = Some(bytes + class.capacity);
                drop(state);
                if bytes + class.capacity > self.pool_cap / 2 {
                    self.trim_pool(self.pool_cap);
                }
            }
            _ => {}
        }
    }

    /// Brings the pool back under its cap as loops end.
    async fn cool_down(this: Weak<Self>) {
        loop {
            let _ = sys::settle(Ok(sys::sleep_unheeded(COOLING_MS).into())).await;
            let Some(heap) = this.upgrade().filter(|heap| heap.device.alive().is_ok()) else { return };
            // A loop that is waiting for the GPU has not ended.
            let (landed, settle) = Pending::new();
            heap.timeline.after(async { Ok(()) }, settle);
            let _ = landed.await;
            let mut state = heap.state.borrow_mut();
            let is_hot = state.pool.cool();
            state.cold_bytes = is_hot.then_some(0);
            drop(state);
            heap.trim_cold();
            if !is_hot {
                return;
            }
        }
    }

    pub fn create(self: &Rc<Self>, class: Class) -> Result<Rc<Block>> {
        self.create_by(class, "allocating a buffer", &|| {
            self.device.create_buffer(class.capacity, class.usage)
        })
    }

    fn create_by(
        self: &Rc<Self>,
        class: Class,
        doing: &'static str,
        create: &dyn Fn() -> sys::Thrown<sys::Buffer>,
    ) -> Result<Rc<Block>> {
        let (raw, verdict) = self.device.scoped(Filters::Memory, doing, create);
        let block = self.add(raw.inspect_err(|_| self.trim_pool(0))?, class);
        let (heap, judged) = (self.clone(), block.clone());
        let hear = move |failure: Option<Rc<Failure>>| {
            judged.tracker.judge(failure.clone());
            if let Some(failure) = failure {
                // The block may be idle by now, and must not be handed out again.
                heap.trim_pool(0);
                heap.note_failure(&failure);
            }
        };
        self.timeline.on_verdict(Ok(verdict), Box::new(hear));
        Ok(block)
    }

    /// A stand-in for a block of `class`, of which `size` bytes will be used.
    pub fn create_virtual(&self, class: Class, size: u64) -> Rc<Block> {
        let virtually =
            Some(Box::new(Virtual { size, dispensable: Cell::new(false), place: OnceCell::new() }));
        let block = Block::new(self.new_id(), JsValue::UNDEFINED.unchecked_into(), class);
        Rc::new(Block { virtually, pristine: Cell::new(false), ..block })
    }

    pub(super) fn new_id(&self) -> BlockId {
        let mut state = self.state.borrow_mut();
        state.made += 1;
        state.made
    }

    fn add(&self, raw: sys::Buffer, class: Class) -> Rc<Block> {
        let block = Rc::new(Block::new(self.new_id(), raw, class));
        self.state.borrow_mut().blocks.insert(block.id, block.clone());
        block
    }

    /// The block of a user's `GPUBuffer` or `GPUTexture`: the same one for as long as anything of ours uses it.
    pub(super) fn import(&self, raw: &JsValue, class: Class) -> Rc<Block> {
        let id = self.state.borrow().shared.get(raw.unchecked_ref()).as_f64();
        let known = id.and_then(|id| self.state.borrow().blocks.get(&(id as BlockId)).cloned());
        known.unwrap_or_else(|| {
            let block = self.add(raw.clone().unchecked_into(), class);
            block.tracker.judge(None);
            self.share(&block, Sharing::Imported);
            block
        })
    }

    pub fn share(&self, block: &Block, sharing: Sharing) {
        self.note_change();
        block.sharing.set(sharing);
        self.state.borrow().shared.set(block.raw.unchecked_ref(), &(block.id as f64).into());
    }

    /// A block that counts as live until [`Self::end_lease`].
    pub fn begin_lease(self: &Rc<Self>, class: Class, touched: Touched) -> Result<Rc<Block>> {
        self.take(class, touched).inspect(|block| self.count_live(block))
    }

    /// The same for a texture.
    pub fn begin_texture_lease(
        self: &Rc<Self>,
        form: &Form,
        class: Class,
        touched: Touched,
    ) -> Result<Rc<Block>> {
        let block = self.take_idle(class, touched).map_or_else(
            || {
                self.state.borrow_mut().pool.forget_shapes();
                let create = || self.device.create_texture(form).map(JsCast::unchecked_into);
                self.create_by(class, "allocating a texture", &create)
            },
            Ok,
        );
        block.inspect(|block| self.count_live(block))
    }

    pub(super) fn count_live(&self, block: &Block) {
        if block.sharing.get() != Sharing::Imported {
            let mut state = self.state.borrow_mut();
            state.live_bytes += block.class.capacity;
            state.peak_bytes = state.peak_bytes.max(state.live_bytes);
            self.device.count(|stats| stats.peak_bytes = stats.peak_bytes.max(state.live_bytes));
        }
    }

    pub(super) fn end_lease(&self, block: Rc<Block>) {
        if self.device.alive().is_err() {
            return;
        }
        if block.sharing.get() != Sharing::Imported {
            self.state.borrow_mut().live_bytes -= block.class.capacity;
        }
        self.release(block);
    }

    /// Takes back a block that its holder is done with. It never submits.
    pub fn release(&self, block: Rc<Block>) {
        block.pristine.set(false);
        let is_reusable = block.is_ordinary() && !block.retired.get();
        if !(is_reusable && self.state.borrow_mut().pool.admits(block.class, self.pool_cap)) {
            return self.retire(block);
        }
        let touched = self.timeline.tickets.is_touched(&block.tracker);
        self.state.borrow_mut().pool.put(block.class, block.id, touched);
        self.trim_cold();
    }

    /// Holds the pool to its cap, apart from what loops keep: at most twice the most that was ever in use.
    fn trim_cold(&self) {
        let extra = if self.stretches.get() { 2 * self.state.borrow().peak_bytes } else { 0 };
        self.trim(self.pool_cap, extra);
    }

    pub fn trim_pool(&self, cap: u64) {
        self.trim(cap, 0);
    }

    fn trim(&self, cap: u64, extra: u64) {
        loop {
            let mut state = self.state.borrow_mut();
            let Some(block) = state.pool.evict(cap, extra).and_then(|id| state.blocks.get(&id).cloned())
            else {
                return;
            };
            drop(state);
            self.retire(block);
        }
    }

    /// Gives a block up for good, as soon as the open batch no longer needs it.
    pub fn retire(&self, block: Rc<Block>) {
        // A doomed buffer that was imported again has a new holder.
        if block.retired.get() || block.lease.borrow().strong_count() > 0 {
            return;
        }
        let mut state = self.state.borrow_mut();
        if self.timeline.tickets.is_touched(&block.tracker) {
            state.doomed_bytes += block.class.capacity;
            return state.doomed.push(block);
        }
        let is_users_texture = block.sharing.get() == Sharing::Imported && block.form.get().is_some();
        if is_users_texture
            && block.tracker.contents.borrow_mut().stays_in_doubt(self.timeline.tickets.oldest_open())
        {
            state.doubtful.insert(block.id, block);
            return;
        }
        state.blocks.remove(&block.id);
        if block.sharing.get() == Sharing::Exported {
            if state.strays.len() == state.strays.capacity() {
                state.strays.retain(|stray| stray.deref().is_some());
            }
            state.strays.push(WeakRef::new(block.raw.unchecked_ref()));
        }
        drop(state);
        block.retired.set(true);
        block.wrapped.take();
        self.retirements.set(true);
        if matches!(block.sharing.get(), Sharing::Private | Sharing::Condemned) {
            let _ = block.raw.destroy();
        }
    }

    /// The open batch is on its way, so the blocks that it used are free of it.
    pub fn submitted(&self) {
        let mut state = self.state.borrow_mut();
        state.pool.submitted();
        state.doomed_bytes = 0;
        let (mut doomed, oldest_open) =
            (core::mem::take(&mut state.doomed), self.timeline.tickets.oldest_open());
        if core::mem::replace(&mut state.doubted_at, oldest_open) != oldest_open {
            for block in core::mem::take(&mut state.doubtful).values() {
                doomed.push(block.clone());
            }
        }
        drop(state);
        doomed.into_iter().for_each(|block| self.retire(block));
    }

    pub fn destroy(&self) {
        self.note_change();
        let state = self.state.take();
        for block in state.blocks.values() {
            block.retired.set(true);
            if block.sharing.get() != Sharing::Imported {
                let _ = block.raw.destroy();
            }
        }
        for stray in state.strays.iter().filter_map(WeakRef::deref) {
            let _ = stray.unchecked_ref::<sys::Buffer>().destroy();
        }
    }

    /// The block as an encoder takes it.
    pub fn wrapped(&self, block: &Rc<Block>) -> WrappedBuffer {
        let buffer = block.wrapped.take().unwrap_or_else(|| {
            let mut state = self.state.borrow_mut();
            if state.wrapped.len() >= MOST_WRAPPED {
                for old in state.wrapped.drain(..).filter_map(|old| old.upgrade()) {
                    old.wrapped.take();
                }
            }
            state.wrapped.push(Rc::downgrade(block));
            drop(state);
            self.device.wrap_buffer(&block.raw, block.class.capacity)
        });
        block.wrapped.set(Some(buffer.clone()));
        buffer
    }
}
