//! Calls: a pipeline with the buffer ranges bound to it, checked once and cached with bind groups.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use js_sys::Array;
use sluice_base::FxHashMap;

use super::Pipeline;
use super::key::{Key, OwnedKey};
use super::layout::Group;
use crate::runtime::buffers::Block;
use crate::runtime::device::{BindGroup, Device, buffer_range, group_entry, sys};
use crate::runtime::timeline::Access;
use sluice_base::prelude::*;

/// Past this many, calls not used since the last time the cache was full are dropped.
const MOST_CALLS: usize = 4096;

/// Part of a buffer. For a texture, the offset is a packed `View`.
#[derive(Clone)]
pub(crate) struct BoundRange {
    pub block: Rc<Block>,
    pub offset: u64,
    pub size: u64,
    pub access: Access,
}

pub(crate) struct Call {
    pub pipeline: Rc<Pipeline>,
    /// One for each of the pipeline's slots.
    pub ranges: Vec<BoundRange>,
    /// The size of the ranges together.
    pub bytes: u64,
    /// Made at the first submit, inside its error scope, and good while `generation` lasts.
    groups: Cell<Option<(u32, Rc<[BindGroup]>)>>,
    used: Cell<bool>,
}

#[derive(Default)]
pub(crate) struct Calls {
    cached: RefCell<FxHashMap<OwnedKey, Rc<Call>>>,
    generation: Cell<u32>,
}

impl Calls {
    #[inline]
    pub fn get(&self, key: &[u64]) -> Option<Rc<Call>> {
        self.cached.borrow().get(Key::new(key)).inspect(|call| call.used.set(true)).cloned()
    }

    pub fn insert(&self, key: &[u64], pipeline: &Rc<Pipeline>, ranges: Vec<BoundRange>) -> Rc<Call> {
        let mut cached = self.cached.borrow_mut();
        if cached.len() >= MOST_CALLS {
            let mut room = MOST_CALLS * 3 / 4;
            cached.retain(|_, call| {
                let keep = call.used.take() && room > 0;
                room -= usize::from(keep);
                keep
            });
        }
        let (groups, used) = Default::default();
        let bytes = ranges.iter().map(|range| range.size).sum();
        let call = Rc::new(Call { pipeline: pipeline.clone(), ranges, bytes, groups, used });
        if !call.ranges.iter().any(|range| range.block.retired.get()) {
            cached.insert(OwnedKey(key.into()), call.clone());
        }
        call
    }

    /// `call` with its virtual blocks replaced by their places.
    pub fn placed(&self, call: &Rc<Call>) -> Rc<Call> {
        if !call.ranges.iter().any(|range| range.block.is_virtual()) {
            return call.clone();
        }
        let place = |range: &BoundRange| BoundRange { block: range.block.placed().clone(), ..*range };
        let ranges: Vec<_> = call.ranges.iter().map(place).collect();
        // No pipeline has the first word as its id, so no checked dispatch finds this key.
        let mut key = vec![u64::MAX, call.pipeline.id];
        for range in &ranges {
            key.extend_from_slice(&[range.block.id, range.offset, range.size, range.access as u64]);
        }
        self.get(&key).unwrap_or_else(|| self.insert(&key, &call.pipeline, ranges))
    }

    /// Drops the calls of buffers that are gone or virtual.
    pub fn sweep(&self) {
        let is_gone = |range: &BoundRange| range.block.retired.get() || range.block.is_virtual();
        self.cached.borrow_mut().retain(|_, call| !call.ranges.iter().any(is_gone));
    }

    pub fn clear(&self) {
        self.cached.take();
    }

    /// A batch failed, and any bind group made for it may be invalid. All are made anew.
    pub fn distrust_groups(&self) {
        self.generation.set(self.generation.get().wrapping_add(1));
    }

    #[inline]
    pub fn bind_groups(&self, call: &Call, device: &Device) -> Rc<[BindGroup]> {
        let generation = self.generation.get();
        let groups = match call.groups.take() {
            Some((made_in, groups)) if made_in == generation => groups,
            _ => call.create_bind_groups(device),
        };
        call.groups.set(Some((generation, groups.clone())));
        groups
    }
}

impl Call {
    fn create_bind_groups(&self, device: &Device) -> Rc<[BindGroup]> {
        let create = |group: &Group| {
            let entries = Array::new();
            for at in group.slots.clone() {
                let (BoundRange { block, offset, size, .. }, slot) =
                    (&self.ranges[at], &self.pipeline.slots[at]);
                let resource = match (&slot.handle, block.form.get()) {
                    (None, _) => buffer_range(&block.raw, *offset, *size),
                    (Some(handle), Some(form)) => sys::rethrow(form.view(
                        &block.raw,
                        handle.dimension,
                        &handle.texel,
                        bytemuck::cast(*offset),
                    )),
                    (Some(_), None) => block.raw.clone().into(),
                };
                entries.push(&group_entry(slot.binding, &resource));
            }
            device.create_bind_group(&group.layout, &entries)
        };
        self.pipeline.groups.iter().map(create).collect()
    }
}
