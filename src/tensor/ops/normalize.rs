//! Softmax and the norms.

use crate::tensor::DType::F32;
use crate::tensor::autograd::{self, Step};
use crate::tensor::kernels::Normalization::{self, Layer, LogSoftmax, Rms, Softmax};
use crate::tensor::kernels::Normalize;
use crate::tensor::launch::Launch;
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
use sluice_error::{Result, bail};

const LAST: Option<&[i64]> = Some(&[-1]);

impl Value {
    pub fn softmax(&self, axis: i64) -> Result<Self> {
        self.along_axis(Softmax, axis)
    }

    pub fn log_softmax(&self, axis: i64) -> Result<Self> {
        self.along_axis(LogSoftmax, axis)
    }

    fn along_axis(&self, kind: Normalization, axis: i64) -> Result<Self> {
        let (axis, last) = (shape::axis(axis, self.shape())?, self.shape().len() - 1);
        self.swapped(axis, last)?.along_rows(kind, None, 0.0)?.swapped(axis, last)
    }

    pub fn layer_norm(&self, weight: Option<&Self>, bias: Option<&Self>, eps: f64) -> Result<Self> {
        self.normalized(Layer, weight, bias, eps)
    }

    pub fn rms_norm(&self, weight: Option<&Self>, eps: f64) -> Result<Self> {
        self.normalized(Rms, weight, None, eps)
    }

    fn normalized(
        &self,
        kind: Normalization,
        weight: Option<&Self>,
        bias: Option<&Self>,
        epsilon: f64,
    ) -> Result<Self> {
        let last = shape::axis(-1, self.shape())?;
        let [weight, bias] = self.affine(last, weight, bias, epsilon)?;
        if kind == Rms
            && !autograd::is_on()
            && let Some(later) = self.norm_later(&weight, epsilon)?
        {
            return Ok(later);
        }
        self.along_rows(kind, Some([&weight, &bias]), epsilon)
    }

    /// A layer norm of each group, with the weight and the bias in the same kernel.
    pub fn group_norm(
        &self,
        groups: u32,
        weight: Option<&Self>,
        bias: Option<&Self>,
        eps: f64,
    ) -> Result<Self> {
        let (shape, channels) = (self.shape(), self.shape()[shape::axis(1, self.shape())?]);
        if groups == 0 || !channels.is_multiple_of(groups) {
            bail!(
                InvalidArgument,
                "the channels of shape {} do not make {groups} equal groups.",
                Listed(shape)
            );
        }
        let rows = [shape[0], groups, shape::count(&shape[1..]) / groups];
        let [weight, bias] = self.affine(1, weight, bias, eps)?;
        let [weight, bias] =
            [weight.broadcast_to(shape)?.shaped(&rows)?, bias.broadcast_to(shape)?.shaped(&rows)?];
        self.settle_product()?;
        self.shaped(&rows)?.along_rows(Layer, Some([&weight, &bias]), eps)?.shaped(shape)
    }

    /// It is all element-wise, and so joins the convolution before it.
    pub fn batch_norm(
        &self,
        mean: &Self,
        variance: &Self,
        weight: Option<&Self>,
        bias: Option<&Self>,
        eps: f64,
    ) -> Result<Self> {
        let [weight, bias] = self.affine(shape::axis(1, self.shape())?, weight, bias, eps)?;
        let spread = self.for_each(1, variance, "variance")?.cast(F32)?.with(Op::Add, eps)?;
        let centred = self.cast(F32)?.with(Op::Sub, &self.for_each(1, mean, "mean")?)?;
        centred.with(Op::Mul, &spread.unary(Op::Rsqrt)?.with(Op::Mul, &weight)?)?.with(Op::Add, &bias)
    }

    /// A norm's weight and bias along an axis, once its `epsilon` is known to be sound.
    fn affine(
        &self,
        axis: usize,
        weight: Option<&Self>,
        bias: Option<&Self>,
        epsilon: f64,
    ) -> Result<[Self; 2]> {
        if epsilon < 0.0 || !epsilon.is_finite() {
            bail!(InvalidArgument, "eps must be finite, and 0 or more.");
        }
        let or = |given: Option<&Self>, name: &str, default: f64| match given {
            Some(given) => self.for_each(axis, given, name),
            None => Self::full(self.gpu(), &[], default, F32),
        };
        Ok([or(weight, "weight", 1.0)?, or(bias, "bias", 0.0)?])
    }

    /// `given`, which has an element for each place along an axis, in a shape that broadcasts there.
    fn for_each(&self, axis: usize, given: &Self, name: &str) -> Result<Self> {
        let mut sides = Shape::from(&self.shape()[axis..]);
        if given.shape() != [sides[0]] {
            let (shape, side, given) = (Listed(self.shape()), sides[0], Listed(given.shape()));
            bail!(InvalidArgument, "the {name} for shape {shape} must have shape [{side}], not {given}.");
        }
        sides[1..].fill(1);
        given.shaped(&sides)
    }

    /// `affine` is a norm's weight and bias.
    pub fn along_rows(&self, kind: Normalization, affine: Option<[&Self; 2]>, epsilon: f64) -> Result<Self> {
        let (gpu, [rows, length, _]) = (self.gpu(), shape::around(self.shape(), self.shape().len() - 1));
        if self.count() == 0 {
            return Self::blank(gpu, self.shape(), F32);
        }
        // A norm's gradient is a kernel too, which has none of its own.
        let kernel = Normalize::choose(kind, rows, length, epsilon, &gpu.tuning.get());
        let Some(kernel) = kernel.filter(|_| affine.is_none() || !autograd::is_nested()) else {
            return self.cast(F32)?.along_long_rows(kind, affine, epsilon);
        };
        if autograd::is_on() {
            let inputs: &[_] =
                if let Some([weight, bias]) = affine { &[self, weight, bias] } else { &[self] };
            return Step::Normalize(kind, epsilon).run(inputs, &[]);
        }
        let (x, to_rows) = (self.read_as(F32), [View::Broadcast(self.shape())]);
        let reads: &[_] = match affine {
            Some([weight, bias]) => {
                &[x, weight.read_as(F32).under(&to_rows), bias.read_as(F32).under(&to_rows)]
            }
            None => &[x],
        };
        Launch::new(&kernel, reads, &[])?.make(gpu, self.shape(), F32)
    }

    /// The same, made of reductions, which sum a row in parts.
    fn along_long_rows(&self, kind: Normalization, affine: Option<[&Self; 2]>, epsilon: f64) -> Result<Self> {
        self.settle_arithmetic()?;
        let centred = match kind {
            Softmax | LogSoftmax => self.offset_from(&self.max(LAST, true)?)?,
            Layer => {
                // The second mean is what rounding took from the first, which may dwarf the spread.
                let near = self.with(Op::Sub, &self.mean(LAST, true)?)?;
                near.storage()?;
                near.with(Op::Sub, &near.mean(LAST, true)?)?
            }
            Rms => self.clone(),
        };
        let Some([weight, bias]) = affine else {
            let powers = centred.unary(Op::Exp)?;
            let total = powers.sum(LAST, true)?;
            return match kind {
                Softmax => powers.with(Op::Div, &total),
                _ => centred.with(Op::Sub, &total.unary(Op::Log)?),
            };
        };
        let variance = centred.with(Op::Mul, &centred)?.mean(LAST, true)?;
        let scale = variance.with(Op::Add, epsilon)?.unary(Op::Rsqrt)?;
        centred.with(Op::Mul, &scale)?.with(Op::Mul, weight)?.with(Op::Add, bias)
    }
}
