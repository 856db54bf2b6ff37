//! Asking the browser for a device with all that its adapter offers.
//!
//! wgpu's own request names every limit it knows, and fails on a browser that lacks one.

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::{Options, sys};
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};

const OPTIONAL_FEATURES: [&str; 8] = [
    "timestamp-query",
    "shader-f16",
    "subgroups",
    super::matrices::FEATURE,
    "float32-filterable",
    "bgra8unorm-storage",
    "texture-formats-tier1",
    "texture-formats-tier2",
];

const LIMITS: &str = "maxTextureDimension1D maxTextureDimension2D maxTextureDimension3D \
    maxTextureArrayLayers maxBindGroups maxBindGroupsPlusVertexBuffers maxBindingsPerBindGroup \
    maxDynamicUniformBuffersPerPipelineLayout maxDynamicStorageBuffersPerPipelineLayout \
    maxSampledTexturesPerShaderStage maxSamplersPerShaderStage maxStorageBuffersPerShaderStage \
    maxStorageBuffersInVertexStage maxStorageBuffersInFragmentStage \
    maxStorageTexturesPerShaderStage maxStorageTexturesInVertexStage \
    maxStorageTexturesInFragmentStage maxUniformBuffersPerShaderStage maxUniformBufferBindingSize \
    maxStorageBufferBindingSize minUniformBufferOffsetAlignment minStorageBufferOffsetAlignment \
    maxVertexBuffers maxBufferSize maxVertexAttributes maxVertexBufferArrayStride \
    maxInterStageShaderVariables maxColorAttachments maxColorAttachmentBytesPerSample \
    maxComputeWorkgroupStorageSize maxComputeInvocationsPerWorkgroup maxComputeWorkgroupSizeX \
    maxComputeWorkgroupSizeY maxComputeWorkgroupSizeZ maxComputeWorkgroupsPerDimension";

async fn request_adapter(gpu: &JsValue, wanted: &[(&str, JsValue)]) -> Result<JsValue> {
    sys::settle(sys::call(gpu, "requestAdapter", &[&sys::object(wanted)]))
        .await
        .map_err(|thrown| error!(Unsupported, "WebGPU gave no adapter: {}", sys::message(&thrown)))
}

pub(crate) async fn request_device(options: &Options) -> Result<JsValue> {
    let gpu = match (options.gpu(), &options.find_gpu) {
        (gpu, Some(find)) if gpu.is_undefined() => sys::settle(find.call0(&gpu)).await.unwrap_or_default(),
        (gpu, _) => gpu,
    };
    if !sys::get(&gpu, "requestAdapter").is_function() {
        if options.gpu.is_some() {
            bail!(InvalidArgument, "gpu must be a GPU, such as navigator.gpu, not {}.", sys::describe(&gpu));
        }
        bail!(
            Unsupported,
            "WebGPU is not available here. A page needs a browser with WebGPU, and https or \
             localhost; Node needs the `webgpu` package."
        );
    }
    let preference = options.power_preference.as_deref().unwrap_or("high-performance");
    let mut adapter = request_adapter(&gpu, &[("powerPreference", preference.into())]).await?;
    if !adapter.is_object() {
        // OpenGL ES and Direct3D 11 can give no core adapter.
        let wanted = [("powerPreference", preference.into()), ("featureLevel", "compatibility".into())];
        adapter = request_adapter(&gpu, &wanted).await?;
    }
    if !adapter.is_object() {
        bail!(Unsupported, "WebGPU found no adapter. The GPU may be blocked, or its driver too old.");
    }

    let features = Array::new();
    for name in &options.required_features {
        if !sys::has_feature(&adapter, name) {
            bail!(Unsupported, "this adapter lacks the required feature \"{name}\".");
        }
        features.push(&name.into());
    }
    for name in OPTIONAL_FEATURES {
        if sys::has_feature(&adapter, name) && !features.includes(&name.into(), 0) {
            features.push(&name.into());
        }
    }
    let offered = sys::get(&adapter, "limits");
    let limits: Vec<_> = LIMITS
        .split(' ')
        .map(|name| (name, sys::get(&offered, name)))
        .filter(|(_, value)| value.as_f64().is_some())
        .collect();
    let descriptor =
        sys::object(&[("requiredFeatures", features.into()), ("requiredLimits", sys::object(&limits))]);
    sys::settle(sys::call(&adapter, "requestDevice", &[&descriptor]))
        .await
        .map_err(|thrown| error!(Unsupported, "WebGPU gave no device: {}", sys::message(&thrown)))
}
