//! Streaming a file, or each shard of an index, into tensors.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::Poll;

use js_sys::{Array, Function, Map, Promise, Reflect};
use wasm_bindgen::prelude::*;

use super::header::{Entry, about, arrange, check_size};
use super::json;
use super::opening::{LENGTH_BYTES, MOST_HEADER_BYTES, TELLING_BYTES, check_is_index, header_end};
use super::router::{Port, Router};
use super::source::Source;
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::HostBytes;
use crate::runtime::{Buffer, Gpu, Pending};
use crate::tensor::{Engine, Tensor};
use sluice_error::{Result, error};

/// The browser keeps a copy of each write until the GPU has it, so a source that is faster than the
/// GPU is held back to two stretches of this many bytes.
const STRETCH_BYTES: u64 = 32 << 20;
/// A larger chunk is taken in pieces, between which it can report progress, wait or be aborted.
const PIECE_BYTES: u64 = 8 << 20;

/// The tensors of a source, in the order of their data. `signal` is an `AbortSignal`, or nothing.
pub(crate) fn load(
    engine: Rc<Engine>,
    source: &JsValue,
    on_progress: Option<Function>,
    signal: JsValue,
) -> Result<impl Future<Output = Thrown<Vec<(String, Tensor)>>> + use<>> {
    engine.gpu.refuse_while_recording("loadSafetensors()")?;
    let source = Source::new(source, &signal)?;
    let loader = Loader {
        engine,
        on_progress,
        signal,
        tensors: Vec::new(),
        loaded: 0,
        promised: 0,
        behind: None,
        stretch: 0,
    };
    Ok(async move {
        let (gpu, signal) = (loader.engine.gpu.clone(), loader.signal.clone());
        let alarm = Alarm::new(&gpu, &signal);
        let (mut rung, mut work) =
            (Some(sys::settle(Ok(alarm.rung.clone().into()))), pin!(loader.run(source)));
        // Dropping the work cancels its stream and frees its buffers, wherever it was waiting.
        poll_fn(|context| {
            rung.take_if(|rung| Pin::new(rung).poll(context).is_ready());
            check_wanted(&gpu, &signal)?;
            let outcome = std::task::ready!(work.as_mut().poll(context));
            Poll::Ready(check_wanted(&gpu, &signal).and(outcome))
        })
        .await
    })
}

fn check_wanted(gpu: &Gpu, signal: &JsValue) -> Thrown<()> {
    if signal.is_object() && sys::get(signal, "aborted").is_truthy() {
        return Err(sys::get(signal, "reason"));
    }
    Ok(gpu.alive()?)
}

/// Wakes a load whose source has stalled, when it is aborted or the device is lost. Racing each
/// read against a long-lived promise instead would keep every chunk alive.
struct Alarm {
    rung: Promise,
    ring: JsValue,
    signal: JsValue,
}

impl Alarm {
    fn new(gpu: &Gpu, signal: &JsValue) -> Self {
        let mut ring = JsValue::UNDEFINED;
        let rung = Promise::new(&mut |resolve, _| ring = resolve.into());
        let _ = sys::call(signal, "addEventListener", &[&"abort".into(), &ring]);
        let _ = sys::call(&sys::get(&gpu.device.raw, "lost"), "then", &[&ring]);
        Self { rung, ring, signal: signal.clone() }
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        let _ = sys::call(&self.signal, "removeEventListener", &[&"abort".into(), &self.ring]);
        // What awaits a promise is freed only when that settles.
        let _ = sys::call(&self.ring, "call", &[]);
    }
}

struct Loader {
    engine: Rc<Engine>,
    on_progress: Option<Function>,
    signal: JsValue,
    tensors: Vec<(Entry, Buffer)>,
    /// The bytes of the files that are done.
    loaded: u64,
    /// The bytes of data that an index promises in the files whose headers are yet to come.
    promised: u64,
    /// Settles when the GPU has the last full stretch.
    behind: Option<Pending<()>>,
    stretch: u64,
}

impl Loader {
    async fn run(mut self, mut source: Source) -> Thrown<Vec<(String, Tensor)>> {
        if let Some(text) = self.file(&mut source).await? {
            let index = json::Index::parse(&text).map_err(|error| source.blame(error))?;
            let (homes, count) = (Map::new(), index.shards.length());
            self.promised = index.data_bytes;
            for at in 0..count {
                let (name, first) = (index.shards.get(at), self.tensors.len());
                let mut shard = source.beside(&name)?;
                if at + 1 == count {
                    self.promised = 0;
                }
                if self.file(&mut shard).await?.is_some() {
                    return Err(shard.blame(error!(Format, "not safetensors, but JSON.")));
                }
                for (Entry { name: tensor, .. }, _) in &self.tensors[first..] {
                    if homes.has(&tensor.into()) {
                        return Err(
                            shard.blame(error!(Format, "tensor \"{tensor}\" is in another shard too."))
                        );
                    }
                    homes.set(&tensor.into(), &name);
                }
            }
            index.check(&homes).map_err(|error| source.blame(error))?;
        }
        self.engine.gpu.drain().await?;
        let mut tensors = Vec::new();
        for (Entry { name, shape, element, .. }, buffer) in self.tensors {
            buffer.check_contents().map_err(|error| about(&name, &error))?;
            tensors.push((name, self.engine.stored(buffer, &shape, element.dtype())?));
        }
        Ok(tensors)
    }

    /// Loads one file. If it is JSON instead, gives its bytes.
    async fn file(&mut self, source: &mut Source) -> Thrown<Option<HostBytes>> {
        source.open().await?;
        let mut start = [0; TELLING_BYTES as usize];
        let head = source.head(LENGTH_BYTES).await?;
        let Some(data_start) = header_end(copied(&head, &mut start)?) else {
            let head = source.head(TELLING_BYTES).await?;
            check_is_index(copied(&head, &mut start)?).map_err(|error| source.blame(error))?;
            return source.head(MOST_HEADER_BYTES + 1).await.map(Some);
        };
        let head = source.head(data_start).await?;
        let listed = check_size(head.len(), data_start)
            .and_then(|()| json::entries(&head.slice(LENGTH_BYTES, data_start - LENGTH_BYTES)))
            .map_err(|error| source.blame(error))?;
        let entries = arrange(&listed).map_err(|error| source.blame(error))?;
        let size = data_start + entries.last().map_or(0, |last| last.end);
        self.check_fits(&entries, source.size.unwrap_or(size), size).map_err(|error| source.blame(error))?;
        self.promised = self.promised.saturating_sub(size - data_start);

        let (mut router, mut position, first) = (Router::new(&entries), data_start, self.tensors.len());
        loop {
            self.report(position, size)?;
            let Some(chunk) = source.next(PIECE_BYTES).await? else { break };
            position += chunk.len();
            self.stretch += chunk.len();
            check_size(position.max(size), size)
                .and_then(|()| {
                    router.route(chunk.len(), &mut Inlet { loader: self, entries: &entries, first, chunk })
                })
                .map_err(|error| source.blame(error))?;
            if self.stretch >= STRETCH_BYTES {
                self.stretch = 0;
                if let Some(earlier) = self.behind.replace(self.engine.gpu.drain()) {
                    earlier.await?;
                }
            }
        }
        check_size(position, size).map_err(|error| source.blame(error))?;
        self.allocate(&entries, first)?;
        self.loaded += size;
        Ok(None)
    }

    fn check_fits(&self, entries: &[&Entry], actual: u64, expected: u64) -> Result<()> {
        check_size(actual, expected)?;
        for Entry { name, shape, element, .. } in entries {
            self.engine.bytes_of(shape, element.dtype()).map_err(|error| about(name, &error))?;
        }
        Ok(())
    }

    /// Makes sure of a buffer for each of `entries`, whose file starts at tensor `first`. Buffers
    /// are made as their data comes, so a header that lies costs at most one.
    fn allocate(&mut self, entries: &[&Entry], first: usize) -> Result<()> {
        while let Some(&entry) = entries.get(self.tensors.len() - first) {
            let (name, size) = (&entry.name, self.engine.bytes_of(&entry.shape, entry.element.dtype())?);
            let buffer =
                self.engine.gpu.upload_target(size, Some(name)).map_err(|error| about(name, &error))?;
            self.tensors.push((entry.clone(), buffer));
        }
        Ok(())
    }

    fn report(&self, position: u64, size: u64) -> Thrown<()> {
        if let Some(on_progress) = &self.on_progress {
            let (loaded, total) = (self.loaded + position, self.loaded + size + self.promised);
            let arguments = Array::of2(&(loaded as f64).into(), &(total as f64).into());
            Reflect::apply(on_progress, &JsValue::UNDEFINED, &arguments)?;
        }
        check_wanted(&self.engine.gpu, &self.signal)
    }
}

fn copied<'a>(bytes: &HostBytes, room: &'a mut [u8]) -> Result<&'a [u8]> {
    let room = &mut room[..bytes.len() as usize];
    bytes.copy_to(room)?;
    Ok(room)
}

/// A chunk on its way to the tensors of its file.
struct Inlet<'a> {
    loader: &'a mut Loader,
    entries: &'a [&'a Entry],
    first: usize,
    chunk: HostBytes,
}

impl Inlet<'_> {
    fn send(&mut self, bytes: &HostBytes, tensor: usize, to: u64) -> Result<()> {
        self.loader.allocate(&self.entries[..=tensor], self.first)?;
        self.loader.tensors[self.first + tensor].1.write_host(to, bytes)
    }
}

impl Port for Inlet<'_> {
    fn fetch(&mut self, at: u64, into: &mut [u8]) -> Result<()> {
        self.chunk.slice(at, into.len() as u64).copy_to(into)
    }

    fn forward(&mut self, at: u64, size: u64, tensor: usize, to: u64) -> Result<()> {
        self.send(&self.chunk.slice(at, size), tensor, to)
    }

    fn write(&mut self, bytes: &[u8], tensor: usize, to: u64) -> Result<()> {
        HostBytes::with_slice(bytes, |bytes| self.send(bytes, tensor, to))
    }
}
