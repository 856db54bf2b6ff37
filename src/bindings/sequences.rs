//! The calls behind `Sequence`, and `prepare()`, which records as they do.

use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::arguments;
use super::objects::id_of;
use super::promises::{or_rejection, promise_done};
use super::scopes::run_body;
use super::{Js, WebGpuContext};
use crate::runtime::device::sys;
use crate::runtime::memory::HostBytes;
use crate::runtime::{Sequence, Status};
use crate::tensor::{Tensor, prepare, record};
use sluice_base::prelude::*;
use sluice_error::{Result, error};

impl WebGpuContext {
    fn sequence(&self, id: f64) -> Result<Sequence> {
        self.this(id)
    }

    fn rehearse(&self, body: &JsValue, settings: &JsValue) -> Js<Promise> {
        let [tune] = arguments::options(settings, ["tune"])?;
        let (tune, gpu) = (arguments::flag(&tune, "tune", false)?, self.0.context.live_gpu()?);
        let refusal = || error!(InvalidArgument, "the body of prepare() must be synchronous.");
        // If it were called, what follows its first await would run in earnest.
        if sys::class_name(body) == "AsyncFunction" {
            return Err(refusal().into());
        }
        let (objects, mut made, mut thrown) = (&self.0.objects, Vec::new(), None);
        let preparing = prepare(&gpu, tune, &mut || {
            let outcome;
            (outcome, made) = objects.watch(|| run_body("prepare()", body, &JsValue::UNDEFINED));
            let (_, returned) = outcome.map_err(|error| thrown = Some(error)).map_err(|()| refusal())?;
            Ok(returned.into_iter().filter_map(|id| self.visit(id as f64, Tensor::clone)).collect())
        });
        made.into_iter().for_each(|id| objects.dispose(id, &self.freeing()));
        thrown.map_or_else(|| Ok(promise_done(preparing?)), Err)
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Records `body`, which gets the sequence's id, and gives what it returned.
    pub fn record(&self, body: &JsValue) -> Js<JsValue> {
        let (objects, mut id, mut made) = (&self.0.objects, 0.0, Vec::new());
        let recorded = record(&self.0.context.live_gpu()?, |sequence| {
            id = self.add(sequence.clone());
            let outcome;
            (outcome, made) = objects.watch(|| run_body("record()", body, &id.into()));
            let (result, returned) =
                outcome.inspect_err(|_| objects.abandon_recording(id as u64, &made, &self.freeing()))?;
            objects.end_recording(id as u64, &made, &returned, &self.freeing());
            Ok::<_, JsValue>(result)
        });
        if recorded.is_err() {
            objects.abandon_recording(id as u64, &made, &self.freeing());
        }
        Ok(recorded?.1)
    }

    /// Compiles what `body` would run.
    pub fn prepare(&self, body: &JsValue, settings: &JsValue) -> Promise {
        or_rejection(self.rehearse(body, settings))
    }

    /// Where it stands.
    #[wasm_bindgen(js_name = sequenceStatus)]
    pub fn sequence_status(&self, id: f64) -> Js<JsValue> {
        Ok(JsValue::from(match self.sequence(id)?.status() {
            Status::Recording => "recording",
            Status::Idle => "idle",
            Status::Submitted => "submitted",
            Status::Complete => "complete",
            Status::Failed => "failed",
        }))
    }

    /// Records a download.
    #[wasm_bindgen(js_name = sequenceDownload)]
    pub fn sequence_download(&self, id: f64, source: &JsValue, target: &JsValue, offset: &JsValue) -> Js<()> {
        let source_id = id_of(source).unwrap_or(0.0);
        self.debug_download(source_id, target);
        let (target, sequence) = (HostBytes::of(target, "target")?, self.sequence(id)?);
        let source = self.storage(source_id, source, "source")?;
        Ok(sequence.download(&source, arguments::offset(offset, "offset")?, target)?)
    }

    /// Adds it to the batch.
    #[wasm_bindgen(js_name = sequenceSubmit)]
    pub fn sequence_submit(&self, id: f64) -> Js<()> {
        Ok(self.sequence(id)?.submit()?)
    }

    /// Waits for its submits.
    #[wasm_bindgen(js_name = sequenceWait)]
    pub fn sequence_wait(&self, id: f64) -> Promise {
        or_rejection(self.sequence(id).map(|sequence| promise_done(sequence.wait())).map_err(Into::into))
    }
}
