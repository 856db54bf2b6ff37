//! Error scopes: the only way to hear that WebGPU dropped a piece of work.
//!
//! A device has one stack of scopes, which its owner may be using too, so ours are pushed and
//! popped within one synchronous run.

use js_sys::{Array, Promise};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

use super::{Device, sys};
use sluice_base::prelude::*;
use sluice_error::{Code, Error, Result};

thread_local! {
    static FILTERS: [JsValue; 3] = ["out-of-memory", "validation", "internal"].map(JsValue::from);
}

/// How many of the filters to listen with. Only pipelines and submits raise internal errors.
#[derive(Clone, Copy)]
pub(crate) enum Filters {
    Memory = 2,
    All = 3,
}

/// What WebGPU will say of the calls made in one scope.
pub(crate) struct Verdict {
    doing: &'static str,
    /// One future for all the scopes, since making one costs as much as making a buffer.
    scopes: JsFuture,
}

impl Verdict {
    /// Of several errors, out-of-memory wins: the others follow from it.
    pub async fn heard(self) -> Result<()> {
        let mut worst: Option<Error> = None;
        let causes = self.scopes.await.map_err(|thrown| sys::gpu_error(self.doing, &thrown))?;
        for cause in causes.unchecked_ref::<Array>().iter().filter(JsValue::is_truthy) {
            let error = sys::gpu_error(self.doing, &cause);
            if worst.is_none() || error.code() == Code::OutOfMemory {
                worst = Some(error);
            }
        }
        worst.map_or(Ok(()), Err)
    }
}

impl Device {
    /// Runs `body` in error scopes. `doing` completes "WebGPU failed while …".
    pub fn scoped<T>(
        &self,
        filters: Filters,
        doing: &'static str,
        body: impl FnOnce() -> sys::Thrown<T>,
    ) -> (Result<T>, Verdict) {
        let pushed = self.push_scopes(filters);
        let value = body().map_err(|thrown| sys::gpu_error(doing, &thrown));
        (value, self.pop_scopes(pushed, doing))
    }

    fn push_scopes(&self, filters: Filters) -> usize {
        FILTERS.with(|names| {
            let names = names.iter().take(filters as usize);
            names.filter(|name| self.raw.push_error_scope(name).is_ok()).count()
        })
    }

    fn pop_scopes(&self, count: usize, doing: &'static str) -> Verdict {
        let scopes = Array::new();
        for _ in 0..count {
            scopes.push(&self.raw.pop_error_scope().unwrap_or_else(|thrown| Promise::reject(&thrown).into()));
        }
        Verdict { doing, scopes: Promise::all(&scopes).into() }
    }
}
