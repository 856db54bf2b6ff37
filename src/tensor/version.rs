//! What lazy values read, and keeping it as it was when someone writes to its buffer.

use alloc::rc::{Rc, Weak};
use core::cell::RefCell;

use super::packing::Packing;
use super::product::Product;
use super::value::{Node, Value};
use crate::runtime::{Buffer, Watcher};
use sluice_base::prelude::*;
use sluice_error::Result;

/// Values, for as long as something else holds them.
#[derive(Default)]
pub(super) struct WeakValues(RefCell<Vec<Weak<Node>>>);

impl WeakValues {
    pub fn add(&self, value: &Value) {
        let mut values = self.0.borrow_mut();
        if values.len() == values.capacity() {
            values.retain(|value| value.strong_count() > 0);
            let live = values.len();
            values.reserve(live);
        }
        values.push(Rc::downgrade(&value.0));
    }

    pub fn any(&self, holds: impl Fn(&Value) -> bool) -> bool {
        self.0.borrow().iter().rev().filter_map(Weak::upgrade).any(|node| holds(&node.into()))
    }

    pub fn take(&self) -> impl Iterator<Item = Value> + use<> {
        self.0.take().into_iter().filter_map(|value| value.upgrade().map(Value::from))
    }
}

/// The contents of a buffer at one moment.
pub(super) struct Version {
    /// The buffer itself, or after a write to that, a copy from before.
    buffer: RefCell<Buffer>,
    /// It is read by the sequence being recorded, and so minds only that sequence's writes.
    recorded: bool,
    readers: WeakValues,
    /// It holds float32 in this format.
    pub packing: Option<Packing>,
}

impl Version {
    pub fn new(buffer: &Buffer, packing: Option<Packing>) -> Rc<Self> {
        let recorded = buffer.gpu().is_recording();
        let version = Rc::new(Self {
            buffer: RefCell::new(buffer.clone()),
            recorded,
            readers: WeakValues::default(),
            packing,
        });
        buffer.watch(Rc::downgrade(&version) as Weak<dyn Watcher>);
        version
    }

    pub fn buffer(&self) -> Buffer {
        self.buffer.borrow().clone()
    }

    pub fn move_to(&self, buffer: Buffer) {
        self.buffer.replace(buffer);
    }

    /// Whether it is what the next command would find in `buffer`.
    pub fn is_current(&self, buffer: &Buffer) -> bool {
        self.recorded == buffer.gpu().is_recording() && self.buffer.borrow().is_same(buffer)
    }

    /// Whether nothing else can reach its buffer.
    pub fn is_orphan(&self) -> bool {
        self.buffer.borrow().is_held_only_by(1)
    }
}

impl Watcher for Version {
    /// Either computes what waits to read the buffer or copies the buffer, whichever moves less.
    /// Most of what waits are temporaries that only the collector has not found yet.
    fn before_write(self: Rc<Self>, recording: bool) -> Result<bool> {
        if self.recorded != recording {
            return Ok(false);
        }
        let buffer = self.buffer();
        let waiting: Vec<Value> = self.readers.take().filter(|reader| reader.backlog().0 > 0).collect();
        let cost =
            |reader: &Value| if reader.product().is_some() { buffer.size() + 1 } else { reader.bytes() };
        if waiting.iter().map(cost).sum::<u64>() <= buffer.size() {
            waiting.iter().try_for_each(|reader| reader.storage().map(|saved| saved.mark_dispensable()))?;
        }
        if Rc::strong_count(&self) > 1 {
            let copy = buffer.gpu().scratch(buffer.size())?;
            buffer.copy_to(0, &copy, 0, buffer.size())?;
            copy.mark_dispensable();
            self.move_to(copy);
        }
        Ok(true)
    }
}

/// Where the elements of a program's input come from.
#[derive(Clone)]
pub(super) enum Origin {
    /// Each is its own place.
    Index,
    Stored(Rc<Version>),
    Product(Rc<Product>),
    /// The buffer that the program is being computed into. No value keeps such a program.
    Output,
    /// The second of two products that one kernel computes. No value keeps this either.
    Partner,
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Index, Self::Index) | (Self::Output, Self::Output) => true,
            (Self::Stored(a), Self::Stored(b)) => Rc::ptr_eq(a, b),
            (Self::Product(a), Self::Product(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Origin {
    /// The matmul, if it is one whose result is not stored.
    pub fn pending(&self) -> Option<&Rc<Product>> {
        match self {
            Self::Product(product) if product.result().is_none() => Some(product),
            _ => None,
        }
    }

    /// A matmul that has been stored gives way to its result.
    pub fn resolve(&mut self) {
        if let Self::Product(product) = self
            && let Some(result) = product.result()
        {
            *self = Self::Stored(result.clone());
        }
    }

    pub fn add_reader(&mut self, reader: &Value) {
        self.resolve();
        match self {
            Self::Stored(version) => version.readers.add(reader),
            Self::Product(product) => product.readers.add(reader),
            Self::Index | Self::Output | Self::Partner => {}
        }
    }

    pub fn each_buffer(&self, visit: &mut dyn FnMut(&Buffer)) {
        match self {
            Self::Stored(version) => visit(&version.buffer.borrow()),
            Self::Product(product) => {
                product.operands.iter().for_each(|operand| visit(&operand.source.buffer.borrow()))
            }
            Self::Index | Self::Output | Self::Partner => {}
        }
    }
}
