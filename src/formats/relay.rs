//! Handing the files of an ONNX model, chunk by chunk, to `sluice-gpu/onnx`, which reads them in a wasm of its own.

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::prelude::*;

use super::kind::Kind;
use super::load::PIECE_BYTES;
use super::{Load, Source};
use crate::runtime::access::item;
use crate::runtime::device::sys::{self, Thrown};

/// Calls `sink` with a file's name and each chunk, and then with no chunk. That call may ask for another file, as
/// `[source, name, size, laterBytes]`. Without a source, the name is sought beside the first file.
pub(crate) async fn relay(mut load: Load, mut first: Source, sink: Function) -> Thrown<JsValue> {
    if let Some(kind) = Kind::of(&first.start().await?).filter(|kind| *kind != Kind::Onnx) {
        return Err(first.blame(kind.mistaken_for("an ONNX model")));
    }
    let (mut other, mut position, mut size) = (None, 0, 0);
    loop {
        let file = other.as_mut().unwrap_or(&mut first);
        load.report(position, file.size.unwrap_or(size).max(position))?;
        let chunk = file.next(PIECE_BYTES).await?;
        let bytes = match &chunk {
            Some(chunk) => chunk.view()?.into(),
            None => JsValue::UNDEFINED,
        };
        let next = Reflect::apply(&sink, &JsValue::UNDEFINED, &Array::of2(&(&file.name).into(), &bytes))?;
        if let Some(chunk) = chunk {
            position += chunk.len();
            load.keep_pace(chunk.len()).await?;
        } else if next.is_undefined() {
            return Ok(next);
        } else {
            let (given, number) =
                (item(&next, 0)?, |at| item(&next, at).map(|it| it.as_f64().unwrap_or(0.0) as u64));
            load.loaded += position;
            (position, size, load.promised) = (0, number(2)?, number(3)?);
            let file = other.insert(match given.is_undefined() {
                true => first.beside(&sys::message(&item(&next, 1)?)).await?,
                false => Source::new(&given, &first.fetcher)?,
            });
            file.open().await?;
        }
    }
}
