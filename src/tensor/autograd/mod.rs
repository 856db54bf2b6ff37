//! Gradients: a tape of the primitive steps that operations are made of, which lives only inside a call.
//!
//! A primitive in `ops` asks whether the tape is on, and if so runs itself as a [`Step`]. Whatever is made of
//! primitives needs no rule. Rules are operations too, so they fuse, and an outer call can follow them.

mod attention;
mod backward;
mod guards;
mod layers;
mod public;
mod rules;
mod step;
mod tape;
pub(super) mod terms;

pub(super) use attention::attention;
pub(crate) use backward::{Checkpoint, Level};
pub(super) use guards::{expose, guard, write};
pub(crate) use public::custom;
pub(super) use step::{Step, each, pad, view};
pub(super) use tape::{follows, is_nested, levels_of, paused, unless_nested};
pub(crate) use tape::{is_on, refuse};
