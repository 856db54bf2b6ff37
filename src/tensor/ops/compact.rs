//! Keeping the elements that a mask picks.

use alloc::rc::Rc;

use crate::runtime::Gpu;
use crate::tensor::DType::{Bool, I32};
use crate::tensor::autograd::{self, Step};
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
use crate::tensor::{PutOptions, Tensor};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

impl Value {
    /// The picked slices with zeros after them, and how many they are.
    pub fn compact(gpu: &Rc<Gpu>, values: &Self, mask: &Self) -> Result<[Self; 2]> {
        let Some(slice) = values.shape().strip_prefix(mask.shape()) else {
            let (mask, values) = (Listed(mask.shape()), Listed(values.shape()));
            bail!(InvalidArgument, "a mask of shape {mask} does not match the first axes of shape {values}.");
        };
        let (length, shape) = (mask.count(), [&[mask.count()], slice].concat());
        let mut picked = Self::zeros(gpu, &shape, values.dtype())?;
        if length == 0 {
            return Ok([picked, Self::zeros(gpu, &[], I32)?]);
        }
        let mask = mask.shaped(&[length])?.cast(Bool)?;
        mask.settle_arithmetic()?;
        let ends = mask.scan(0, false)?;
        let places = ends.with(Op::Sub, 1.0)?;
        let places = Self::r#where(gpu, &mask, (&places).into(), f64::from(length).into())?;
        let values = values.shaped(&shape)?;
        if autograd::follows(&values) {
            let spread = Step::Spread(picked.picking(&places, 0, false)?.0);
            picked = spread.run(&[&values, &places], &shape)?.cast(values.dtype())?;
        } else {
            picked.put(&places, (&values).into(), 0, &PutOptions::default())?;
        }
        // As a view, it would keep all the sums alive.
        let count = ends.part(0, length - 1, 1)?.shaped(&[])?;
        count.storage()?;
        Ok([picked, count])
    }
}

impl Tensor {
    /// For each axis, the int32 indices of the elements that are not zero at this call, in order. It reads how
    /// many they are.
    pub fn nonzero(&self) -> Result<impl Future<Output = Result<Vec<Self>>> + use<>> {
        let (gpu, shape) = (self.gpu().clone(), Shape::from(self.shape()));
        shape::axis(0, &shape)?;
        gpu.refuse_while_recording("a read")?;
        gpu.may_read()?;
        let [found, count] = Value::compact(&gpu, &Value::places(&gpu, &shape, I32)?, &self.0)?;
        let count = Self(count).read::<i32>()?;
        Ok(async move {
            let (found, mut all) = (found.part(0, 0, count.await?[0] as u32)?, Vec::new());
            for axis in 0..shape.len() {
                let sizes = shape::around(&shape, axis);
                let indices = Value::places(&gpu, &[sizes[1], 1], I32)?.broadcast_to(&sizes)?;
                all.push(Self::publish(indices.shaped(&[shape::count(&shape)])?.take(&found, 0)?)?);
            }
            Ok(all)
        })
    }
}
