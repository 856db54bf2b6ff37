//! The wasm-bindgen surface. It checks and converts JS values, and nothing else.
//!
//! Methods take `&self` and do their work before they return a promise: an `async fn` export would
//! start a microtask late, and so out of program order.

mod bound;
mod buffers;
mod canvas;
mod context;
mod elements;
mod errors;
mod kernels;
mod memory;
mod numbers;
mod objects;
mod profiles;
mod safetensors;
mod scopes;
mod sequences;
mod tensor_arguments;
mod tensor_data;
mod tensor_methods;
mod tensors;
mod values;

use wasm_bindgen::JsValue;

pub use context::WebGpuContext;

/// A value, or what JavaScript will see thrown.
type Js<T> = Result<T, JsValue>;
