//! A block: one `GPUBuffer`, and all that is known of it whoever holds it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use super::dependencies::{Dependencies, Failure, Ticket};
use super::device::sys;
use super::lease::Lease;
use super::pool::{BlockId, Class};

/// `GPUBufferUsage` flags.
pub(super) mod usage {
    pub const COPY_SRC: u32 = 0x4;
    pub const COPY_DST: u32 = 0x8;
    pub const UNIFORM: u32 = 0x40;
    pub const STORAGE: u32 = 0x80;
    pub const INDIRECT: u32 = 0x100;
    pub const QUERY_RESOLVE: u32 = 0x200;
    const MAP_READ: u32 = 0x1;
    const INDEX: u32 = 0x10;
    const VERTEX: u32 = 0x20;

    pub const GENERAL: u32 = COPY_SRC | COPY_DST | INDEX | VERTEX | UNIFORM | STORAGE | INDIRECT;
    pub const STAGING: u32 = MAP_READ | COPY_DST;
}

/// Who else can reach a block, which decides what happens when Sluice is done with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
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
    pub(super) id: BlockId,
    pub(super) raw: sys::Buffer,
    pub(super) class: Class,
    pub(super) sharing: Cell<Sharing>,
    /// The last batch that used it. The mark outlives the lease, so that a host write by the next
    /// holder cannot overtake commands of the one before.
    pub(super) used_by: Cell<Ticket>,
    pub(super) contents: RefCell<Dependencies>,
    /// The verdict on its allocation, once that is in.
    pub(super) allocated: OnceCell<std::result::Result<(), Rc<Failure>>>,
    pub(super) lease: RefCell<Weak<Lease>>,
    /// It has had no holder yet, so it still has the zeros that WebGPU made it with.
    pub(super) pristine: Cell<bool>,
    pub(super) retired: Cell<bool>,
    pub(super) wrapped: Cell<Option<wgpu::Buffer>>,
}

impl Block {
    pub(super) fn new(id: BlockId, raw: sys::Buffer, class: Class) -> Self {
        Self {
            id,
            raw,
            class,
            sharing: Cell::new(Sharing::Private),
            used_by: Cell::new(0),
            contents: RefCell::default(),
            allocated: OnceCell::new(),
            lease: RefCell::default(),
            pristine: Cell::new(true),
            retired: Cell::new(false),
            wrapped: Cell::new(None),
        }
    }

    pub(super) fn broken(&self) -> Option<&Rc<Failure>> {
        self.allocated.get()?.as_ref().err()
    }

    pub(super) fn is_private(&self) -> bool {
        self.sharing.get() == Sharing::Private
    }
}
