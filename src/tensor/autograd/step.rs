//! The primitive steps: how each is run, and which values its rule needs.

use alloc::rc::Rc;

use super::rules::needs_of;
use super::tape::{note, paused};
use crate::tensor::DType::{self, F32, I32};
use crate::tensor::kernels::{
    Normalization, PadMode, Picking, Pool, Pooling, Reduction, Resize, Signal, Window,
};
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::ops::apply;
use crate::tensor::value::Value;
use crate::tensor::{AttentionOptions, CumsumOptions, PadOptions, ResizeOptions, Tensor};
use sluice_base::prelude::*;
use sluice_error::Result;

/// From the gradient of the result, the result and the inputs, the gradient of each input.
pub(crate) type Backward = dyn Fn(&[Tensor]) -> Result<Vec<Option<Tensor>>>;

/// With its inputs and the shape of its result, a step can be run again.
pub enum Step {
    /// It depends on no parameter.
    Constant,
    /// It was made in a way that has no rule, of this name.
    Opaque(Rc<str>),
    Custom(Box<Backward>),
    /// The end of a checkpoint that began at this place.
    Checkpoint(usize),
    Parameter,
    Same,
    /// With the types of its result and its operands.
    Each(Op, [DType; 4]),
    Reshape,
    Broadcast,
    /// Each axis longer than 1 becomes this one.
    Turn(Vec<usize>),
    /// The step is 1 or -1.
    Slice {
        axis: usize,
        start: u32,
        step: i32,
    },
    /// With a constant.
    Pad(Vec<[u32; 2]>, f64),
    Concat(i64),
    /// With what an index that is out of range gives.
    Gather(Picking, f64),
    /// Adds to zeros at indices.
    Spread(Picking),
    Reduce(Reduction, [u32; 3]),
    Cumsum(i64, CumsumOptions),
    Product {
        transposed: bool,
    },
    /// As [`Value::convolve_for`].
    Convolution(usize, Window, u32),
    Pool(Pool),
    Resize(Resize),
    Fourier(u32, [Signal; 2], bool),
    Normalize(Normalization, f64),
    /// The options' tensors are its last inputs, and the flag says whether one is a mask.
    Attention(AttentionOptions, bool),
}

impl Step {
    /// Runs it, and enters it on the tape. Only some steps need to be told the `shape` of their result.
    #[inline(never)]
    pub fn run(self, inputs: &[&Value], shape: &[u32]) -> Result<Value> {
        let result = self.unseen(inputs, shape)?;
        note(self, inputs, &result, 0).map(|()| result)
    }

    /// Runs it with the tape off.
    pub(super) fn unseen(&self, inputs: &[&Value], shape: &[u32]) -> Result<Value> {
        paused(&|| self.forward(inputs, shape))
    }

    /// Whether it can be run again.
    pub(super) fn repeats(&self) -> bool {
        !matches!(self, Self::Constant | Self::Opaque(_) | Self::Custom(_) | Self::Checkpoint(_))
    }

    /// Whether its rule looks for the bits of the result in the input.
    pub(super) fn finds_extreme(&self) -> bool {
        matches!(self, Self::Reduce(Reduction::Max | Reduction::Min, _))
    }

    fn forward(&self, inputs: &[&Value], shape: &[u32]) -> Result<Value> {
        let (x, last) = (inputs[0], inputs[inputs.len() - 1]);
        match *self {
            Self::Each(op, [result, first, second, third]) => {
                let operands = [(x, first), (inputs[inputs.len() / 2], second), (last, third)];
                apply(op, result, &operands[..inputs.len()])
            }
            Self::Reshape => x.shaped(shape),
            Self::Broadcast => x.view(View::Broadcast(shape)),
            Self::Turn(ref to) => x.view(View::Diagonal { to, shape }),
            Self::Slice { axis, start, step } => x.view(View::Slice { axis, start, size: shape[axis], step }),
            Self::Pad(ref widths, value) => x.pad(widths, &PadOptions { mode: PadMode::Constant, value }),
            Self::Concat(axis) => Value::concat(x.gpu(), inputs, axis),
            Self::Gather(picking, missing) => x.gather(last, (picking, shape.into()), missing),
            Self::Spread(picking) => x.spread(last, picking, shape),
            Self::Reduce(reduction, sizes) => {
                if self.finds_extreme() {
                    x.settle_arithmetic()?;
                }
                x.reduce_middle(reduction, sizes, F32, shape)
            }
            Self::Cumsum(axis, ref options) => x.cumsum(axis, options),
            Self::Product { transposed } => x.multiply(last, transposed),
            Self::Convolution(wanted, window, groups) => {
                Value::convolve_for(wanted, [x, last], window, groups, shape)
            }
            Self::Pool(ref pool) => x.resampled(pool, pool.windows.outputs, F32),
            Self::Resize(Resize { mode, antialias, align_corners, to, .. }) => {
                x.resize(to, &ResizeOptions { mode, antialias, align_corners })
            }
            Self::Fourier(n, signals, inverse) => x.fourier(Some(n), signals, inverse),
            Self::Normalize(kind, epsilon) => {
                x.along_rows(kind, inputs.get(1).map(|weight| [*weight, last]), epsilon)
            }
            Self::Attention(ref options, masked) => super::attention::forward(inputs, options, masked),
            _ => x.snapshot(),
        }
    }

    /// What the gradient of input `at` is made from, or 0 if it has none. The bits count as a rule's terms do, and
    /// the last stands for all the rest.
    pub(super) fn needs(&self, at: usize) -> u8 {
        const G: u8 = 1;
        const Y: u8 = 2;
        const A: u8 = 4;
        const B: u8 = 8;
        match *self {
            Self::Each(op, _) => needs_of(op, at),
            Self::Gather(..) | Self::Spread(_) => G | B,
            Self::Reduce(Reduction::Sum | Reduction::Mean, _) => G,
            Self::Reduce(..) | Self::Custom(_) | Self::Attention(..) => !0,
            Self::Product { .. } | Self::Convolution(..) => G | B >> at,
            Self::Pool(pool) if pool.pooling == Pooling::Max => G | A,
            Self::Normalize(Normalization::Layer | Normalization::Rms, _) => G | A | B,
            Self::Normalize(..) => G | Y,
            _ => G,
        }
    }
}

pub fn each(op: Op, dtype: DType, operands: &[(&Value, DType)]) -> Result<Value> {
    let (first, second, third) = (operands[0], operands[operands.len() / 2], operands[operands.len() - 1]);
    let inputs = [first.0, second.0, third.0];
    Step::Each(op, [dtype, first.1, second.1, third.1]).run(&inputs[..operands.len()], &[])
}

/// A view whose result has `shape`. One that skips elements takes them by their indices.
pub fn view(x: &Value, view: View<'_>, shape: &[u32]) -> Result<Value> {
    let step = match view {
        View::Reshape(_) => Step::Reshape,
        View::Broadcast(_) => Step::Broadcast,
        View::Permute(order) => {
            let mut to = order.to_vec();
            order.iter().enumerate().for_each(|(at, axis)| to[*axis] = at);
            Step::Turn(to)
        }
        View::Slice { axis, start, step: step @ (1 | -1), .. } => Step::Slice { axis, start, step },
        View::Slice { axis, start, size, step } => {
            return take_moved(x, axis, &|all| all.view(View::Slice { axis: 0, start, size, step }));
        }
        View::Diagonal { to, .. } if crate::tensor::shape::count(shape) == x.count() => Step::Turn(to.into()),
        View::Diagonal { .. } => {
            return take_moved(&x.shaped(&[x.count()])?, 0, &|all| all.shaped(x.shape())?.view(view));
        }
    };
    step.run(&[x], shape)
}

/// `widths` has a pair for each axis.
pub fn pad(x: &Value, widths: Vec<[u32; 2]>, options: &PadOptions) -> Result<Value> {
    if options.mode == PadMode::Constant {
        return Step::Pad(widths, options.value).run(&[x], &[]);
    }
    let mut padded = x.clone();
    for (axis, ends) in widths.iter().enumerate().filter(|(_, ends)| ends[0] | ends[1] != 0) {
        padded = take_moved(&padded, axis, &|all| all.pad(&[*ends], options))?;
    }
    Ok(padded)
}

/// Does to an axis of `x` what `movement` does to the list of its indices.
fn take_moved(x: &Value, axis: usize, movement: &dyn Fn(&Value) -> Result<Value>) -> Result<Value> {
    x.take(&movement(&Value::places(x.gpu(), &[x.shape()[axis]], I32)?)?, axis as i64)
}
