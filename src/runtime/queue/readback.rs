//! Reads: a copy to a staging buffer in the batch, one wait, and one copy out of the mapping.

use std::rc::Rc;

use js_sys::Uint8Array;
use wasm_bindgen_futures::JsFuture;

use super::block::{Block, usage};
use super::buffer::{Access, Buffer};
use super::dependencies::Failure;
use super::device::{Filters, sys};
use super::gpu::Gpu;
use super::memory::HostBytes;
use super::pool::Touched;
use super::queue::{Command, Event, Pending, Witness};
use super::range::whole_words;
use sluice_error::{Error, Result, bail, error};

/// The mapped bytes, which are gone when the call returns, or why there are none.
pub(super) type Mapped<'a> = std::result::Result<&'a Uint8Array, &'a Rc<Failure>>;
/// Takes the bytes. If it returns a failure, `sync()` reports that.
pub(super) type Landing = Box<dyn FnOnce(Mapped<'_>) -> std::result::Result<(), Rc<Failure>>>;

/// A read whose copy is in a batch.
pub(super) struct Read {
    /// None for an empty read, which only keeps its place in the order.
    staging: Option<Rc<Block>>,
    /// Where the wanted bytes start in the staging block, as the copy starts at a whole word.
    skip: u64,
    size: u64,
    landing: Landing,
}

impl Read {
    pub fn of_staged(staging: Rc<Block>, size: u64, landing: Landing) -> Self {
        Self { staging: Some(staging), skip: 0, size, landing }
    }

    pub fn has_copy(&self) -> bool {
        self.staging.is_some()
    }

    pub fn abandon(self, error: &Error) {
        let _ = (self.landing)(Err(&Failure::new(error.clone())));
    }
}

impl Buffer {
    /// Reads `count` elements at byte `offset`, as they are at this point of the program.
    pub fn read<T: bytemuck::Pod>(&self, offset: u64, count: usize) -> Result<Pending<Vec<T>>> {
        self.read_with(offset, count as u64 * size_of::<T>() as u64, move |bytes| {
            let mut values = Vec::new();
            let refused = |_| error!(OutOfMemory, "wasm memory has no room for {count} elements.");
            values.try_reserve_exact(count).map_err(refused)?;
            values.resize(count, T::zeroed());
            bytes.copy_to(bytemuck::cast_slice_mut(&mut values));
            Ok(values)
        })
    }

    pub(crate) fn read_into(&self, offset: u64, target: HostBytes) -> Result<Pending<()>> {
        self.read_with(offset, target.len(), move |bytes| target.fill_from(bytes))
    }

    /// Bad input fails here. Failures of the GPU, known already or not, fail the future.
    pub(crate) fn read_with<T: 'static>(
        &self,
        offset: u64,
        size: u64,
        take: impl FnOnce(&Uint8Array) -> Result<T> + 'static,
    ) -> Result<Pending<T>> {
        let (pending, settle) = Pending::new();
        let landing = move |mapped: Mapped<'_>| {
            let taken = mapped.map_err(Rc::clone).and_then(|bytes| take(bytes).map_err(Failure::new));
            let failure = taken.as_ref().err().cloned();
            settle(taken.map_err(|failure| failure.tell()));
            failure.map_or(Ok(()), Err)
        };
        self.queue_read(offset, size, Box::new(landing))
            .map_or_else(Pending::if_gpu_failure, |()| Ok(pending))
    }

    fn queue_read(&self, offset: u64, size: u64, landing: Landing) -> Result<()> {
        let gpu = self.gpu();
        gpu.refuse_while_recording("a read")?;
        self.prepare_read(offset, size)?;
        gpu.download(self.block(), offset, size, landing, None)?;
        if size > 0 {
            gpu.flush();
        }
        Ok(())
    }

    pub(super) fn prepare_read(&self, offset: u64, size: u64) -> Result<()> {
        self.gpu().may_read()?;
        self.check(self.gpu(), usage::COPY_SRC)?;
        self.range(offset, size)?;
        self.prepare(Access::Read)
    }
}

impl Gpu {
    pub fn may_read(&self) -> Result<()> {
        if !self.common.options.allow_readback {
            bail!(InvalidState, "reads are refused: this context was made with allowReadback: false.");
        }
        Ok(())
    }

    pub(super) fn take_staging(&self, size: u64) -> Result<Rc<Block>> {
        self.take_block(self.class_for(size, usage::STAGING)?, Touched::Fine)
    }

    /// Adds a read of a checked range to the batch.
    pub(super) fn download(
        &self,
        source: &Rc<Block>,
        offset: u64,
        size: u64,
        landing: Landing,
        witness: Option<&Rc<Witness>>,
    ) -> Result<()> {
        let skip = offset % 4;
        let copied = whole_words(skip + size);
        let staging = if size == 0 { None } else { Some(self.take_staging(copied)?) };
        if let Some(target) = staging.clone() {
            let (source, from, access) = (source.clone(), offset - skip, Access::Overwrite);
            self.enqueue(Command::Copy { source, from, target, to: 0, size: copied, access }, witness);
        }
        self.follow_with_read(Read { staging, skip, size, landing });
        self.count(|stats| stats.downloaded_bytes += size);
        Ok(())
    }

    /// Starts mapping. On a buffer that was never allocated that raises an error as well as
    /// rejecting, and the device's owner must not get it.
    pub(super) fn map(&self, block: &Block, size: u64) -> JsFuture {
        let map = || block.raw.map_async(sys::MAP_READ, 0.0, size as f64);
        sys::settle(match block.allocated.get() {
            Some(Ok(())) => map(),
            _ => self
                .device
                .scoped(Filters::Memory, "mapping", || Ok(map()))
                .0
                .unwrap_or(Ok(wasm_bindgen::JsValue::NULL)),
        })
    }

    /// The read's copy has been submitted.
    pub(super) fn start_read(&self, read: Read) {
        let size = whole_words(read.skip + read.size);
        let mapping = read.staging.as_ref().map(|staging| self.map(staging, size));
        let gpu = self.this.upgrade();
        let wait = async move {
            match (mapping, gpu) {
                (Some(mapping), Some(gpu)) => match gpu.hurry(mapping).await {
                    Ok(_) => Ok(()),
                    Err(thrown) => Err(gpu.diagnose("reading a buffer", &thrown).await),
                },
                _ => Ok(()),
            }
        };
        self.after(wait, Event::Read(read));
    }

    pub(super) fn finish_read(&self, read: Read, mapping: Result<()>) {
        let Read { staging, skip, size, landing } = read;
        let view = mapping.and_then(|()| match &staging {
            Some(staging) => (staging.raw.get_mapped_range(0.0, whole_words(skip + size) as f64))
                .and_then(|range| sys::view(&range, skip, size))
                .map_err(|thrown| sys::gpu_error("reading a buffer", &thrown)),
            None => Ok(Uint8Array::new_with_length(0)),
        });
        let spoiled = staging.as_ref().and_then(|staging| staging.contents.take().failure);
        let bytes = match spoiled {
            Some(failure) => Err(failure),
            None => view.map_err(Failure::new),
        };
        let landed = landing(bytes.as_ref());
        if let Some(staging) = staging {
            if bytes.is_ok() && staging.raw.unmap().is_ok() {
                self.release_block(staging);
            } else {
                self.retire_block(staging);
            }
        }
        if let Err(failure) = landed {
            self.note_failure(&failure);
        }
    }
}
