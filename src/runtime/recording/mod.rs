//! Recording: keeping the commands of a sequence's body, and the memory that they use.

mod recorder;

pub(crate) use recorder::{Recorded, Recorder, Recording};
