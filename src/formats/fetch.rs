//! Asking for a file: of a server, with the user's headers, or of the file system where there is one.

use js_sys::{Array, Function, Object, Reflect};
use wasm_bindgen::prelude::*;

use super::address::Url;
use super::secrets::without_secrets;
use crate::runtime::device::sys::{self, Thrown};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, error};

#[wasm_bindgen]
extern "C" {
    type Headers;
    #[wasm_bindgen(constructor, catch)]
    fn new(init: &JsValue) -> Thrown<Headers>;
}

/// What the files beside a `Request` take over from it. Its method, body and integrity are its alone.
const INHERITED: [&str; 5] = ["cache", "credentials", "mode", "redirect", "referrerPolicy"];
/// The most causes of a failure that are quoted. They may form a circle.
const MOST_CAUSES: usize = 4;

/// How one load gets its files. Each value but the last may be undefined.
#[derive(Clone)]
pub(crate) struct Fetcher {
    pub signal: JsValue,
    /// As [`Self::headers_of`] gives them.
    pub headers: JsValue,
    pub fetch: JsValue,
    /// `openFile` of js/platform.ts.
    pub open_file: JsValue,
}

impl Fetcher {
    /// A copy of a `HeadersInit` as a plain object, which a user's `fetch` can spread.
    pub fn headers_of(init: &JsValue) -> Result<JsValue> {
        // What is thrown quotes the value, which is likely a token.
        Headers::new(init).and_then(|headers| Object::from_entries(&headers)).map(Into::into).map_err(|_| {
            error!(InvalidArgument, "headers must map names to values, each one line of Latin-1 text.")
        })
    }

    /// A blob with a `url`, or undefined where there is no file system.
    pub(super) async fn file(&self, path_or_url: &str) -> Result<JsValue> {
        let opening = sys::call(&self.open_file, "call", &[&JsValue::UNDEFINED, &path_or_url.into()]);
        sys::settle(opening).await.map_err(|thrown| unreadable(&thrown))
    }

    /// The answer, of any status, to `input`: a URL's text, or a `Request`. The headers and the
    /// settings of `request`, which may be undefined, go with it only if it is `trusted`.
    pub(super) async fn response(
        &self,
        input: &JsValue,
        request: &JsValue,
        trusted: bool,
    ) -> Result<JsValue> {
        let mut init = vec![("signal", self.signal.clone())];
        if trusted {
            let headers = Self::headers_of(&sys::get(request, "headers"))?;
            Object::assign(headers.unchecked_ref::<Object>(), self.headers.unchecked_ref::<Object>());
            init.push(("headers", headers));
            init.extend(INHERITED.map(|name| (name, sys::get(request, name))));
        }
        init.retain(|(_, value)| !value.is_undefined());
        let fetch =
            if self.fetch.is_undefined() { &sys::get(&js_sys::global(), "fetch") } else { &self.fetch };
        let arguments = Array::of2(input, &sys::object(&init));
        let asking = Reflect::apply(fetch.unchecked_ref::<Function>(), &JsValue::UNDEFINED, &arguments);
        match sys::settle(asking).await {
            Ok(response) if is_response(&response) => Ok(response),
            Ok(other) => {
                let found = without_secrets(&sys::describe(&other));
                Err(error!(InvalidArgument, "fetch must give a Response, not {found}."))
            }
            Err(thrown) => {
                // A browser tells a page no more than that it failed.
                let bare =
                    sys::class_name(&thrown) == "TypeError" && sys::get(&thrown, "cause").is_undefined();
                let hint =
                    if bare { " Check that the server is up, and allows this origin (CORS)." } else { "" };
                Err(error!(InvalidArgument, "the request failed: {}.{hint}", explain(&thrown)))
            }
        }
    }
}

pub(super) fn is_response(value: &JsValue) -> bool {
    sys::get(value, "ok").as_bool().is_some()
}

pub(super) fn is_request(value: &JsValue) -> bool {
    sys::get(value, "method").is_string() && sys::get(value, "url").is_string()
}

pub(super) fn header(response: &JsValue, name: &str) -> Option<String> {
    sys::call(&sys::get(response, "headers"), "get", &[&name.into()]).ok()?.as_string()
}

/// Where a response came from in the end. One that was made in JavaScript came from nowhere.
pub(super) fn url_of(response: &JsValue) -> Option<Url> {
    Url::parse(&sys::get(response, "url").as_string().filter(|url| !url.is_empty())?)
}

/// Refuses a response that is no success. `trusted` says whether the user's headers were sent.
pub(super) fn check_status(response: &JsValue, trusted: bool) -> Result<()> {
    if sys::get(response, "ok").is_truthy() {
        return Ok(());
    }
    let status = sys::message(&sys::get(response, "status"));
    let hint = match status.as_str() {
        "401" | "403" if trusted => " It may need a token, or another one, in `headers`.",
        "401" | "403" => {
            " It is of another origin than the source, so it gets no `headers`: add them in `fetch`."
        }
        _ => "",
    };
    Err(error!(InvalidArgument, "the server answered with HTTP status {status}.{hint}"))
}

pub(super) fn unreadable(thrown: &JsValue) -> Error {
    error!(InvalidArgument, "the file cannot be read: {}.", explain(thrown))
}

/// The text of what was thrown and of its causes, where Node has the reason, with no secrets.
pub(super) fn explain(thrown: &JsValue) -> String {
    let (mut texts, mut cause) = (Vec::new(), thrown.clone());
    while texts.len() < MOST_CAUSES && !cause.is_undefined() {
        // The failure of all of a host's addresses has a code, and no message.
        let text = Some(sys::message(&cause)).filter(|text| !text.is_empty());
        let text = text.or_else(|| sys::get(&cause, "code").as_string()).unwrap_or_default();
        texts.push(without_secrets(text.trim_end_matches('.')));
        cause = sys::get(&cause, "cause");
    }
    texts.join(": ")
}
