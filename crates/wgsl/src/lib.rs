//! Reflection of WGSL declarations, their memory layout, and the packing of values into it.
//!
//! The browser validates; this crate only reads what a dispatch needs, and assumes that the
//! source is valid wherever that saves code. Invalid source gets some answer or some error, in
//! linear time and bounded stack.
//!
//! [`reflect`] cuts the source into `tokens`, finds its `declarations`, follows names from the
//! entry point (`reach`), and has the `evaluator` work out only the types and constants it needs.
#![cfg_attr(not(test), no_std)]

extern crate alloc;

mod builtins;
mod constant;
mod declarations;
mod evaluator;
mod expression;
mod fault;
mod handle;
mod layout;
mod listing;
mod number;
mod overrides;
mod pack;
mod path;
mod reach;
mod reflection;
mod restate;
pub mod rounding;
mod sampling;
mod scanner;
mod source;
#[cfg(test)]
mod tests;
mod tokens;
mod value;

pub use handle::{Handle, HandleKind};
pub use layout::{Outline, Type};
pub use number::describe as show_number;
pub use reflection::{Binding, BindingKind, Reflection, reflect};
pub use source::{enables, located, prepare};
pub use value::Data;
pub use value::{Name, Value};

/// The longest source that is accepted.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// How deeply brackets, expressions and types may nest.
const MAX_NESTING: usize = 256;
