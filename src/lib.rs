//! Sluice: a GPU compute runtime for the web.

// The host builds only the parts that need no GPU, for their tests.
#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports))]

mod error;
mod wgsl;

pub use error::{Code, Error, Result};
