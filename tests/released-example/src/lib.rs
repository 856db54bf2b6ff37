//! A wasm crate that calls Sluice from Rust, with none of the npm package's JavaScript.
#![cfg(target_arch = "wasm32")]

use sluice_gpu::{Context, KernelOptions, Options};
use wasm_bindgen::prelude::*;

const ADD_BEHIND: &str = "
    @group(0) @binding(0) var<storage> before: array<u32>;
    @group(0) @binding(1) var<storage, read_write> after: array<u32>;
    @group(0) @binding(2) var<uniform> reach: u32;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if (id.x >= arrayLength(&after)) { return; }
        after[id.x] = before[id.x];
        if (id.x >= reach) { after[id.x] += before[id.x - reach]; }
    }";

/// Each number plus all those before it. The rounds go to the GPU in one submit.
#[wasm_bindgen]
pub async fn running_totals(numbers: Vec<u32>) -> Result<Vec<u32>, JsError> {
    let gpu = Context::new(Options::default()).await?;
    let kernel = gpu.kernel(ADD_BEHIND, KernelOptions::default()).await?;
    let mut before = gpu.buffer_from(&numbers)?;
    let mut after = gpu.buffer(before.size())?;

    let mut arguments = kernel.bind();
    for round in 0..numbers.len().next_power_of_two().ilog2() {
        arguments.buffer("before", &before)?.buffer("after", &after)?.value("reach", 1_u32 << round)?;
        arguments.run([numbers.len() as u64, 1, 1])?;
        (before, after) = (after, before);
    }
    Ok(before.read(0, numbers.len())?.await?)
}
