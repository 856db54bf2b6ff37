//! Sorting along an axis, searching what is sorted, and drawing from weights by such a search.

use crate::tensor::DType::{F32, I32, U32};
use crate::tensor::autograd;
use crate::tensor::kernels::RadixStep::{Merge, Move};
use crate::tensor::kernels::{Order, Radix, Search, ShortSort, key_bits};
use crate::tensor::launch::Launch;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
use crate::tensor::{RandomOptions, SearchOptions, SortOptions};
use sluice_error::{Result, bail};

/// What the whole weights of a row of `multinomial` add up to, but for rounding.
const WHOLE: f64 = (1u64 << 31) as f64;

impl Value {
    pub fn sort(&self, axis: i64, options: &SortOptions) -> Result<Self> {
        if autograd::follows(self) {
            self.settle_arithmetic()?;
            return self.take_along_axis(&self.argsort(axis, options)?, axis);
        }
        self.sort_along(axis, options, false)?.cast(self.dtype())
    }

    pub fn argsort(&self, axis: i64, options: &SortOptions) -> Result<Self> {
        self.sort_along(axis, options, true)?.cast(I32)
    }

    fn sort_along(&self, axis: i64, options: &SortOptions, gives_places: bool) -> Result<Self> {
        let (axis, last) = (shape::axis(axis, self.shape())?, self.shape().len() - 1);
        if self.count() == 0 {
            return Ok(self.clone());
        }
        let x = self.swapped(axis, last)?;
        // Several kernels read it, and all must see the same bits.
        x.contents()?;
        let [rows, length, _] = shape::around(x.shape(), last);
        let order = Order { rows, length, descending: options.descending, bits: key_bits(x.dtype()) };
        if gives_places { x.sorted_places(order)? } else { x.sorted(order, None)?.0 }.swapped(axis, last)
    }

    /// The places that sort its last axis. Here and in `sorted`, no float arithmetic may be put off in it.
    pub(super) fn sorted_places(&self, order: Order) -> Result<Self> {
        let (gpu, shape, tuning) = (self.gpu(), self.shape(), &self.gpu().tuning.get());
        if order.is_long(tuning) {
            let places = Self::places(gpu, &[order.length], I32)?.broadcast_to(shape)?;
            let keys = self.keys(if order.descending { Op::ReverseKey } else { Op::Key })?;
            return Ok(keys.radix_sort(Order { descending: false, ..order }, Some(places), true)?.0);
        }
        Launch::new(&ShortSort::choose(order, tuning), &[self.read()], &[])?.make(gpu, shape, I32)
    }

    /// It sorted, perhaps in a wider type, and `carried` in the same order, or else itself again.
    pub(super) fn sorted(&self, order: Order, carried: Option<Self>) -> Result<(Self, Self)> {
        if order.is_long(&self.gpu().tuning.get()) {
            return self.radix_sort(order, carried, false);
        }
        let places = self.sorted_places(order)?;
        let sorted = self.take_along_axis(&places, -1)?;
        let carried = carried.map_or(Ok(sorted.clone()), |carried| carried.take_along_axis(&places, -1))?;
        Ok((sorted, carried))
    }

    /// As `sorted`. If it `gives_places`, these are keys, and only the places that are carried come out. They move in
    /// the keys' own words as soon as those have room.
    fn radix_sort(
        &self,
        order: Order,
        mut carried: Option<Self>,
        gives_places: bool,
    ) -> Result<(Self, Self)> {
        let (gpu, shape, mut x) = (self.gpu(), self.shape(), self.clone());
        let (mut dtype, mut place_bits) = (self.dtype().summed(), None);
        let mut next = Some(Radix::first(order, &gpu.tuning.get()));
        while let Some(pass) = next {
            next = pass.next();
            let [tiles, spans] = pass.counts();
            let counting = Launch::new(&pass, &[x.read()], &[])?;
            let [counts, mut sums] = counting.make_two(gpu, &tiles, [U32; 2], shape::count(&spans))?;
            if spans[1] > 1 {
                sums = sums.shaped(&spans)?.scan(1, false)?;
            }
            place_bits = place_bits.or(pass.spare_bits().filter(|_| gives_places));
            let step = match (place_bits, &carried, next) {
                (Some(bits), Some(_), _) => Merge(!bits),
                (Some(bits), None, None) => Merge(bits),
                _ => Move,
            };
            if gives_places && next.is_none() {
                dtype = I32;
            }
            let reads = [x.read(), counts.read(), sums.read(), carried.as_ref().unwrap_or(&x).read()];
            let pass = pass.with(step);
            let launch = Launch::new(&pass, &reads[..3 + usize::from(carried.is_some())], &[])?;
            carried = carried.filter(|_| step == Move);
            x = match &mut carried {
                None => launch.make(gpu, shape, dtype)?,
                Some(carried) => {
                    let [x, kept] = launch.make_two(gpu, shape, [dtype, carried.dtype()], self.count())?;
                    *carried = kept.shaped(shape)?;
                    x
                }
            };
        }
        Ok((x.clone(), carried.unwrap_or(x)))
    }

    pub fn search_sorted(&self, values: &Self, options: &SearchOptions) -> Result<Self> {
        let (gpu, last, shape) = (self.gpu(), shape::axis(-1, self.shape())?, values.shape());
        if last > 0 && (shape.len() != last + 1 || shape[..last] != self.shape()[..last]) {
            let (sorted, values) = (Listed(self.shape()), Listed(shape));
            bail!(
                InvalidArgument,
                "rows of shape {sorted} cannot be searched for values of shape {values}: only the last axes may differ."
            );
        }
        let (dtype, count) = (self.dtype().common(values.dtype())?, values.count());
        if self.count() == 0 || count == 0 {
            return Self::zeros(gpu, shape, I32);
        }
        self.settle_arithmetic()?;
        let (keys, wanted) = (self.cast(dtype)?.keys(Op::Key)?, values.cast(dtype)?.keys(Op::Key)?);
        let [rows, length, _] = shape::around(self.shape(), last);
        let search = Search { length, count, each: count / rows, right: options.right };
        Launch::new(&search, &[keys.read(), wanted.read()], &[])?.make(gpu, shape, I32)
    }

    pub fn multinomial(&self, count: u32, options: &RandomOptions) -> Result<Self> {
        let (gpu, last) = (self.gpu(), shape::axis(-1, self.shape())?);
        let (length, mut shape) = (self.shape()[last], Shape::from(self.shape()));
        if length == 0 {
            bail!(InvalidArgument, "weights of shape {} have nothing to draw.", Listed(self.shape()));
        }
        // Running sums of floats can rise at a weight of zero. Those of whole numbers are exact.
        let weights = self.cast(F32)?.unary(Op::Relu)?;
        let shares = weights.with(Op::Div, &weights.sum(Some(&[-1]), true)?)?.with(Op::Mul, WHOLE)?;
        let whole = shares.with(Op::Add, 0.5)?.cast(U32)?.with(Op::Mul, &weights.with(Op::Greater, 0.0)?)?;
        whole.storage()?;
        let ends = whole.scan(last, false)?;
        let total = ends.part(last, length - 1, 1)?;

        // A random float has 24 bits, so a second one fills the gaps between them.
        shape[last] = count;
        let chances = Self::rand(gpu, &[2, shape::checked_count(&shape)?], options)?;
        let chance = |row| chances.part(0, row, 1)?.shaped(&shape);
        let fine = chance(1)?.with(Op::Mul, WHOLE / f64::from(1 << 24))?.cast(U32)?;
        let drawn = chance(0)?.with(Op::Mul, &total)?.cast(U32)?.with(Op::Add, &fine)?;
        let drawn = drawn.with(Op::Minimum, &total.with(Op::Sub, 1.0)?)?;
        ends.search_sorted(&drawn, &SearchOptions { right: true })
    }
}
