//! A URL, a response, a blob, a stream or bytes, as one run of chunks that stay on the JS heap.

use wasm_bindgen::prelude::*;

use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::HostBytes;
use sluice_error::{Error, Result, bail, error};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch)]
    fn fetch(url: &str, options: &JsValue) -> Thrown<JsValue>;

    type Request;
    #[wasm_bindgen(constructor, catch)]
    fn new(url: &str) -> Thrown<Request>;

    #[wasm_bindgen(js_name = URL)]
    type Url;
    #[wasm_bindgen(constructor, catch, js_class = "URL")]
    fn new(url: &JsValue, base: &JsValue) -> Thrown<Url>;
}

/// Dropping it cancels what is left of its stream.
pub(super) struct Source {
    /// Empty if it has none.
    url: String,
    /// The URL has yet to be fetched.
    unfetched: bool,
    signal: JsValue,
    /// None once the stream has ended, or if there is no stream.
    reader: Option<JsValue>,
    /// What [`Self::head`] has gathered.
    head: HostBytes,
    /// What is left of the latest chunk.
    rest: HostBytes,
    /// Its size in bytes, where that is certain before it is read.
    pub size: Option<u64>,
}

impl Source {
    /// Kinds are told apart by what they can do, which holds across realms.
    pub fn new(value: &JsValue, signal: &JsValue) -> Result<Self> {
        let (url, head, signal) = (String::new(), HostBytes::zeros(0)?, signal.clone());
        let mut source =
            Self { url, unfetched: false, signal, reader: None, rest: head.clone(), head, size: None };
        if let Some(bytes) = HostBytes::try_of(value)? {
            (source.size, source.rest) = (Some(bytes.len()), bytes);
        } else if let Some(url) = value.as_string().or_else(|| sys::get(value, "href").as_string()) {
            (source.url, source.unfetched) = (url, true);
        } else if sys::get(value, "ok").as_bool().is_some() {
            source.url = sys::get(value, "url").as_string().unwrap_or_default();
            source.read_response(value)?;
        } else if let Ok(stream) = sys::call(value, "stream", &[]) {
            source.size = sys::get(value, "size").as_f64().map(|size| size as u64);
            source.read_stream(&stream)?;
        } else if sys::get(value, "getReader").is_function() {
            source.read_stream(value)?;
        } else {
            let found = sys::describe(value);
            bail!(
                InvalidArgument,
                "source must be a URL, a Response, a Blob, a ReadableStream or bytes, not {found}."
            );
        }
        Ok(source)
    }

    /// The file at `name`, relative to this one as it was asked for: hubs redirect each file to an
    /// address of its own.
    pub fn beside(&self, name: &JsValue) -> Thrown<Self> {
        let base = Request::new(&self.url).ok().filter(|_| !self.url.is_empty());
        match base.and_then(|base| Url::new(name, &sys::get(&base, "url")).ok()) {
            Some(url) => Ok(Self::new(&url, &self.signal)?),
            None => Err(self.blame(error!(
                Format,
                "not safetensors, but an index whose shard {} cannot be found. Load an index by its URL.",
                sys::describe(name)
            ))),
        }
    }

    /// The error, with the file that it is about.
    pub fn blame(&self, error: Error) -> JsValue {
        self.about(&error).into()
    }

    fn about(&self, error: &Error) -> Error {
        let name = if self.url.is_empty() || self.url.starts_with("data:") { "the file" } else { &self.url };
        error.about(format_args!("cannot load {name}"))
    }

    /// Must come before any read.
    pub async fn open(&mut self) -> Thrown<()> {
        if self.unfetched {
            let response =
                sys::settle(fetch(&self.url, &sys::object(&[("signal", self.signal.clone())]))).await;
            let failed =
                |thrown| self.blame(error!(InvalidArgument, "the request failed: {}", sys::message(&thrown)));
            self.read_response(&response.map_err(failed)?)?;
        }
        Ok(())
    }

    fn read_response(&mut self, response: &JsValue) -> Result<()> {
        let body = sys::get(response, "body");
        if sys::get(response, "bodyUsed").is_truthy() {
            return Err(self.about(&error!(InvalidState, "the response's body has been read already.")));
        } else if body.is_object() {
            self.read_stream(&body)?;
        }
        if !sys::get(response, "ok").is_truthy() {
            let status = sys::message(&sys::get(response, "status"));
            return Err(
                self.about(&error!(InvalidArgument, "the server answered with HTTP status {status}."))
            );
        }
        // Content-Length counts compressed bytes. Another origin hides whether they are, and a
        // response made in JavaScript may carry the headers of another.
        let header =
            |name: &str| sys::call(&sys::get(response, "headers"), "get", &[&name.into()]).ok()?.as_string();
        if sys::get(response, "type") == "basic" && header("content-encoding").is_none() {
            self.size = header("content-length").and_then(|length| length.parse().ok());
        }
        Ok(())
    }

    fn read_stream(&mut self, stream: &JsValue) -> Result<()> {
        let locked = |thrown| error!(InvalidState, "the stream cannot be read: {}", sys::message(&thrown));
        self.reader = Some(sys::call(stream, "getReader", &[]).map_err(locked)?);
        Ok(())
    }

    /// Up to `most` more bytes, good until the next call. None at the end.
    pub async fn next(&mut self, most: u64) -> Thrown<Option<HostBytes>> {
        while self.rest.len() == 0 {
            let Some(reader) = &self.reader else { return Ok(None) };
            let read =
                sys::settle(sys::call(reader, "read", &[])).await.map_err(|thrown| self.broken(thrown))?;
            if sys::get(&read, "done").is_truthy() {
                self.close();
            } else {
                self.rest = HostBytes::of(&sys::get(&read, "value"), "a chunk of the stream")?;
            }
        }
        let (rest, size) = (&self.rest, most.min(self.rest.len()));
        let taken = rest.slice(0, size);
        self.rest = rest.slice(size, rest.len() - size);
        Ok(Some(taken))
    }

    /// The first `size` bytes, or all of a shorter file, in an unshared array. Sizes may only rise.
    pub async fn head(&mut self, size: u64) -> Thrown<HostBytes> {
        let size = size.min(self.size.unwrap_or(size)).max(self.head.len());
        let (room, mut filled, mut piece) = (HostBytes::zeros(size)?, 0, Some(self.head.clone()));
        while let Some(bytes) = piece {
            bytes.copy_into(&room.slice(filled, bytes.len()))?;
            filled += bytes.len();
            piece = if filled < size { self.next(size - filled).await? } else { None };
        }
        self.head = room.slice(0, filled);
        Ok(self.head.clone())
    }

    /// A network failure is a `TypeError`. Anything else is the user's own, and passes unchanged.
    fn broken(&self, thrown: JsValue) -> JsValue {
        if self.url.is_empty() || sys::class_name(&thrown) != "TypeError" {
            return thrown;
        }
        self.blame(error!(Format, "truncated: the download broke off: {}", sys::message(&thrown)))
    }

    fn close(&mut self) {
        if let Some(reader) = self.reader.take() {
            drop(sys::settle(sys::call(&reader, "cancel", &[&sys::get(&self.signal, "reason")])));
            let _ = sys::call(&reader, "releaseLock", &[]);
        }
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        self.close();
    }
}
