//! Calls: a pipeline with the buffer ranges bound to it, checked once and cached with bind groups.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Pipeline;
use super::key::{Key, OwnedKey};
use crate::runtime::block::Block;
use crate::runtime::buffer::Access;
use crate::runtime::gpu::Gpu;

/// Past this many, calls not used since the last time the cache was full are dropped.
const MOST_CALLS: usize = 4096;

pub(crate) struct Entry {
    pub block: Rc<Block>,
    pub offset: u64,
    pub size: u64,
    pub access: Access,
}

pub(crate) struct Call {
    pub pipeline: Rc<Pipeline>,
    /// One for each of the pipeline's slots.
    pub entries: Vec<Entry>,
    /// Made at the first submit, inside its error scope, and good while `generation` lasts.
    groups: Cell<Option<(u32, Rc<[wgpu::BindGroup]>)>>,
    used: Cell<bool>,
}

#[derive(Default)]
pub(crate) struct Calls {
    cached: FxHashMap<OwnedKey, Rc<Call>>,
    generation: u32,
    retirements: bool,
}

impl Calls {
    #[inline]
    pub(super) fn get(&self, key: &[u64]) -> Option<Rc<Call>> {
        let call = self.cached.get(Key::new(key))?;
        call.used.set(true);
        Some(call.clone())
    }

    pub(super) fn insert(&mut self, key: &[u64], pipeline: &Rc<Pipeline>, entries: Vec<Entry>) -> Rc<Call> {
        if self.cached.len() >= MOST_CALLS {
            let mut room = MOST_CALLS * 3 / 4;
            self.cached.retain(|_, call| {
                let keep = call.used.take() && room > 0;
                room -= usize::from(keep);
                keep
            });
        }
        let (groups, used) = Default::default();
        let call = Rc::new(Call { pipeline: pipeline.clone(), entries, groups, used });
        self.cached.insert(OwnedKey(key.into()), call.clone());
        call
    }

    pub fn note_retirement(&mut self) {
        self.retirements = true;
    }

    /// Drops the calls of buffers that are gone.
    pub fn sweep(&mut self) {
        if std::mem::take(&mut self.retirements) {
            self.cached.retain(|_, call| !call.entries.iter().any(|entry| entry.block.retired.get()));
        }
    }

    /// A batch failed, and any bind group made for it may be invalid. All are made anew.
    pub fn distrust_groups(&mut self) {
        self.generation = self.generation.wrapping_add(1);
    }
}

impl Gpu {
    #[inline]
    pub(in crate::runtime) fn bind_groups(&self, call: &Call) -> Rc<[wgpu::BindGroup]> {
        let generation = self.calls.borrow().generation;
        let groups = match call.groups.take() {
            Some((made_in, groups)) if made_in == generation => groups,
            _ => self.create_bind_groups(call),
        };
        call.groups.set(Some((generation, groups.clone())));
        groups
    }

    fn create_bind_groups(&self, call: &Call) -> Rc<[wgpu::BindGroup]> {
        let buffers: Vec<_> = call.entries.iter().map(|entry| self.wgpu_buffer(&entry.block)).collect();
        let bind = |at: usize| wgpu::BindGroupEntry {
            binding: call.pipeline.slots[at].binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: &buffers[at],
                offset: call.entries[at].offset,
                size: wgpu::BufferSize::new(call.entries[at].size),
            }),
        };
        let create = |group: &super::pipeline::Group| {
            self.count(|stats| stats.bind_groups_created += 1);
            self.device.wgpu.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &group.layout,
                entries: &group.slots.clone().map(bind).collect::<Vec<_>>(),
            })
        };
        call.pipeline.groups.iter().map(create).collect()
    }
}
