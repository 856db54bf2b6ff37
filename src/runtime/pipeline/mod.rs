//! Pipelines: compiling users' shaders and our own, and caching them with what is bound to them.

mod background;
mod builtin;
mod calls;
mod compile;
mod key;
mod layout;

pub(crate) use builtin::{Builtins, Shader};
pub(crate) use calls::{BoundRange, Call, Calls};
pub(crate) use compile::compile;
pub(crate) use layout::{Pipeline, Slot, Stage};
