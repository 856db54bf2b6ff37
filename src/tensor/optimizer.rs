//! Optimisers. A step is one dispatch for each parameter, and all that changes from step to step is on the GPU.

use alloc::rc::Rc;
use core::cell::Cell;

use super::DType::{F32, I32};
use super::autograd::refuse;
use super::autograd::terms::{Term, number, with_terms};
use super::kernels::Descent;
use super::launch::{Launch, Output};
use super::op::Op;
use super::value::Value;
use super::{Tensor, shape::Listed};
use crate::runtime::{Context, Gpu};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};
use sluice_wgsl::show_number;

/// Options of [`Context::adam_w`]. The defaults are PyTorch's.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AdamWOptions {
    /// The learning rate.
    pub rate: f64,
    /// How much a step keeps of the running means of the gradients and of their squares.
    pub betas: [f64; 2],
    /// What is added to the divisor.
    pub eps: f64,
    /// Each step shrinks the parameters by this times the rate.
    pub weight_decay: f64,
    /// Gradients whose joint norm is larger are scaled down to it.
    pub clip_norm: Option<f64>,
}

impl Default for AdamWOptions {
    fn default() -> Self {
        Self { rate: 1e-3, betas: [0.9, 0.999], eps: 1e-8, weight_decay: 0.01, clip_norm: None }
    }
}

/// Options of [`Context::sgd`]. The defaults are PyTorch's.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SgdOptions {
    /// The learning rate.
    pub rate: f64,
    /// How much of the step before goes into the next.
    pub momentum: f64,
    /// This times a parameter is added to its gradient.
    pub weight_decay: f64,
    /// Gradients whose joint norm is larger are scaled down to it.
    pub clip_norm: Option<f64>,
}

impl Default for SgdOptions {
    fn default() -> Self {
        Self { rate: 1e-3, momentum: 0.0, weight_decay: 0.0, clip_norm: None }
    }
}

/// Moves parameters against their gradients, in place.
pub struct Optimizer {
    gpu: Rc<Gpu>,
    parameters: Vec<Tensor>,
    state: Vec<Tensor>,
    kernel: Descent,
    clip_norm: Option<f64>,
    rate: Cell<f64>,
    /// The rate again, where a replay finds it.
    stored_rate: Value,
}

fn check(name: &str, value: f64, below_one: bool) -> Result<()> {
    if !(value >= 0.0 && value < if below_one { 1.0 } else { f32::MAX.into() }) {
        let most = if below_one { "less than 1" } else { "finite" };
        bail!(InvalidArgument, "{name} must be 0 or more, and {most}, not {}.", show_number(value));
    }
    Ok(())
}

impl Context {
    /// PyTorch's AdamW, for float32 `parameters`.
    pub fn adam_w(&self, parameters: &[Tensor], options: &AdamWOptions) -> Result<Optimizer> {
        let AdamWOptions { rate, betas, eps, weight_decay, clip_norm } = *options;
        check("betas", betas[0], true).and(check("betas", betas[1], true)).and(check("eps", eps, false))?;
        self.optimizer(
            parameters,
            Descent { moments: 2, betas, eps, weight_decay, count: 0 },
            rate,
            clip_norm,
        )
    }

    /// PyTorch's stochastic gradient descent, for float32 `parameters`.
    pub fn sgd(&self, parameters: &[Tensor], options: &SgdOptions) -> Result<Optimizer> {
        let SgdOptions { rate, momentum, weight_decay, clip_norm } = *options;
        check("momentum", momentum, false)?;
        let kernel = Descent {
            moments: (momentum > 0.0).into(),
            betas: [momentum; 2],
            eps: 0.0,
            weight_decay,
            count: 0,
        };
        self.optimizer(parameters, kernel, rate, clip_norm)
    }

    fn optimizer(
        &self,
        given: &[Tensor],
        kernel: Descent,
        rate: f64,
        clip_norm: Option<f64>,
    ) -> Result<Optimizer> {
        let gpu = self.live_gpu()?;
        check("weightDecay", kernel.weight_decay, false).and(check(
            "clipNorm",
            clip_norm.unwrap_or(0.0),
            false,
        ))?;
        // Each replay would set its state back.
        gpu.refuse_while_recording("making an optimizer")?;
        let (stored_rate, state) = (Value::blank(&gpu, &[], F32)?, Vec::new());
        let mut made = Optimizer {
            gpu,
            parameters: given.into(),
            state,
            kernel,
            clip_norm,
            rate: 0.0.into(),
            stored_rate,
        };
        made.set_rate(rate)?;
        for (at, parameter) in given.iter().enumerate() {
            if parameter.on(&made.gpu)?.dtype() != F32 {
                bail!(
                    InvalidArgument,
                    "an optimizer needs float32 parameters, not {parameter:?}. cast() it first."
                );
            } else if given[..at].iter().any(|other| other.0.is(&parameter.0)) {
                bail!(
                    InvalidArgument,
                    "{parameter:?} is among the parameters twice. List it once, and use it twice."
                );
            }
            parameter.0.storage()?;
            for _ in 0..kernel.moments {
                made.add_state(parameter.shape(), F32)?;
            }
        }
        made.add_state(&[], I32).map(|()| made)
    }
}

impl Optimizer {
    fn add_state(&mut self, shape: &[u32], dtype: super::DType) -> Result<()> {
        let zeros = self.gpu.zeros(u64::from(super::shape::count(shape)) * 4, None)?;
        self.state.push(Tensor::over(&self.gpu, zeros, shape, dtype)?);
        Ok(())
    }

    /// The learning rate.
    pub fn rate(&self) -> f64 {
        self.rate.get()
    }

    /// It holds for all later steps, those of a sequence too. A recorded body cannot set it.
    pub fn set_rate(&self, rate: f64) -> Result<()> {
        check("rate", rate, false)?;
        if self.gpu.is_rehearsing() {
            return Ok(());
        }
        // Each replay would undo any later one.
        self.gpu.refuse_while_recording("setting an optimizer's rate")?;
        self.stored_rate.assign(rate.into(), None).map(|()| self.rate.set(rate))
    }

    /// Each parameter's running means, and then the int32 count of steps. To resume, `assign` saved ones to them.
    pub fn state(&self) -> &[Tensor] {
        &self.state
    }

    /// `gradients` has one for each parameter.
    pub fn step(&self, gradients: &[Tensor]) -> Result<()> {
        self.gpu.alive().and(refuse("an optimizer's step"))?;
        let (count, given) = (self.parameters.len(), gradients.len());
        if given != count {
            bail!(InvalidArgument, "there are {count} parameters, and {given} gradients.");
        }
        // A gradient may read a parameter that is about to change, or be one.
        let mut slopes = Vec::new();
        for (parameter, gradient) in self.parameters.iter().zip(gradients) {
            let slope = gradient.on(&self.gpu)?;
            if slope.shape() != parameter.shape() {
                let shape = Listed(parameter.shape());
                bail!(
                    InvalidArgument,
                    "{gradient:?} cannot be the gradient of a parameter of shape {shape}."
                );
            }
            slope.settle_arithmetic()?;
            slopes.push(slope.snapshot()?);
        }
        let (scale, steps) = (self.scale(&slopes)?, &self.state[self.state.len() - 1].0);
        steps.assign((&steps.with(Op::Add, 1.0)?).into(), None)?;
        let mut state = self.state.iter();
        for (Tensor(parameter), slope) in self.parameters.iter().zip(&slopes) {
            let mut buffers = vec![parameter.writable()?];
            for moment in state.by_ref().take(self.kernel.moments) {
                buffers.push(moment.0.writable()?);
            }
            buffers.iter().try_for_each(|buffer| buffer.tell_watchers())?;
            if parameter.count() > 0 {
                let kernel = Descent { count: parameter.count(), ..self.kernel };
                let reads = [slope.read_as(F32), scale.read(), self.stored_rate.read(), steps.read_as(F32)];
                let mut launch = Launch::new(&kernel, &reads, &[])?;
                launch.updated = &buffers[1..];
                launch.run(Output { buffer: &buffers[0], dtype: F32, overwritten: false, kept: None })?;
            }
        }
        Ok(())
    }

    /// What clipping multiplies the gradients by.
    fn scale(&self, slopes: &[Value]) -> Result<Value> {
        let (Some(most), false) = (self.clip_norm, slopes.is_empty()) else {
            return Value::ones(&self.gpu, &[], F32);
        };
        let mut scale = Term(0);
        let values = with_terms(slopes.into(), &mut || {
            // The squares of gradients of one size are added in the kernel that sums them.
            let (mut total, mut taken) = (number(0.0), vec![false; slopes.len()]);
            for first in 0..slopes.len() {
                let (size, mut squares) = (slopes[first].count(), None);
                let alike = (first..slopes.len()).filter(|at| slopes[*at].count() == size);
                for at in alike.filter(|at| !core::mem::replace(&mut taken[*at], true)).take(7) {
                    let square = Term(at).shaped(&[size]).cast(F32).square();
                    squares = Some(squares.map_or(square, |squares| square + squares));
                }
                total = squares.map_or(total, |squares: Term| total + squares.sum(0));
            }
            scale = (number(most as f32) / (total.sqrt() + 1e-6)).minimum(1.0).settled();
        });
        Ok(values?.swap_remove(scale.0))
    }
}
