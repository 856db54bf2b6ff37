//! What a Rust program calls to take gradients, and functions with a gradient of the user's own.

use super::backward::{Checkpoint, Level};
use super::rules::Rule;
use super::step::{Backward, Step};
use super::tape::{follows, note};
use super::terms::{G, Term};
use crate::runtime::Context;
use crate::tensor::DType::F32;
use crate::tensor::Tensor;
use crate::tensor::shape::Listed;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

impl Context {
    /// The loss that `function` gives, and its float32 gradient for each of `parameters`. The function must use the
    /// tensors that it is given: any others are constants.
    pub fn value_and_grad(
        &self,
        parameters: &[Tensor],
        function: impl FnOnce(&[Tensor]) -> Result<Tensor>,
    ) -> Result<(Tensor, Vec<Tensor>)> {
        let level = Level::begin(&self.live_gpu()?, parameters)?;
        let loss = function(&level.parameters)?;
        loss.realize()?;
        level.gradients(&loss).map(|gradients| (loss, gradients))
    }

    /// Only the gradients of [`Self::value_and_grad`].
    pub fn grad(
        &self,
        parameters: &[Tensor],
        function: impl FnOnce(&[Tensor]) -> Result<Tensor>,
    ) -> Result<Vec<Tensor>> {
        Ok(self.value_and_grad(parameters, function)?.1)
    }

    /// Runs `body`. A gradient computes what it makes on the way again, instead of keeping that.
    pub fn checkpoint<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let _open = Checkpoint::begin();
        body()
    }

    /// Runs `forward`, whose gradient is `backward(gradient of the output, inputs, output)`. That gives one for
    /// each input, or None for those that need none.
    pub fn custom_grad(
        &self,
        inputs: &[Tensor],
        forward: impl Fn(&[Tensor]) -> Result<Tensor>,
        backward: impl Fn(&Tensor, &[Tensor], &Tensor) -> Result<Vec<Option<Tensor>>> + 'static,
    ) -> Result<Tensor> {
        custom(inputs, &forward, Box::new(move |given| backward(&given[0], &given[2..], &given[1])))
    }
}

pub fn custom(
    inputs: &[Tensor],
    forward: &dyn Fn(&[Tensor]) -> Result<Tensor>,
    backward: Box<Backward>,
) -> Result<Tensor> {
    let (mut values, mut own) = (Vec::new(), Vec::new());
    for input in inputs {
        own.push(if follows(&input.0) { input.detach()? } else { input.clone() });
        values.push(&input.0);
    }
    let output = forward(&own)?;
    if follows(&output.0) {
        bail!(
            InvalidArgument,
            "the forward of customGrad() uses a tensor that needs a gradient. Pass it as an input."
        );
    }
    let output = output.detach()?;
    note(Step::Custom(backward), &values, &output.0, 0).map(|()| output)
}

impl Rule<'_> {
    pub fn custom(&mut self, backward: &Backward) {
        let slopes = core::cell::RefCell::new(Vec::new());
        G.then(&|slope| {
            let mut given = Vec::new();
            for term in 0..self.inputs.len() + 2 {
                given.push(Tensor::publish(Term(term).value().snapshot()?)?);
            }
            slopes.replace(backward(&given)?);
            Ok(slope.clone())
        });
        for at in 0..self.inputs.len() {
            if self.wants(at) {
                let shape = self.shape(at);
                let slope = G.then(&|any| match slopes.borrow().get(at) {
                    Some(Some(slope)) if slope.shape() == shape => slope.on(any.gpu())?.cast(F32)?.snapshot(),
                    _ => bail!(
                        InvalidArgument,
                        "the backward of customGrad() must give tensor {at} of its inputs a gradient of shape {}.",
                        Listed(shape)
                    ),
                });
                self.give(at, slope);
            }
        }
    }
}
