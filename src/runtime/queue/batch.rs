//! The open batch: the commands that wait for a submit, and what they touch.

use alloc::rc::Rc;

use super::cuts::Cuts;
use super::fence::Fence;
use super::readback::Read;
use super::{Arena, Command};
use crate::runtime::pipeline::Stage;
use crate::runtime::timeline::{Access, Dependencies, Tickets, Tracked, Witness};
use sluice_base::prelude::*;

/// Who is concerned if some work fails.
#[derive(Default)]
pub(super) struct Parties {
    /// What it uses that may yet prove never to have been made, and so be the cause.
    pub suspects: Vec<Rc<dyn Tracked>>,
    pub witnesses: Vec<Rc<Witness>>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub commands: Vec<Command>,
    pub arena: Arena,
    pub parties: Parties,
    /// What starts once the commands are submitted.
    pub reads: Vec<Read>,
    pub fences: Vec<Fence>,
    /// How many writes ride in it. Each ends a compute pass.
    pub staged_writes: u32,
    pub ends_in_read: bool,
    /// How much work it has been said to hold.
    pub effort: u64,
    pub cuts: Cuts,
}

impl Batch {
    #[inline]
    pub fn add(&mut self, command: Command, witness: Option<&Rc<Witness>>, tickets: &Tickets) {
        if !self.commands.last().is_some_and(|last| last.touches_the_same(&command)) {
            self.track(&command, tickets);
        }
        let witnesses = &mut self.parties.witnesses;
        if let Some(witness) = witness
            && !witnesses.last().is_some_and(|last| Rc::ptr_eq(last, witness))
        {
            witnesses.push(witness.clone());
        }
        self.cuts.add(self.commands.len(), command.effort());
        self.commands.push(command);
        self.ends_in_read = false;
    }

    /// Whether it has a kernel that is still compiling, and can wait for that. Outside a replay, work on a
    /// buffer that the user can reach must not: their own submit may follow in the next task.
    pub fn awaits_kernels(&self) -> bool {
        let (mut compiling, mut shared) = (false, false);
        for command in &self.commands {
            if let Some(Stage::Background(background)) = command.call().map(|call| &call.pipeline.stage) {
                compiling |= !background.is_ready();
            }
            command.each_block(|block, _| shared |= !block.is_private());
        }
        compiling && (!shared || !self.parties.witnesses.is_empty())
    }

    /// Marks what `command` uses, and passes what its inputs depend on to its outputs.
    fn track(&mut self, command: &Command, tickets: &Tickets) {
        let (ticket, suspects) = (tickets.of_batch(), &mut self.parties.suspects);
        let (oldest_open, mut inherited) = (tickets.oldest_open(), Dependencies::default());
        command.each_block(|block, access| {
            if block.tracker.touch(ticket) {
                suspects.push(block.clone());
            }
            if access != Access::Overwrite {
                inherited.inherit(&block.tracker.contents.borrow(), oldest_open);
            }
        });
        if let Some(call) = command.call()
            && call.pipeline.tracker.touch(ticket)
        {
            suspects.push(call.pipeline.clone());
        }
        inherited.add(ticket);
        command.each_block(|block, access| {
            if access != Access::Read {
                block.tracker.contents.borrow_mut().replace_with(&inherited);
            }
        });
    }
}
