//! Loading a file, or each shard of an index, as tensors.

use js_sys::Map;
use wasm_bindgen::JsValue;

use super::header::{Entry, arrange};
use super::json::{self, Index};
use super::opening::{LENGTH_BYTES, MOST_HEADER_BYTES, check_is_index, header_end};
use crate::formats::kind::Kind;
use crate::formats::router::{about, check_size};
use crate::formats::{Load, Source};
use crate::runtime::Buffer;
use crate::runtime::device::sys::Thrown;
use crate::tensor::{Tensor, elements_per_part};
use sluice_base::prelude::*;
use sluice_error::error;

/// The tensors of a source, in the order of their data.
pub(crate) async fn load(load: Load, source: &Source) -> Thrown<Vec<(String, Tensor)>> {
    let mut loader = Loader { load, tensors: Vec::new() };
    match data_start(source).await? {
        Some(start) => loader.file(source, start, 0).await?,
        None => loader.shards(source).await?,
    }
    let Loader { load, tensors } = loader;
    let gpu = load.gpu.clone();
    load.finish(
        tensors.iter().flat_map(|(entry, parts)| parts.iter().map(|part| (entry.name.as_str(), part))),
    )
    .await?;
    let stored = |(entry, parts): (Entry, Vec<Buffer>)| {
        Ok((entry.name, Tensor::over_parts(&gpu, parts, &entry.shape, entry.element.dtype())?))
    };
    tensors.into_iter().map(stored).collect()
}

/// Where the file's data starts. None if it is JSON instead.
async fn data_start(source: &Source) -> Thrown<Option<u64>> {
    let start = source.start().await?;
    let end = header_end(&start);
    if end.is_none() {
        check_is_index(&start).map_err(|error| source.blame(error))?;
    }
    Ok(end)
}

struct Loader {
    load: Load,
    tensors: Vec<(Entry, Vec<Buffer>)>,
}

impl Loader {
    async fn shards(&mut self, source: &Source) -> Thrown<()> {
        let text = source.head(MOST_HEADER_BYTES + 1).await?;
        let mut index = Index::parse(&text).map_err(|error| source.blame(error))?;
        let (shards, homes) = (index.select(|name| self.load.wants(name))?, Map::new());
        let mut promised = index.data_bytes;
        for (at, name) in shards.iter().enumerate() {
            let (shard, first) = (source.beside(name).await?, self.tensors.len());
            let Some(start) = data_start(&shard).await? else {
                return Err(shard.blame(Kind::Json.mistaken_for("safetensors")));
            };
            self.file(&shard, start, if at + 1 == shards.len() { 0 } else { promised }).await?;
            promised = self.load.promised;
            let home = JsValue::from(name);
            for (Entry { name: tensor, .. }, _) in &self.tensors[first..] {
                if homes.has(&tensor.into()) {
                    return Err(shard.blame(error!(Format, "tensor \"{tensor}\" is in another shard too.")));
                }
                homes.set(&tensor.into(), &home);
            }
        }
        index.check(&homes).map_err(|error| source.blame(error))
    }

    /// `promised` is what an index gives as the size of the data in this file and those after it.
    async fn file(&mut self, source: &Source, data_start: u64, promised: u64) -> Thrown<()> {
        let head = source.head(data_start).await?;
        let header = check_size(head.len(), data_start)
            .and_then(|()| json::parse(&head.slice(LENGTH_BYTES, data_start - LENGTH_BYTES)))
            .map_err(|error| source.blame(error))?;
        let mut listed = Vec::new();
        for name in json::tensor_names(&header) {
            let wanted = self.load.wants(&name)?;
            listed.push(json::entry(&header, &name, wanted).map_err(|error| source.blame(error))?);
        }
        let mut entries = arrange(&listed).map_err(|error| source.blame(error))?;
        let size = data_start + entries.last().map_or(0, |last| last.end);
        check_size(source.size().unwrap_or(size), size).map_err(|error| source.blame(error))?;
        let to_the_end = entries.last().is_none_or(|last| last.wanted);
        entries.retain(|entry| entry.wanted);
        let (mut ranges, mut counts) = (Vec::new(), Vec::new());
        for entry in &entries {
            let elements = elements_per_part(&self.load.gpu, &entry.shape, entry.element.dtype(), None)
                .map_err(|error| source.blame(about(&entry.name, &error)))?;
            let before = ranges.len();
            ranges.extend(entry.range(data_start).cut(elements));
            counts.push(ranges.len() - before);
        }

        self.load.promised = promised.saturating_sub(size - data_start);
        let mut buffers = self.load.stream(source, &ranges, to_the_end.then_some(size)).await?.into_iter();
        let parts = counts.into_iter().map(|count| buffers.by_ref().take(count).collect());
        self.tensors.extend(entries.into_iter().cloned().zip(parts));
        Ok(())
    }
}
