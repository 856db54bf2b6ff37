//! Making modules, layouts, pipelines and bind groups. These calls catch nothing: see [`sys::guard`].

use js_sys::{Array, Object};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

use super::textures::layout_of;
use super::{Device, sys};
use sluice_base::prelude::*;
use sluice_wgsl::{BindingKind, Handle};

pub(crate) type Module = wgpu::ShaderModule;
pub(crate) type PipelineLayout = wgpu::PipelineLayout;
pub(crate) type ComputePipeline = wgpu::ComputePipeline;
pub(crate) type GroupLayout = Twin<wgpu::BindGroupLayout>;
pub(crate) type BindGroup = Twin<wgpu::BindGroup>;

/// A `GPUShaderStage` flag.
#[derive(Clone, Copy)]
pub(crate) enum Visibility {
    Fragment = 2,
    Compute = 4,
}

/// An object that was made on the raw device, and its wrapper for wgpu.
pub(crate) struct Twin<T> {
    pub(super) raw: JsValue,
    pub(super) wrapped: T,
}

/// One binding of a group.
pub(crate) struct LayoutEntry<'a> {
    pub binding: u32,
    pub kind: BindingKind,
    pub has_dynamic_offset: bool,
    /// With the size in the layout, the browser checks it once and not at each dispatch.
    pub min_size: u32,
    pub handle: Option<&'a Handle>,
    pub filters: bool,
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

    pub fn create_group_layout<'a>(
        &self,
        entries: impl Iterator<Item = LayoutEntry<'a>>,
        visibility: Visibility,
    ) -> GroupLayout {
        let (all, visibility) = (Array::new(), visibility as u32);
        for LayoutEntry { binding, kind, has_dynamic_offset, min_size, handle, filters } in entries {
            let kind = ["uniform", "read-only-storage", "storage"][kind as usize];
            let resource = match handle {
                Some(handle) => layout_of(handle, filters),
                None => format!(
                    r#""buffer":{{"type":"{kind}","hasDynamicOffset":{has_dynamic_offset},"minBindingSize":{min_size}}}"#
                ),
            };
            all.push(&sys::parse(format_args!(
                r#"{{"binding":{binding},"visibility":{visibility},{resource}}}"#
            )));
        }
        let descriptor = sys::object(&[("entries", all.into())]);
        let raw = sys::rethrow(sys::call(&self.raw, "createBindGroupLayout", &[&descriptor]));
        let empty = wgpu::BindGroupLayoutDescriptor { label: None, entries: &[] };
        Twin { wrapped: self.facade.wrap(&raw, || self.wgpu.create_bind_group_layout(&empty)), raw }
    }

    pub fn create_pipeline_layout<'a>(
        &self,
        groups: impl Iterator<Item = &'a GroupLayout>,
    ) -> PipelineLayout {
        self.wgpu.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups.map(|group| Some(&group.wrapped)).collect::<Vec<_>>(),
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

    /// A `GPURenderPipeline` of the stage's layout and module, whose entry points are `vertex` and `fragment`.
    pub fn create_render_pipeline(&self, stage: &ComputeStage<'_>, format: &str) -> JsValue {
        // Only a descriptor shows the raw objects behind wgpu's.
        let descriptor = self.facade.descriptor_of(|| self.create_compute_pipeline(stage));
        let module = sys::get(&sys::get(&descriptor, "compute"), "module");
        for name in ["vertex", "fragment"] {
            let stage =
                sys::parse(format_args!(r#"{{"entryPoint":"{name}","targets":[{{"format":"{format}"}}]}}"#));
            sys::set(&stage, "module", &module);
            sys::set(&descriptor, name, &stage);
        }
        sys::rethrow(sys::call(&self.raw, "createRenderPipeline", &[&descriptor]))
    }

    /// `entries` are from [`group_entry`].
    pub fn create_bind_group(&self, layout: &GroupLayout, entries: &Array) -> BindGroup {
        let descriptor: sys::Descriptor = Object::new().unchecked_into();
        descriptor.set_layout(&layout.raw);
        descriptor.set_entries(entries);
        self.count(|stats| stats.bind_groups_created += 1);
        let raw = self.raw.create_bind_group(&descriptor);
        let empty = wgpu::BindGroupDescriptor { label: None, layout: &layout.wrapped, entries: &[] };
        Twin { wrapped: self.facade.wrap(&raw, || self.wgpu.create_bind_group(&empty)), raw }
    }
}

/// A `GPUBindGroupEntry`.
pub(crate) fn group_entry(binding: u32, resource: &JsValue) -> JsValue {
    let entry: sys::Descriptor = Object::new().unchecked_into();
    entry.set_binding(binding);
    entry.set_resource(resource);
    entry.into()
}

/// A `GPUBufferBinding`.
pub(crate) fn buffer_range(buffer: &JsValue, offset: u64, size: u64) -> JsValue {
    let range: sys::Descriptor = Object::new().unchecked_into();
    range.set_buffer(buffer);
    range.set_offset(offset as f64);
    range.set_size(size as f64);
    range.into()
}
