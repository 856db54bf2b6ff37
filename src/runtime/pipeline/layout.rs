//! A pipeline, with the layout of what it binds.

use alloc::rc::Rc;
use core::cell::Cell;
use core::ops::Range;

use wasm_bindgen::JsValue;

use super::background::Background;
use crate::runtime::device::{
    ComputePipeline, Device, GroupLayout, LayoutEntry, Limits, PipelineLayout, Visibility,
};
use crate::runtime::timeline::{Tracked, Tracker};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};
use sluice_wgsl::{BindingKind, Handle, HandleKind};

/// One binding that a pipeline uses.
pub(crate) struct Slot {
    pub name: String,
    pub group: u32,
    pub binding: u32,
    pub kind: BindingKind,
    pub min_size: u32,
    /// None for a buffer.
    pub handle: Option<Rc<Handle>>,
    /// Whether it is a sampler that may blend texels, or a texture that must allow that.
    pub filters: bool,
}

pub(crate) struct Group {
    pub layout: GroupLayout,
    /// Its part of the pipeline's slots, and of a command's dynamic offsets.
    pub slots: Range<usize>,
    pub dynamic: Range<usize>,
}

pub(crate) enum Stage {
    Compute(ComputePipeline),
    Background(Background),
    Render(JsValue),
}

pub(crate) struct Pipeline {
    pub(in crate::runtime) id: u64,
    pub label: Rc<str>,
    pub(in crate::runtime) stage: Stage,
    /// Sorted by group and binding.
    pub(in crate::runtime) slots: Vec<Slot>,
    /// Every group up to the last one used; a gap is an empty group.
    pub(in crate::runtime) groups: Vec<Group>,
    pub(in crate::runtime) tracker: Tracker,
}

thread_local! {
    static MADE: Cell<u64> = const { Cell::new(0) };
}

impl Pipeline {
    pub(super) fn new(
        device: &Device,
        label: &str,
        stage: Stage,
        slots: Vec<Slot>,
        groups: Vec<Group>,
    ) -> Rc<Self> {
        device.count(|stats| stats.pipelines_created += 1);
        let id = MADE.replace(MADE.get() + 1);
        Rc::new(Self { id, label: label.into(), stage, slots, groups, tracker: Tracker::default() })
    }
}

impl Tracked for Pipeline {
    fn tracker(&self) -> &Tracker {
        &self.tracker
    }
}

/// Uniforms take dynamic offsets, as many as the device allows, so that a new value needs no new
/// bind group.
pub(super) fn lay_out(
    device: &Device,
    slots: &[Slot],
    visibility: Visibility,
) -> (Vec<Group>, PipelineLayout) {
    let (mut groups, mut taken, mut dynamic) = (Vec::new(), 0, 0);
    for group in 0..slots.last().map_or(0, |slot| slot.group + 1) {
        let (first, first_dynamic) = (taken, dynamic);
        let entries = slots.iter().filter(|slot| slot.group == group).map(|slot| {
            let has_dynamic_offset = device.limits.is_dynamic(slot, dynamic);
            dynamic += usize::from(has_dynamic_offset);
            taken += 1;
            LayoutEntry {
                binding: slot.binding,
                kind: slot.kind,
                has_dynamic_offset,
                min_size: slot.min_size,
                handle: slot.handle.as_deref(),
                filters: slot.filters,
            }
        });
        let layout = device.create_group_layout(entries, visibility);
        groups.push(Group { layout, slots: first..taken, dynamic: first_dynamic..dynamic });
    }
    let layout = device.create_pipeline_layout(groups.iter().map(|group| &group.layout));
    (groups, layout)
}

impl Limits {
    /// Whether `slot` has a dynamic offset, when `before` earlier slots have one.
    #[inline]
    pub(in crate::runtime) fn is_dynamic(&self, slot: &Slot, before: usize) -> bool {
        slot.kind == BindingKind::Uniform && before < self.dynamic_uniform_buffers as usize
    }

    pub(in crate::runtime) fn largest_binding(&self, kind: BindingKind) -> (u64, &'static str) {
        match kind {
            BindingKind::Uniform => (self.uniform_binding_bytes, "maxUniformBufferBindingSize"),
            _ => (self.storage_binding_bytes, "maxStorageBufferBindingSize"),
        }
    }

    /// Refuses a shader that this device cannot run, naming the limit.
    pub(super) fn check_shader(&self, slots: &[Slot], workgroup_size: [u32; 3]) -> Result<()> {
        let check = |needed: u64, what: &str, limit: u64, name: &str| {
            if needed > limit {
                bail!(Limit, "the shader needs {needed} {what}; this device's {name} is {limit}.");
            }
            Ok(())
        };
        let [mut storages, mut uniforms, mut textures, mut stored, mut samplers] = [0; 5];
        for slot in slots {
            match slot.handle.as_ref().map(|handle| handle.kind) {
                None if slot.kind == BindingKind::Uniform => uniforms += 1,
                None => storages += 1,
                Some(HandleKind::Texture) => textures += 1,
                Some(HandleKind::StorageTexture) => stored += 1,
                Some(HandleKind::Sampler) => samplers += 1,
                Some(HandleKind::ExternalTexture) => {
                    (textures, samplers, uniforms) = (textures + 4, samplers + 1, uniforms + 1)
                }
            }
        }
        for (needed, what, limit, name) in [
            (storages, "storage buffers", self.storage_buffers, "maxStorageBuffersPerShaderStage"),
            (uniforms, "uniform buffers", self.uniform_buffers, "maxUniformBuffersPerShaderStage"),
            (textures, "sampled textures", self.sampled_textures, "maxSampledTexturesPerShaderStage"),
            (stored, "storage textures", self.storage_textures, "maxStorageTexturesPerShaderStage"),
            (samplers, "samplers", self.samplers, "maxSamplersPerShaderStage"),
        ] {
            check(needed, what, limit.into(), name)?;
        }
        for slot in slots {
            let (groups, bindings) = (u64::from(slot.group) + 1, u64::from(slot.binding) + 1);
            check(groups, "bind groups", self.bind_groups.into(), "maxBindGroups")?;
            check(
                bindings,
                "bindings in a group",
                self.bindings_per_group.into(),
                "maxBindingsPerBindGroup",
            )?;
            let (limit, name) = self.largest_binding(slot.kind);
            check(slot.min_size.into(), &format!("bytes for \"{}\"", slot.name), limit, name)?;
        }
        let mut threads = 1u64;
        for ((size, limit), axis) in workgroup_size.into_iter().zip(self.workgroup_size).zip(["X", "Y", "Z"])
        {
            let name = format!("maxComputeWorkgroupSize{axis}");
            check(size.into(), "threads along one side of a workgroup", limit.into(), &name)?;
            threads = threads.saturating_mul(size.into());
        }
        check(threads, "threads in a workgroup", self.invocations.into(), "maxComputeInvocationsPerWorkgroup")
    }
}
