//! The objects that a caller holds by id, who owns whom, and what the end of a scope keeps and frees.
//!
//! It is for callers in a language that has no destructors, and knows nothing of that language.

#[cfg(test)]
mod tests;

use core::cell::{Cell, RefCell};

use sluice_base::prelude::*;
use sluice_base::{FxHashMap, FxHashSet};

/// Names one object, and is never reused.
pub(crate) type Id = u64;
pub(crate) type Ids = FxHashSet<Id>;

/// Which bodies free an object that they made and did not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Scopes and recorded bodies do.
    Tensor,
    /// Only scopes do.
    Buffer,
    Other,
}

/// What [`Objects`] can hold.
pub(crate) trait Owned {
    fn role(&self) -> Role;
}

/// Gets each object that is disposed of. No borrow is held meanwhile, so it may run a user's code.
pub(crate) type Free<'a, T> = &'a dyn Fn(Id, T);

struct Entry<T> {
    object: T,
    /// No scope frees it, nor the sequence whose result it is.
    kept: bool,
}

pub(crate) struct Objects<T> {
    table: RefCell<FxHashMap<Id, Entry<T>>>,
    /// What is disposed of with an object: a tensor's buffer, or a sequence's results.
    parts: RefCell<FxHashMap<Id, Vec<Id>>>,
    /// The buffers and tensors of all the bodies that are running, the innermost's last.
    made: RefCell<Vec<Id>>,
    running: Cell<u32>,
}

impl<T> Default for Objects<T> {
    fn default() -> Self {
        Self {
            table: RefCell::default(),
            parts: RefCell::default(),
            made: RefCell::default(),
            running: Cell::new(0),
        }
    }
}

impl<T: Owned> Objects<T> {
    /// A buffer or a tensor belongs to the innermost body that is running.
    pub fn add(&self, id: Id, object: T) {
        if object.role() != Role::Other {
            self.give_to_body(&[id]);
        }
        self.insert(id, object);
    }

    /// Adds the buffer of a tensor, which belongs to that tensor and not to a body.
    pub fn add_buffer_of(&self, tensor: Id, id: Id, buffer: T) {
        self.insert(id, buffer);
        self.parts.borrow_mut().insert(tensor, [id].into());
    }

    /// What [`Self::add_buffer_of`] added, unless that is gone.
    pub fn buffer_of(&self, tensor: Id) -> Option<Id> {
        self.parts.borrow().get(&tensor)?.first().copied().filter(|id| self.contains(*id))
    }

    fn insert(&self, id: Id, object: T) {
        self.table.borrow_mut().insert(id, Entry { object, kept: false });
    }

    /// They become the innermost running body's.
    pub fn give_to_body(&self, ids: &[Id]) {
        if self.running.get() > 0 {
            self.made.borrow_mut().extend_from_slice(ids);
        }
    }

    /// Looks at an object in place. `look` must not add or remove any.
    #[inline]
    pub fn visit<R>(&self, id: Id, look: impl FnOnce(&T) -> Option<R>) -> Option<R> {
        look(&self.table.borrow().get(&id)?.object)
    }

    pub fn contains(&self, id: Id) -> bool {
        self.role(id).is_some()
    }

    fn role(&self, id: Id) -> Option<Role> {
        self.visit(id, |object| Some(object.role()))
    }

    /// Takes an object out of every scope, for good.
    pub fn keep(&self, id: Id) {
        if let Some(entry) = self.table.borrow_mut().get_mut(&id) {
            entry.kept = true;
        }
    }

    /// Whether it is kept or `returned`, or its buffer is, which would go with it.
    fn is_wanted(&self, id: Id, returned: &Ids) -> bool {
        let wanted = |id| returned.contains(&id) || self.table.borrow().get(&id).is_some_and(|it| it.kept);
        wanted(id) || self.buffer_of(id).is_some_and(wanted)
    }

    /// Removes an object that its holder has lost. Its parts have holders of their own, and stay.
    pub fn forget(&self, id: Id) -> Option<T> {
        self.parts.borrow_mut().remove(&id);
        self.table.borrow_mut().remove(&id).map(|entry| entry.object)
    }

    /// Frees an object and its parts, if it is still there.
    pub fn dispose(&self, id: Id, free: Free<'_, T>) {
        let parts = self.parts.borrow_mut().remove(&id);
        let Some(Entry { object, .. }) = self.table.borrow_mut().remove(&id) else { return };
        for part in parts.into_iter().flatten() {
            if object.role() == Role::Tensor || !self.is_wanted(part, &Ids::default()) {
                self.dispose(part, free);
            }
        }
        free(id, object);
    }

    /// Drops every object.
    pub fn clear(&self) {
        drop((self.table.take(), self.parts.take()));
    }

    /// Runs a body, and gives its result and the buffers and tensors that it made. Those are then
    /// for [`Self::end_scope`] or [`Self::end_recording`].
    pub fn watch<R>(&self, body: impl FnOnce() -> R) -> (R, Vec<Id>) {
        // Put back and not counted down, so an inner body that a stack overflow cut short ends here too.
        let (running, first) = (self.running.get(), self.made.borrow().len());
        self.running.set(running + 1);
        let result = body();
        self.running.set(running);
        (result, self.made.borrow_mut().split_off(first))
    }

    /// Frees what a scope made, unless that is kept or `returned`. Gives the rest, which passes to
    /// the body around it.
    pub fn end_scope(&self, mut made: Vec<Id>, returned: &Ids, free: Free<'_, T>) -> Vec<Id> {
        made.retain(|&id| self.spare_or_free(id, returned, free));
        self.give_to_body(&made);
        made
    }

    /// Frees the tensors that a recorded body made, unless they are kept or `returned`. Gives the
    /// rest, which are the sequence's results. Its buffers pass to the body around it.
    pub fn end_recording(&self, sequence: Id, made: &[Id], returned: &Ids, free: Free<'_, T>) -> Vec<Id> {
        let mut results = Vec::new();
        for &id in made {
            if self.role(id) == Some(Role::Buffer) {
                self.give_to_body(&[id]);
            } else if self.spare_or_free(id, returned, free) {
                results.push(id);
            }
        }
        if self.contains(sequence) {
            self.parts.borrow_mut().insert(sequence, results.clone());
        }
        results
    }

    /// Frees a sequence that could not be recorded, and all that its body made. What is kept goes
    /// too, since the work that was to fill it will never run.
    pub fn abandon_recording(&self, sequence: Id, made: &[Id], free: Free<'_, T>) {
        made.iter().chain([&sequence]).for_each(|&id| self.dispose(id, free));
    }

    /// Whether the object lives on.
    fn spare_or_free(&self, id: Id, returned: &Ids, free: Free<'_, T>) -> bool {
        let spared = self.contains(id) && self.is_wanted(id, returned);
        if !spared {
            self.dispose(id, free);
        }
        spared
    }
}
