//! What the tape cannot follow: writes in place, and a user's kernels. Their buffers are guarded, so that a
//! gradient that reaches one fails with its name, and is never taken for zero.

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, RefCell};
use core::fmt::Display;

use super::step::Step;
use super::tape::{ACTIVE, DEPTH, entry_of, levels_of, paused};
use crate::runtime::{Buffer, OBSERVER, Watcher};
use crate::tensor::ops::Operand;
use crate::tensor::value::Value;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// A buffer whose contents depend on a parameter.
struct Guard {
    buffer: Buffer,
    levels: Cell<u32>,
    /// None while it holds only what the tape knows of.
    writer: RefCell<Option<Rc<str>>>,
}

thread_local! {
    static GUARDS: RefCell<Vec<Rc<Guard>>> = const { RefCell::new(Vec::new()) };
}

impl Watcher for Guard {
    fn before_write(self: Rc<Self>, _: bool) -> Result<bool> {
        self.writer.borrow_mut().get_or_insert_with(|| "a write to a tensor's buffer".into());
        Ok(true)
    }
}

fn find(is_it: &dyn Fn(&Buffer) -> bool) -> Option<Rc<Guard>> {
    GUARDS.with_borrow(|guards| guards.iter().rfind(|guard| is_it(&guard.buffer)).cloned())
}

/// The levels that the buffer of `value` depends on, and what has written to it.
pub(super) fn over(value: &Value) -> (u32, Option<Rc<str>>) {
    let guard = find(&|buffer| value.is_stored_in(buffer));
    guard.map_or((0, None), |guard| (guard.levels.get(), guard.writer.borrow().clone()))
}

/// Has a gradient at `levels` fail if it reaches `buffer` once that is written.
pub fn guard(buffer: &Buffer, levels: u32, writer: Option<&dyn Display>) {
    if levels == 0 {
        return;
    }
    let guard = find(&|other| other.is_same(buffer)).unwrap_or_else(|| {
        let guard = Rc::new(Guard { buffer: buffer.clone(), levels: 0.into(), writer: None.into() });
        buffer.watch(Rc::downgrade(&guard) as Weak<dyn Watcher>);
        GUARDS.with_borrow_mut(|guards| guards.push(guard.clone()));
        guard
    });
    guard.levels.set(guard.levels.get() | levels);
    if let Some(writer) = writer {
        guard.writer.replace(Some(format!("{writer}").into()));
    }
    OBSERVER.set(Some(observe));
}

fn observe(command: &dyn Display, buffers: &[(&Buffer, bool)]) {
    let mut levels = 0;
    for (buffer, _) in buffers {
        levels |= find(&|other| other.is_same(buffer)).map_or(0, |guard| guard.levels.get());
    }
    for (buffer, _) in buffers.iter().filter(|(_, written)| *written) {
        guard(buffer, levels & ACTIVE.get(), Some(command));
    }
}

/// Forgets a call that has ended.
pub(super) fn end(level: u32) {
    GUARDS
        .with_borrow(|guards| guards.iter().for_each(|guard| guard.levels.set(guard.levels.get() & !level)));
    if level == 1 {
        drop((GUARDS.replace(Vec::new()), OBSERVER.take()));
    }
}

/// The buffer of `value`, for a use that may write to it. A user's rule may do so while the tape is off.
pub fn expose(value: &Value) -> Result<Buffer> {
    let buffer = value.storage()?;
    if DEPTH.get() == 0 {
        return Ok(buffer);
    }
    guard(&buffer, levels_of(value), None);
    if let Some(entry) = entry_of(value) {
        if entry.value.borrow_mut().take_if(|held| held.is(value)).is_some() {
            entry.hold(value, false)?;
        }
        if entry.levels.get() == 0 {
            value.0.stamp.set(0);
        }
    }
    Ok(buffer)
}

/// Runs `body`, which writes `source` to `target`.
pub fn write(name: &str, target: &Value, source: Operand<'_>, body: &dyn Fn() -> Result<()>) -> Result<()> {
    if entry_of(target).is_some_and(|entry| matches!(entry.step, Step::Parameter)) {
        bail!(InvalidState, "{name} cannot write to a parameter while its gradient is taken.");
    }
    let levels = levels_of(target) | if let Operand::Value(source) = source { levels_of(source) } else { 0 };
    paused(body)?;
    guard(&target.storage()?, levels, Some(&name));
    Ok(())
}
