//! Where a batch is cut into several submits. Windows resets a GPU that spends two seconds on one.
//!
//! Effort is counted in the bytes that a GPU could move in the same time.

use sluice_base::prelude::*;

/// A slow GPU, of 10 GB/s or 80 GFLOP/s, does this much in 0.6 seconds.
const MOST_EFFORT: u64 = 6 << 30;
/// Less than this is not worth a submit, and stays with the heavy command after it.
const LEAST_EFFORT: u64 = MOST_EFFORT / 8;

#[derive(Default)]
pub(super) struct Cuts {
    /// The commands that start a new submit.
    pub before: Vec<usize>,
    /// The effort since the last cut: of the latest command, and of the others.
    latest: u64,
    others: u64,
}

impl Cuts {
    /// A command has joined the batch, at place `at`.
    #[inline]
    pub fn add(&mut self, at: usize, effort: u64) {
        self.others = self.others.saturating_add(core::mem::take(&mut self.latest));
        self.raise(at, effort);
    }

    /// The latest command, at place `at`, takes at least `effort`.
    #[inline]
    pub fn raise(&mut self, at: usize, effort: u64) {
        self.latest = self.latest.max(effort);
        if self.others >= LEAST_EFFORT && self.others.saturating_add(self.latest) > MOST_EFFORT {
            self.before.push(at);
            self.others = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_submit_is_too_long_but_for_one_heavy_command_and_none_is_cut_needlessly() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut effort = || (2 * MOST_EFFORT) >> random.u32(..12);
        let (mut cuts, mut efforts) = (Cuts::default(), Vec::new());
        for at in 0..2000 {
            let (guessed, told) = (effort(), effort());
            cuts.add(at, guessed);
            cuts.raise(at, told);
            efforts.push(guessed.max(told));
        }
        assert!(cuts.before.len() > 100);
        for pair in cuts.before.windows(2) {
            let (part, next) = (&efforts[pair[0]..pair[1]], efforts[pair[1]]);
            let (sum, last) = (part.iter().sum::<u64>(), part[part.len() - 1]);
            assert!(sum <= MOST_EFFORT || sum - last < LEAST_EFFORT, "{part:?}");
            assert!(sum >= LEAST_EFFORT && sum + next > MOST_EFFORT, "{part:?}");
        }
    }
}
