//! A finished profile: samples summed by label, and shown as a table.

use alloc::collections::BinaryHeap;
use alloc::rc::Rc;
use core::fmt;

use sluice_base::FxHashMap;
use sluice_base::prelude::*;

/// One timed dispatch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The kernel's label.
    pub label: Rc<str>,
    /// When it began, in nanoseconds on the GPU's own clock.
    pub start: u64,
    /// How long it ran.
    pub nanoseconds: u64,
}

/// All the dispatches of one label.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProfileEntry {
    /// The kernel's label.
    pub label: Rc<str>,
    /// How many were timed.
    pub calls: u64,
    /// Their time together.
    pub nanoseconds: u64,
}

/// Where the GPU's time went.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// False when the device could not time the work, which ran all the same.
    pub available: bool,
    /// In the order they ran.
    pub samples: Vec<Sample>,
    /// Dispatches whose timestamps were unusable.
    pub dropped: u64,
}

impl Profile {
    /// Adds a dispatch. GPU clocks can be reset or left unwritten, so the pair may be nonsense.
    pub(crate) fn add(&mut self, label: &Rc<str>, timestamps: Option<(u64, u64)>) {
        match timestamps {
            Some((start, end)) if end >= start && (start != 0 || end == 0) => {
                self.samples.push(Sample { label: label.clone(), start, nanoseconds: end - start });
            }
            _ => self.dropped += 1,
        }
    }

    /// The samples summed by label, slowest first.
    pub fn entries(&self) -> Vec<ProfileEntry> {
        let mut totals: FxHashMap<&Rc<str>, (u64, u64)> = FxHashMap::default();
        for sample in &self.samples {
            let total = totals.entry(&sample.label).or_default();
            *total = (total.0 + 1, total.1.saturating_add(sample.nanoseconds));
        }
        // A heap, since the library's sort adds kilobytes to the download.
        let mut order = BinaryHeap::new();
        for (label, (calls, nanoseconds)) in totals {
            order.push((nanoseconds, calls, label.clone()));
        }
        let slowest = core::iter::from_fn(|| order.pop());
        slowest.map(|(nanoseconds, calls, label)| ProfileEntry { label, calls, nanoseconds }).collect()
    }

    /// The time of all samples together.
    pub fn nanoseconds(&self) -> u64 {
        self.samples.iter().fold(0, |sum, sample| sum.saturating_add(sample.nanoseconds))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.available {
            return f.write_str("GPU times are unavailable: the device gave no timestamp queries.");
        }
        let total = self.nanoseconds();
        f.write_str("          ms  share    calls  label")?;
        let mut row = |nanoseconds: u64, calls: u64, label: &str| {
            let (whole, micro) = (nanoseconds / 1_000_000, nanoseconds / 1000 % 1000);
            let share = (nanoseconds as f64 * 100.0 / total.max(1) as f64 + 0.5) as u64;
            // A line break in a label would forge a row.
            let label: String = label.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
            write!(f, "\n{whole:>8}.{micro:03} {share:>5}% {calls:>8}  {label}")
        };
        for entry in self.entries() {
            row(entry.nanoseconds, entry.calls, &entry.label)?;
        }
        row(total, self.samples.len() as u64, "(total)")?;
        if self.dropped > 0 {
            write!(f, "\n{} samples dropped", self.dropped)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_timestamps_subtract_exactly_and_nonsense_is_dropped() {
        let (mut profile, label) = (Profile::default(), Rc::from("a"));
        profile.add(&label, Some((1 << 60, (1 << 60) + 1000)));
        profile.add(&label, Some((1000, 400)));
        profile.add(&label, Some((0, 1 << 60)));
        profile.add(&label, None);
        assert_eq!((profile.nanoseconds(), profile.dropped), (1000, 3));
    }

    #[test]
    fn the_table_sums_by_label_slowest_first() {
        let mut profile = Profile { available: true, ..Profile::default() };
        for (label, time) in [("fast", 500_000), ("slow\nrow", 750_000), ("slow\nrow", 750_000)] {
            profile.add(&label.into(), Some((1, 1 + time)));
        }
        let table = profile.to_string();
        let rows: Vec<&str> = table.lines().skip(1).map(str::trim).collect();
        let expected = [
            "1.500    75%        2  slow row",
            "0.500    25%        1  fast",
            "2.000   100%        3  (total)",
        ];
        assert_eq!(rows, expected);
    }
}
