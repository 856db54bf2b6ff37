//! The pool: idle buffers by size class, under a cap.
//!
//! A request gets the oldest-made buffer that suits it. The choice depends only on which buffers
//! are idle, so a loop that repeats its requests gets the same buffers, and its bind groups stay
//! cached.
//!
//! A class that is asked for again after the cap has cost it a buffer is in a loop's use. It can be made
//! "hot": kept beside the cap, until the loop stops needing all of it.

use alloc::collections::BinaryHeap;
use core::cmp::Reverse;

use sluice_base::prelude::*;

/// Each submit goes through all the shelves.
const MOST_SHELVES: usize = 256;

/// A buffer's serial number, rising with each one made.
pub(crate) type BlockId = u64;

/// Buffers, or textures, that can stand in for each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Class {
    pub capacity: u64,
    /// A buffer's usage flags, or what textures of one shape and size can differ in.
    pub usage: u32,
    /// A texture's width and height, and 0 for a buffer.
    pub shape: u32,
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
    /// The cap has cost it a buffer.
    evicted: bool,
    hot: bool,
    /// All its buffers were in use at some time since the last [`Pool::cool`].
    emptied: bool,
}

impl Shelf {
    fn bytes(&self) -> u64 {
        (self.untouched.len() + self.touched.len()) as u64 * self.class.capacity
    }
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
        let key = |class: Class| (class.capacity, u64::from(class.shape) << 32 | u64::from(class.usage));
        self.shelves.binary_search_by_key(&key(class), |shelf| key(shelf.class))
    }

    fn find_or_add(&mut self, class: Class) -> usize {
        self.find(class).unwrap_or_else(|at| {
            let (untouched, touched, last_put, [evicted, hot, emptied]) = Default::default();
            self.shelves.insert(at, Shelf { class, untouched, touched, last_put, evicted, hot, emptied });
            at
        })
    }

    /// Forgets the textures that it has none of. Their classes are exact, so a window's resizing makes many.
    pub fn forget_shapes(&mut self) {
        if self.shelves.len() > MOST_SHELVES {
            self.shelves.retain(|shelf| shelf.class.shape == 0 || shelf.hot || shelf.bytes() > 0);
        }
    }

    /// Whether to [`Self::put`] a buffer at all: one that alone passes `cap` would only drive the others out.
    pub fn admits(&mut self, class: Class, cap: u64) -> bool {
        class.capacity <= cap || {
            let at = self.find_or_add(class);
            self.shelves[at].evicted = true;
            self.shelves[at].hot
        }
    }

    pub fn put(&mut self, class: Class, id: BlockId, touched: bool) {
        let at = self.find_or_add(class);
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
        shelf.emptied |= shelf.bytes() == 0;
        self.bytes -= class.capacity;
        Some(id)
    }

    /// A request has found nothing. If the cap is to blame, its class becomes hot, and this is true.
    pub fn heat(&mut self, class: Class) -> bool {
        let Some(shelf) = self.find(class).ok().map(|at| &mut self.shelves[at]) else { return false };
        if shelf.evicted && shelf.bytes() == 0 {
            (shelf.hot, shelf.emptied) = (true, true);
        }
        shelf.hot
    }

    /// Ends the heat of each class that has had a buffer to spare since the last call. True if any is still hot.
    pub fn cool(&mut self) -> bool {
        self.shelves.iter_mut().for_each(|shelf| shelf.hot &= core::mem::take(&mut shelf.emptied));
        self.shelves.iter().any(|shelf| shelf.hot)
    }

    /// While the pool holds more than `cap`, not counting up to `extra` bytes of hot classes, gives up a
    /// buffer of the class longest out of use. Hot ones go last.
    pub fn evict(&mut self, cap: u64, extra: u64) -> Option<BlockId> {
        if self.bytes <= cap {
            return None;
        }
        let hot: u64 = self.shelves.iter().filter(|shelf| shelf.hot).map(Shelf::bytes).sum();
        if self.bytes - hot.min(extra) <= cap {
            return None;
        }
        let stocked = self.shelves.iter_mut().filter(|shelf| shelf.bytes() > 0);
        let stalest = stocked.min_by_key(|shelf| (shelf.hot, shelf.last_put))?;
        // Emptying the pool says nothing of loops.
        stalest.evicted = cap > 0;
        let class = stalest.class;
        self.take(class, Touched::LastResort)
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

    const SMALL: Class = Class { capacity: 256, usage: 1, shape: 0 };
    const LARGE: Class = Class { capacity: 1024, usage: 1, shape: 0 };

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
        assert_eq!((pool.evict(1024, 0), pool.evict(1024, 0)), (Some(1), None));
        assert_eq!(pool.bytes(), 256);
    }

    /// Takes a buffer of each class and frees them all. Gives how many had to be made.
    fn turn(pool: &mut Pool, classes: &[Class], cap: u64, extra: u64) -> usize {
        let misses =
            |class: &&Class| pool.take(**class, Touched::Fine).ok_or_else(|| pool.heat(**class)).is_err();
        let made = classes.iter().filter(misses).count();
        for &class in classes {
            if pool.admits(class, cap) {
                pool.put(class, 0, false);
            }
            while pool.evict(cap, extra).is_some() {}
        }
        made
    }

    #[test]
    fn any_loop_is_steady_from_its_third_turn_and_ends_under_the_cap() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (mut pool, count) = (Pool::default(), random.usize(1..12));
            let classes: Vec<_> =
                (0..count).map(|_| Class { capacity: 64 << random.u32(..7), ..SMALL }).collect();
            turn(&mut pool, &classes, 1024, u64::MAX);
            assert!(pool.bytes() <= 1024);
            turn(&mut pool, &classes, 1024, u64::MAX);
            for _ in 0..3 {
                pool.cool();
                assert_eq!(turn(&mut pool, &classes, 1024, u64::MAX), 0);
            }
            pool.cool();
            assert!(!pool.cool());
            while pool.evict(1024, u64::MAX).is_some() {}
            assert!(pool.bytes() <= 1024);
        }
    }

    #[test]
    fn a_hot_class_has_a_bound_and_cools_when_only_part_of_it_is_in_use() {
        let mut pool = Pool::default();
        assert_eq!([(); 3].map(|()| turn(&mut pool, &[LARGE; 5], 1024, 2048)), [5, 4, 2]);
        assert!(pool.cool());
        turn(&mut pool, &[LARGE], 1024, 2048);
        assert!(!pool.cool());
    }
}
