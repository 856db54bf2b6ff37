//! The kernels worth timing for a problem, each as the [`Tuning`] under which `choose` picks it.

use crate::tuning::{TILES, Tuning};
use sluice_base::prelude::*;

/// Work for which there is a choice of kernels.
#[derive(Clone, Copy)]
pub enum Problem {
    /// The number of batches, and m, n and k.
    Product([u32; 4]),
    /// Batches, heads, queries and keys.
    Attention([u32; 4]),
    /// The elements before, in and after the axes.
    Reduction([u32; 3]),
}

/// Adds a variant of the first in `all`.
#[inline(never)]
fn add_if(all: &mut Vec<Tuning>, suits: bool, [tile, lanes, attention, parts]: [u32; 4]) {
    if suits {
        all.push(Tuning { tile, lanes, attention, parts, ..all[0] });
    }
}

impl Problem {
    /// Tells it from others, along with the `details` that also bear on its speed.
    pub fn key(self, details: &[u32]) -> u64 {
        let (kind, sizes): (u64, &[u32]) = match &self {
            Self::Product(sizes) => (1, sizes),
            Self::Attention(sizes) => (2, sizes),
            Self::Reduction(sizes) => (3, sizes),
        };
        let mix = |key: u64, word: &u32| {
            (key.rotate_left(29) ^ u64::from(*word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        details.iter().fold(sizes.iter().fold(kind << 32, mix), mix)
    }

    /// `usual` comes first. Several may come to the same kernel. Those that are sure to be far slower are left out.
    pub fn candidates(self, usual: Tuning) -> Vec<Tuning> {
        let mut all = vec![usual];
        let mut add = |suits, choice| add_if(&mut all, suits, choice);
        let is_small = |sizes: &[u32], bits: u32| {
            sizes.iter().fold(1, |all: u64, &size| all.saturating_mul(size.into())) <= 1 << bits
        };
        match self {
            Self::Product(sizes @ [batches, m, n, k]) => {
                let most_parts = (1024 / TILES[0].count(batches, m, n).max(1)).min(k / 128);
                for tile in 1..=TILES.len() as u32 {
                    add(m >= 8, [tile, 0, 0, 1]);
                    for parts in [most_parts / 4, most_parts] {
                        add(m >= 8 && parts > 1, [tile, 0, 0, parts]);
                    }
                }
                for lanes in [1, 4, 16, 64, 256] {
                    add(lanes <= k.div_ceil(4) && (m.min(n) <= 32 || is_small(&sizes, 27)), [0, lanes, 0, 0]);
                }
            }
            Self::Attention(sizes @ [.., keys]) => {
                add(is_small(&sizes, 22) && keys <= 256, [0, 0, 1, 0]);
                for parts in [1, 4, 16, 64] {
                    let suits =
                        parts == 1 || (keys >= 64 * parts && is_small(&sizes[..3], 16 - parts.ilog2()));
                    add(suits && is_small(&sizes, 22), [0, 0, 2, parts]);
                    add(suits, [0, 0, 3, parts]);
                }
            }
            Self::Reduction([_, length, _]) => {
                for lanes in [1, 4, 16, 64, 256] {
                    add(lanes <= length.div_ceil(4), [0, lanes, 0, 0]);
                }
            }
        }
        all
    }
}
