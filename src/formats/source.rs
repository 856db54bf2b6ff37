//! A file as one run of chunks, which stay on the JS heap. js/source/ gets them from wherever it is.

use wasm_bindgen::prelude::*;

use super::kind::TELLING_BYTES;
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::HostBytes;
use sluice_base::prelude::*;
use sluice_error::Error;

/// A `Source` of js/source/source.ts, whose methods these are. Dropping it cancels what is left of its stream.
pub(crate) struct Source(pub JsValue);

impl Source {
    async fn ask(&self, method: &str, argument: JsValue) -> Thrown<JsValue> {
        sys::settle(sys::call(&self.0, method, &[&argument])).await
    }

    pub(super) fn size(&self) -> Option<u64> {
        sys::get(&self.0, "size").as_f64().map(|size| size as u64)
    }

    pub(super) fn file_name(&self) -> String {
        sys::get(&self.0, "fileName").as_string().unwrap_or_default()
    }

    pub(super) fn blame(&self, error: Error) -> JsValue {
        sys::call(&self.0, "blame", &[&error.into()]).unwrap_or_else(|thrown| thrown)
    }

    /// Fails if the load has been aborted.
    pub(crate) fn check_wanted(&self) -> Thrown<()> {
        sys::call(&sys::get(&self.0, "transfer"), "check", &[]).map(drop)
    }

    pub(super) async fn beside(&self, name: &str) -> Thrown<Self> {
        self.ask("beside", name.into()).await.map(Self)
    }

    pub(super) async fn next(&self, most: u64) -> Thrown<Option<HostBytes>> {
        Ok(HostBytes::try_of(&self.ask("next", (most as f64).into()).await?)?)
    }

    pub(super) async fn head(&self, size: u64) -> Thrown<HostBytes> {
        Ok(HostBytes::of(&self.ask("head", (size as f64).into()).await?, "")?)
    }

    /// The bytes that tell what kind of file it is, in our memory.
    pub(super) async fn start(&self) -> Thrown<Vec<u8>> {
        Ok(self.head(TELLING_BYTES).await?.to_vec()?)
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        let _ = sys::call(&self.0, "close", &[]);
    }
}
