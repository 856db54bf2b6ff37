//! Files of weights, streamed to the GPU.
//!
//! A loader reads its header from a `Source`, and hands a `Load` the byte ranges of its tensors.

mod kind;
mod router;
pub(crate) mod safetensors;
mod secrets;

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod abort;
        mod address;
        mod fetch;
        pub(crate) mod gguf;
        mod load;
        pub(crate) mod relay;
        mod source;

        pub(crate) use fetch::Fetcher;
        pub(crate) use load::{Load, LoadOptions};
        pub(crate) use source::Source;
    }
}
