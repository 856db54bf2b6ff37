//! Recording: keeping the commands of a sequence's body, and planning the memory that they use.

mod plan;

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod contents;
        mod recorder;

        pub(crate) use contents::{Recorded, Recording};
        pub(crate) use recorder::Recorder;
    }
}
