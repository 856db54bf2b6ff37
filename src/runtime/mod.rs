//! The runtime: devices, buffers, kernels and canvases, all feeding one batch of commands.

mod dependencies;
mod pool;
mod profile;
mod range;
mod size_class;

pub use profile::{Profile, ProfileEntry, Sample};

// The rest needs a browser. What is above also builds, and is tested, on the host.
cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        pub(crate) mod access;
        mod block;
        mod buffer;
        mod canvas;
        mod context;
        pub(crate) mod device;
        mod gpu;
        mod heap;
        pub(crate) mod kernel;
        mod lease;
        pub(crate) mod memory;
        mod options;
        mod pixels;
        mod profiler;
        pub(crate) mod queue;
        mod readback;
        mod recording;
        mod sequence;
        mod stats;
        mod transfer;

        pub use buffer::Buffer;
        pub(crate) use buffer::Watcher;
        pub use canvas::Canvas;
        pub use context::Context;
        pub use options::{LossListener, Options};
        pub(crate) use gpu::Gpu;
        pub use gpu::Loss;
        pub use kernel::{Arguments, Grid, Kernel, KernelOptions};
        pub use queue::Pending;
        pub use sequence::{Sequence, Status};
        pub use stats::Stats;
    }
}
