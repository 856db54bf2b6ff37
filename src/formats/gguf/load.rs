//! Loading a file, and the others of a split model, as tensors.

use alloc::collections::BinaryHeap;
use core::cmp::Reverse;

use js_sys::Map;
use wasm_bindgen::JsValue;

use super::header::{Entry, Header, MOST_HEADER_BYTES, parse};
use crate::formats::router::{Range, about, check_size};
use crate::formats::{Load, Source};
use crate::runtime::Buffer;
use crate::runtime::device::sys::Thrown;
use crate::runtime::memory::HostBytes;
use crate::tensor::{Tensor, elements_per_part};
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error, room};
use sluice_plan::element::Element;
use sluice_plan::packing::Packing;
use sluice_plan::shape::count;

/// Tensors, in the order of their data.
pub(crate) type Tensors = Vec<(String, Tensor)>;

/// The first file's metadata, and the tensors of all.
pub(crate) async fn load(mut load: Load, source: &Source) -> Thrown<(JsValue, Tensors)> {
    let mut model =
        Model { metadata: Map::new(), names: Map::new(), files: 1, tensors: Vec::new(), buffers: Vec::new() };
    let mut next = None;
    for number in 1.. {
        let file = next.as_ref().unwrap_or(source);
        let mut wanted = 1 << 16;
        let header = loop {
            let head = file.head(wanted).await?;
            if let Some(header) =
                read_header(&head, &mut wanted, file.size()).map_err(|error| file.blame(error))?
            {
                break header;
            }
        };
        let ranges = model.plan(&mut load, file, &header, number)?;
        let buffers = load.stream(file, &ranges, None).await?;
        model.buffers.extend(buffers);
        if number >= model.files {
            break;
        }
        let name = model.name_of(number + 1, source.file_name()).map_err(|error| source.blame(error))?;
        next = Some(source.beside(&name).await?);
    }
    load.gpu.drain().await?;
    model.finish().map_err(|error| source.blame(error))
}

/// None if it is longer than `head`, which is the `wanted` bytes or all the file. Then more are wanted.
fn read_header(head: &HostBytes, wanted: &mut u64, size: Option<u64>) -> Result<Option<Header>> {
    room::ensure(2 * head.len() as usize)?;
    let bytes = head.to_vec()?;
    let length = parse(&bytes, false)?.length;
    if length <= head.len() {
        return parse(&bytes, true).map(Some);
    }
    let size = if head.len() < *wanted { head.len() } else { size.unwrap_or(length) };
    check_size(size.min(length), length)?;
    if length > MOST_HEADER_BYTES {
        bail!(Format, "its header calls for {length} bytes or more, and the limit is {MOST_HEADER_BYTES}.");
    }
    *wanted = length.max(2 * *wanted).min(MOST_HEADER_BYTES);
    Ok(None)
}

fn packing_of(element: Element) -> Option<Packing> {
    if let Element::Block(packing) = element { Some(packing) } else { None }
}

/// A number in the metadata, which must be whole, and from `least` to below 2³².
fn setting(metadata: &Map, key: &str, least: u32, default: u32) -> Result<u32> {
    let value = metadata.get(&key.into());
    match value.as_f64() {
        _ if value.is_undefined() => Ok(default),
        Some(number) if f64::from(number as u32) == number && number as u32 >= least => Ok(number as u32),
        _ => bail!(Format, "the header does not add up: {key} must be a whole number, {least} or more."),
    }
}

struct Model {
    metadata: Map,
    /// Of all its tensors, wanted or not.
    names: Map,
    files: u32,
    /// Those that are wanted, each with how many of the buffers it has.
    tensors: Vec<(Entry, Element, usize)>,
    buffers: Vec<Buffer>,
}

impl Model {
    /// Checks the file with this number, from 1, and gives the ranges to load from it.
    fn plan<'a>(
        &mut self,
        load: &mut Load,
        file: &Source,
        header: &'a Header,
        number: u32,
    ) -> Thrown<Vec<Range<'a>>> {
        let mut wanted = BinaryHeap::new();
        for (index, entry) in header.entries.iter().enumerate() {
            let name = JsValue::from(&entry.name);
            if self.names.has(&name) {
                return Err(file.blame(about(&entry.name, &error!(Format, "it is listed twice."))));
            }
            self.names.set(&name, &name);
            if load.wants(&name)? {
                wanted.push(Reverse([entry.offset, count(&entry.shape).min(1).into(), index as u64]));
            }
        }
        let mut checked = || -> Result<_> {
            let alignment = self.check(&header.metadata, number)?;
            let (data, mut ranges) = (header.length.next_multiple_of(alignment), Vec::new());
            while let Some(Reverse([.., index])) = wanted.pop() {
                let entry = &header.entries[index as usize];
                self.add(load, entry, [data, alignment], &mut ranges)
                    .map_err(|error| about(&entry.name, &error))?;
            }
            let end = ranges.last().map_or(0, |last| last.end);
            // The files of a split model are of much the same size.
            load.promised = end.saturating_mul((self.files - number).into()).min(1 << 52);
            check_size(file.size().unwrap_or(end).min(end), end).map(|()| ranges)
        };
        checked().map_err(|error| file.blame(error))
    }

    /// Gives the alignment of a file's data.
    fn check(&mut self, metadata: &Map, number: u32) -> Result<u64> {
        // Files that were merged into one say 0.
        let files = setting(metadata, "split.count", 0, 1)?.max(1);
        let own = u64::from(setting(metadata, "split.no", 0, 0)?) + 1;
        if number == 1 {
            (self.metadata, self.files) = (metadata.clone(), files);
        }
        if (own, files) != (number.into(), self.files) {
            bail!(
                Format,
                "it is file {own} of {files} of a split model, where file {number} of {} is needed.",
                self.files
            );
        }
        setting(metadata, "general.alignment", 1, 32).map(u64::from)
    }

    fn add<'a>(
        &mut self,
        load: &Load,
        entry: &'a Entry,
        [data, alignment]: [u64; 2],
        ranges: &mut Vec<Range<'a>>,
    ) -> Result<()> {
        let ((element, weights), offset, before) = (entry.element()?, entry.offset, ranges.len());
        let elements = elements_per_part(&load.gpu, &entry.shape, element.dtype(), packing_of(element))?;
        if !offset.is_multiple_of(alignment) || offset >= 1 << 52 {
            bail!(
                Format,
                "its offset of {offset} is not a multiple of the alignment, {alignment}, within a file."
            );
        }
        let (start, bytes) =
            (data + offset, u64::from(count(&entry.shape) / weights) * element.bytes() as u64);
        ranges
            .extend(Range { name: &entry.name, element, start, end: start + bytes }.cut(elements / weights));
        self.tensors.push((entry.clone(), element, ranges.len() - before));
        Ok(())
    }

    /// The name of the file with this number, from that of the first.
    fn name_of(&self, number: u32, first: String) -> Result<String> {
        let suffix = |number: u32| format!("-{number:05}-of-{:05}.gguf", self.files);
        match first.strip_suffix(&*suffix(1)) {
            Some(stem) => Ok(["./", stem, &suffix(number)].concat()),
            None => bail!(
                Format,
                "it is the first file of a split model. To find the others, load it by a URL or path that ends in {}.",
                suffix(1)
            ),
        }
    }

    fn finish(self) -> Result<(JsValue, Tensors)> {
        let (found, mut buffers, mut tensors) = (self.names.size(), self.buffers.into_iter(), Vec::new());
        let listed = setting(&self.metadata, "split.tensors.count", 0, found)?;
        if listed != found {
            bail!(Format, "the model does not add up: it has {found} tensors, and should have {listed}.");
        }
        for (Entry { name, shape, .. }, element, parts) in self.tensors {
            let parts: Vec<_> = buffers.by_ref().take(parts).collect();
            parts.iter().try_for_each(Buffer::check_contents).map_err(|error| about(&name, &error))?;
            tensors.push((name, Tensor::loaded(parts, &shape, element.dtype(), packing_of(element))?));
        }
        Ok((self.metadata.into(), tensors))
    }
}
