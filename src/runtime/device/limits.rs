//! The limits of a device, read once.

use super::sys;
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
    /// For one, two and three axes.
    pub texture_sides: [u32; 3],
    pub texture_layers: u32,
    pub sampled_textures: u32,
    pub storage_textures: u32,
    pub samplers: u32,
}

impl Limits {
    pub(super) fn of(device: &sys::Device) -> Result<Self> {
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
            texture_sides: [
                count("maxTextureDimension1D")?,
                count("maxTextureDimension2D")?,
                count("maxTextureDimension3D")?,
            ],
            texture_layers: count("maxTextureArrayLayers")?,
            sampled_textures: count("maxSampledTexturesPerShaderStage")?,
            storage_textures: count("maxStorageTexturesPerShaderStage")?,
            samplers: count("maxSamplersPerShaderStage")?,
        })
    }
}
