//! The npm package's wasm: the exports of `sluice-gpu`, linked as one whole.
#![no_std]

use sluice_gpu as _;
