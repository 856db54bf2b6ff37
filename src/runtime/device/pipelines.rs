//! Making modules, layouts, pipelines and bind groups. These calls catch nothing: see [`sys::guard`].

use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

use super::{Device, Format, WrappedBuffer, sys};
use sluice_base::prelude::*;
use sluice_wgsl::BindingKind;

pub(crate) type Module = wgpu::ShaderModule;
pub(crate) type Visibility = wgpu::ShaderStages;
pub(crate) type GroupLayout = wgpu::BindGroupLayout;
pub(crate) type PipelineLayout = wgpu::PipelineLayout;
pub(crate) type ComputePipeline = wgpu::ComputePipeline;
pub(crate) type RenderPipeline = wgpu::RenderPipeline;
pub(crate) type BindGroup = wgpu::BindGroup;

/// One buffer binding of a group.
pub(crate) struct LayoutEntry {
    pub binding: u32,
    pub kind: BindingKind,
    pub has_dynamic_offset: bool,
    /// With the size in the layout, the browser checks it once and not at each dispatch.
    pub min_size: u32,
}

/// What a compute pipeline is made from.
pub(crate) struct ComputeStage<'a> {
    pub label: &'a str,
    pub layout: &'a PipelineLayout,
    pub module: &'a Module,
    pub entry_point: &'a str,
    pub constants: &'a [(&'a str, f64)],
}

impl Device {
    pub fn create_module(&self, label: &str, wgsl: &str) -> Module {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        self.wgpu.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
    }

    pub fn wrap_module(&self, raw: &JsValue) -> Module {
        self.facade.wrap(raw, || self.create_module("", ""))
    }

    pub fn create_group_layout(
        &self,
        entries: impl Iterator<Item = LayoutEntry>,
        visibility: Visibility,
    ) -> GroupLayout {
        let convert = |LayoutEntry { binding, kind, has_dynamic_offset, min_size }| {
            let ty = match kind {
                BindingKind::Uniform => wgpu::BufferBindingType::Uniform,
                kind => wgpu::BufferBindingType::Storage { read_only: kind == BindingKind::Read },
            };
            let min_binding_size = wgpu::BufferSize::new(min_size.into());
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size };
            wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
        };
        let entries: Vec<_> = entries.map(convert).collect();
        self.wgpu
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    }

    pub fn create_pipeline_layout<'a>(
        &self,
        groups: impl Iterator<Item = &'a GroupLayout>,
    ) -> PipelineLayout {
        self.wgpu.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups.map(Some).collect::<Vec<_>>(),
            immediate_size: 0,
        })
    }

    pub fn create_compute_pipeline(&self, stage: &ComputeStage<'_>) -> ComputePipeline {
        let ComputeStage { label, layout, module, entry_point, constants } = *stage;
        self.wgpu.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(label),
            layout: Some(layout),
            module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        })
    }

    /// wgpu has no asynchronous form of the above. So it only writes the descriptor, the device compiles
    /// that, and the caller hands the result to [`Self::wrap_compute_pipeline`].
    pub fn compile_async(&self, stage: &ComputeStage<'_>) -> JsFuture {
        let descriptor = self.facade.descriptor_of(|| self.create_compute_pipeline(stage));
        sys::settle(sys::call(&self.raw, "createComputePipelineAsync", &[&descriptor]))
    }

    pub fn wrap_compute_pipeline(&self, raw: &JsValue, stage: &ComputeStage<'_>) -> ComputePipeline {
        self.facade.wrap(raw, || self.create_compute_pipeline(stage))
    }

    /// The module's entry points are `vertex` and `fragment`.
    pub fn create_render_pipeline(
        &self,
        label: &str,
        layout: &PipelineLayout,
        module: &Module,
        format: Format,
    ) -> RenderPipeline {
        self.wgpu.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(label),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("vertex"),
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("fragment"),
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Each range is a binding's number, a buffer, an offset and a size.
    pub fn create_bind_group(
        &self,
        layout: &GroupLayout,
        ranges: &[(u32, WrappedBuffer, u64, u64)],
    ) -> BindGroup {
        let entries = ranges.iter().map(|(binding, buffer, offset, size)| wgpu::BindGroupEntry {
            binding: *binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: *offset,
                size: wgpu::BufferSize::new(*size),
            }),
        });
        self.count(|stats| stats.bind_groups_created += 1);
        let entries: Vec<_> = entries.collect();
        self.wgpu.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}
