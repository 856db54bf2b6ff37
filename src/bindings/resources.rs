//! What a dispatch is given: buffers, their ranges, values, and its grid.

use wasm_bindgen::JsValue;

use super::WebGpuContext;
use super::arguments::{self, optional_whole, options, size3, whole};
use super::objects::id_of;
use super::values::{JsData, interned};
use crate::runtime::access::property;
use crate::runtime::device::sys;
use crate::runtime::kernel::Member;
use crate::runtime::{Arguments, Buffer, Grid, Kernel};
use crate::tensor::{DType, Tensor};
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};

thread_local! {
    static BUFFER: JsValue = interned("buffer");
}

/// A buffer as a binding names it.
#[derive(Clone)]
pub(super) struct BufferRange {
    pub id: f64,
    pub holder: JsValue,
    pub offset: u64,
    pub size: Option<u64>,
}

impl BufferRange {
    /// The buffer or range that `value` is, if it is either. For a texture or a sampler there is always one.
    #[inline]
    pub fn of(kernel: &Kernel, binding: usize, value: &JsValue) -> Result<Option<Self>> {
        if let Some(id) = id_of(value) {
            return Ok(Some(Self { id, holder: value.clone(), offset: 0, size: None }));
        }
        if let Some(handle) = &kernel.bindings()[binding].handle {
            let range = Self::of_opaque(handle, value.clone());
            return range.map(Some).map_err(|error| kernel.blame_binding(binding, &error));
        }
        if !value.is_object() {
            return Ok(None);
        }
        let holder = BUFFER.with(|key| property(value, key))?;
        let Some(id) = id_of(&holder) else {
            return Ok(None);
        };
        let [_, offset, size] = options(value, ["buffer", "offset", "size"])?;
        Ok(Some(Self {
            id,
            holder,
            offset: arguments::offset(&offset, "offset")?,
            size: optional_whole(&size, "size")?,
        }))
    }
}

/// Sets a uniform, or a member of one, to what is none of our buffers.
#[inline]
pub(super) fn set_value(
    kernel: &Kernel,
    arguments: &mut Arguments,
    member: &Member,
    value: JsValue,
) -> Result<()> {
    let data = JsData(value);
    arguments.set_value(member, &data).map_err(|error| {
        if !sys::is_gpu_buffer(&data.0) && !sys::is_gpu_buffer(&sys::get(&data.0, "buffer")) {
            return error;
        }
        let error =
            error!(InvalidArgument, "a raw GPUBuffer cannot be bound. Bind gpu.importBuffer(buffer).");
        kernel.blame_binding(member.binding, &error)
    })
}

impl WebGpuContext {
    #[inline]
    pub(super) fn bind_range(
        &self,
        kernel: &Kernel,
        arguments: &mut Arguments,
        binding: usize,
        range: &BufferRange,
    ) -> Result<()> {
        if kernel.bindings()[binding].handle.is_some() {
            let given = self.opaque(range).map_err(|error| kernel.blame_binding(binding, &error));
            return given.map(|given| arguments.set_opaque(binding, given));
        }
        let buffer = self.storage(range.id, &range.holder, "its value");
        let buffer = buffer.map_err(|error| kernel.blame_binding(binding, &error))?;
        let size = range.size.unwrap_or(buffer.size().saturating_sub(range.offset));
        arguments.set_buffer(binding, buffer, range.offset, size);
        if self.0.debug.is_some() {
            self.debug_binding(kernel, binding, range.id);
        }
        Ok(())
    }

    /// The buffer of the object `holder`, whose id is `id`.
    #[inline]
    pub(super) fn storage(&self, id: f64, holder: &JsValue, name: &str) -> Result<Buffer> {
        if let Some(buffer) = self.find(id) {
            return Ok(buffer);
        }
        match self.find::<Tensor>(id) {
            Some(tensor) => tensor.buffer(),
            None => Err(self.refusal(holder, name, "DeviceBuffer or a Tensor")),
        }
    }

    #[inline]
    pub(super) fn grid(&self, kernel: &Kernel, size: &JsValue, in_threads: bool) -> Result<Grid> {
        let name = if in_threads { "threads" } else { "workgroups" };
        // Each question about a value is a call to JavaScript, so the usual size comes first.
        let size = match sys::number(size).filter(|&number| f64::from(number as u32) == number) {
            Some(count) => [count as u64, 1, 1],
            None if sys::is_array(size) => size3(size, name)?,
            None if size.is_object() => {
                return self.grid_on_gpu(kernel, size, in_threads);
            }
            None => [whole(size, name)?, 1, 1],
        };
        if in_threads { kernel.grid_for(size) } else { kernel.grid_of(size) }
    }

    fn grid_on_gpu(&self, kernel: &Kernel, size: &JsValue, in_threads: bool) -> Result<Grid> {
        let name = if in_threads { "count" } else { "indirect" };
        let [holder, offset] = options(size, [name, "offset"])?;
        let (id, offset) = (id_of(&holder).unwrap_or(0.0), arguments::offset(&offset, "offset")?);
        let dtype = self
            .visit(id, Tensor::dtype)
            .filter(|dtype| in_threads && !matches!(dtype, DType::I32 | DType::U32));
        if let Some(dtype) = dtype {
            bail!(InvalidArgument, "count must be int32 or uint32, not {dtype}. cast() it first.");
        }
        let counts = self.storage(id, &holder, name)?;
        if !in_threads {
            return Ok(Grid::Indirect(counts, offset));
        }
        kernel.grid_for_count(&counts, offset).map_err(|error| error.about(format_args!("{kernel}: count")))
    }
}
