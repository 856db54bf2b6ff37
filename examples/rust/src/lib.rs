//! A wasm crate that calls Sluice from Rust, with none of the npm package's JavaScript.
#![cfg(target_arch = "wasm32")]

use sluice_gpu::{Context, DType, KernelOptions, Options};
use wasm_bindgen::prelude::*;

const LOOK_BEHIND: &str = "
    @group(0) @binding(0) var<storage> totals: array<u32>;
    @group(0) @binding(1) var<storage, read_write> behind: array<u32>;
    @group(0) @binding(2) var<uniform> reach: u32;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if (id.x >= arrayLength(&behind)) { return; }
        behind[id.x] = 0;
        if (id.x >= reach) { behind[id.x] = totals[id.x - reach]; }
    }";

/// Each number plus all those before it. A kernel and tensor operations take turns, in one submit.
#[wasm_bindgen]
pub async fn running_totals(numbers: Vec<u32>) -> Result<Vec<u32>, JsError> {
    let gpu = Context::new(Options::default()).await?;
    let kernel = gpu.kernel(LOOK_BEHIND, KernelOptions::default()).await?;
    let count = numbers.len() as u32;
    let totals = gpu.tensor(&numbers, &[count])?;
    let behind = gpu.zeros(&[count], DType::U32)?;

    let mut arguments = kernel.bind();
    for round in 0..count.next_power_of_two().ilog2() {
        arguments.buffer("totals", &totals.buffer()?)?.buffer("behind", &behind.buffer()?)?;
        arguments.value("reach", 1_u32 << round)?.run([count.into(), 1, 1])?;
        totals.assign(totals.add(&behind)?, None)?;
    }
    Ok(totals.read()?.await?)
}
