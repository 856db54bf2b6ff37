//! What a sequence holds, and giving its virtual blocks memory when its body ends.

use alloc::rc::Rc;

use sluice_base::FxHashMap;
use sluice_base::prelude::*;

use super::plan::{Plan, Temporary, Uses};
use crate::runtime::buffers::{Block, BlockId, Heap, Holdings, Lease, Touched};
use crate::runtime::device::usage;
use crate::runtime::memory::HostBytes;
use crate::runtime::pipeline::Calls;
use crate::runtime::queue::{Arena, Command};
use crate::runtime::timeline::Access;
use sluice_error::{Error, Result};

/// One thing that each replay does.
pub(crate) enum Recorded {
    /// With the effort that it was said to take, if any.
    Command(Command, u64),
    Download {
        source: Rc<Block>,
        offset: u64,
        target: HostBytes,
    },
}

/// A sequence's contents: in the recorder while its body runs, and in the sequence afterwards.
pub(crate) struct Recording {
    pub work: Vec<Recorded>,
    pub(super) arena: Arena,
    /// What it uses from outside, and whether it writes that.
    pub kept: FxHashMap<BlockId, (Rc<Lease>, bool)>,
    pub holdings: Rc<Holdings>,
    /// Blocks in which any value is as good as another, so that an earlier failure does not spoil them.
    pub arbitrary: Vec<Rc<Block>>,
    pub(super) is_rehearsal: bool,
    /// Of the first call that a rehearsal did not allow.
    pub refusal: Option<Error>,
}

/// The blocks of a recording that have no memory yet, numbered for its plan.
#[derive(Default)]
struct Unplaced {
    numbers: FxHashMap<BlockId, usize>,
    blocks: Vec<Rc<Block>>,
    temporaries: Vec<Temporary>,
}

impl Unplaced {
    /// None for a block that has memory. `survives` counts at the first sight of it.
    fn number(&mut self, block: &Rc<Block>, survives: bool) -> Option<usize> {
        let virtually = block.placed().virtually.as_ref()?;
        Some(*self.numbers.entry(block.id).or_insert_with(|| {
            let (size, dispensable) = (virtually.size, virtually.dispensable.get());
            self.temporaries.push(Temporary { size, survives, dispensable });
            self.blocks.push(block.clone());
            self.blocks.len() - 1
        }))
    }

    fn uses(&mut self, work: &Recorded) -> Uses {
        let mut uses = Uses { is_seen: matches!(work, Recorded::Download { .. }), ..Uses::default() };
        let mut note = |block: &Rc<Block>, access| match self.number(block, false) {
            Some(number) => uses.temporaries.push((number, access)),
            None => uses.is_seen |= access != Access::Read,
        };
        match work {
            Recorded::Command(command, _) => command.each_block(note),
            Recorded::Download { source, .. } => note(source, Access::Read),
        }
        uses
    }
}

impl Recording {
    /// Allocates as little as the lifetimes allow, and points the work at that.
    pub(super) fn place(&mut self, heap: &Rc<Heap>, calls: &Calls) -> Result<()> {
        let (mut unplaced, mut survivors) = (Unplaced::default(), self.holdings.survivors());
        survivors.retain(|lease| unplaced.number(lease.block(), true).is_some());
        let uses: Vec<Uses> = self.work.iter().map(|work| unplaced.uses(work)).collect();
        let plan = Plan::new(&unplaced.temporaries, &uses);

        let mut blocks = Vec::new();
        // The survivors are numbered first, and so have the first slots.
        for (slot, &size) in plan.sizes.iter().enumerate() {
            let block = heap.begin_lease(heap.class_for(size, usage::GENERAL)?, Touched::Fine)?;
            match survivors.get(slot) {
                Some(lease) => lease.place(block.clone()),
                None => self.holdings.keep(block.clone()),
            }
            blocks.push(block);
        }
        for (block, slot) in unplaced.blocks.iter().zip(plan.slots).skip(survivors.len()) {
            if let (Some(virtually), Some(slot)) = (&block.virtually, slot) {
                let _ = virtually.place.set(blocks[slot].clone());
            }
        }

        let mut dropped = plan.dropped.into_iter();
        self.work.retain(|_| dropped.next() != Some(true));
        for work in &mut self.work {
            match work {
                Recorded::Command(command, _) => command.place(calls),
                Recorded::Download { source, .. } => *source = source.placed().clone(),
            }
        }
        if !unplaced.blocks.is_empty() {
            calls.sweep();
        }
        Ok(())
    }
}
