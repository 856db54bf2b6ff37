//! The timeline: what comes back from the GPU, in order, and which bytes rest on which verdict.

mod dependencies;
mod failures;
mod tracker;

pub(crate) use dependencies::{Dependencies, Failure, Ticket};
pub(crate) use failures::{Failures, Witness};
pub(crate) use tracker::{Access, Tickets, Tracked, Tracker};

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod events;
        mod pending;

        pub(crate) use events::Timeline;
        pub use pending::Pending;
    }
}
