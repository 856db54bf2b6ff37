//! The calls behind `Sequence`.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::arguments;
use super::objects::{Object, id_of};
use super::promises::{or_rejection, promise_done};
use super::tensors::TensorObject;
use super::{Js, WebGpuContext};
use crate::runtime::memory::HostBytes;
use crate::runtime::{Sequence, Status};
use sluice_error::Result;

pub(super) struct SequenceObject {
    sequence: Sequence,
    /// The tensors that its body made and returned, which are disposed with it.
    pub results: RefCell<Vec<u64>>,
}

impl WebGpuContext {
    fn sequence(&self, id: f64) -> Result<Sequence> {
        Ok(self.this::<Rc<SequenceObject>>(id)?.sequence.clone())
    }

    /// Ends a body: its tensors are disposed or, if returned, computed. Its buffers stay.
    fn finish_body(&self, object: &SequenceObject, result: &JsValue, made: &[u64]) -> Result<()> {
        for id in self.keep_returned(result, made.into(), |object| matches!(object, Object::Tensor(_)))? {
            let Some(TensorObject { tensor, .. }) = self.find(id as f64) else {
                self.note_in_scope(id);
                continue;
            };
            tensor.storage()?.await_first_submit();
            object.results.borrow_mut().push(id);
        }
        Ok(())
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Records `body`, which gets the sequence's id, and gives what it returned.
    pub fn record(&self, body: &JsValue) -> Js<JsValue> {
        let (mut id, mut made) = (0.0, Vec::new());
        let recorded = self.0.context.live_gpu()?.record(|sequence| {
            let object = Rc::new(SequenceObject { sequence: sequence.clone(), results: RefCell::default() });
            id = self.add(object.clone());
            let result;
            (result, made) = self.watch_body("record()", body, &id.into())?;
            self.finish_body(&object, &result, &made)?;
            Ok::<_, JsValue>(result)
        });
        if recorded.is_err() {
            made.into_iter().chain([id as u64]).for_each(|id| self.remove(id, true));
        }
        Ok(recorded?.1)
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
        let (target, sequence) = (HostBytes::of(target, "target")?, self.sequence(id)?);
        let source = self.storage(id_of(source).unwrap_or(0.0), source, "source")?;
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
