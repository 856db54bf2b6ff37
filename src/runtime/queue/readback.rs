//! Reads: a copy to a staging buffer in the batch, one wait, and one copy out of the mapping.

use alloc::rc::Rc;

use js_sys::Uint8Array;

use super::Waits;
use crate::runtime::buffers::Block;
use crate::runtime::device::sys;
use crate::runtime::range::whole_words;
use crate::runtime::timeline::Failure;
use sluice_base::prelude::*;
use sluice_error::{Error, Result};

/// The mapped bytes, which are gone when the call returns, or why there are none.
pub(crate) type Mapped<'a> = core::result::Result<&'a Uint8Array, &'a Rc<Failure>>;
/// Takes the bytes. If it returns a failure, `sync()` reports that.
pub(crate) type Landing = Box<dyn FnOnce(Mapped<'_>) -> core::result::Result<(), Rc<Failure>>>;

/// A read whose copy is in a batch.
pub(super) struct Read {
    /// None for an empty read, which only keeps its place in the order.
    pub staging: Option<Rc<Block>>,
    /// Where the wanted bytes start in the staging block, as the copy starts at a whole word.
    pub skip: u64,
    pub size: u64,
    pub landing: Landing,
}

impl Read {
    /// Its copy has been submitted.
    pub fn start(self, waits: &Rc<Waits>) {
        let mapping =
            self.staging.as_ref().map(|staging| waits.map(staging, whole_words(self.skip + self.size)));
        let (waiting, landing) = (waits.clone(), waits.clone());
        let wait = async move {
            if let Some(mapping) = mapping
                && let Err(thrown) = waiting.device.hurry(mapping).await
            {
                return Err(waiting.diagnose("reading a buffer", &thrown).await);
            }
            Ok(())
        };
        waits.timeline.after(wait, move |mapped| self.finish(&landing, mapped));
    }

    pub fn abandon(self, error: &Error) {
        let _ = (self.landing)(Err(&Failure::new(error.clone())));
    }

    fn finish(self, waits: &Waits, mapping: Result<()>) {
        if let Err(error) = waits.device.alive() {
            return self.abandon(&error);
        }
        let Self { staging, skip, size, landing } = self;
        let view = mapping.and_then(|()| match &staging {
            Some(staging) => (staging.raw.get_mapped_range(0.0, whole_words(skip + size) as f64))
                .and_then(|range| sys::view(&range, skip, size))
                .map_err(|thrown| sys::gpu_error("reading a buffer", &thrown)),
            None => Ok(Uint8Array::new_with_length(0)),
        });
        let spoiled = staging.as_ref().and_then(|staging| staging.tracker.contents.take().failure);
        let bytes = match spoiled {
            Some(failure) => Err(failure),
            None => view.map_err(Failure::new),
        };
        let landed = landing(bytes.as_ref());
        if let Some(staging) = staging {
            if bytes.is_ok() && staging.raw.unmap().is_ok() {
                waits.heap.release(staging);
            } else {
                waits.heap.retire(staging);
            }
        }
        if let Err(failure) = landed {
            waits.heap.note_failure(&failure);
        }
    }
}
