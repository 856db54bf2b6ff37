//! One `GPUDevice`: its raw handles, its wgpu handles, its limits and its error scopes.

mod facade;
mod offsets;
mod request;
mod scope;
pub(crate) mod sys;

use wasm_bindgen::{JsCast, JsValue};

pub(crate) use facade::Facade;
pub(crate) use request::request_device;
pub(crate) use scope::{Filters, Verdict};
use sluice_error::{Result, bail};

/// The limits that commands are checked against.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub buffer_bytes: u64,
    pub storage_binding_bytes: u64,
    pub uniform_binding_bytes: u64,
    pub storage_alignment: u64,
    pub uniform_alignment: u64,
    pub storage_buffers: u32,
    pub uniform_buffers: u32,
    pub dynamic_uniform_buffers: u32,
    pub bind_groups: u32,
    pub bindings_per_group: u32,
    pub workgroups: u32,
    pub workgroup_size: [u32; 3],
    pub invocations: u32,
    pub texture_side: u32,
}

impl Limits {
    fn of(device: &sys::Device) -> Result<Self> {
        let limits = sys::get(device, "limits");
        let limit = |name| match sys::get(&limits, name).as_f64() {
            Some(value) if value >= 1.0 => Ok(value as u64),
            _ => bail!(InvalidArgument, "the device is not a GPUDevice: it has no limits.{name}."),
        };
        let count = |name| limit(name).map(|value| value.min(u32::MAX.into()) as u32);
        Ok(Self {
            buffer_bytes: limit("maxBufferSize")? & !3,
            storage_binding_bytes: limit("maxStorageBufferBindingSize")? & !3,
            uniform_binding_bytes: limit("maxUniformBufferBindingSize")?,
            storage_alignment: limit("minStorageBufferOffsetAlignment")?,
            uniform_alignment: limit("minUniformBufferOffsetAlignment")?,
            storage_buffers: count("maxStorageBuffersPerShaderStage")?,
            uniform_buffers: count("maxUniformBuffersPerShaderStage")?,
            dynamic_uniform_buffers: count("maxDynamicUniformBuffersPerPipelineLayout")?,
            bind_groups: count("maxBindGroups")?,
            bindings_per_group: count("maxBindingsPerBindGroup")?,
            workgroups: count("maxComputeWorkgroupsPerDimension")?,
            workgroup_size: [
                count("maxComputeWorkgroupSizeX")?,
                count("maxComputeWorkgroupSizeY")?,
                count("maxComputeWorkgroupSizeZ")?,
            ],
            invocations: count("maxComputeInvocationsPerWorkgroup")?,
            texture_side: count("maxTextureDimension2D")?,
        })
    }
}

pub(crate) struct Device {
    pub raw: sys::Device,
    pub raw_queue: sys::Queue,
    pub wgpu: wgpu::Device,
    pub queue: wgpu::Queue,
    pub facade: Facade,
    pub limits: Limits,
    /// Sluice requested it, and so may destroy it.
    pub owned: bool,
    /// Dawn for Node (`webgpu` 0.6.2) ends the process if `writeBuffer` gets a view of shared memory.
    pub crashes_on_shared_views: bool,
    pub is_firefox: bool,
    plain_offsets: Option<offsets::PlainOffsets>,
}

fn is_node() -> bool {
    let versions = sys::get(&sys::get(&js_sys::global(), "process"), "versions");
    sys::get(&versions, "node").is_string()
}

/// Whether `object[field]` is a text with `word` in it.
fn mentions(object: &JsValue, field: &str, word: &str) -> bool {
    sys::get(object, field).dyn_ref::<js_sys::JsString>().is_some_and(|text| text.includes(word, 0))
}

impl Device {
    /// Owned and adopted devices both come this way.
    pub async fn new(raw: JsValue, owned: bool) -> Result<Self> {
        let raw: sys::Device = raw.unchecked_into();
        if !sys::get(&raw, "createCommandEncoder").is_function() {
            bail!(InvalidArgument, "device must be a GPUDevice, not {}.", sys::describe(&raw));
        }
        let limits = Limits::of(&raw)?;
        let (facade, wgpu, queue) = Facade::open(&raw).await?;
        Ok(Self {
            raw_queue: sys::get(&raw, "queue").unchecked_into(),
            raw,
            wgpu,
            queue,
            facade,
            limits,
            owned,
            crashes_on_shared_views: is_node(),
            plain_offsets: offsets::PlainOffsets::where_needed(),
            is_firefox: mentions(&sys::get(&js_sys::global(), "navigator"), "userAgent", "Firefox/"),
        })
    }

    /// Whether a CPU stands in for the GPU.
    pub fn is_software(&self) -> bool {
        let info = sys::get(&self.raw, "adapterInfo");
        sys::get(&info, "isFallbackAdapter").is_truthy()
            || mentions(&info, "architecture", "swiftshader")
            || mentions(&info, "description", "llvmpipe")
    }

    pub fn has_feature(&self, name: &str) -> bool {
        sys::has_feature(&self.raw, name)
    }

    /// A `GPUTexture` as wgpu sees it. wgpu neither checks its usage nor destroys it.
    pub fn wrap_texture(
        &self,
        raw: JsValue,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
    ) -> wgpu::Texture {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        self.wgpu.create_texture_from_webgpu_handle(raw.unchecked_into(), &descriptor, None)
    }
}
