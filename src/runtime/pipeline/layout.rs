//! A pipeline, with the layout of the buffers it binds.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use super::background::Background;
use crate::runtime::device::Limits;
use crate::runtime::gpu::Gpu;
use sluice_error::{Result, bail};
use sluice_wgsl::BindingKind;

/// One binding that a pipeline uses.
pub(crate) struct Slot {
    pub name: String,
    pub group: u32,
    pub binding: u32,
    pub kind: BindingKind,
    pub min_size: u32,
}

pub(crate) struct Group {
    pub layout: wgpu::BindGroupLayout,
    /// Its part of the pipeline's slots, and of a command's dynamic offsets.
    pub slots: Range<usize>,
    pub dynamic: Range<usize>,
}

pub(crate) enum Stage {
    Compute(wgpu::ComputePipeline),
    Background(Rc<Background>),
    Render(wgpu::RenderPipeline),
}

pub(crate) struct Pipeline {
    pub(in crate::runtime) id: u64,
    pub label: Rc<str>,
    pub(in crate::runtime) stage: Stage,
    /// Sorted by group and binding.
    pub(in crate::runtime) slots: Vec<Slot>,
    /// Every group up to the last one used; a gap is an empty group.
    pub(in crate::runtime) groups: Vec<Group>,
}

thread_local! {
    static MADE: Cell<u64> = const { Cell::new(0) };
}

impl Gpu {
    pub(in crate::runtime) fn pipeline(
        &self,
        label: &str,
        stage: Stage,
        slots: Vec<Slot>,
        groups: Vec<Group>,
    ) -> Rc<Pipeline> {
        self.count(|stats| stats.pipelines_created += 1);
        let id = MADE.replace(MADE.get() + 1);
        Rc::new(Pipeline { id, label: label.into(), stage, slots, groups })
    }

    /// Uniforms take dynamic offsets, as many as the device allows, so that a new value needs no
    /// new bind group.
    pub(in crate::runtime) fn layout(
        &self,
        slots: &[Slot],
        visibility: wgpu::ShaderStages,
    ) -> (Vec<Group>, wgpu::PipelineLayout) {
        let device = &self.device.wgpu;
        let (mut groups, mut taken, mut dynamic) = (Vec::new(), 0, 0);
        for group in 0..slots.last().map_or(0, |slot| slot.group + 1) {
            let (first, first_dynamic) = (taken, dynamic);
            let mut entries = Vec::new();
            for slot in slots.iter().filter(|slot| slot.group == group) {
                let has_dynamic_offset = self.limits().is_dynamic(slot, dynamic);
                dynamic += usize::from(has_dynamic_offset);
                taken += 1;
                let ty = match slot.kind {
                    BindingKind::Uniform => wgpu::BufferBindingType::Uniform,
                    kind => wgpu::BufferBindingType::Storage { read_only: kind == BindingKind::Read },
                };
                // With the size in the layout, the browser checks it once and not at each dispatch.
                let min_binding_size = wgpu::BufferSize::new(slot.min_size.into());
                let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size };
                entries.push(wgpu::BindGroupLayoutEntry {
                    binding: slot.binding,
                    visibility,
                    ty,
                    count: None,
                });
            }
            let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
            let layout = device.create_bind_group_layout(&descriptor);
            groups.push(Group { layout, slots: first..taken, dynamic: first_dynamic..dynamic });
        }
        let layouts: Vec<_> = groups.iter().map(|group| Some(&group.layout)).collect();
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &layouts,
            immediate_size: 0,
        });
        (groups, layout)
    }

    pub(in crate::runtime) fn shader_module(&self, wgsl: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        self.device.wgpu.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    pub(super) fn compute_pipeline(
        &self,
        layout: &wgpu::PipelineLayout,
        module: &wgpu::ShaderModule,
        entry_point: &str,
        constants: &[(&str, f64)],
    ) -> wgpu::ComputePipeline {
        self.device.wgpu.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(layout),
            module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        })
    }
}

impl Limits {
    /// Whether `slot` has a dynamic offset, when `before` earlier slots have one.
    #[inline]
    pub(super) fn is_dynamic(&self, slot: &Slot, before: usize) -> bool {
        slot.kind == BindingKind::Uniform && before < self.dynamic_uniform_buffers as usize
    }

    pub(super) fn largest_binding(&self, kind: BindingKind) -> (u64, &'static str) {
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
        let uniforms = slots.iter().filter(|slot| slot.kind == BindingKind::Uniform).count() as u64;
        let storages = slots.len() as u64 - uniforms;
        check(storages, "storage buffers", self.storage_buffers.into(), "maxStorageBuffersPerShaderStage")?;
        check(uniforms, "uniform buffers", self.uniform_buffers.into(), "maxUniformBuffersPerShaderStage")?;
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
