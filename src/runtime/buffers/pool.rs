//! The pool: idle buffers by size class, under a cap.
//!
//! A request gets the oldest-made buffer that suits it. The choice depends only on which buffers
//! are idle, so a loop that repeats its requests gets the same buffers, and its bind groups stay
//! cached.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A buffer's serial number, rising with each one made.
pub(crate) type BlockId = u64;

/// Buffers that can stand in for each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Class {
    pub capacity: u64,
    pub usage: u32,
}

/// What a request makes of buffers that the open batch still uses. The host cannot write one of
/// those without staging or a submit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Touched {
    Fine,
    LastResort,
    Refused,
}

struct Shelf {
    class: Class,
    untouched: BinaryHeap<Reverse<BlockId>>,
    touched: BinaryHeap<Reverse<BlockId>>,
    last_put: u64,
}

#[derive(Default)]
pub(crate) struct Pool {
    /// Sorted by class.
    shelves: Vec<Shelf>,
    bytes: u64,
    puts: u64,
}

impl Pool {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    fn find(&self, class: Class) -> Result<usize, usize> {
        let key = |class: Class| (class.capacity, class.usage);
        self.shelves.binary_search_by_key(&key(class), |shelf| key(shelf.class))
    }

    pub fn put(&mut self, class: Class, id: BlockId, touched: bool) {
        let at = self.find(class).unwrap_or_else(|at| {
            let shelf =
                Shelf { class, untouched: BinaryHeap::new(), touched: BinaryHeap::new(), last_put: 0 };
            self.shelves.insert(at, shelf);
            at
        });
        self.puts += 1;
        self.bytes += class.capacity;
        let shelf = &mut self.shelves[at];
        shelf.last_put = self.puts;
        if touched { &mut shelf.touched } else { &mut shelf.untouched }.push(Reverse(id));
    }

    pub fn take(&mut self, class: Class, touched: Touched) -> Option<BlockId> {
        let at = self.find(class).ok()?;
        let shelf = &mut self.shelves[at];
        let use_touched = match touched {
            Touched::Fine => shelf.touched.peek() > shelf.untouched.peek(),
            Touched::LastResort => shelf.untouched.is_empty(),
            Touched::Refused => false,
        };
        let Reverse(id) = if use_touched { shelf.touched.pop() } else { shelf.untouched.pop() }?;
        self.bytes -= class.capacity;
        Some(id)
    }

    /// While the pool holds more than `cap`, gives up a buffer of the class longest out of use.
    pub fn evict(&mut self, cap: u64) -> Option<BlockId> {
        if self.bytes <= cap {
            return None;
        }
        let stocked = |shelf: &&Shelf| !shelf.untouched.is_empty() || !shelf.touched.is_empty();
        let stalest = self.shelves.iter().filter(stocked).min_by_key(|shelf| shelf.last_put)?;
        self.take(stalest.class, Touched::LastResort)
    }

    /// The open batch was submitted, so nothing is touched any more.
    pub fn submitted(&mut self) {
        for shelf in &mut self.shelves {
            while let Some(id) = shelf.touched.pop() {
                shelf.untouched.push(id);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Class = Class { capacity: 256, usage: 1 };
    const LARGE: Class = Class { capacity: 1024, usage: 1 };

    #[test]
    fn the_choice_does_not_depend_on_the_order_of_freeing() {
        for order in [[1, 2, 3], [3, 1, 2], [2, 3, 1]] {
            let mut pool = Pool::default();
            order.into_iter().for_each(|id| pool.put(SMALL, id, id == order[0]));
            let taken = [(); 4].map(|()| pool.take(SMALL, Touched::Fine));
            assert_eq!(taken, [Some(1), Some(2), Some(3), None]);
        }
    }

    #[test]
    fn the_host_gets_an_untouched_buffer_first() {
        let mut pool = Pool::default();
        pool.put(SMALL, 1, true);
        pool.put(SMALL, 2, false);
        assert_eq!(pool.take(SMALL, Touched::LastResort), Some(2));
        assert_eq!(pool.take(SMALL, Touched::Refused), None);
        pool.submitted();
        assert_eq!(pool.take(SMALL, Touched::Refused), Some(1));
    }

    #[test]
    fn classes_do_not_mix_and_the_stalest_goes_first_over_the_cap() {
        let mut pool = Pool::default();
        pool.put(LARGE, 1, false);
        pool.put(SMALL, 2, false);
        assert_eq!(pool.take(Class { usage: 2, ..SMALL }, Touched::Fine), None);
        assert_eq!((pool.evict(1024), pool.evict(1024)), (Some(1), None));
        assert_eq!(pool.bytes(), 256);
    }
}
