//! The one way to the GPU: commands gather in the batch, and are encoded and submitted together.

mod cuts;

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod arena;
        mod batch;
        mod command;
        mod encode;
        mod fence;
        mod readback;
        mod submit;
        mod upload;
        mod waits;

        pub(crate) use arena::{ARENA_BYTES, Arena};
        pub(crate) use command::{Command, Offsets, Workgroups};
        pub(crate) use fence::Fence;
        pub(crate) use readback::{Landing, Mapped};
        pub(crate) use submit::Queue;
        pub(crate) use upload::STAGED_BYTES;
        pub(crate) use waits::Waits;
    }
}
