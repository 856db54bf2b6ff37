//! The largest elements along an axis, in order.

use crate::tensor::DType::{I32, U32};
use crate::tensor::kernels::{Select, TopKRound};
use crate::tensor::launch::Launch;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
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
        let mut shape = Shape::from_slice(self.shape());
        shape[last] = k;
        if rows == 0 || k == 0 {
            return Ok([Self::blank(gpu, &shape, dtype)?, Self::blank(gpu, &shape, I32)?]);
        }
        // The keys and the values must come from the same bits.
        self.contents()?;
        let places = self.keys(Op::Key)?.top_places(None, [rows, length], k)?;
        let values = self.take_from_rows(&places)?;
        Ok([values.cast(dtype)?.shaped(&shape)?, places.shaped(&shape)?])
    }

    /// Of these keys, whose `places` are given if they are what an earlier pass left.
    fn top_places(&self, places: Option<&Self>, [rows, length]: [u32; 2], k: u32) -> Result<Self> {
        let gpu = self.gpu();
        let Some(pass) = Select::choose(rows, length, k, &gpu.tuning.get()) else {
            let sorted = self.sorted_places(rows, length, k)?;
            return places.map_or(Ok(sorted.clone()), |places| places.take_from_rows(&sorted));
        };
        let reads: Vec<_> = [self].into_iter().chain(places).map(Self::read).collect();
        let (launch, shape) = (Launch::new(&pass, &reads, &[])?, [rows, pass.chunks * k]);
        if pass.chunks == 1 {
            return launch.make(gpu, &shape, I32);
        }
        let [places, keys] = launch.make_two(gpu, &shape, [I32, U32], shape::count(&shape))?;
        keys.top_places(Some(&places), shape, k)
    }

    fn sorted_places(&self, rows: u32, length: u32, k: u32) -> Result<Self> {
        let (gpu, mut round) = (self.gpu(), TopKRound::first(rows, length, k));
        let mut places = Launch::new(&round, &[self.read()], &[])?.make(gpu, &round.shape(), I32)?;
        while let Some(next) = round.next() {
            round = next;
            places =
                Launch::new(&round, &[self.read(), places.read()], &[])?.make(gpu, &round.shape(), I32)?;
        }
        Ok(places)
    }

    /// From each of its rows, the elements at that row of `places`.
    fn take_from_rows(&self, places: &Self) -> Result<Self> {
        let rows = places.shape()[0];
        let starts =
            Self::places(self.gpu(), &[rows, 1], I32)?.with(Op::Mul, f64::from(self.count() / rows))?;
        self.shaped(&[self.count()])?.take(&places.with(Op::Add, &starts)?, 0)
    }
}
