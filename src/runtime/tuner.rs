//! The tuner: gathers each candidate's dispatches in a rehearsal, and remembers which proved fastest.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use crate::runtime::pipeline::Pipeline;
use sluice_base::prelude::*;
use sluice_error::Result;
use sluice_plan::candidates::Problem;
use sluice_plan::tuning::Tuning;

/// One dispatch, without its buffers.
pub(crate) struct Step {
    pub pipeline: Rc<Pipeline>,
    pub values: Vec<u32>,
    pub sizes: Vec<u64>,
    pub grid: [u32; 3],
    pub effort: u64,
}

pub(super) struct Candidate {
    pub tuning: Tuning,
    pub steps: Vec<Step>,
    pub least_ms: f64,
}

/// The candidates of the problem with this key, the usual one first.
pub(super) struct Trial(pub u64, pub Vec<Candidate>);

#[derive(Default)]
pub(crate) struct Tuner {
    /// False until a rehearsal asks for timing.
    is_used: Cell<bool>,
    chosen: RefCell<Vec<(u64, Tuning)>>,
    /// Some during a rehearsal that will be timed.
    trials: RefCell<Option<Vec<Trial>>>,
    /// The candidate that is being rehearsed, and its dispatches so far.
    forced: Cell<Option<(u64, Tuning)>>,
    steps: RefCell<Vec<Step>>,
}

impl Tuner {
    pub(super) fn begin(&self) {
        self.is_used.set(true);
        self.trials.replace(Some(Vec::new()));
    }

    pub(super) fn end(&self) -> Vec<Trial> {
        self.trials.take().unwrap_or_default()
    }

    pub(super) fn remember(&self, key: u64, best: Tuning) {
        self.chosen.borrow_mut().push((key, best));
    }

    #[inline]
    pub fn is_used(&self) -> bool {
        self.is_used.get()
    }

    /// A tensor kernel was dispatched.
    pub fn note(&self, step: &dyn Fn() -> Step) {
        self.steps.borrow_mut().extend(self.forced.get().map(|_| step()));
    }

    /// What was chosen for a problem, or else `usual`. With `again`, the candidates are gathered.
    pub(super) fn look_up(
        &self,
        problem: Problem,
        key: u64,
        usual: Tuning,
        again: Option<&dyn Fn() -> Result<()>>,
    ) -> Tuning {
        let outer = self.forced.get();
        if let Some((_, tuning)) = self.chosen.borrow().iter().chain(&outer).find(|known| known.0 == key) {
            return *tuning;
        }
        let Some(again) = again.filter(|_| self.trials.borrow().is_some()) else { return usual };
        // This also computes the operands that were put off, which is no candidate's work.
        self.forced.set(Some((key, usual)));
        let (mut candidates, _) = (Vec::<Candidate>::new(), again());
        for tuning in problem.candidates(usual) {
            self.forced.set(Some((key, tuning)));
            self.steps.take();
            let (runs, steps) = (again().is_ok(), self.steps.take());
            let same = |(a, b): (&Step, &Step)| Rc::ptr_eq(&a.pipeline, &b.pipeline) && a.values == b.values;
            if runs && !candidates.iter().any(|known| known.steps.iter().zip(&steps).all(same)) {
                candidates.push(Candidate { tuning, steps, least_ms: f64::INFINITY });
            }
        }
        self.forced.set(outer);
        if let Some(trials) = &mut *self.trials.borrow_mut()
            && candidates.len() > 1
            && !trials.iter().any(|trial| trial.0 == key)
        {
            trials.push(Trial(key, candidates));
        }
        usual
    }
}
