//! The tape: an entry for each value that depends on a parameter, and for each other that those are made of.
//!
//! Nested calls share it. Each has a bit, its **level**, and an entry has the levels of all its inputs.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use super::guards;
use super::step::Step;
use crate::tensor::Shape;
use crate::tensor::serial::serial;
use crate::tensor::value::Value;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

pub(super) struct Entry {
    /// Its place, under a number that tells it from earlier entries in that place.
    pub stamp: u64,
    pub step: Step,
    pub inputs: Vec<usize>,
    pub shape: Shape,
    pub levels: Cell<u32>,
    /// Only if a rule needs it, or a checkpoint does.
    pub value: RefCell<Option<Value>>,
    /// A rule needs it.
    pub needed: Cell<bool>,
}

thread_local! {
    pub(super) static TAPE: RefCell<Vec<Rc<Entry>>> = const { RefCell::new(Vec::new()) };
    /// The levels that follow operations now.
    pub(super) static ACTIVE: Cell<u32> = const { Cell::new(0) };
    /// How many calls are open, whether they follow operations or not.
    pub(super) static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// In a checkpoint, whose entries hold all their inputs.
    pub(super) static HOLDS_ALL: Cell<bool> = const { Cell::new(false) };
}

#[inline]
pub fn is_on() -> bool {
    ACTIVE.get() != 0
}

/// Whether a gradient is wanted of what is made from `value`.
#[inline]
pub fn follows(value: &Value) -> bool {
    is_on() && levels_of(value) != 0
}

/// Whether the rules of what is done now may be differentiated in their turn.
pub fn is_nested() -> bool {
    ACTIVE.get().count_ones() > 1
}

/// Runs `body` with the tape off.
pub fn paused<T>(body: &dyn Fn() -> T) -> T {
    let active = ACTIVE.take();
    let result = body();
    ACTIVE.set(active);
    result
}

/// For a value that matters only to second derivatives.
pub fn unless_nested(body: &dyn Fn() -> Result<Value>) -> Result<Value> {
    if is_nested() { body() } else { paused(body) }
}

pub fn refuse(what: &str) -> Result<()> {
    if DEPTH.get() > 0 {
        bail!(InvalidState, "{what} is not allowed in a function whose gradient is taken. Call it outside.");
    }
    Ok(())
}

pub(super) fn length() -> usize {
    TAPE.with_borrow(Vec::len)
}

#[inline(never)]
pub(super) fn entry(place: usize) -> Rc<Entry> {
    TAPE.with_borrow(|tape| tape[place].clone())
}

#[inline(never)]
pub(super) fn entry_of(value: &Value) -> Option<Rc<Entry>> {
    let stamp = value.0.stamp.get();
    TAPE.with_borrow(|tape| tape.get(stamp as u32 as usize).filter(|entry| entry.stamp == stamp).cloned())
}

#[inline(never)]
pub fn levels_of(value: &Value) -> u32 {
    let levels = entry_of(value).map_or(0, |entry| entry.levels.get()) | guards::over(value).0;
    if value.dtype().is_float() && value.count() > 0 { levels & ACTIVE.get() } else { 0 }
}

pub(super) fn push(step: Step, inputs: Vec<usize>, shape: &[u32], levels: u32) -> Rc<Entry> {
    let (stamp, (value, needed)) = ((serial() + 1) << 32 | length() as u64, Default::default());
    let entry =
        Rc::new(Entry { stamp, step, inputs, shape: shape.into(), levels: levels.into(), value, needed });
    TAPE.with_borrow_mut(|tape| tape.push(entry.clone()));
    entry
}

/// The entry of `value`, which is new unless it is the unchanged result of a step.
pub(super) fn enter(value: &Value) -> Rc<Entry> {
    let ((guarded, writer), known) = (guards::over(value), entry_of(value));
    let step = match (known, writer) {
        (Some(entry), None) => return entry,
        (_, Some(writer)) => Step::Opaque(writer),
        _ if guarded != 0 => Step::Opaque("a tensor over the buffer of another".into()),
        _ => Step::Constant,
    };
    push(step, Vec::new(), value.shape(), levels_of(value))
}

impl Entry {
    pub fn place(&self) -> usize {
        self.stamp as u32 as usize
    }

    /// A lazy value is held itself, so that it is computed once for all. A stored one may be written, so the
    /// entry gets a snapshot.
    pub fn hold(&self, value: &Value, needed: bool) -> Result<()> {
        let held = match self.value.take() {
            Some(held) => held,
            None if value.backlog().0 > 0 || value.parts().is_some() => value.clone(),
            None => value.detach()?,
        };
        held.0.stamp.set(self.stamp);
        self.needed.set(self.needed.get() || needed);
        held.0.needed.set(self.needed.get() && !HOLDS_ALL.get());
        self.value.replace(Some(held));
        Ok(())
    }
}

/// Enters `result` as made from `inputs` by `step`, if that passes a gradient to any of them, or at `level`.
pub(super) fn note(step: Step, inputs: &[&Value], result: &Value, mut levels: u32) -> Result<()> {
    let mut needs = 0;
    for (at, input) in inputs.iter().enumerate() {
        if input.is(result) {
            return Ok(());
        } else if let (own @ 1.., more @ 1..) = (levels_of(input), step.needs(at)) {
            (levels, needs) = (levels | own, needs | more);
        }
    }
    if levels == 0 || !result.dtype().is_float() || result.count() == 0 {
        return Ok(());
    }
    let mut places = Vec::new();
    for (at, input) in inputs.iter().enumerate() {
        let (entry, needed) = (enter(input), needs >> (at + 2).min(7) & 1 != 0);
        if needed || HOLDS_ALL.get() {
            entry.hold(input, needed)?;
        }
        places.push(entry.place());
    }
    let entry = push(step, places, result.shape(), levels);
    result.0.stamp.set(entry.stamp);
    if needs & 2 != 0 { entry.hold(result, true) } else { Ok(()) }
}
