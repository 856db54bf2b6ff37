//! What a buffer's contents rest on: work whose verdict is still out, and work that failed.

use alloc::rc::Rc;
use core::cell::Cell;

use smallvec::SmallVec;

use sluice_error::Error;

/// Names one piece of work that WebGPU will pass a verdict on. Tickets rise with time.
pub(crate) type Ticket = u64;

/// One failure of GPU work, shared by everything that it spoiled.
#[derive(Debug)]
pub(crate) struct Failure {
    pub error: Error,
    /// The user has heard of it, in any way.
    pub told: Cell<bool>,
    /// A `sync()` has rejected with it.
    pub synced: Cell<bool>,
}

impl Failure {
    pub fn new(error: Error) -> Rc<Self> {
        Rc::new(Self { error, told: Cell::new(false), synced: Cell::new(false) })
    }

    /// The error, for handing to the user.
    pub fn tell(&self) -> Error {
        self.told.set(true);
        self.error.clone()
    }
}

/// A loop that never yields hears no verdicts, so the set must not grow with it. Past this many
/// runs the oldest two are joined, which can reject a good read but never pass a bad one.
const MOST_RUNS: usize = 16;

/// The tickets that some bytes depend on, and the first failure known among them.
#[derive(Clone, Default)]
pub(crate) struct Dependencies {
    /// Sorted, disjoint, inclusive runs of tickets.
    runs: SmallVec<[(Ticket, Ticket); 2]>,
    pub failure: Option<Rc<Failure>>,
}

impl Dependencies {
    pub fn add(&mut self, ticket: Ticket) {
        self.add_run(ticket, ticket);
    }

    /// Takes on all of `other`, but for tickets below `oldest_open`, whose verdicts are in.
    pub fn inherit(&mut self, other: &Self, oldest_open: Ticket) {
        if self.failure.is_none() {
            self.failure.clone_from(&other.failure);
        }
        for &(first, last) in &other.runs {
            if last >= oldest_open {
                self.add_run(first.max(oldest_open), last);
            }
        }
    }

    /// Becomes a copy of `other`, in place.
    pub fn replace_with(&mut self, other: &Self) {
        self.failure.clone_from(&other.failure);
        self.runs.clear();
        other.runs.iter().for_each(|&run| self.runs.push(run));
    }

    /// Forgets a failure that the user has heard of, and says whether another is or may be among them.
    pub fn stays_in_doubt(&mut self, oldest_open: Ticket) -> bool {
        self.failure.take_if(|failure| failure.told.get());
        self.failure.is_some() || self.runs.last().is_some_and(|run| run.1 >= oldest_open)
    }

    /// Notes that `ticket` failed, if these bytes depend on it.
    pub fn spoil(&mut self, ticket: Ticket, failure: &Rc<Failure>) {
        if self.runs.iter().any(|run| (run.0..=run.1).contains(&ticket)) {
            self.failure.get_or_insert_with(|| failure.clone());
        }
    }

    fn add_run(&mut self, mut first: Ticket, mut last: Ticket) {
        // Tickets mostly come in order, and then nothing has to move.
        match self.runs.last_mut() {
            None => return self.runs.push((first, last)),
            Some(run) if run.0 <= first && first <= run.1 + 1 => {
                run.1 = run.1.max(last);
                return;
            }
            Some(_) => {}
        }
        let at = self.runs.iter().take_while(|run| run.1 + 1 < first).count();
        while let Some(&run) = self.runs.get(at).filter(|run| run.0 <= last + 1) {
            (first, last) = (first.min(run.0), last.max(run.1));
            self.runs.remove(at);
        }
        self.runs.insert(at, (first, last));
        if self.runs.len() > MOST_RUNS {
            self.runs[0].0 = self.runs.remove(0).0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sluice_error::error;

    fn spoiled_by(dependencies: &Dependencies, ticket: Ticket) -> bool {
        let mut copy = dependencies.clone();
        copy.spoil(ticket, &Failure::new(error!(Validation, "dropped")));
        copy.failure.is_some()
    }

    #[test]
    fn a_few_tickets_are_kept_exactly_and_many_are_never_forgotten() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..80 {
            let tickets: Vec<Ticket> = (0..count).map(|_| random.u64(0..200)).collect();
            let mut dependencies = Dependencies::default();
            tickets.iter().for_each(|&ticket| dependencies.add(ticket));
            assert!(dependencies.runs.len() <= MOST_RUNS);
            for ticket in 0..200 {
                let held = tickets.contains(&ticket);
                if held || count <= MOST_RUNS {
                    assert_eq!(spoiled_by(&dependencies, ticket), held);
                }
            }
        }
    }

    #[test]
    fn an_output_inherits_open_tickets_and_known_failures() {
        let mut input = Dependencies::default();
        [3, 4, 5, 9].into_iter().for_each(|ticket| input.add(ticket));
        let mut output = Dependencies::default();
        output.inherit(&input, 5);
        assert_eq!(output.runs.as_slice(), [(5, 5), (9, 9)]);

        input.spoil(3, &Failure::new(error!(Validation, "dropped")));
        output.inherit(&input, 10);
        assert!(output.failure.is_some());
    }
}
