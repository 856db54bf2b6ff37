//! `PackedMatrix`: quantised weights, which kernels read in place, and making them.

use core::fmt;

use super::DType::{self, F16, F32, U8, U32};
use super::Tensor;
use super::kernels::Quantize;
use super::launch::{Launch, Output, Read};
use super::packing::Packing;
use super::recording::note_made;
use super::shape::{Listed, checked_count};
use super::value::{Value, bytes_of};
use crate::runtime::Buffer;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// Quantised weights, which stay packed on the GPU. Clones share them, and they are freed with the last.
#[derive(Clone)]
pub struct PackedMatrix(
    /// Of float32, with a packing. No user gets it, since nothing may write to it or bind its buffer.
    pub(crate) Tensor,
);

/// A format that [`Tensor::quantize`] can give. Both keep a float16 scale for each 32 weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantization {
    /// Four bits a weight.
    Q4_0,
    /// Eight bits a weight.
    Q8_0,
}

impl PackedMatrix {
    /// `[out, in]`.
    pub fn shape(&self) -> &[u32] {
        self.0.shape()
    }

    /// Its format's name in GGUF, such as `"Q4_K"`.
    pub fn format(&self) -> &'static str {
        self.0.packing().map_or("", |packing| packing.format().name)
    }

    /// The bytes of its blocks, which are as many as in a file.
    pub fn byte_length(&self) -> u64 {
        self.0.packing().map_or(0, |packing| {
            u64::from(self.0.size() / packing.format().weights) * u64::from(packing.block_bytes())
        })
    }

    /// The rows that `rows` name, as float32, with the rules of [`Tensor::take`].
    pub fn take(&self, rows: &Tensor) -> Result<Tensor> {
        self.0.take(rows, 0)
    }

    /// All its weights, as float32.
    pub fn unpack(&self) -> Result<Tensor> {
        bytes_of(self.0.gpu(), self.shape(), F32)?;
        let weights = self.0.0.snapshot()?;
        weights.storage()?;
        Tensor::publish(weights)
    }

    /// Packs the blocks that `reads` give; see [`Quantize`].
    fn make(of: &Value, reads: &[Read<'_>], shape: &[u32], packing: Packing) -> Result<Self> {
        let (gpu, count) = (of.gpu(), checked_count(shape)?);
        if !matches!(shape, [_, columns] if columns.is_multiple_of(32)) {
            bail!(
                InvalidArgument,
                "only a matrix whose rows are a multiple of 32 long can be packed, not shape {}.",
                Listed(shape)
            );
        }
        let buffer = gpu.scratch(packing.bytes_of(count))?;
        if count > 0 {
            let output = Output { buffer: &buffer, dtype: U32, overwritten: true, kept: None };
            Launch::new(&Quantize { packing, blocks: count / 32 }, reads, &[])?.run(output)?;
        }
        let packed = Tensor::loaded(vec![buffer], shape, F32, Some(packing))?;
        if gpu.is_recording() {
            note_made(&packed.0);
        }
        Ok(Self(packed))
    }
}

impl Tensor {
    /// Packs a matrix whose rows are a multiple of 32 long, rounding as llama.cpp does.
    pub fn quantize(&self, format: Quantization) -> Result<PackedMatrix> {
        let packing = if format == Quantization::Q4_0 { Packing::Q4_0 } else { Packing::Q8_0 };
        PackedMatrix::make(&self.0, &[self.0.read_as(F32)], self.shape(), packing)
    }

    /// [`Self::linear`] with packed weights.
    pub fn linear_packed(&self, weight: &PackedMatrix, bias: Option<&Self>) -> Result<Self> {
        self.linear(&weight.0, bias)
    }

    /// Packs bytes that each hold two neighbours, with a scale and a zero for each 32. The zeros default to 8.
    pub(crate) fn pack_nibbles(&self, scales: &Self, zeros: Option<&Self>) -> Result<PackedMatrix> {
        let (gpu, shape) = (self.gpu(), scales.shape());
        let (rows, blocks) = if let [rows, blocks] = *shape { (rows, blocks) } else { (0, u32::MAX) };
        if (self.dtype(), self.shape()) != (U8, &[rows, blocks.saturating_mul(16)])
            || zeros.is_some_and(|zeros| zeros.shape() != shape)
        {
            bail!(
                InvalidArgument,
                "{self:?} does not hold 32 nibbles for each of {scales:?}, and of the zeros."
            );
        }
        let packing = if scales.dtype() == F16 && zeros.is_none() { Packing::Q4_0 } else { Packing::Q4_F32 };
        let eights = Value::full(gpu, &[], 8.0, F32)?;
        let reads =
            [self.0.read(), scales.0.read_as(F32), zeros.map_or(&eights, |zeros| &zeros.0).read_as(F32)];
        PackedMatrix::make(&self.0, &reads, &[rows, blocks.saturating_mul(32)], packing)
    }

    /// With a packing, it is for a [`PackedMatrix`]. `buffers` are cut as [`super::elements_per_part`] says.
    pub(crate) fn loaded(
        buffers: Vec<Buffer>,
        shape: &[u32],
        dtype: DType,
        packing: Option<Packing>,
    ) -> Result<Self> {
        Value::of_parts(buffers, shape, dtype, packing).map(Self)
    }

    pub(crate) fn packing(&self) -> Option<Packing> {
        self.0.0.packing.get()
    }
}

impl fmt::Debug for PackedMatrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PackedMatrix {} {}", self.format(), Listed(self.shape()))
    }
}
