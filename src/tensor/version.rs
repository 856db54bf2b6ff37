//! What lazy tensors read, and keeping it as it was when someone writes to its buffer.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::lazy::{Node, Tensor};
use super::product::Product;
use crate::runtime::{Buffer, Watcher};
use sluice_error::Result;

/// The contents of a buffer at one moment.
pub(crate) struct Source {
    /// The buffer itself, or after a write to that, a copy from before.
    buffer: RefCell<Buffer>,
    /// It is read by the sequence being recorded, and so minds only that sequence's writes.
    recorded: bool,
    readers: RefCell<Vec<Weak<Node>>>,
}

impl Source {
    pub(super) fn new(buffer: &Buffer, recorded: bool) -> Rc<Self> {
        let source =
            Rc::new(Self { buffer: RefCell::new(buffer.clone()), recorded, readers: RefCell::default() });
        buffer.watch(Rc::downgrade(&source) as Weak<dyn Watcher>);
        source
    }

    pub(super) fn buffer(&self) -> Buffer {
        self.buffer.borrow().clone()
    }

    pub(super) fn serves(&self, buffer: &Buffer, recorded: bool) -> bool {
        self.recorded == recorded && self.buffer.borrow().is_same(buffer)
    }

    /// Whether nothing else can reach its buffer.
    pub(super) fn is_orphan(&self) -> bool {
        self.buffer.borrow().is_sole_handle()
    }

    pub(super) fn add_reader(&self, tensor: &Tensor) {
        let mut readers = self.readers.borrow_mut();
        if readers.len() == readers.capacity() {
            readers.retain(|reader| reader.strong_count() > 0);
            let live = readers.len();
            readers.reserve(live);
        }
        readers.push(Rc::downgrade(&tensor.0));
    }
}

impl Watcher for Source {
    /// Either computes what waits to read the buffer or copies the buffer, whichever moves less.
    /// Most of what waits are temporaries that only the collector has not found yet.
    fn before_write(self: Rc<Self>, recording: bool) -> Result<bool> {
        if self.recorded != recording {
            return Ok(false);
        }
        let buffer = self.buffer();
        let readers = self.readers.take().into_iter().filter_map(|reader| reader.upgrade().map(Tensor));
        let waiting: Vec<Tensor> = readers.filter(|reader| reader.backlog().0 > 0).collect();
        let cost = |reader: &Tensor| match reader.product() {
            Some(_) => buffer.size() + 1,
            None => u64::from(reader.count()) * u64::from(reader.dtype().bytes()),
        };
        if waiting.iter().map(cost).sum::<u64>() <= buffer.size() {
            waiting.iter().try_for_each(|reader| reader.storage().map(drop))?;
        }
        if Rc::strong_count(&self) > 1 {
            let copy = buffer.gpu().scratch(buffer.size())?;
            buffer.copy_to(0, &copy, 0, buffer.size())?;
            self.buffer.replace(copy);
        }
        Ok(true)
    }
}

/// Where the elements of a program's input come from.
#[derive(Clone)]
pub(crate) enum Origin {
    /// Each is its own place.
    Index,
    Stored(Rc<Source>),
    Product(Rc<Product>),
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Index, Self::Index) => true,
            (Self::Stored(a), Self::Stored(b)) => Rc::ptr_eq(a, b),
            (Self::Product(a), Self::Product(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Origin {
    /// The matmul, if it is one whose result is not stored.
    pub(super) fn pending(&self) -> Option<&Rc<Product>> {
        match self {
            Self::Product(product) if !product.is_stored() => Some(product),
            _ => None,
        }
    }

    pub(super) fn each_buffer(&self, visit: &mut dyn FnMut(&Buffer)) {
        match self {
            Self::Index => {}
            Self::Stored(source) => visit(&source.buffer.borrow()),
            Self::Product(product) => {
                product.sources().iter().for_each(|source| visit(&source.buffer.borrow()))
            }
        }
    }
}
