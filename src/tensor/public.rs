//! `Tensor`: a value that is a user's own, and the ways in and out for its elements.

use alloc::rc::Rc;
use core::fmt;

use js_sys::Uint8Array;

use super::recording::note_made;
use super::shape::{Listed, check_rank};
use super::value::{Value, bytes_of};
use super::{DType, autograd};
use crate::runtime::{Buffer, Context, Gpu, Pending};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

const MOST_PINNED_BYTES: u64 = 1 << 30;

/// An array on the GPU, with NumPy's rules for shapes and PyTorch's for the network operations.
///
/// No operation changes its operands, and every result behaves as a copy taken at the call. Clones of the
/// handle are the same tensor, which is freed with the last of them.
#[derive(Clone)]
pub struct Tensor(pub(super) Value);

mod sealed {
    pub trait Sealed: bytemuck::Pod {
        #[doc(hidden)]
        const DTYPE: super::DType;
    }
}

/// A Rust type that a tensor's elements are written from and read as: `f32`, `i32`, `u32`, `u8` or `i8`.
pub trait Primitive: sealed::Sealed {}

macro_rules! primitives {
    ($($type:ty: $dtype:ident),*) => {$(
        impl sealed::Sealed for $type {
            const DTYPE: DType = DType::$dtype;
        }
        impl Primitive for $type {}
    )*};
}

primitives!(f32: F32, i32: I32, u32: U32, u8: U8, i8: I8);

impl Context {
    /// A tensor that holds a copy of `data`, in row-major order.
    pub fn tensor<T: Primitive>(&self, data: &[T], shape: &[u32]) -> Result<Tensor> {
        check_count(
            data.len(),
            shape,
            bytes_of(&*self.live_gpu()?, shape, T::DTYPE)? / size_of::<T>() as u64,
        )?;
        self.tensor_over(&self.buffer_from(data)?, shape, T::DTYPE)
    }

    /// A tensor that shares `buffer`, which must have exactly its size.
    pub fn tensor_over(&self, buffer: &Buffer, shape: &[u32], dtype: DType) -> Result<Tensor> {
        Tensor::over(&self.live_gpu()?, buffer.clone().alias(), shape, dtype)
    }
}

fn check_count(given: usize, shape: &[u32], needed: u64) -> Result<()> {
    if given as u64 != needed {
        bail!(InvalidArgument, "the data has {given} elements, but shape {} needs {needed}.", Listed(shape));
    }
    Ok(())
}

impl Tensor {
    /// The size of each axis. A scalar has none.
    pub fn shape(&self) -> &[u32] {
        self.0.shape()
    }

    /// How many axes it has.
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.0.dtype()
    }

    /// How many elements it has.
    pub fn size(&self) -> u32 {
        self.0.count()
    }

    /// Its own storage, computed and contiguous, to bind to a kernel. It stays the same while it is held.
    pub fn buffer(&self) -> Result<Buffer> {
        self.gpu().alive()?;
        self.0.expect_siblings();
        autograd::expose(&self.0)
    }

    /// Adds to the batch now what fusion has put off.
    pub fn realize(&self) -> Result<()> {
        if self.0.parts().is_some() { Ok(()) } else { self.contents().map(drop) }
    }

    /// Its elements as they are at this call. `T` is its own type, or `f32` for half types and `u8` for bool.
    pub fn read<T: Primitive>(&self) -> Result<Pending<Vec<T>>> {
        let dtype = self.dtype();
        if T::DTYPE != if dtype == DType::Bool { DType::U8 } else { dtype.widened() } {
            bail!(InvalidArgument, "this {dtype} tensor cannot be read as {}. cast() it first.", T::DTYPE);
        }
        self.read_by(|buffer| buffer.read(0, self.size() as usize))
    }

    /// Replaces its elements, in place, with `data` of its own type.
    pub fn write<T: Primitive>(&self, data: &[T]) -> Result<()> {
        if T::DTYPE != self.dtype() {
            let (given, dtype) = (T::DTYPE, self.dtype());
            bail!(
                InvalidArgument,
                "{given} data cannot be written to this {dtype} tensor. assign() converts."
            );
        }
        check_count(data.len(), self.shape(), self.size().into())?;
        self.buffer()?.write(0, data)
    }

    /// Makes `value` a user's own. Nothing is put off over a buffer that others can write behind our back,
    /// or while it keeps far more memory alive than it would take itself.
    pub(super) fn publish(mut value: Value) -> Result<Self> {
        if value.0.published.get() {
            value = value.snapshot()?;
        }
        let bytes = bytes_of(value.gpu(), value.shape(), value.dtype())?;
        let due = value.is_lazy_and(|program| {
            let (mut shared, mut pinned) = (false, 0);
            for input in &program.inputs {
                input.source.each_buffer(&mut |buffer| {
                    shared |= buffer.is_shared();
                    pinned += buffer.size();
                });
            }
            shared || (program.inputs.len() > 2 && pinned > MOST_PINNED_BYTES.max(2 * bytes))
        });
        if due {
            value.storage()?;
        }
        if value.gpu().is_recording() {
            note_made(&value);
        }
        value.0.published.set(true);
        Ok(Self(value))
    }

    /// A tensor in `buffer`.
    pub(crate) fn over(gpu: &Rc<Gpu>, buffer: Buffer, shape: &[u32], dtype: DType) -> Result<Self> {
        buffer.check_for_kernels(gpu)?;
        check_rank(shape.len())?;
        let (bytes, size) = (bytes_of(gpu, shape, dtype)?, buffer.size());
        if bytes != size {
            let shape = Listed(shape);
            bail!(
                InvalidArgument,
                "the {dtype} tensor of shape {shape} has {bytes} bytes, but {buffer} has {size}."
            );
        }
        Self::publish(Value::stored(buffer, shape, dtype))
    }

    pub(crate) fn gpu(&self) -> &Rc<Gpu> {
        self.0.gpu()
    }

    /// A buffer to read it from at this moment, which may be another tensor's.
    pub(crate) fn contents(&self) -> Result<Buffer> {
        self.gpu().alive()?;
        self.0.expect_siblings();
        self.0.contents()
    }

    /// RGBA pixels of bytes or `halves`, their height and their width. `range` goes from black to white.
    pub(crate) fn paint(
        &self,
        range: Option<[f64; 2]>,
        viridis: bool,
        halves: bool,
    ) -> Result<(Buffer, u32, u32)> {
        self.0.paint(range, viridis, halves)
    }

    /// Reads it, with half types widened to float32.
    pub(crate) fn read_with<T: 'static>(
        &self,
        take: impl FnOnce(&Uint8Array) -> Result<T> + 'static,
    ) -> Result<Pending<T>> {
        self.read_by(|buffer| buffer.read_with(0, buffer.size(), take))
    }

    fn read_by<T: 'static>(&self, read: impl FnOnce(Buffer) -> Result<Pending<T>>) -> Result<Pending<T>> {
        self.gpu().refuse_while_recording("a read")?;
        self.gpu().may_read()?;
        self.0.expect_siblings();
        self.0
            .cast(self.dtype().widened())
            .and_then(|wide| wide.contents())
            .map_or_else(Pending::if_gpu_failure, read)
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor {} {}", self.dtype(), Listed(self.shape()))
    }
}
