//! A call that takes gradients: its parameters, the way back along the tape, and checkpoints.

use alloc::rc::Rc;

use super::guards;
use super::rules::Rule;
use super::step::Step;
use super::tape::{ACTIVE, DEPTH, Entry, HOLDS_ALL, TAPE, enter, entry, length, levels_of, note, push};
use super::terms::with_terms;
use crate::runtime::Gpu;
use crate::tensor::DType::F32;
use crate::tensor::Tensor;
use crate::tensor::op::Op;
use crate::tensor::value::Value;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

const MOST_DEPTH: u32 = 16;
/// A product whose entry is further back than this is computed at once, so that its operands can go.
const NEAR: usize = 16;

/// An open call. Dropping it ends the call, and the outermost takes the tape with it.
pub struct Level {
    gpu: Rc<Gpu>,
    bit: u32,
    /// The levels that follow what this one does on its way back.
    outer: u32,
    /// Its first place on the tape, and the first after its parameters.
    start: usize,
    body: usize,
    /// The stand-ins that the function gets.
    pub parameters: Vec<Tensor>,
    places: Vec<usize>,
    /// Whether an outer call is on its way back.
    was_going_back: bool,
}

impl Level {
    pub fn begin(gpu: &Rc<Gpu>, given: &[Tensor]) -> Result<Self> {
        let (depth, start, (parameters, places)) = (DEPTH.get(), length(), Default::default());
        if depth == MOST_DEPTH {
            bail!(Limit, "gradients nest at most {MOST_DEPTH} deep.");
        }
        let (bit, outer) = (1 << depth, ACTIVE.get());
        let was_going_back = gpu.is_going_back.get();
        let mut level =
            Self { gpu: gpu.clone(), bit, outer, start, body: 0, parameters, places, was_going_back };
        DEPTH.set(depth + 1);
        for tensor in given {
            let value = tensor.on(gpu)?;
            if !value.dtype().is_float() {
                bail!(InvalidArgument, "a parameter must be a float tensor, not {tensor:?}.");
            }
            // Each step of training would otherwise compute it again.
            value.settle_arithmetic()?;
            let own = value.detach()?;
            note(Step::Parameter, &[value], &own, bit)?;
            level.places.push(enter(&own).place());
            level.parameters.push(Tensor::publish(own)?);
        }
        level.body = length();
        ACTIVE.set(outer | bit);
        Ok(level)
    }

    /// Whether the way back runs a user's code, which may use any tensor of the function.
    pub fn calls_back(&self) -> bool {
        (self.start..length()).any(|place| matches!(entry(place).step, Step::Custom(_)))
    }

    /// The gradient of `loss` for each parameter.
    pub fn gradients(self, loss: &Tensor) -> Result<Vec<Tensor>> {
        let (gpu, value) = (&self.gpu, loss.on(&self.gpu)?);
        if value.count() != 1 || !value.dtype().is_float() {
            bail!(
                InvalidArgument,
                "the loss must be a single float, not {loss:?}. Take its sum() or mean()."
            );
        }
        let last = (levels_of(value) & self.bit != 0).then(|| enter(value).place());
        let mut slopes = vec![None; length() - self.start];
        if let Some(last) = last {
            slopes[last - self.start] = Some(Value::ones(gpu, value.shape(), F32)?);
        }
        ACTIVE.set(self.outer);
        gpu.is_going_back.set(true);
        for place in (self.body..length()).rev() {
            let entry = entry(place);
            if let Step::Checkpoint(first) = entry.step
                && slopes[first - self.start..place - self.start].iter().any(Option::is_some)
            {
                recompute(first, place)?;
                if self.outer == 0 {
                    release(first, place, true);
                }
            } else if let Some(slope) = slopes[place - self.start].take() {
                self.pass(&entry, slope, &mut slopes)?;
            }
            if self.outer == 0 {
                entry.value.take();
            }
        }
        let mut gradients = Vec::new();
        for place in &self.places {
            let slope = slopes[place - self.start].take();
            gradients.push(Tensor::publish(
                slope.map_or_else(|| Value::zeros(gpu, &entry(*place).shape, F32), Ok)?,
            )?);
        }
        Ok(gradients)
    }

    /// Adds what one step makes of its `slope` to those of its inputs.
    fn pass(&self, own: &Entry, slope: Value, slopes: &mut [Option<Value>]) -> Result<()> {
        let held = |entry: &Entry| entry.value.borrow().as_ref().unwrap_or(&slope).clone();
        let (mut terms, mut inputs, mut readers) = (vec![slope.clone(), held(own)], Vec::new(), 0);
        for (at, place) in own.inputs.iter().enumerate() {
            let input = entry(*place);
            let wanted = input.levels.get() & self.bit != 0 && own.step.needs(at) != 0;
            readers += u32::from(wanted);
            terms.push(held(&input));
            inputs.push((input, wanted));
        }
        if readers > 1 && (slope.product().is_some() || slope.backlog().1 > 2) {
            slope.storage()?;
        }
        drop(slope);
        let mut rule = Rule { entry: own, inputs: &inputs, given: Vec::new() };
        let (values, mut found) = (with_terms(terms, &mut || rule.apply())?, Vec::new());
        rule.given.iter().for_each(|(_, term)| found.push(values[term.0].clone()));
        drop(values);
        for ((at, _), mut slope) in rule.given.into_iter().zip(found) {
            let place = own.inputs[at];
            let total = &mut slopes[place - self.start];
            if let Some(earlier) = total.take() {
                slope = earlier.with(Op::Add, &slope)?;
            }
            if place < self.body || (place + NEAR < own.place() && slope.product().is_some()) {
                slope.storage()?;
            }
            *total = Some(slope);
        }
        Ok(())
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        ACTIVE.set(self.outer);
        self.gpu.is_going_back.set(self.was_going_back);
        DEPTH.set(self.bit.ilog2());
        guards::end(self.bit);
        TAPE.with_borrow_mut(|tape| {
            if self.outer == 0 {
                tape.truncate(self.start);
            }
            tape[self.start..].iter().for_each(|entry| entry.levels.set(entry.levels.get() & !self.bit));
        });
    }
}

/// An open checkpoint. When it is dropped, the tape lets go of what it can make again. One within another does nothing.
pub struct Checkpoint(Option<usize>);

impl Checkpoint {
    pub fn begin() -> Self {
        Self((ACTIVE.get() != 0 && !HOLDS_ALL.replace(true)).then(length))
    }
}

impl Drop for Checkpoint {
    fn drop(&mut self) {
        if let Some(first) = self.0 {
            HOLDS_ALL.set(false);
            release(first, length(), false);
            push(Step::Checkpoint(first), Vec::new(), &[], 0);
        }
    }
}

/// Lets go of the values that can be made again, but perhaps not of those that a rule needs.
fn release(first: usize, end: usize, spares_needed: bool) {
    for place in first..end {
        let own = entry(place);
        if own.step.repeats() && !(spares_needed && own.needed.get()) {
            own.value.take();
        }
    }
}

/// Runs a checkpoint's steps again. The user's function is not called, so it draws no other random numbers.
fn recompute(first: usize, end: usize) -> Result<()> {
    for place in first..end {
        let (own, mut inputs) = (entry(place), Vec::new());
        if own.step.finds_extreme() {
            // Its input may come out with other bits this time.
            own.value.take();
        }
        if own.step.repeats() && own.value.borrow().is_none() {
            own.inputs.iter().for_each(|place| inputs.extend(entry(*place).value.borrow().clone()));
            own.hold(&own.step.unseen(&inputs.iter().collect::<Vec<_>>(), &own.shape)?, false)?;
        }
    }
    Ok(())
}
