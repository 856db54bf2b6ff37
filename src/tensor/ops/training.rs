//! What only training needs: a loss, dropout, and cutting a gradient off.

use crate::tensor::DType::{Bool, F32, U32};
use crate::tensor::RandomOptions;
use crate::tensor::autograd::paused;
use crate::tensor::autograd::terms::evaluate;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed};
use crate::tensor::value::Value;
use sluice_error::{Result, bail};
use sluice_wgsl::show_number;

/// PyTorch's label for a row that does not count.
const IGNORED: f32 = -100.0;

impl Value {
    pub fn detach(&self) -> Result<Self> {
        paused(&|| self.snapshot())
    }

    pub fn dropout(&self, rate: f64, options: &RandomOptions) -> Result<Self> {
        if !(0.0..=1.0).contains(&rate) {
            bail!(InvalidArgument, "rate must be from 0 to 1, not {}.", show_number(rate));
        } else if rate == 0.0 {
            return self.cast(F32);
        }
        let scale = if rate < 1.0 { 1.0 / (1.0 - rate) } else { 0.0 };
        let chances = Self::rand(self.gpu(), self.shape(), options)?;
        evaluate([self, &chances], &|x, chances| x * chances.less(rate as f32).pick(0.0, scale as f32))
    }

    pub fn cross_entropy(&self, labels: &Self) -> Result<Self> {
        let (last, is_soft) = (shape::axis(-1, self.shape())?, labels.dtype().is_float());
        let (mut column, wanted) = (self.shape().to_vec(), &self.shape()[..last + usize::from(is_soft)]);
        if labels.shape() != wanted || labels.dtype() == Bool {
            bail!(
                InvalidArgument,
                "logits of shape {} need integer labels of shape {}, or probabilities of their own shape, not {} {}.",
                Listed(self.shape()),
                Listed(&self.shape()[..last]),
                labels.dtype(),
                Listed(labels.shape())
            );
        }
        column[last] = 1;
        evaluate([self, labels], &|logits, labels| {
            if is_soft {
                let rows = shape::count(&column) as f32;
                return (logits.then(&|x| x.log_softmax(-1)) * labels).fit(&[]) / -rows;
            }
            let (logits, labels) = (logits.cast(F32).settled(), labels.shaped(&column));
            let near = logits - logits.then(&|x| x.max(Some(&[-1]), true)).unary(Op::FiniteOrZero);
            // As uint32, negative labels are out of range.
            let places = labels.cast(U32);
            let picked = near.then(&|near| near.take_along_axis(&places.value(), -1));
            let counts = labels.not_equal(IGNORED);
            // As a factor, the NaN of a label that is no class reaches the gradient too.
            let is_stray =
                places.then(&|places| places.with(Op::GreaterEqual, f64::from(self.shape()[last])));
            let factor = (counts * is_stray).pick(f32::NAN, 1.0);
            counts.pick((near.exp().sum(-1).log() - picked) * factor, 0.0).fit(&[]) / counts.fit(&[])
        })
    }
}
