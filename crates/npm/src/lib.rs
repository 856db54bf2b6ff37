//! The npm package's wasm: the exports of `sluice-gpu`, linked with an allocator of their own.

#[cfg(any(target_arch = "wasm32", test))]
mod allocator;

use sluice_gpu as _;

#[cfg(target_arch = "wasm32")]
#[global_allocator]
static RECYCLER: allocator::Recycler = allocator::Recycler::new();
