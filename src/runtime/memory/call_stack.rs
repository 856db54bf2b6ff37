//! A call stack: arguments gathered on our side, then handed to a linear memory in one store.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use super::{HostBytes, LinearMemory};
use crate::runtime::range::within;
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail};

const FIRST_CAPACITY: u64 = 128;
/// Arguments are gathered in our memory, which never shrinks.
const MOST_BYTES: u64 = 256 << 20;

/// Finds room in the memory that a stack commits to. It may be a user's code, which can throw.
pub(crate) trait Allocator {
    type Error: From<Error>;
    fn alloc(&self, size: u64) -> core::result::Result<u64, Self::Error>;
    fn free(&self, pointer: u64) -> core::result::Result<(), Self::Error>;
}

pub(crate) struct CallStack<A: Allocator> {
    memory: Rc<LinearMemory>,
    allocator: A,
    bytes: RefCell<Vec<u8>>,
    /// The pointer and size of its room in the memory.
    room: Cell<(u64, u64)>,
}

impl<A: Allocator> CallStack<A> {
    pub fn new(memory: Rc<LinearMemory>, allocator: A) -> core::result::Result<Self, A::Error> {
        let room = Cell::new((allocator.alloc(FIRST_CAPACITY)?, FIRST_CAPACITY));
        Ok(Self { memory, allocator, bytes: RefCell::default(), room })
    }

    fn top(&self) -> u64 {
        self.bytes.borrow().len() as u64
    }

    /// The offset of `size` zeroed bytes, aligned for any scalar. Growth moves the stack's room.
    pub fn alloc(&self, size: u64) -> core::result::Result<u64, A::Error> {
        let offset = self.top();
        let top = (offset + size).next_multiple_of(8);
        self.make_room(top)?;
        if top > self.room.get().1 {
            let capacity = top.next_power_of_two();
            let (old, _) = self.room.replace((self.allocator.alloc(capacity)?, capacity));
            self.allocator.free(old)?;
        }
        self.bytes.borrow_mut().resize(top as usize, 0);
        Ok(offset)
    }

    fn make_room(&self, top: u64) -> Result<()> {
        if top > MOST_BYTES {
            bail!(Limit, "a call stack of {top} bytes passes the limit of {MOST_BYTES}.");
        }
        let more = (top - self.top()) as usize;
        if self.bytes.borrow_mut().try_reserve(more).is_err() {
            bail!(OutOfMemory, "wasm memory has no room for a call stack of {top} bytes.");
        }
        Ok(())
    }

    pub fn store(&self, offset: u64, bytes: &HostBytes) -> Result<()> {
        let range = within(offset, bytes.len(), self.top(), &"the call stack")?;
        bytes.copy_to(&mut self.bytes.borrow_mut()[range.start as usize..range.end as usize])
    }

    pub fn pointer(&self, offset: u64) -> Result<u64> {
        within(offset, 0, self.top(), &"the call stack")?;
        Ok(self.room.get().0 + offset)
    }

    /// Stores the first `size` bytes, or all of them.
    pub fn commit(&self, size: Option<u64>) -> Result<()> {
        let size = within(0, size.unwrap_or(self.top()), self.top(), &"the call stack")?.end;
        let store = |bytes: &HostBytes| self.memory.store(self.room.get().0, bytes);
        HostBytes::with_slice(&self.bytes.borrow()[..size as usize], store)
    }

    pub fn reset(&self) {
        self.bytes.borrow_mut().clear();
    }
}

impl<A: Allocator> Drop for CallStack<A> {
    fn drop(&mut self) {
        // Disposal never throws, and the collector has nobody to tell.
        let _ = self.allocator.free(self.room.get().0);
    }
}
