//! Matrix products: their shapes. They are put off, so that what follows can join their kernel.

use std::rc::Rc;

use super::{Reduction, Window};
use crate::tensor::DType::{self, F32};
use crate::tensor::Engine;
use crate::tensor::layout::{Axis, Strides, View};
use crate::tensor::lazy::{Strided, Tensor};
use crate::tensor::op::Op;
use crate::tensor::product::Product;
use crate::tensor::shape::{self, Listed};
use crate::tensor::version::Origin;
use sluice_error::{Result, bail};

/// Past this length, the matmul kernel's running sum of a dot product drifts.
const LONG_DOT: u32 = 1 << 14;

/// From this length on, any product is summed in stretches. That also gives a small result enough threads.
const LONG_SUM: u32 = 1 << 15;
const STRETCH: u32 = 1 << 12;

/// The right operand of a convolution: a column for each window of an image.
#[derive(Clone, Copy)]
pub(crate) struct Patches {
    pub window: Window,
    pub size: [u32; 2],
    pub outputs: [u32; 2],
}

impl Strided {
    pub(super) fn viewed(&self, view: View<'_>) -> Option<Self> {
        Some(Self { strides: self.strides.viewed(view)?, ..self.clone() })
    }

    /// With its leading axes broadcast to `batch`, before the last `own`.
    fn batched(mut self, batch: &[u32], own: usize) -> Self {
        let shape = self.strides.shape();
        let wanted = [batch, &shape[shape.len() - own..]].concat();
        self.strides = self.strides.viewed(View::Broadcast(&wanted)).unwrap_or(self.strides);
        self
    }

    fn transposed(mut self) -> Self {
        let rank = self.strides.axes.len();
        self.strides.axes.swap(rank - 2, rank - 1);
        self
    }
}

impl Engine {
    fn product(self: &Rc<Self>, product: Product, shape: &[u32]) -> Result<Tensor> {
        self.bytes_of(shape, product.dtype)?;
        let dtype = product.dtype;
        self.reading(Origin::Product(Rc::new(product)), dtype, Strides::contiguous(shape))
    }

    /// `rows` is [1, groups, filters, k], and `image` is [n, groups, c, h, w].
    pub(super) fn convolve(
        self: &Rc<Self>,
        rows: Strided,
        image: Strided,
        patches: Patches,
        shape: &[u32],
    ) -> Result<Tensor> {
        let rows = rows.batched(&image.strides.shape()[..2], 2);
        self.product(Product::new(rows, image, Some(patches), F32), shape)
    }
}

impl Tensor {
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        self.multiply(other, false)
    }

    /// `weight` is [out, in].
    pub fn linear(&self, weight: &Self, bias: Option<&Self>) -> Result<Self> {
        let (shape, weights) = (Listed(self.shape()), Listed(weight.shape()));
        match (self.shape().last(), weight.shape(), bias.map(Self::shape)) {
            (Some(width), [outputs, inputs], bias) if width == inputs => {
                if let Some(bias) = bias.filter(|bias| *bias != [*outputs]) {
                    bail!(
                        InvalidArgument,
                        "the bias for weights {weights} must have shape [{outputs}], not {}.",
                        Listed(bias)
                    );
                }
            }
            _ => bail!(
                InvalidArgument,
                "linear needs shapes [..., in] and [out, in], not {shape} and {weights}."
            ),
        }
        let product = self.multiply(weight, true)?;
        bias.map_or_else(|| Ok(product.clone()), |bias| product.with(Op::Add, bias))
    }

    fn multiply(&self, other: &Self, transposed: bool) -> Result<Self> {
        let (left, right) = (self.shape(), other.shape());
        let dtype: DType = self.dtype().common(other.dtype())?.summed();
        // A vector is a matrix of one row on the left, and of one column on the right.
        let (batch_a, m, k) = match *left {
            [ref batch @ .., m, k] => (batch, Some(m), Some(k)),
            _ => (&[][..], None, left.first().copied()),
        };
        let (batch_b, inner, n) = match *right {
            [n, k] if transposed => (&[][..], Some(k), Some(n)),
            [ref batch @ .., k, n] => (batch, Some(k), Some(n)),
            _ => (&[][..], right.first().copied(), None),
        };
        let (Ok(batch), true) = (shape::broadcast(batch_a, batch_b), k.is_some() && k == inner) else {
            bail!(
                InvalidArgument,
                "shapes {} and {} cannot be multiplied as matrices.",
                Listed(left),
                Listed(right)
            );
        };
        let shape = [&batch, m.as_slice(), n.as_slice()].concat();
        if shape::checked_count(&shape)? == 0 || k == Some(0) {
            return self.engine().full(&shape, 0.0, dtype);
        }
        if let (1, 1, Some(k @ LONG_DOT..)) = (m.unwrap_or(1), n.unwrap_or(1), k)
            && shape::checked_count(&[shape::count(&batch), k]).is_ok()
        {
            let row = |x: &Self, batch: &[u32]| x.cast(dtype)?.shaped(&[batch, &[k]].concat());
            let terms = row(self, batch_a)?.with(Op::Mul, &row(other, batch_b)?)?;
            return terms.reduce(Reduction::Sum, Some(&[-1]), false)?.shaped(&shape);
        }
        // The partial results are no larger than the larger operand.
        if let Some(k @ LONG_SUM..) = k
            && dtype.is_float()
            && batch.len() + 3 <= shape::MOST_AXES
            && shape::count(&shape) <= self.count().max(other.count()) / (k / STRETCH) / 4
        {
            let right = if transposed {
                other.swapped(0, 1)?
            } else {
                other.shaped(&[batch_b, &[k, n.unwrap_or(1)]].concat())?
            };
            return self
                .shaped(&[batch_a, &[m.unwrap_or(1), k]].concat())?
                .multiply_in_stretches(&right)?
                .shaped(&shape);
        }

        let (mut a, mut b) = (self.strided()?, other.strided()?);
        let single = Axis { size: 1, stride: 0 };
        if m.is_none() {
            a.strides.axes.insert(0, single);
        }
        if n.is_none() {
            b.strides.axes.push(single);
        }
        let b = if transposed { b.transposed() } else { b };
        // Against one matrix, a batch is just more rows.
        let rows = [self.count() / k.unwrap_or(1), k.unwrap_or(1)];
        let flat = a.viewed(View::Reshape(&rows)).zip(b.viewed(View::Reshape(&[rows[1], n.unwrap_or(1)])));
        let (a, b) = match flat.filter(|_| shape::count(batch_b) == 1) {
            Some(flat) => flat,
            None => (a.batched(&batch, 2), b.batched(&batch, 2)),
        };
        // One column lies in memory as one row does, and the kernels are made for wide results.
        let (a, b) = if n.unwrap_or(1) == 1 { (b.transposed(), a.transposed()) } else { (a, b) };
        self.engine().product(Product::new(a, b, None, dtype), &shape)
    }

    /// [batch…, m, k] times [batch…, k, n], as the sum of a batch of shorter products.
    fn multiply_in_stretches(&self, other: &Self) -> Result<Self> {
        let (across, down) = (self.shape().len() - 1, other.shape().len() - 2);
        let k = self.shape()[across];
        let (stretches, rest) = (k / STRETCH, k % STRETCH);
        let part = |x: &Self, axis, start, size| x.view(View::Slice { axis, start, size, step: 1 });
        let folded = |x: &Self, axis| {
            let shape = [&x.shape()[..axis], &[stretches, STRETCH], &x.shape()[axis + 1..]].concat();
            part(x, axis, 0, k - rest)?.shaped(&shape)
        };
        let products = folded(self, across)?.swapped(across - 1, across)?.matmul(&folded(other, down)?)?;
        let sum = products.reduce(Reduction::Sum, Some(&[-3]), false)?;
        if rest == 0 {
            return Ok(sum);
        }
        sum.with(Op::Add, &part(self, across, k - rest, rest)?.matmul(&part(other, down, k - rest, rest)?)?)
    }
}
