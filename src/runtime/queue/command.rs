//! Commands: checked GPU work as plain data, which a batch encodes and a sequence stores.

use alloc::rc::Rc;

use smallvec::SmallVec;
use wasm_bindgen::JsValue;

use crate::runtime::buffers::Block;
use crate::runtime::device::Region;
use crate::runtime::pipeline::{Call, Calls};
use crate::runtime::timeline::Access;

/// A kernel may read only a corner of what it binds, so each workgroup counts for no more than this.
const BYTES_PER_WORKGROUP: u64 = 16 << 10;

/// The dynamic offsets of a call's uniforms, in binding order.
pub(crate) type Offsets = SmallVec<[u32; 2]>;

/// Where a dispatch gets its workgroup counts.
#[derive(Clone)]
pub(crate) enum Workgroups {
    Direct([u32; 3]),
    Indirect(Rc<Block>, u64),
}

/// Commands hold blocks, not leases: a buffer can be freed and reused while they wait.
#[derive(Clone)]
pub(crate) enum Command {
    Dispatch {
        call: Rc<Call>,
        offsets: Offsets,
        workgroups: Workgroups,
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
    /// Zeroes a whole buffer or texture or, from an offset, the rest of its block.
    Clear {
        block: Rc<Block>,
        offset: u64,
        size: u64,
    },
    /// Copies padded rows over a buffer if `access`, which is to the texture, is a read. Else it copies them back.
    Texels {
        texture: Rc<Block>,
        buffer: Rc<Block>,
        region: Region,
        access: Access,
    },
    /// Clears a canvas's texture, and draws on it if there is a call.
    Draw {
        texture: JsValue,
        image: Option<(Rc<Call>, Offsets)>,
    },
}

impl Command {
    /// Whether both are dispatches that use the same blocks in the same way.
    #[inline]
    pub fn touches_the_same(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Dispatch { call, .. },
                Self::Dispatch { call: again, workgroups: Workgroups::Direct(_), .. },
            ) => Rc::ptr_eq(call, again),
            _ => false,
        }
    }

    /// A guess at the bytes that it moves.
    #[inline]
    pub fn effort(&self) -> u64 {
        match self {
            Self::Dispatch { call, workgroups: Workgroups::Direct(counts), .. } => {
                let workgroups = counts.iter().fold(1, |all, &count| (all * u64::from(count)).min(1 << 31));
                call.bytes.min(workgroups * BYTES_PER_WORKGROUP)
            }
            Self::Dispatch { call, .. } => call.bytes,
            Self::Copy { size, .. } => 2 * size,
            Self::Clear { size, .. } => *size,
            Self::Texels { buffer, .. } => 2 * buffer.class.capacity,
            Self::Draw { .. } => 0,
        }
    }

    /// The pipeline that it runs, with what is bound to it.
    #[inline]
    pub fn call(&self) -> Option<&Rc<Call>> {
        match self {
            Self::Dispatch { call, .. } | Self::Draw { image: Some((call, _)), .. } => Some(call),
            _ => None,
        }
    }

    /// Replaces its virtual blocks by their places.
    pub fn place(&mut self, calls: &Calls) {
        let place = |block: &mut Rc<Block>| *block = block.placed().clone();
        match self {
            Self::Dispatch { call, workgroups, .. } => {
                *call = calls.placed(call);
                if let Workgroups::Indirect(block, _) = workgroups {
                    place(block);
                }
            }
            Self::Copy { source, target, .. } => [source, target].into_iter().for_each(place),
            Self::Clear { block, .. } | Self::Texels { buffer: block, .. } => place(block),
            Self::Draw { .. } => {}
        }
    }

    /// Calls `visit` for each block that the command uses.
    #[inline]
    pub fn each_block(&self, mut visit: impl FnMut(&Rc<Block>, Access)) {
        let call = match self {
            Self::Dispatch { call, workgroups, .. } => {
                if let Workgroups::Indirect(block, _) = workgroups {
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
            Self::Clear { block, offset: 1.., .. } => return visit(block, Access::Write),
            Self::Clear { block, .. } => return visit(block, Access::Overwrite),
            Self::Texels { texture, buffer, access, .. } => {
                visit(texture, *access);
                return visit(buffer, if *access == Access::Read { Access::Overwrite } else { Access::Read });
            }
        };
        call.ranges.iter().for_each(|range| visit(&range.block, range.access));
    }
}
