//! A block: one `GPUBuffer`, `GPUTexture` or other thing to bind, and all that is known of it whoever holds it.

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, OnceCell, RefCell};

use super::{BlockId, Class, Frame, Lease};
use crate::runtime::device::{Form, WrappedBuffer, sys};
use crate::runtime::timeline::{Tracked, Tracker};
use sluice_base::prelude::*;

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

/// What a virtual block has in place of memory. A recording gives it some when it knows every lifetime.
pub(crate) struct Virtual {
    pub size: u64,
    /// The commands that write it can go, if nothing wants its contents.
    pub dispensable: Cell<bool>,
    pub place: OnceCell<Rc<Block>>,
}

/// One object of WebGPU's, or a stand-in for a buffer in the commands of a recording.
pub(crate) struct Block {
    pub id: BlockId,
    pub raw: sys::Buffer,
    pub class: Class,
    pub sharing: Cell<Sharing>,
    pub tracker: Tracker,
    pub(super) lease: RefCell<Weak<Lease>>,
    /// Past what its first holder uses, it still has the zeros that WebGPU made it with.
    pub pristine: Cell<bool>,
    pub retired: Cell<bool>,
    pub(super) wrapped: Cell<Option<WrappedBuffer>>,
    pub virtually: Option<Box<Virtual>>,
    /// Set for a texture.
    pub form: OnceCell<Rc<Form>>,
    /// What an external texture shows.
    pub(super) _frame: Option<Frame>,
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
            virtually: None,
            form: OnceCell::new(),
            _frame: None,
        }
    }

    #[inline]
    pub fn is_virtual(&self) -> bool {
        self.virtually.is_some()
    }

    /// The block that it stands in for, once there is one, and else itself.
    #[inline]
    pub fn placed(self: &Rc<Self>) -> &Rc<Self> {
        self.virtually.as_ref().and_then(|virtually| virtually.place.get()).unwrap_or(self)
    }

    #[inline]
    pub fn is_private(&self) -> bool {
        self.sharing.get() == Sharing::Private
    }

    /// Names it to WebGPU's messages and tools, unless it is in a user's hands.
    pub(super) fn set_label(&self, label: &str) {
        if self.is_private() {
            sys::set(&self.raw, "label", &label.into());
        }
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
