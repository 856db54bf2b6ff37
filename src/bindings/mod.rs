//! The wasm-bindgen surface. It checks and converts JS values, and gives the warnings of `debug: true`.
//!
//! Methods take `&self` and do their work before they return a promise: an `async fn` export would
//! start a microtask late, and so out of program order.

mod arguments;
mod bound;
mod buffers;
mod canvas;
mod context;
mod debug;
mod kernels;
mod loading;
mod memory;
mod objects;
mod onnx;
mod options;
mod profiles;
mod promises;
mod reflection;
mod resources;
mod scopes;
mod sequences;
mod tensors;
mod textures;
mod typed_arrays;
mod values;

use wasm_bindgen::JsValue;

use context::WebGpuContext;

/// A value, or what JavaScript will see thrown.
type Js<T> = Result<T, JsValue>;
