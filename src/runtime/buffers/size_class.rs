//! Size classes: the capacities in which buffers are made, so that freed ones fit later requests.

const SMALLEST: u64 = 256;
/// Up to here classes double. Above, each doubling has eight steps, so at most an eighth is wasted.
const LAST_DOUBLING: u64 = 16 * 1024;

/// The capacity that serves `size` bytes on a device whose buffers hold at most `largest`.
pub(crate) fn capacity_for(size: u64, largest: u64) -> u64 {
    let class = if size <= LAST_DOUBLING {
        size.next_power_of_two().max(SMALLEST)
    } else {
        size.next_multiple_of(size.next_power_of_two() / 16)
    };
    class.min(largest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_holds_its_size_and_wastes_at_most_an_eighth_of_a_large_one() {
        for size in (0..40).flat_map(|bit| [(1u64 << bit) - 1, 1 << bit, (1 << bit) + 1, 3 << bit]) {
            let capacity = capacity_for(size, u64::MAX);
            assert!(capacity >= size && capacity.is_multiple_of(256), "{size}");
            assert!(size <= LAST_DOUBLING || capacity - size <= size / 8, "{size}");
            assert_eq!(capacity_for(capacity, u64::MAX), capacity);
        }
    }

    #[test]
    fn a_class_never_passes_the_devices_limit() {
        assert_eq!(capacity_for((1 << 31) - 100, (1 << 31) - 4), (1 << 31) - 4);
    }
}
