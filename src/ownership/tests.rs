//! Tests of ownership, with objects that are nothing but their roles.

use super::Role::{Buffer, Other, Tensor};
use super::*;

impl Owned for Role {
    fn role(&self) -> Role {
        *self
    }
}

#[derive(Default)]
struct World {
    objects: Objects<Role>,
    last: Cell<Id>,
    freed: RefCell<Vec<Id>>,
}

impl World {
    fn new_id(&self) -> Id {
        self.last.replace(self.last.get() + 1)
    }

    fn add(&self, role: Role) -> Id {
        let id = self.new_id();
        self.objects.add(id, role);
        id
    }

    fn kept(&self, role: Role) -> Id {
        let id = self.add(role);
        self.objects.keep(id);
        id
    }

    fn buffer_of(&self, tensor: Id) -> Id {
        let id = self.new_id();
        self.objects.add_buffer_of(tensor, id, Buffer);
        id
    }

    fn free(&self) -> impl Fn(Id, Role) {
        |id, _| self.freed.borrow_mut().push(id)
    }

    /// Gives what outlives it.
    fn scope<const N: usize>(&self, body: impl FnOnce() -> [Id; N]) -> Vec<Id> {
        let (returned, made) = self.objects.watch(body);
        self.objects.end_scope(made, &Ids::from_iter(returned), &self.free())
    }

    /// Gives the sequence and its results.
    fn record<const N: usize>(&self, body: impl FnOnce() -> [Id; N]) -> (Id, Vec<Id>) {
        let (sequence, (returned, made)) = (self.add(Other), self.objects.watch(body));
        (sequence, self.objects.end_recording(sequence, &made, &Ids::from_iter(returned), &self.free()))
    }

    fn alive(&self) -> Vec<Id> {
        (0..self.last.get()).filter(|id| self.objects.contains(*id)).collect()
    }
}

#[test]
fn a_scope_frees_the_buffers_and_tensors_that_it_made_and_did_not_return() {
    let world = World::default();
    let outside = world.add(Tensor);
    let left = world.scope(|| {
        let [_, _, _, returned] = [Tensor, Buffer, Other, Tensor].map(|role| world.add(role));
        [returned, outside]
    });
    assert_eq!((left, world.alive(), world.freed.take()), (vec![4], vec![0, 3, 4], vec![1, 2]));
    assert!(world.objects.made.borrow().is_empty());
}

#[test]
fn what_a_scope_returns_passes_to_the_one_around_it_and_what_is_kept_outlives_both() {
    let world = World::default();
    world.scope(|| {
        let early = world.add(Buffer);
        world.scope(|| {
            world.objects.keep(early);
            world.kept(Tensor);
            [world.add(Tensor)]
        });
        assert_eq!(world.alive(), [0, 1, 2]);
        []
    });
    assert_eq!(world.alive(), [0, 1]);
}

#[test]
fn a_tensor_takes_its_buffer_with_it_and_stays_while_that_is_wanted() {
    let world = World::default();
    world.scope(|| {
        let [returned, kept, _] = [(); 3].map(|()| world.buffer_of(world.add(Tensor)));
        world.objects.keep(kept);
        [returned]
    });
    assert_eq!(world.alive(), [0, 1, 2, 3]);
    world.objects.dispose(1, &world.free());
    world.objects.dispose(2, &world.free());
    assert_eq!((world.alive(), world.objects.buffer_of(0)), (vec![0], None));
}

#[test]
fn a_scope_leaves_the_buffer_of_a_tensor_from_outside() {
    let world = World::default();
    let tensor = world.add(Tensor);
    world.scope(|| {
        world.buffer_of(tensor);
        []
    });
    assert_eq!(world.objects.buffer_of(tensor), Some(1));
}

#[test]
fn a_sequence_owns_its_results_unless_they_are_kept_and_its_buffers_go_to_the_scope() {
    let world = World::default();
    let mut recorded = (0, Vec::new());
    world.scope(|| {
        recorded = world.record(|| {
            let [_, _, returned] = [Tensor, Buffer, Tensor].map(|role| world.add(role));
            world.scope(|| {
                world.kept(Tensor);
                []
            });
            [returned]
        });
        assert_eq!(world.alive(), [0, 2, 3, 4]);
        []
    });
    assert_eq!((&recorded, world.alive()), (&(0, vec![3, 4]), vec![0, 3, 4]));
    world.objects.dispose(recorded.0, &world.free());
    assert_eq!(world.alive(), [4]);
}

#[test]
fn a_failed_recording_frees_even_what_it_made_and_kept() {
    let world = World::default();
    let (outside, sequence) = (world.add(Tensor), world.add(Other));
    let (_, made) =
        world.objects.watch(|| (world.objects.keep(outside), world.kept(Tensor), world.add(Buffer)));
    world.objects.abandon_recording(sequence, &made, &world.free());
    assert_eq!(world.alive(), [outside]);
}

#[test]
fn a_forgotten_owner_leaves_its_parts_and_no_trace() {
    let world = World::default();
    let (sequence, _) = world.record(|| [world.buffer_of(world.add(Tensor))]);
    assert_eq!([sequence, 1, 1].map(|id| world.objects.forget(id)), [Some(Other), Some(Tensor), None]);
    assert_eq!(world.alive(), [2]);
    assert!(world.objects.parts.borrow().is_empty());
}

#[test]
fn an_object_is_freed_once_even_if_freeing_calls_back_in() {
    let world = World::default();
    let (_, made) = world.objects.watch(|| [Tensor, Tensor].map(|role| world.add(role)));
    let meddle = |id, role| {
        world.free()(id, role);
        world.objects.dispose(1, &world.free());
        world.add(Other);
    };
    world.objects.end_scope(made, &Ids::default(), &meddle);
    assert_eq!((world.freed.take(), world.alive()), (vec![0, 1], vec![2]));
}

#[test]
fn a_body_that_never_ended_ends_with_the_one_around_it() {
    let world = World::default();
    world.scope(|| {
        let cut_short = || world.objects.watch(|| std::panic::resume_unwind(Box::new(world.add(Tensor))));
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(cut_short)).is_err());
        []
    });
    world.add(Tensor);
    assert_eq!((world.alive(), world.objects.made.take()), (vec![1], vec![]));
}
