//! The largest elements along an axis, in order.

use crate::tensor::DType::{I32, U32};
use crate::tensor::kernels::{Order, Select};
use crate::tensor::launch::Launch;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

impl Value {
    /// The values and their places.
    pub fn topk(&self, k: u64, axis: i64) -> Result<[Self; 2]> {
        let (axis, last) = (shape::axis(axis, self.shape())?, self.shape().len() - 1);
        let length = self.shape()[axis];
        if k > length.into() {
            bail!(
                OutOfRange,
                "k is {k}, but axis {axis} of shape {} has only {length}.",
                Listed(self.shape())
            );
        }
        let [values, places] = self.swapped(axis, last)?.top_of_rows(k as u32)?;
        Ok([values.swapped(axis, last)?, places.swapped(axis, last)?])
    }

    fn top_of_rows(&self, k: u32) -> Result<[Self; 2]> {
        let (gpu, last, dtype) = (self.gpu(), self.shape().len() - 1, self.dtype().widened());
        let [rows, length, _] = shape::around(self.shape(), last);
        let mut shape = Shape::from(self.shape());
        shape[last] = k;
        if rows == 0 || k == 0 {
            return Ok([Self::blank(gpu, &shape, dtype)?, Self::blank(gpu, &shape, I32)?]);
        }
        // The keys and the values must come from the same bits.
        self.contents()?;
        let places = self.keys(Op::Key)?.top_places(None, [rows, length], k)?.shaped(&shape)?;
        Ok([self.take_along_axis(&places, -1)?.cast(dtype)?, places])
    }

    /// Of these keys, whose `places` are given if they are what an earlier pass left.
    fn top_places(&self, places: Option<&Self>, [rows, length]: [u32; 2], k: u32) -> Result<Self> {
        let gpu = self.gpu();
        let Some(pass) = Select::choose(rows, length, k, &gpu.tuning.get()) else {
            let order = Order { rows, length, descending: true, bits: [0, 32] };
            let top = self.shaped(&[rows, length])?.sorted_places(order)?.part(1, 0, k)?;
            return places.map_or(Ok(top.clone()), |places| places.take_along_axis(&top, 1));
        };
        let reads: Vec<_> = [self].into_iter().chain(places).map(Self::read).collect();
        let (launch, shape) = (Launch::new(&pass, &reads, &[])?, [rows, pass.chunks * k]);
        if pass.chunks == 1 {
            return launch.make(gpu, &shape, I32);
        }
        let [places, keys] = launch.make_two(gpu, &shape, [I32, U32], shape::count(&shape))?;
        keys.top_places(Some(&places), shape, k)
    }
}
