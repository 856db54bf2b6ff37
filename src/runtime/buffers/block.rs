//! A block: one `GPUBuffer`, and all that is known of it whoever holds it.

use std::cell::{Cell, RefCell};
use std::rc::Weak;

use super::{BlockId, Class, Lease};
use crate::runtime::device::{WrappedBuffer, sys};
use crate::runtime::timeline::{Tracked, Tracker};

/// Who else can reach a block, which decides what happens when Sluice is done with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// Nobody: it is pooled.
    Private,
    /// The user has its `GPUBuffer`: it is left to them.
    Exported,
    /// Exported, and then disposed: it is destroyed.
    Condemned,
    /// It was never ours.
    Imported,
}

/// One `GPUBuffer`.
pub(crate) struct Block {
    pub id: BlockId,
    pub raw: sys::Buffer,
    pub class: Class,
    pub sharing: Cell<Sharing>,
    pub tracker: Tracker,
    pub(super) lease: RefCell<Weak<Lease>>,
    /// It has had no holder yet, so it still has the zeros that WebGPU made it with.
    pub pristine: Cell<bool>,
    pub retired: Cell<bool>,
    pub(super) wrapped: Cell<Option<WrappedBuffer>>,
}

impl Block {
    pub(super) fn new(id: BlockId, raw: sys::Buffer, class: Class) -> Self {
        Self {
            id,
            raw,
            class,
            sharing: Cell::new(Sharing::Private),
            tracker: Tracker::default(),
            lease: RefCell::default(),
            pristine: Cell::new(true),
            retired: Cell::new(false),
            wrapped: Cell::new(None),
        }
    }

    #[inline]
    pub fn is_private(&self) -> bool {
        self.sharing.get() == Sharing::Private
    }

    /// Whether only Sluice reaches it, and its allocation is not known to have failed.
    #[inline]
    pub fn is_ordinary(&self) -> bool {
        self.is_private() && self.tracker.broken().is_none()
    }
}

impl Tracked for Block {
    fn tracker(&self) -> &Tracker {
        &self.tracker
    }
}
