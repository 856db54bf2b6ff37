//! Files of weights, streamed to the GPU.

pub(crate) mod safetensors;
