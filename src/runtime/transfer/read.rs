//! Reading a buffer, as it is at this point of the program.

use alloc::rc::Rc;

use js_sys::Uint8Array;

use crate::runtime::buffer::Buffer;
use crate::runtime::device::usage;
use crate::runtime::memory::HostBytes;
use crate::runtime::queue::{Landing, Mapped};
use crate::runtime::timeline::{Access, Failure, Pending};
use sluice_base::prelude::*;
use sluice_error::{Result, error};

type Take<T> = Box<dyn FnOnce(&Uint8Array) -> Result<T>>;

/// The bytes are a whole number of elements.
pub(in crate::runtime) fn to_vec<T: bytemuck::Pod>(bytes: &Uint8Array) -> Result<Vec<T>> {
    let (mut values, count) = (Vec::new(), bytes.length() as usize / size_of::<T>().max(1));
    let refused = |_| error!(OutOfMemory, "wasm memory has no room for {count} elements.");
    values.try_reserve_exact(count).map_err(refused)?;
    values.resize(count, T::zeroed());
    bytes.copy_to(bytemuck::cast_slice_mut(&mut values));
    Ok(values)
}

impl Buffer {
    /// Reads `count` elements at byte `offset`, as they are at this point of the program.
    pub fn read<T: bytemuck::Pod>(&self, offset: u64, count: usize) -> Result<Pending<Vec<T>>> {
        self.read_with(offset, count as u64 * size_of::<T>() as u64, to_vec)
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
        self.read_by(offset, size, Box::new(take))
    }

    /// Boxed, so that the download holds one copy of this for all its callers.
    fn read_by<T: 'static>(&self, offset: u64, size: u64, take: Take<T>) -> Result<Pending<T>> {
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
        gpu.queue.download(self.block(), offset, size, landing, None)?;
        if size > 0 {
            gpu.queue.flush();
        }
        Ok(())
    }

    pub(in crate::runtime) fn prepare_read(&self, offset: u64, size: u64) -> Result<()> {
        self.gpu().may_read()?;
        self.check(self.gpu(), usage::COPY_SRC)?;
        self.range(offset, size)?;
        self.prepare(Access::Read)
    }
}
