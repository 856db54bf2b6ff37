//! Textures through the public Rust API, on a real device. `wasm-pack test --headless --chrome` runs it.
#![cfg(target_arch = "wasm32")]

use sluice_gpu::{Code, Context, Data, KernelOptions, Options, Result, Sampler, TextureOptions};
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

const STRETCH: &str = "
    @group(0) @binding(0) var src: texture_2d<f32>;
    @group(0) @binding(1) var how: sampler;
    @group(0) @binding(2) var dst: texture_storage_2d<r32float, write>;
    @group(0) @binding(3) var<uniform> scale: f32;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        textureStore(dst, id.xy, round(scale * textureSampleLevel(src, how, (vec2f(id.xy) + 0.5) / 4, 0)));
    }";

#[wasm_bindgen_test]
async fn a_kernel_samples_one_texture_into_a_level_of_another_for_a_count_on_the_gpu() -> Result<()> {
    let gpu = Context::new(Options::default()).await?;
    let kernel = gpu.kernel(STRETCH, KernelOptions::default()).await?;
    let mut options = TextureOptions::default();
    let src = gpu.texture(&[2, 1], "r8unorm", &options)?;
    options.mip_level_count = Some(2);
    let dst = gpu.texture(&[8, 1], "r32float", &options)?.part(Some(1), None)?;
    src.write(&[0u8, 255])?;

    let mut arguments = kernel.bind();
    arguments.texture("src", &src)?.texture("dst", &dst)?.value("scale", 8)?;
    arguments.sampler("how", Sampler::new(Some("linear"), None, None)?)?;
    arguments.dispatch(&kernel.grid_for_count(&gpu.buffer_from(&[3u32])?, 0)?)?;
    assert_eq!(dst.read::<f32>()?.await?, [0.0, 2.0, 6.0, 0.0]);
    dst.write_tensor(&dst.to_tensor()?.add(1)?)?;
    assert_eq!(dst.read::<f32>()?.await?, [1.0, 3.0, 7.0, 1.0]);

    assert_eq!(dst.read::<[u8; 3]>().err().map(|error| error.code()), Some(Code::InvalidArgument));
    assert_eq!(dst.read::<()>().err().map(|error| error.code()), Some(Code::InvalidArgument));
    assert_eq!(kernel.unpack("scale", &2f32.to_le_bytes())?, Data::Number(2.0));
    let code = |result: Result<&mut _>| result.err().map(|error| error.code());
    assert_eq!(code(arguments.buffer("src", &gpu.buffer(4)?)), Some(Code::InvalidArgument));
    assert_eq!(code(arguments.texture("scale", &src)), Some(Code::InvalidArgument));
    gpu.sync().await
}
