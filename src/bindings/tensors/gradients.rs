//! Gradients and optimisers. Tensors cross in flat lists, and `js/gradients.ts` gives them their structure.

use alloc::rc::Rc;
use core::cell::Cell;

use js_sys::Array;
use wasm_bindgen::prelude::*;

use super::arguments::Reader;
use crate::bindings::arguments::{list, number, optional, read_properties};
use crate::bindings::scopes::run_body;
use crate::bindings::{Js, WebGpuContext};
use crate::ownership::Ids;
use crate::runtime::access::item;
use crate::runtime::device::sys;
use crate::tensor::autograd::{self, Checkpoint, Level};
use crate::tensor::{AdamWOptions, Optimizer, SgdOptions, Tensor};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, error};

thread_local! {
    /// What a user's function threw, while an error stands for it in Rust.
    static THROWN: Cell<Option<JsValue>> = const { Cell::new(None) };
}

fn rethrown(error: Error) -> JsValue {
    THROWN.take().unwrap_or_else(|| error.into())
}

fn setting(value: &JsValue, name: &str, default: f64) -> Result<f64> {
    optional(value).map_or(Ok(default), |value| number(value, name))
}

impl WebGpuContext {
    fn ids_for(&self, tensors: &[Tensor]) -> Array {
        let ids = Array::new();
        tensors.iter().for_each(|tensor| _ = ids.push(&self.add(tensor.clone()).into()));
        ids
    }

    /// Calls half of a custom gradient with the ids of `tensors`. It gives a list, with gaps.
    fn call_back(&self, function: &JsValue, tensors: &[Tensor]) -> Result<Vec<Option<Tensor>>> {
        let outcome = run_body("customGrad()", function, &self.ids_for(tensors));
        let (given, _) =
            outcome.map_err(|thrown| THROWN.set(Some(thrown))).map_err(|()| error!(InvalidState, ""))?;
        let mut tensors = Vec::new();
        for value in list(&given, "", u32::MAX)? {
            tensors.push(
                optional(&value).map(|value| self.argument(value, "what customGrad() gives")).transpose()?,
            );
        }
        Ok(tensors)
    }

    fn make_optimizer(&self, parameters: &JsValue, settings: &JsValue, is_adam: bool) -> Result<Optimizer> {
        let (parameters, context) = (Reader(self).tensors(parameters, "params")?, &self.0.context);
        let names = ["rate", "weightDecay", "clipNorm", if is_adam { "betas" } else { "momentum" }, "eps"];
        let mut found = [JsValue::UNDEFINED; 5];
        if !settings.is_undefined() {
            read_properties(settings, &names[..4 + usize::from(is_adam)], &mut found)?;
        }
        let [rate, decay, clip, kept, eps] = &found;
        let usual = AdamWOptions::default();
        let rate = setting(rate, "rate", usual.rate)?;
        let weight_decay = setting(decay, "weightDecay", if is_adam { usual.weight_decay } else { 0.0 })?;
        let clip_norm = optional(clip).map(|clip| number(clip, "clipNorm")).transpose()?;
        if !is_adam {
            let momentum = setting(kept, "momentum", 0.0)?;
            return context.sgd(&parameters, &SgdOptions { rate, momentum, weight_decay, clip_norm });
        }
        let betas = super::arguments::two_numbers(kept, "betas")?.unwrap_or(usual.betas);
        let eps = setting(eps, "eps", usual.eps)?;
        context.adam_w(&parameters, &AdamWOptions { rate, betas, eps, weight_decay, clip_norm })
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Calls `body` with the ids of stand-ins for `parameters`, and gives those of the gradients of its loss. It must
    /// run in a scope, which frees whatever is left.
    pub fn differentiate(&self, parameters: &JsValue, body: &JsValue) -> Js<Array> {
        let (objects, gpu) = (&self.0.objects, self.0.context.live_gpu()?);
        let level = Level::begin(&gpu, &Reader(self).tensors(parameters, "params")?)?;
        let (outcome, made) = objects.watch(|| run_body("grad()", body, &self.ids_for(&level.parameters)));
        objects.give_to_body(&made);
        let (result, returned) = outcome?;
        let loss =
            self.argument(&if sys::is_array(&result) { item(&result, 0)? } else { result }, "the loss")?;
        if !level.calls_back() {
            self.settle_scope(objects.end_scope(made, &returned, &self.freeing()))?;
        }
        Ok(self.ids_for(&level.gradients(&loss).map_err(rethrown)?))
    }

    /// A scope whose temporaries the tape does not keep either.
    pub fn checkpoint(&self, body: &JsValue) -> Js<JsValue> {
        let _open = Checkpoint::begin();
        self.scope(body)
    }

    /// The id of the output of `forward`, or 0 if no gradient is being taken, and the caller is to call that itself.
    #[wasm_bindgen(js_name = customGrad)]
    pub fn custom_grad(&self, inputs: &JsValue, forward: &JsValue, backward: JsValue) -> Js<f64> {
        if !autograd::is_on() {
            return Ok(0.0);
        }
        let this = self.clone();
        let backward = move |given: &[Tensor]| {
            let (slopes, made) = this.0.objects.watch(|| this.call_back(&backward, given));
            this.0.objects.end_scope(made, &Ids::default(), &this.freeing());
            slopes
        };
        let forward = |given: &[Tensor]| {
            let output = self.call_back(forward, given)?.pop().flatten();
            output.ok_or_else(|| error!(InvalidArgument, "the forward of customGrad() must give a Tensor."))
        };
        let output = autograd::custom(&Reader(self).tensors(inputs, "inputs")?, &forward, Box::new(backward));
        Ok(self.add(output.map_err(rethrown)?))
    }

    /// The ids of a new optimizer's state, and then its own.
    pub fn optimizer(&self, parameters: &JsValue, settings: &JsValue, is_adam: bool) -> Js<Array> {
        let optimizer = self.make_optimizer(parameters, settings, is_adam)?;
        let ids = self.ids_for(optimizer.state());
        ids.push(&self.add(Rc::new(optimizer)).into());
        Ok(ids)
    }

    /// Takes a step.
    #[wasm_bindgen(js_name = optimizerStep)]
    pub fn optimizer_step(&self, id: f64, gradients: &JsValue) -> Js<()> {
        Ok(self.this::<Rc<Optimizer>>(id)?.step(&Reader(self).tensors(gradients, "grads")?)?)
    }

    /// Gives its rate, after setting that if it `sets`.
    #[wasm_bindgen(js_name = optimizerRate)]
    pub fn optimizer_rate(&self, id: f64, sets: bool, rate: &JsValue) -> Js<f64> {
        let optimizer = self.this::<Rc<Optimizer>>(id)?;
        if sets {
            optimizer.set_rate(number(rate, "rate")?)?;
        }
        Ok(optimizer.rate())
    }
}
