//! Matrix products: their shapes. They are put off, so that what follows can join their kernel.

use crate::tensor::DType;
use crate::tensor::autograd::{self, Step};
use crate::tensor::layout::{Axis, View};
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed};
use crate::tensor::value::Value;
use sluice_error::{Result, bail};

/// Past this length, the matmul kernel's running sum of a dot product drifts.
const LONG_DOT: u32 = 1 << 14;

impl Value {
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        self.multiply(other, false)
    }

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
        let product = weight
            .parts()
            .map_or_else(|| self.multiply(weight, true), |parts| self.linear_by_parts(&parts))?;
        bias.map_or_else(|| Ok(product.clone()), |bias| product.with(Op::Add, bias))
    }

    pub fn multiply(&self, other: &Self, transposed: bool) -> Result<Self> {
        if autograd::is_on() {
            return Step::Product { transposed }.run(&[self, other], &[]);
        }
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
            return Self::zeros(self.gpu(), &shape, dtype);
        }
        if let (1, 1, Some(k @ LONG_DOT..)) = (m.unwrap_or(1), n.unwrap_or(1), k)
            && shape::checked_count(&[shape::count(&batch), k]).is_ok()
        {
            let row = |x: &Self, batch: &[u32]| x.cast(dtype)?.shaped(&[batch, &[k]].concat());
            let terms = row(self, batch_a)?.with(Op::Mul, &row(other, batch_b)?)?;
            return terms.sum(Some(&[-1]), false)?.shaped(&shape);
        }

        let mut b = other.strided()?;
        let norm = if transposed { self.norm_before(&b)? } else { None };
        let mut a = norm.as_ref().map_or(self, |norm| &norm.rows).strided()?;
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
        Self::of_normed_product([a, b], None, norm, dtype, &shape)
    }
}
