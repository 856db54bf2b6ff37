//! The runtime: devices, buffers, kernels and canvases, all feeding one batch of commands.

#[path = "timeline/dependencies.rs"]
mod dependencies;
#[path = "buffers/pool.rs"]
mod pool;
#[path = "profile/report.rs"]
mod profile;
mod range;
#[path = "buffers/size_class.rs"]
mod size_class;

pub use profile::{Profile, ProfileEntry, Sample};

// The rest needs a browser. What is above also builds, and is tested, on the host.
cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        pub(crate) mod access;
        #[path = "buffers/block.rs"]
        mod block;
        mod buffer;
        #[path = "canvas/surface.rs"]
        mod canvas;
        mod context;
        pub(crate) mod device;
        mod gpu;
        #[path = "buffers/heap.rs"]
        mod heap;
        pub(crate) mod kernel;
        #[path = "buffers/lease.rs"]
        mod lease;
        pub(crate) mod memory;
        #[path = "device/options.rs"]
        mod options;
        #[path = "transfer/pixels.rs"]
        mod pixels;
        #[path = "profile/profiler.rs"]
        mod profiler;
        pub(crate) mod queue;
        #[path = "queue/readback.rs"]
        mod readback;
        #[path = "recording/recorder.rs"]
        mod recording;
        mod sequence;
        mod stats;
        #[path = "transfer/write.rs"]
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
