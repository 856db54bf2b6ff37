//! Files of weights, streamed to the GPU.
//!
//! A loader reads its header from a `Source`, and hands a `Load` the byte ranges of its tensors.

pub(crate) mod kind;
mod router;
pub(crate) mod safetensors;

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        pub(crate) mod gguf;
        mod load;
        mod source;

        pub(crate) use load::Load;
        pub(crate) use source::Source;
    }
}
