//! Cache keys, hashed and compared a word at a time. Wasm's `memcmp` goes byte by byte.

use core::borrow::Borrow;
use core::hash::{Hash, Hasher};

use sluice_base::prelude::*;

#[derive(Eq)]
#[repr(transparent)]
pub(super) struct Key([u64]);

impl Key {
    #[inline]
    pub fn new(words: &[u64]) -> &Self {
        // SAFETY: `Key` is a transparent wrapper of `[u64]`.
        unsafe { &*(core::ptr::from_ref(words) as *const Self) }
    }
}

impl PartialEq for Key {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(|(a, b)| a == b)
    }
}

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mixed =
            self.0.iter().fold(0u64, |mixed, word| (mixed.rotate_left(23) ^ word).wrapping_mul(MIXER));
        state.write_u32((mixed >> 32) as u32);
    }
}

/// 2^64 over the golden ratio.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(PartialEq, Eq)]
pub(super) struct OwnedKey(pub Box<[u64]>);

impl Borrow<Key> for OwnedKey {
    #[inline]
    fn borrow(&self) -> &Key {
        Key::new(&self.0)
    }
}

impl Hash for OwnedKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Key::new(&self.0).hash(state);
    }
}
