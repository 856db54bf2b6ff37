//! URLs: making them whole, and finding the files that lie beside one.

use wasm_bindgen::prelude::*;

use crate::runtime::device::sys::{self, Thrown};
use sluice_base::prelude::*;

#[wasm_bindgen]
extern "C" {
    type Request;
    #[wasm_bindgen(constructor, catch)]
    fn new(url: &str) -> Thrown<Request>;

    #[wasm_bindgen(js_name = URL)]
    pub(super) type Url;
    #[wasm_bindgen(constructor, catch, js_class = "URL")]
    fn new(url: &str, base: Option<&str>) -> Thrown<Url>;
    #[wasm_bindgen(method, getter, js_class = "URL")]
    pub(super) fn href(this: &Url) -> String;
    #[wasm_bindgen(method, getter, js_class = "URL")]
    fn protocol(this: &Url) -> String;
    #[wasm_bindgen(method, getter, js_class = "URL")]
    fn host(this: &Url) -> String;
    #[wasm_bindgen(method, getter, js_class = "URL")]
    fn search(this: &Url) -> String;
    #[wasm_bindgen(method, setter, js_class = "URL")]
    fn set_search(this: &Url, search: &str);
}

impl Url {
    /// As `fetch` reads it. None for a path: relative where there is no page, or with a drive letter.
    pub fn parse(text: &str) -> Option<Self> {
        let base = Request::new("").ok().and_then(|here| sys::get(&here, "url").as_string());
        Self::new(text, base.as_deref()).ok().filter(|url| url.protocol().len() > "c:".len())
    }

    pub fn is_file(&self) -> bool {
        self.protocol() == "file:"
    }

    pub fn shares_origin_with(&self, other: &Self) -> bool {
        self.protocol() == other.protocol() && self.host() == other.host()
    }

    /// Where the file `name` may be, likeliest first. This one's query may be a token for the whole
    /// folder, or a signature of this file alone, so both ways count.
    pub fn neighbours(&self, name: &str) -> Vec<Self> {
        let (base, query) = (self.href(), self.search());
        // A file from elsewhere may not name one on this machine.
        let resolve = || Self::new(name, Some(&base)).ok().filter(|url| self.is_file() || !url.is_file());
        let with_query = resolve()
            .filter(|url| !query.is_empty() && url.search().is_empty() && url.shares_origin_with(self))
            .inspect(|url| url.set_search(&query));
        with_query.into_iter().chain(resolve()).collect()
    }
}
