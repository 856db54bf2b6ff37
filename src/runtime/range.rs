//! Byte ranges: checking one against its object, and cutting it at WebGPU's four-byte words.

use core::fmt::Display;
use core::ops::Range;

use sluice_error::{Result, bail};

/// `size` rounded up to whole words.
pub(crate) fn whole_words(size: u64) -> u64 {
    size.next_multiple_of(4)
}

/// The `size` bytes at `offset`, if they lie within the `length` bytes of `object`.
pub(crate) fn within(offset: u64, size: u64, length: u64, object: &dyn Display) -> Result<Range<u64>> {
    match offset.checked_add(size) {
        Some(end) if end <= length => Ok(offset..end),
        _ => bail!(
            OutOfRange,
            "{size} bytes at offset {offset} do not fit in {object}, which has {length} bytes."
        ),
    }
}

/// A range as whole words, with the part of a word before and after them. Any may be empty.
#[derive(Debug, PartialEq)]
pub(crate) struct Words {
    pub head: Range<u64>,
    pub middle: Range<u64>,
    pub tail: Range<u64>,
}

impl Words {
    /// A range within one word is all tail if it starts the word, and all head otherwise.
    pub fn of(range: &Range<u64>) -> Self {
        let first = whole_words(range.start).min(range.end);
        let last = (range.end & !3).max(first);
        Self { head: range.start..first, middle: first..last, tail: last..range.end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_three_parts_tile_the_range_and_each_edge_stays_in_one_word() {
        for start in 0..12 {
            for end in start..24 {
                let Words { head, middle, tail } = Words::of(&(start..end));
                assert_eq!((head.start, head.end), (start, middle.start));
                assert_eq!((tail.start, tail.end), (middle.end, end));
                assert!(middle.is_empty() || (middle.start % 4, middle.end % 4) == (0, 0));
                assert!(head.is_empty() || head.start / 4 == (head.end - 1) / 4);
                assert!(tail.is_empty() || (tail.start % 4 == 0 && tail.end - tail.start < 4));
            }
        }
    }

    #[test]
    fn a_range_that_wraps_around_is_refused() {
        assert!(within(u64::MAX, 2, 16, &"it").is_err());
        assert!(within(17, 0, 16, &"it").is_err());
        assert_eq!(within(16, 0, 16, &"it"), Ok(16..16));
    }
}
