//! Files of weights, streamed to the GPU.
//!
//! A format reads its header from a `Head`, and tells a `Load` where its tensors lie.

pub(crate) mod kind;
mod router;
pub(crate) mod safetensors;

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        pub(crate) mod gguf;
        mod load;

        pub(crate) use load::{Head, Load, Opening};
    }
}
