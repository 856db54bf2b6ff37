//! A URL, a path, a request, a response, a blob, a stream or bytes, as one run of chunks that stay on
//! the JS heap.

use wasm_bindgen::prelude::*;

use super::address::Url;
use super::fetch::{Fetcher, check_status, explain, header, is_request, is_response, unreadable, url_of};
use super::kind::TELLING_BYTES;
use super::secrets::{end_of, without_secrets};
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::HostBytes;
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail, error};

/// Dropping it cancels what is left of its stream.
pub(crate) struct Source {
    pub(super) fetcher: Fetcher,
    /// For errors. Empty if it has none.
    pub(super) name: String,
    /// The URL or path that [`Self::open`] has yet to ask for.
    unopened: Option<String>,
    /// The `Request` that it was given as, or undefined.
    request: JsValue,
    /// Where it was asked for, and where it was found in the end.
    asked: Option<Url>,
    found: Option<Url>,
    /// None once the stream has ended, or if there is no stream.
    reader: Option<JsValue>,
    /// What [`Self::head`] has gathered.
    head: HostBytes,
    /// What is left of the latest chunk.
    rest: HostBytes,
    /// Its size in bytes, where that is certain before it is read.
    pub(super) size: Option<u64>,
}

impl Source {
    fn empty(fetcher: &Fetcher) -> Result<Self> {
        let nothing = HostBytes::zeros(0)?;
        Ok(Self {
            fetcher: fetcher.clone(),
            name: String::new(),
            unopened: None,
            request: JsValue::UNDEFINED,
            asked: None,
            found: None,
            reader: None,
            head: nothing.clone(),
            rest: nothing,
            size: None,
        })
    }

    /// Kinds are told apart by what they can do, which holds across realms.
    pub(super) fn new(value: &JsValue, fetcher: &Fetcher) -> Result<Self> {
        let mut source = Self::empty(fetcher)?;
        if let Some(bytes) = HostBytes::try_of(value)? {
            (source.size, source.rest) = (Some(bytes.len()), bytes);
        } else if let Some(text) = value.as_string().or_else(|| sys::get(value, "href").as_string()) {
            source.locate(text)?;
        } else if is_response(value) {
            if let Some(url) = url_of(value) {
                source.place(url);
            }
            source.read_response(value, true).map_err(|error| source.about(&error))?;
        } else if is_request(value) {
            source.locate(sys::message(&sys::get(value, "url")))?;
            source.request = value.clone();
        } else if sys::get(value, "getReader").is_function() {
            source.read_stream(value)?;
        } else if !source.read_blob(value)? {
            bail!(
                InvalidArgument,
                "source must be a URL, a path, a Request, a Response, a Blob, a ReadableStream or bytes, not {}.",
                sys::describe(value)
            );
        }
        Ok(source)
    }

    fn locate(&mut self, text: String) -> Result<()> {
        match Url::parse(&text) {
            Some(url) => self.unopened = Some(self.place(url)),
            // It is not quoted, as there is no telling which part is secret.
            None if end_of(&text, "://").is_some() => bail!(InvalidArgument, "source is not a valid URL."),
            None => (self.name, self.unopened) = (without_secrets(&text), Some(text)),
        }
        Ok(())
    }

    /// Gives the URL's text.
    fn place(&mut self, url: Url) -> String {
        let href = self.asked.insert(url).href();
        self.name = if href.starts_with("data:") { String::new() } else { without_secrets(&href) };
        href
    }

    /// The last part of its URL or path, as a URL spells it.
    pub(super) fn file_name(&self) -> String {
        let path = self.asked.as_ref().and_then(|url| sys::get(url, "pathname").as_string());
        path.unwrap_or_default().split('/').next_back().unwrap_or_default().into()
    }

    /// The error, with the file that it is about.
    pub(super) fn blame(&self, error: Error) -> JsValue {
        self.about(&error).into()
    }

    fn about(&self, error: &Error) -> Error {
        error
            .about(format_args!("cannot load {}", if self.name.is_empty() { "the file" } else { &self.name }))
    }

    /// Must come before any read.
    pub(super) async fn open(&mut self) -> Thrown<()> {
        if let Some(location) = self.unopened.take() {
            let request = self.request.clone();
            let input = if request.is_undefined() { JsValue::from(&location) } else { request.clone() };
            self.ask(&location, &input, &request, true).await.map_err(|error| self.blame(error))?;
        }
        Ok(())
    }

    /// Gives false if what came is a web page.
    async fn ask(
        &mut self,
        location: &str,
        input: &JsValue,
        request: &JsValue,
        trusted: bool,
    ) -> Result<bool> {
        if self.asked.as_ref().is_none_or(Url::is_file) {
            let file = self.fetcher.file(location).await?;
            if self.read_blob(&file)? {
                self.asked = url_of(&file);
                return Ok(true);
            }
        }
        let response = self.fetcher.response(input, request, trusted).await?;
        self.read_response(&response, trusted)?;
        Ok(!header(&response, "content-type").is_some_and(|kind| kind.starts_with("text/html")))
    }

    /// Opens the file `name`, which this one refers to.
    ///
    /// A hub redirects each file to an address of its own, so it is sought where this one was asked for.
    /// But a link may redirect only this one, so it is then sought where this one was found.
    pub(super) async fn beside(&self, name: &str) -> Thrown<Self> {
        let (mut tried, mut failure, mut page) = (Vec::new(), None::<(String, Error)>, None);
        for url in self.asked.iter().chain(&self.found).flat_map(|base| base.neighbours(name)) {
            // The user chose who gets the headers. A file must not be able to send them elsewhere.
            let trusted = self.asked.as_ref().is_some_and(|asked| asked.shares_origin_with(&url));
            let mut source = Self::empty(&self.fetcher)?;
            let href = source.place(url);
            if tried.contains(&href) {
                continue;
            }
            match (source.ask(&href, &JsValue::from(&href), &self.request, trusted).await, &mut failure) {
                (Ok(true), _) => return Ok(source),
                // Many sites answer any path with a page. But it may be the file, with the wrong type.
                (Ok(false), _) => page = page.or(Some(source)),
                (Err(error), None) => failure = Some((source.name.clone(), source.about(&error))),
                (Err(error), Some((last, all))) if *last != source.name => {
                    *all = error!(InvalidArgument, "{all} And {}", source.about(&error));
                    last.clone_from(&source.name);
                }
                (Err(_), Some(_)) => {}
            }
            tried.push(href);
        }
        page.ok_or_else(|| match failure {
            Some((_, all)) => all.into(),
            None => self.blame(error!(
                Format,
                "it names the file \"{}\", which cannot be found from there. Load it by its URL or path, \
                 with that file beside it.",
                without_secrets(name)
            )),
        })
    }

    fn read_response(&mut self, response: &JsValue, trusted: bool) -> Result<()> {
        let body = sys::get(response, "body");
        if sys::get(response, "bodyUsed").is_truthy() {
            bail!(InvalidState, "the response's body has been read already.");
        } else if body.is_object() {
            self.read_stream(&body)?;
        }
        check_status(response, trusted)?;
        self.found = url_of(response);
        // Content-Length counts compressed bytes. Another origin hides whether they are, and a
        // response made in JavaScript may carry the headers of another.
        if sys::get(response, "type") == "basic" && header(response, "content-encoding").is_none() {
            self.size = header(response, "content-length").and_then(|length| length.parse().ok());
        }
        Ok(())
    }

    /// False if it is no blob.
    fn read_blob(&mut self, blob: &JsValue) -> Result<bool> {
        let Ok(stream) = sys::call(blob, "stream", &[]) else { return Ok(false) };
        self.size = sys::get(blob, "size").as_f64().map(|size| size as u64);
        self.read_stream(&stream).map(|()| true)
    }

    fn read_stream(&mut self, stream: &JsValue) -> Result<()> {
        let locked = |thrown| error!(InvalidState, "the stream cannot be read: {}", sys::message(&thrown));
        self.reader = Some(sys::call(stream, "getReader", &[]).map_err(locked)?);
        Ok(())
    }

    /// Up to `most` more bytes, good until the next call. None at the end. It starts at the file's
    /// first byte, whatever [`Self::head`] has seen.
    pub(super) async fn next(&mut self, most: u64) -> Thrown<Option<HostBytes>> {
        if self.head.len() > 0 { Ok(Some(take(&mut self.head, most))) } else { self.pull(most).await }
    }

    async fn pull(&mut self, most: u64) -> Thrown<Option<HostBytes>> {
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
        Ok(Some(take(&mut self.rest, most)))
    }

    /// The first `size` bytes, or all of a shorter file, in an unshared array. It is for before
    /// [`Self::next`]. Each call copies them, so a caller that asks again should double the size.
    pub(super) async fn head(&mut self, size: u64) -> Thrown<HostBytes> {
        let mut room = self.head.clone();
        while self.head.len() < size {
            let filled = self.head.len();
            let Some(piece) = self.pull(size - filled).await? else { break };
            let reached = filled + piece.len();
            // Room grows with what has come, and not with what a header promises.
            if reached > room.len() {
                room = HostBytes::zeros(size.min(2 * reached))?;
                self.head.copy_into(&room.slice(0, filled))?;
            }
            piece.copy_into(&room.slice(filled, piece.len()))?;
            self.head = room.slice(0, reached);
        }
        Ok(self.head.slice(0, size.min(self.head.len())))
    }

    /// The bytes that tell what kind of file it is, in our memory.
    pub(super) async fn start(&mut self) -> Thrown<Vec<u8>> {
        let head = self.head(TELLING_BYTES).await?;
        let mut start = vec![0; head.len() as usize];
        head.copy_to(&mut start)?;
        Ok(start)
    }

    /// A network failure is a `TypeError`. Anything else, unless it is of a file, is the user's own,
    /// and passes unchanged.
    fn broken(&self, thrown: JsValue) -> JsValue {
        match &self.asked {
            Some(url) if url.is_file() => self.blame(unreadable(&thrown)),
            Some(_) if sys::class_name(&thrown) == "TypeError" => {
                self.blame(error!(Format, "truncated: the download broke off: {}.", explain(&thrown)))
            }
            _ => thrown,
        }
    }

    fn close(&mut self) {
        if let Some(reader) = self.reader.take() {
            drop(sys::settle(sys::call(&reader, "cancel", &[&sys::get(&self.fetcher.signal, "reason")])));
            let _ = sys::call(&reader, "releaseLock", &[]);
        }
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        self.close();
    }
}

/// Cuts up to `most` bytes off the front.
fn take(bytes: &mut HostBytes, most: u64) -> HostBytes {
    let size = most.min(bytes.len());
    let taken = bytes.slice(0, size);
    *bytes = bytes.slice(size, bytes.len() - size);
    taken
}
