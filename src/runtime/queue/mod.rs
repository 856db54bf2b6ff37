//! The one way to the GPU: commands gather in the batch, are encoded and submitted together, and
//! what comes back is taken in order by the timeline.

mod arena;
mod batch;
mod command;
mod encode;
#[path = "../device/nudge.rs"]
mod nudge;
#[path = "../timeline/pending.rs"]
mod pending;
mod sync;
#[path = "../timeline/events.rs"]
mod timeline;
#[path = "../timeline/failures.rs"]
mod verdict;

pub(super) use arena::{ARENA_BYTES, Arena};
pub(super) use batch::Batch;
pub(super) use command::{Command, Launch, Offsets};
pub use pending::Pending;
pub(super) use sync::Fence;
pub(super) use timeline::{Event, Timeline};
pub(super) use verdict::{Subject, Witness};
