//! GPU memory: blocks, the pool of idle ones, the heap that makes and destroys them, and leases on them.

mod pool;
mod size_class;

pub(crate) use pool::{BlockId, Class, Touched};

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod block;
        mod heap;
        mod lease;
        mod opaque;

        pub(crate) use block::{Block, Sharing};
        pub(crate) use heap::Heap;
        pub(crate) use lease::{Holdings, Lease, Watcher};
        pub(crate) use opaque::Frame;
    }
}
