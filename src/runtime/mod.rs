//! The runtime: devices, buffers, kernels and canvases, all feeding one batch of commands.
//!
//! Each subsystem owns its state, and imports only from those before it in `tests/layers.rs`.

mod buffers;
mod profile;
mod queue;
mod range;
mod recording;
mod timeline;

pub use profile::{Profile, ProfileEntry, Sample};

// The rest needs a browser. Parts of what is above also build, and are tested, on the host.
cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        pub(crate) mod access;
        mod buffer;
        mod canvas;
        mod context;
        pub(crate) mod device;
        mod dispatch;
        mod front;
        mod gpu;
        pub(crate) mod kernel;
        pub(crate) mod memory;
        mod pipeline;
        mod rehearsal;
        mod sequence;
        mod stats;
        mod texture;
        mod transfer;
        mod tuner;

        pub use buffer::Buffer;
        pub(crate) use buffer::OBSERVER;
        pub(crate) use buffers::Watcher;
        pub use canvas::{Canvas, CanvasOptions};
        pub use context::Context;
        pub use device::{Loss, LossListener, Options};
        pub use dispatch::Grid;
        pub(crate) use gpu::Gpu;
        pub use kernel::{Arguments, Kernel, KernelOptions};
        pub use sequence::{Sequence, Status};
        pub use stats::Stats;
        pub(crate) use texture::{ImageOptions, Opaque};
        pub use texture::{Sampler, Texture, TextureOptions};
        pub use timeline::Pending;
        pub(crate) use tuner::Step;
    }
}
