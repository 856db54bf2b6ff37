//! The public Rust API on a real device. `wasm-pack test --headless --chrome` runs it.
#![cfg(target_arch = "wasm32")]

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Array, Function, JSON, Promise, Reflect, Uint8Array};
use sluice_gpu::{Buffer, Code, Context, Data, Grid, Kernel, KernelOptions, Options, Result, Status};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

/// Steps do not commute, so the result shows their order.
const AFFINE: &str = "
    struct Step { scale: u32, add: u32 }
    override width = 4u;
    @group(0) @binding(0) var<storage, read_write> data: array<u32>;
    @group(0) @binding(1) var<uniform> step: Step;
    @compute @workgroup_size(width) fn main(@builtin(global_invocation_id) id: vec3u) {
        if (id.x < arrayLength(&data)) { data[id.x] = data[id.x] * step.scale + step.add; }
    }";

async fn open() -> Result<(Context, Kernel)> {
    open_with(Options::default()).await
}

async fn open_with(options: Options) -> Result<(Context, Kernel)> {
    let gpu = Context::new(options).await?;
    let kernel = gpu.kernel(AFFINE, KernelOptions::default()).await?;
    Ok((gpu, kernel))
}

fn step(kernel: &Kernel, data: &Buffer, scale: u32, add: u32) -> Result<()> {
    let mut arguments = kernel.bind();
    arguments.buffer("data", data)?.value("step.scale", scale)?.value("step.add", add)?;
    arguments.run([data.size() / 4, 1, 1])
}

async fn words(buffer: &Buffer) -> Result<Vec<u32>> {
    buffer.read(0, buffer.size() as usize / 4)?.await
}

fn code<T>(result: Result<T>) -> Option<Code> {
    result.err().map(|error| error.code())
}

fn get(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap()
}

fn call(object: &JsValue, name: &str, arguments: &[JsValue]) -> JsValue {
    get(object, name).unchecked_into::<Function>().apply(object, &arguments.iter().collect()).unwrap()
}

async fn settled(promise: JsValue) -> JsValue {
    JsFuture::from(Promise::resolve(&promise)).await.unwrap()
}

fn navigator_gpu() -> JsValue {
    get(&get(&js_sys::global(), "navigator"), "gpu")
}

fn offscreen_canvas(width: u32, height: u32) -> JsValue {
    let class: Function = get(&js_sys::global(), "OffscreenCanvas").unchecked_into();
    Reflect::construct(&class, &Array::of2(&width.into(), &height.into())).unwrap()
}

#[wasm_bindgen_test]
async fn a_context_needs_its_required_features_and_refuses_work_once_disposed() -> Result<()> {
    let mut options = Options::default();
    options.required_features = vec!["no-such-feature".into()];
    assert_eq!(code(Context::new(options).await), Some(Code::Unsupported));

    let (gpu, _) = open().await?;
    let read = gpu.buffer(4)?.read::<u32>(0, 1)?;
    gpu.dispose();
    assert_eq!(code(read.await), Some(Code::Disposed));
    assert_eq!(code(gpu.buffer(4)), Some(Code::Disposed));
    assert_eq!(gpu.stats().live_bytes, 0);
    Ok(())
}

#[wasm_bindgen_test]
async fn an_adopted_device_and_its_buffers_are_used_in_place_and_left_as_they_were() -> Result<()> {
    let browsers_gpu = navigator_gpu();
    let adapter = settled(call(&browsers_gpu, "requestAdapter", &[])).await;
    let device = settled(call(&adapter, "requestDevice", &[])).await;
    // STORAGE, COPY_DST and COPY_SRC.
    let raw = call(&device, "createBuffer", &[JSON::parse(r#"{ "size": 8, "usage": 140 }"#).unwrap()]);

    // The second context finds the first one's result, so disposal destroyed neither object.
    for expected in [[7, 7], [21, 21]] {
        let mut options = Options::default();
        options.device = Some(device.clone());
        let (gpu, kernel) = open_with(options).await?;
        assert_eq!(gpu.device(), device);
        let data = gpu.import_buffer(&raw)?;
        step(&kernel, &data, 2, 7)?;
        assert_eq!(words(&data).await?, expected);
        gpu.dispose();
    }
    assert_eq!(Reflect::own_keys(&device).unwrap().length(), 0);
    assert_eq!(navigator_gpu(), browsers_gpu);
    Ok(())
}

#[wasm_bindgen_test]
async fn writes_copies_and_reads_take_any_byte_range() -> Result<()> {
    let (gpu, _) = open().await?;
    let buffer = gpu.buffer(11)?;
    buffer.fill(0x0909_0909)?;
    buffer.write(1, &[1u8, 2, 3, 4, 5])?;
    buffer.copy_to(1, &buffer, 3, 5)?;
    assert_eq!(buffer.read::<u8>(0, 11)?.await?, [9, 1, 2, 1, 2, 3, 4, 5, 9, 9, 9]);
    assert_eq!(buffer.read::<u16>(5, 1)?.await?, [0x0403]);
    Ok(())
}

#[wasm_bindgen_test]
async fn a_dropped_buffer_is_reused_and_comes_back_zeroed() -> Result<()> {
    let (gpu, _) = open().await?;
    drop(gpu.buffer_from(&[7u32; 4])?);
    let created = gpu.stats().buffers_created;
    let again = gpu.buffer(16)?;
    assert_eq!(gpu.stats().buffers_created, created);
    assert_eq!(words(&again).await?, [0; 4]);
    Ok(())
}

#[wasm_bindgen_test]
async fn a_kernel_sees_zeros_past_the_end_of_a_reused_buffer() -> Result<()> {
    let (gpu, _) = open().await?;
    let wgsl = "
        @group(0) @binding(0) var<storage> words: array<u32>;
        @group(0) @binding(1) var<storage, read_write> last: u32;
        @compute @workgroup_size(1) fn main() { last = words[arrayLength(&words) - 1]; }";
    let kernel = gpu.kernel(wgsl, KernelOptions::default()).await?;
    let last = gpu.buffer(4)?;
    for copy_within in [false, true] {
        drop((gpu.buffer_from(&[u32::MAX; 2])?, gpu.buffer_from(&[u32::MAX; 2])?));
        gpu.flush_commands()?;
        let bytes = gpu.buffer(5)?;
        bytes.fill(0x0707_0707)?;
        if copy_within {
            bytes.copy_to(1, &bytes, 4, 1)?;
        }
        kernel.bind().buffer("words", &bytes)?.buffer("last", &last)?.run([1, 1, 1])?;
        assert_eq!(words(&last).await?, [7]);
    }
    Ok(())
}

#[wasm_bindgen_test]
async fn a_kernel_takes_overrides_packed_uniforms_and_indirect_counts() -> Result<()> {
    let (gpu, _) = open().await?;
    let mut options = KernelOptions::default();
    options.constants = vec![("width".into(), 2.0)];
    let kernel = gpu.kernel(AFFINE, options).await?;
    assert_eq!(kernel.workgroup_size(), [2, 1, 1]);

    let value = Data::Struct(vec![("add".into(), 1u32.into()), ("scale".into(), 10u32.into())]);
    let uniform = gpu.buffer_from(&kernel.pack("step", &value)?)?;
    let (data, counts) = (gpu.buffer_from(&[1u32, 2, 3])?, gpu.buffer_from(&[1u32; 3])?);
    kernel.bind().buffer("data", &data)?.buffer("step", &uniform)?.dispatch(&Grid::Indirect(counts, 0))?;
    assert_eq!(words(&data).await?, [11, 21, 3]);
    Ok(())
}

#[wasm_bindgen_test]
async fn dispatches_writes_and_a_read_keep_program_order_in_one_submit() -> Result<()> {
    let (gpu, kernel) = open().await?;
    let data = gpu.buffer_from(&[1u32, 1])?;
    let submits = gpu.stats().submits;
    step(&kernel, &data, 2, 1)?;
    data.write(4, &[5u32])?;
    step(&kernel, &data, 10, 2)?;
    let read = data.read::<u32>(0, 2)?;
    assert_eq!(gpu.stats().submits, submits + 1);
    data.write(0, &[0u32, 0])?;
    assert_eq!(read.await?, [32, 52]);
    Ok(())
}

#[wasm_bindgen_test]
async fn bad_input_fails_at_the_call_and_pending_work_survives() -> Result<()> {
    let (gpu, kernel) = open().await?;
    let (other, _) = open().await?;
    let data = gpu.buffer_from(&[1u32])?;
    step(&kernel, &data, 3, 1)?;
    assert_eq!(code(data.write(1, &[0u32])), Some(Code::OutOfRange));
    assert_eq!(code(kernel.bind().run([1, 1, 1])), Some(Code::InvalidArgument));
    assert_eq!(code(kernel.bind().value("step.add", -1)), Some(Code::InvalidArgument));
    assert_eq!(code(step(&kernel, &other.buffer(4)?, 1, 1)), Some(Code::InvalidArgument));
    assert_eq!(code(kernel.grid_for([u64::MAX, 1, 1])), Some(Code::Limit));
    assert_eq!(code(gpu.buffer(u64::MAX)), Some(Code::Limit));
    assert_eq!(words(&data).await?, [4]);
    gpu.sync().await
}

#[wasm_bindgen_test]
async fn a_compile_error_gives_its_place_and_its_line() -> Result<()> {
    let (gpu, _) = open().await?;
    let wgsl = "@compute @workgroup_size(1) fn main() {\n  let x = missing;\n}";
    let error = gpu.kernel(wgsl, KernelOptions::default()).await.err().unwrap();
    assert_eq!((error.code(), error.position()), (Code::Shader, Some((2, 11))));
    assert!(error.message().contains("let x = missing;"), "{error}");
    Ok(())
}

#[wasm_bindgen_test]
async fn a_sequence_runs_only_when_submitted_and_as_often() -> Result<()> {
    let (gpu, kernel) = open().await?;
    let data = gpu.buffer_from(&[1u32])?;
    let sequence = gpu.record(|| {
        assert_eq!(code(data.read::<u32>(0, 1)), Some(Code::InvalidState));
        step(&kernel, &data, 2, 1)
    })?;
    assert_eq!((sequence.status(), words(&data).await?), (Status::Idle, vec![1]));
    sequence.submit()?;
    sequence.submit()?;
    assert_eq!(sequence.status(), Status::Submitted);
    sequence.wait().await?;
    assert_eq!((sequence.status(), words(&data).await?), (Status::Complete, vec![7]));
    Ok(())
}

#[wasm_bindgen_test]
async fn buffers_that_outlive_a_failed_body_hold_zeros_and_work() -> Result<()> {
    let (gpu, kernel) = open().await?;
    drop([gpu.buffer_from(&[42u32])?, gpu.buffer_from(&[42u32])?]);
    let mut kept = Vec::new();
    let failed = gpu.record(|| {
        kept = vec![gpu.buffer(4)?, gpu.buffer(4)?];
        kept.iter().try_for_each(|buffer| step(&kernel, buffer, 1, 100))?;
        gpu.record(|| Ok(())).map(drop)
    });
    assert_eq!((code(failed), gpu.stats().live_bytes), (Some(Code::InvalidState), 0));
    step(&kernel, &kept[0], 1, 1)?;
    gpu.record(|| step(&kernel, &kept[1], 1, 2))?.submit()?;
    assert_eq!([words(&kept[0]).await?, words(&kept[1]).await?], [[1], [2]]);
    Ok(())
}

#[wasm_bindgen_test]
async fn a_profile_accounts_for_each_dispatch_of_its_body() -> Result<()> {
    let mut options = Options::default();
    options.required_features = vec!["timestamp-query".into()];
    let (gpu, kernel) = open_with(options).await?;
    let data = gpu.buffer(4)?;
    step(&kernel, &data, 1, 1)?;
    let profile = gpu.profile(async { (0..3).try_for_each(|_| step(&kernel, &data, 2, 0)) }).await?;
    let entries = profile.entries();
    assert!(profile.available);
    assert_eq!(entries.iter().map(|entry| &*entry.label).collect::<Vec<_>>(), ["main"]);
    assert_eq!(entries[0].calls + profile.dropped, 3);
    assert_eq!(words(&data).await?, [8]);
    Ok(())
}

#[wasm_bindgen_test]
async fn a_loss_is_told_once_and_recovery_keeps_kernels_but_not_buffers() -> Result<()> {
    let losses = Rc::new(RefCell::new(0));
    let (mut options, counted) = (Options::default(), losses.clone());
    options.on_lost = Some(Rc::new(move |_| *counted.borrow_mut() += 1));
    let (gpu, kernel) = open_with(options).await?;
    let old = gpu.buffer(4)?;
    call(&gpu.device(), "destroy", &[]);
    assert_eq!(code(words(&old).await), Some(Code::DeviceLost));
    assert!(gpu.is_lost());

    gpu.recover(None).await?;
    assert_eq!((gpu.is_lost(), gpu.epoch(), *losses.borrow()), (false, 2, 1));
    assert_eq!(code(step(&kernel, &old, 1, 1)), Some(Code::DeviceLost));
    let new = gpu.buffer_from(&[2u32])?;
    step(&kernel, &new, 3, 1)?;
    assert_eq!(words(&new).await?, [7]);
    Ok(())
}

#[wasm_bindgen_test]
async fn a_refused_recovery_leaves_a_live_context_and_its_counts_alone() -> Result<()> {
    let ((gpu, _), (dead, _)) = (open().await?, open().await?);
    dead.dispose();
    let data = gpu.buffer_from(&[5u32; 64])?;
    assert_eq!(code(gpu.recover(Some(dead.device())).await), Some(Code::DeviceLost));
    assert_eq!((gpu.epoch(), gpu.stats().live_bytes), (1, 256));
    assert_eq!(words(&data).await?, [5; 64]);
    drop(data);
    assert_eq!(gpu.stats().live_bytes, 0);
    Ok(())
}

#[wasm_bindgen_test]
async fn a_canvas_shows_the_result_of_pending_work() -> Result<()> {
    let (gpu, kernel) = open().await?;
    let canvas = offscreen_canvas(2, 1);
    let pixels = gpu.buffer_from(&[255u8, 0, 0, 0, 0, 0, 255, 0])?;
    step(&kernel, &pixels, 1, 0xff00_0000)?;
    gpu.bind_canvas(&canvas)?.draw_image(&pixels, 1, 2)?;

    let copy = call(&offscreen_canvas(2, 1), "getContext", &["2d".into()]);
    call(&copy, "drawImage", &[call(&canvas, "transferToImageBitmap", &[]), 0.into(), 0.into()]);
    let image = call(&copy, "getImageData", &[0, 0, 2, 1].map(JsValue::from));
    assert_eq!(Uint8Array::new(&get(&image, "data")).to_vec(), [255, 0, 0, 255, 0, 0, 255, 255]);
    assert_eq!(gpu.stats().downloaded_bytes, 0);
    Ok(())
}

#[wasm_bindgen_test]
async fn arrays_and_vectors_are_values_for_vectors_and_matrices() -> Result<()> {
    let (gpu, _) = open().await?;
    let wgsl = "
        @group(0) @binding(0) var<uniform> turn: mat2x2f;
        @group(0) @binding(1) var<uniform> point: vec2f;
        @group(0) @binding(2) var<storage, read_write> out: vec2f;
        @compute @workgroup_size(1) fn main() { out = turn * point; }";
    let (kernel, out) = (gpu.kernel(wgsl, KernelOptions::default()).await?, gpu.buffer(8)?);
    let mut arguments = kernel.bind();
    arguments.value("turn", [[0, 1], [-1, 0]])?.value("point", vec![2.0, 3.0])?;
    arguments.buffer("out", &out)?.run([1, 1, 1])?;
    assert_eq!(out.read::<f32>(0, 2)?.await?, [-3.0, 2.0]);
    Ok(())
}
