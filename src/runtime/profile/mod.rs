//! Profiles: timing dispatches on the GPU, and reporting where the time went.

mod report;

pub use report::{Profile, ProfileEntry, Sample};

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod profiler;

        pub(crate) use profiler::{BYTES_PER_PASS, PASSES_PER_SET, Profiler, Span, Timing};
    }
}
