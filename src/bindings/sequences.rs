//! The calls behind `Sequence`.

use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::errors::{or_rejection, promise_done};
use super::numbers;
use super::objects::id_of;
use super::{Js, WebGpuContext};
use crate::runtime::memory::HostBytes;
use crate::runtime::{Sequence, Status};

#[wasm_bindgen]
impl WebGpuContext {
    /// Records `body`, which gets the sequence's id, and gives what it returned.
    pub fn record(&self, body: &JsValue) -> Js<JsValue> {
        let (mut id, mut made) = (0.0, Vec::new());
        let recorded = self.0.context.live_gpu()?.record(|sequence| {
            id = self.add(sequence.clone());
            let result;
            (result, made) = self.watch_body("record()", body, &id.into())?;
            Ok::<_, JsValue>(result)
        });
        match recorded {
            Ok((_, result)) => {
                made.into_iter().for_each(|id| self.note_in_scope(id));
                Ok(result)
            }
            Err(thrown) => {
                made.into_iter().chain([id as u64]).for_each(|id| self.remove(id, true));
                Err(thrown)
            }
        }
    }

    /// Where it stands.
    #[wasm_bindgen(js_name = sequenceStatus)]
    pub fn sequence_status(&self, id: f64) -> Js<JsValue> {
        Ok(JsValue::from(match self.this::<Sequence>(id)?.status() {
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
        let (target, sequence) = (HostBytes::of(target, "target")?, self.this::<Sequence>(id)?);
        let source = self.storage(id_of(source).unwrap_or(0.0), source, "source")?;
        Ok(sequence.download(&source, numbers::offset(offset, "offset")?, target)?)
    }

    /// Adds it to the batch.
    #[wasm_bindgen(js_name = sequenceSubmit)]
    pub fn sequence_submit(&self, id: f64) -> Js<()> {
        Ok(self.this::<Sequence>(id)?.submit()?)
    }

    /// Waits for its submits.
    #[wasm_bindgen(js_name = sequenceWait)]
    pub fn sequence_wait(&self, id: f64) -> Promise {
        or_rejection(self.this::<Sequence>(id).map(|sequence| promise_done(sequence.wait())).map_err(Into::into))
    }
}
