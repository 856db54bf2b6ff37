//! What Sluice needs of the standard library, with or without `std`.
//!
//! Nothing prints a panic's message in a page, yet with `std` each one's text, place and formatting are in the
//! download. So Sluice's crates are `no_std`, and the npm package is built with the feature `bare`. Without that
//! feature this crate links `std`, and a Rust program keeps its own allocator and panic hook.
#![no_std]

extern crate alloc;
#[cfg(not(feature = "bare"))]
extern crate std;

#[cfg(any(feature = "bare", test))]
mod allocator;
#[cfg(feature = "bare")]
mod bare;
pub mod held;

#[cfg(feature = "bare")]
pub use bare::LocalKey;
#[cfg(not(feature = "bare"))]
pub use std::thread_local;

/// A table with a quick hash.
pub type FxHashMap<K, V> = hashbrown::HashMap<K, V, rustc_hash::FxBuildHasher>;
/// A set with a quick hash.
pub type FxHashSet<T> = hashbrown::HashSet<T, rustc_hash::FxBuildHasher>;

/// What `std` puts in every file, and `core` does not.
pub mod prelude {
    pub use alloc::borrow::ToOwned;
    pub use alloc::boxed::Box;
    pub use alloc::string::{String, ToString};
    pub use alloc::vec::Vec;
    pub use alloc::{format, vec};

    #[cfg(feature = "bare")]
    pub use crate::bare::Float as _;
    pub use crate::thread_local;
}
