//! Commands: checked GPU work as plain data, which a batch encodes and a sequence stores.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::runtime::block::Block;
use crate::runtime::buffer::Access;
use crate::runtime::kernel::Call;
use crate::runtime::pixels::Snapshot;

/// The dynamic offsets of a call's uniforms, in binding order.
pub(crate) type Offsets = SmallVec<[u32; 2]>;

/// Where a dispatch gets its workgroup counts.
#[derive(Clone)]
pub(crate) enum Launch {
    Direct([u32; 3]),
    Indirect(Rc<Block>, u64),
}

/// Commands hold blocks, not leases: a buffer can be freed and reused while they wait.
#[derive(Clone)]
pub(crate) enum Command {
    Dispatch {
        call: Rc<Call>,
        offsets: Offsets,
        launch: Launch,
        label: Rc<str>,
    },
    /// Also a staged write, from an arena, and a download, to a staging block.
    Copy {
        source: Rc<Block>,
        from: u64,
        target: Rc<Block>,
        to: u64,
        size: u64,
        access: Access,
    },
    /// Zeroes a whole buffer.
    Clear {
        block: Rc<Block>,
        size: u64,
    },
    /// Copies the rows of an image's texture over a buffer.
    Pixels {
        snapshot: Rc<Snapshot>,
        target: Rc<Block>,
    },
    /// Clears a canvas's texture, and draws on it if there is a call.
    Draw {
        texture: wgpu::Texture,
        image: Option<(Rc<Call>, Offsets)>,
    },
}

impl Command {
    /// Whether both are dispatches that use the same blocks in the same way.
    #[inline]
    pub fn touches_the_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dispatch { call, .. }, Self::Dispatch { call: again, launch: Launch::Direct(_), .. }) => {
                Rc::ptr_eq(call, again)
            }
            _ => false,
        }
    }

    /// Calls `visit` for each block that the command uses.
    #[inline]
    pub fn each_block(&self, mut visit: impl FnMut(&Rc<Block>, Access)) {
        let call = match self {
            Self::Dispatch { call, launch, .. } => {
                if let Launch::Indirect(block, _) = launch {
                    visit(block, Access::Read);
                }
                call
            }
            Self::Draw { image: Some((call, _)), .. } => call,
            Self::Draw { image: None, .. } => return,
            Self::Copy { source, target, access, .. } => {
                visit(source, Access::Read);
                return visit(target, *access);
            }
            Self::Clear { block, .. } | Self::Pixels { target: block, .. } => {
                return visit(block, Access::Overwrite);
            }
        };
        call.entries.iter().for_each(|entry| visit(&entry.block, entry.access));
    }
}
