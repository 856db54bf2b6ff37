//! A matrix that is too large for one binding: it is kept as blocks of rows, and serves `take` and `linear`.

use crate::runtime::{Buffer, Gpu};
use crate::tensor::DType::{self, I32};
use crate::tensor::op::Op;
use crate::tensor::packing::Packing;
use crate::tensor::shape::{self, Listed};
use crate::tensor::value::{State, Value, bytes_of, most_bytes};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, error};

/// How many elements each buffer of such a tensor holds, but for the last.
pub(crate) fn elements_per_part(
    gpu: &Gpu,
    shape: &[u32],
    dtype: DType,
    packing: Option<Packing>,
) -> Result<u32> {
    let count = shape::checked_count(shape)?;
    // Eight packed rows are a whole number of groups.
    let eights =
        |columns: u32| packing.map_or(0, |it| most_bytes(gpu) / it.bytes_of(columns.saturating_mul(8)));
    match (bytes_of(gpu, shape, dtype), shape) {
        (Ok(_), _) => Ok(count),
        _ if packing.is_some_and(|packing| packing.bytes_of(count) <= most_bytes(gpu)) => Ok(count),
        (_, &[_, columns]) if eights(columns) > 0 => Ok(eights(columns) as u32 * 8 * columns),
        (Err(_), &[_, columns]) if bytes_of(gpu, &[columns], dtype).is_ok() => {
            let rows = (most_bytes(gpu) / u64::from(dtype.bytes()) / u64::from(columns)) as u32;
            // Kernels are faster on a multiple of four results.
            Ok(if rows >= 4 { rows & !3 } else { rows } * columns)
        }
        (Err(error), _) => Err(error),
    }
}

impl Value {
    /// `buffers` are cut as [`elements_per_part`] says.
    pub fn of_parts(
        buffers: Vec<Buffer>,
        shape: &[u32],
        dtype: DType,
        packing: Option<Packing>,
    ) -> Result<Self> {
        let gpu = &buffers[0].gpu().clone();
        let whole = if let [buffer] = &*buffers {
            Self::stored(buffer.clone(), shape, dtype)
        } else {
            let (mut left, most) = (shape[0], elements_per_part(gpu, shape, dtype, packing)? / shape[1]);
            let part = |buffer: Buffer| {
                let part = Self::stored(buffer, &[left.min(most), shape[1]], dtype);
                left = left.saturating_sub(most);
                part.0.packing.set(packing);
                part
            };
            Self::new(gpu, shape, dtype, State::Parts(buffers.into_iter().map(part).collect()))
        };
        whole.0.packing.set(packing);
        whole.0.published.set(true);
        Ok(whole)
    }

    /// For whatever else is asked of it.
    pub fn too_large(&self) -> Error {
        error!(
            Limit,
            "this {} matrix of shape {} has {} bytes, and this device's maxStorageBufferBindingSize allows {}. \
             It can only be the weight of linear(), or give rows to take().",
            self.dtype(),
            Listed(self.shape()),
            self.bytes(),
            most_bytes(self.gpu())
        )
    }

    pub(super) fn take_from_parts(&self, parts: &[Self], indices: &Self) -> Result<Self> {
        let (gpu, rows) = (self.gpu(), f64::from(self.shape()[0]));
        let choose = |condition: Self, a: &Self, b: &Self| Self::r#where(gpu, &condition, a.into(), b.into());
        // From 0 to `rows`, which stands for all that are out of range.
        let given = indices.clamp((-rows - 1.0).into(), rows.into())?.cast(I32)?;
        let wrapped = choose(given.with(Op::Less, 0.0)?, &given.with(Op::Add, rows)?, &given)?;
        let places = choose(wrapped.with(Op::Less, 0.0)?, &Self::full(gpu, &[], rows, I32)?, &wrapped)?;
        let (column, mut first) = (places.shaped(&[places.shape(), &[1]].concat())?, 0.0);
        let mut result = parts[0].take(&places, 0)?;
        for pair in parts.windows(2) {
            first += f64::from(pair[0].shape()[0]);
            result = choose(
                column.with(Op::Less, first)?,
                &result,
                &pair[1].take(&places.with(Op::Sub, first)?, 0)?,
            )?;
        }
        Ok(result)
    }

    pub(super) fn linear_by_parts(&self, parts: &[Self]) -> Result<Self> {
        let products = parts.iter().map(|part| self.linear(part, None)).collect::<Result<Vec<_>>>()?;
        Self::concat(self.gpu(), &products.iter().collect::<Vec<_>>(), -1)
    }
}
