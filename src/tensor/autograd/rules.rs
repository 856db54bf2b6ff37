//! The rules of element-wise steps, which come from their rows, and of movements, reductions and products.

use alloc::rc::Rc;

use super::step::Step;
use super::tape::Entry;
use super::terms::{A, B, G, Term, Y, number, places, run};
use crate::tensor::CumsumOptions;
use crate::tensor::DType::F32;
use crate::tensor::kernels::{Picking, Reduction, Signal};
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::shape::count;
use sluice_base::prelude::*;
use sluice_error::error;

/// One step on the way back.
pub(super) struct Rule<'a> {
    pub entry: &'a Entry,
    /// Each with whether its gradient is wanted.
    pub inputs: &'a [(Rc<Entry>, bool)],
    /// Gradients, each with the number of its input.
    pub given: Vec<(usize, Term)>,
}

/// Stands for a gradient that an operand does not have.
const NONE: Term = G;

/// The bit of each term that a formula names.
const fn terms_in(formulas: &[&str]) -> [u8; 3] {
    let (mut terms, mut operand) = ([0; 3], 0);
    while operand < formulas.len() {
        let mut rest = formulas[operand].as_bytes();
        while let [letter, others @ ..] = rest {
            terms[operand] |= match letter {
                b'G' => 1,
                b'Y' => 2,
                b'A'..=b'C' => 4 << (*letter - b'A'),
                _ => 0,
            };
            rest = others;
        }
        operand += 1;
    }
    terms
}

macro_rules! slopes {
    ($($(#[$doc:meta])* $op:ident $name:ident $other:tt $typing:tt $wgsl:tt {$($slope:expr),*} $($long:ident)?;)*) => {
        const NEEDS: &[[u8; 3]] = &[$(terms_in(&[$(stringify!($slope)),*])),*];

        #[allow(clippy::approx_constant)]
        fn slope(op: Op, at: usize) -> Term {
            let mut _operands = 0..;
            match op {
                $(Op::$op => { $(if _operands.next() == Some(at) { return $slope; })* })*
            }
            NONE
        }
    };
}

macro_rules! all_slopes {
    ($($public:tt)*) => { sluice_plan::with_internal_ops! { slopes $($public)* } };
}

sluice_plan::elementwise_operations!(all_slopes);

pub(super) fn needs_of(op: Op, at: usize) -> u8 {
    NEEDS[op as usize][at]
}

/// What the rows' gradients have in common.
impl Term {
    /// What `own` gets of this gradient of a maximum: a half if the two are equal, and no infinity if it is less.
    fn share(self, own: Self, other: Self) -> Self {
        own.less(other).pick(0.0, self * own.equal(other).pick(0.5, 1.0))
    }

    /// The sum of both squares, which as integers could overflow.
    fn squares(self, other: Self) -> Self {
        self * self.cast(F32) + other * other.cast(F32)
    }

    /// The derivative of x · sigmoid(z), where this is z, and `scaled` is x times its derivative.
    fn swish(self, scaled: Self) -> Self {
        let gate = self.sigmoid();
        gate * (scaled * gate.rest() + 1.0)
    }

    fn gelu_slope(self) -> Self {
        let z = self * core::f32::consts::FRAC_1_SQRT_2;
        (z.erf() + z * (-z * z).exp() * core::f32::consts::FRAC_2_SQRT_PI + 1.0) * 0.5
    }

    fn gelu_tanh_slope(self) -> Self {
        let x = self.maximum(-20.0).minimum(20.0);
        let cubic = x * x * x * 0.071_354_82;
        let z = x * 1.595_769 + cubic;
        z.swish(z + cubic + cubic)
    }
}

impl Rule<'_> {
    #[inline(never)]
    pub fn wants(&self, at: usize) -> bool {
        self.inputs.get(at).is_some_and(|input| input.1)
    }

    #[inline(never)]
    pub fn shape(&self, at: usize) -> &[u32] {
        &self.inputs[at].0.shape
    }

    /// `slope` may be in another shape with as many elements, or in one that the input broadcasts to.
    #[inline(never)]
    pub fn give(&mut self, at: usize, slope: Term) {
        if self.wants(at) {
            self.given.push((at, slope.fit(self.shape(at))));
        }
    }

    pub fn apply(&mut self) {
        let entry = self.entry;
        match entry.step {
            Step::Opaque(ref name) => {
                let advice = "Use operations that give new tensors, customGrad(), or detach()";
                G.then(&|_| {
                    Err(error!(
                        Unsupported,
                        "{name} is on the way to the loss, and has no gradient. {advice}."
                    ))
                });
            }
            Step::Custom(ref backward) => self.custom(backward),
            Step::Attention(ref options, masked) => self.attention(options, masked),
            _ => {
                let mut start = 0;
                for at in 0..self.inputs.len() {
                    if self.wants(at) {
                        self.give(at, self.slope(at, start));
                    }
                    if let Step::Concat(axis) = entry.step {
                        start += self.shape(at)[axis.rem_euclid(entry.shape.len() as i64) as usize];
                    }
                }
            }
        }
    }

    /// The gradient of one input, which in a concatenation begins at `start`.
    fn slope(&self, at: usize, start: u32) -> Term {
        let (shape, result) = (self.shape(at), &*self.entry.shape);
        match self.entry.step {
            Step::Each(op, _) => slope(op, at),
            Step::Turn(ref to) => {
                let mut back = vec![0; result.len()];
                (0..to.len()).filter(|axis| shape[*axis] != 1).for_each(|axis| back[to[axis]] = axis);
                G.view(View::Diagonal { to: &back, shape })
            }
            Step::Slice { axis, start, step: 1 } => G.placed(axis, start, shape[axis]),
            Step::Slice { axis, start, step } => {
                let size = result[axis];
                G.view(View::Slice { axis, start: size - 1, size, step }).placed(
                    axis,
                    start + 1 - size,
                    shape[axis],
                )
            }
            Step::Pad(ref widths, _) => {
                (0..shape.len()).fold(G, |slope, axis| slope.part(axis, widths[axis][0], shape[axis]))
            }
            Step::Concat(axis) => {
                let axis = axis.rem_euclid(shape.len() as i64) as usize;
                G.part(axis, start, shape[axis])
            }
            // One element of each row, as a loss picks it, needs no sort and no storage.
            Step::Gather(
                picking @ Picking { sizes: [_, length @ ..=0x100_0000, _], count: 1, along: true },
                _,
            ) => {
                let index = B.broadcast(result).shaped(&picking.picked());
                let index = index.less(0.0).pick(index + length as f32, index);
                index.equal(places(&[length, 1])).pick(G.shaped(&picking.picked()), 0.0)
            }
            Step::Gather(picking, _) => run(Step::Spread(picking), [G, B], shape),
            Step::Spread(picking) => run(Step::Gather(picking, 0.0), [G, B], shape),
            Step::Reduce(reduction, sizes) => reduction_slope(reduction, sizes),
            Step::Cumsum(axis, CumsumOptions { exclusive, reverse }) => {
                G.then(&|slope| slope.cumsum(axis, &CumsumOptions { exclusive, reverse: !reverse }))
            }
            Step::Product { transposed } => self.product(at, transposed),
            Step::Fourier(n, signals, inverse) => fourier_slope(n, signals, inverse, shape),
            _ => self.layer(at),
        }
    }

    fn product(&self, at: usize, transposed: bool) -> Term {
        let (left, right, mut result) = (self.shape(0), self.shape(1), self.entry.shape.clone());
        let k = left[left.len() - 1];
        // A vector is a matrix of one row on the left, and of one column on the right.
        if right.len() == 1 {
            result.push(1);
        }
        if left.len() == 1 {
            result.insert(result.len() - 1, 1);
        }
        // Against one matrix, a batch is just more rows.
        let flat = at == 1 && right.len() <= 2;
        let rows = [count(left) / k, result[result.len() - 1]];
        let slope = G.settled().shaped(if flat { &rows } else { &result });
        if at == 0 {
            return slope.matmul(match right {
                [_] => B.shaped(&[1, k]),
                _ if transposed => B,
                _ => B.t(),
            });
        }
        let a = if flat || left.len() == 1 { A.shaped(&[rows[0], k]) } else { A };
        if transposed { slope.t().matmul(a) } else { a.t().matmul(slope) }
    }
}

fn reduction_slope(reduction: Reduction, sizes @ [outer, length, inner]: [u32; 3]) -> Term {
    let kept = [outer, 1, inner];
    let slope = if reduction == Reduction::Mean { G / length as f32 } else { G };
    // Each of its elements is about to be read many times.
    let slope = if slope.value().backlog().1 > 1 { slope.settled() } else { slope }.shaped(&kept);
    match reduction {
        Reduction::Sum | Reduction::Mean => slope.broadcast(&sizes),
        Reduction::Max | Reduction::Min => {
            let ties = A.shaped(&sizes).equal(Y.shaped(&kept));
            slope / ties.sum(1) * ties
        }
        Reduction::Product => {
            // Zeros cannot be divided by, so they are counted. Their sum is 0 too, but has the second derivative.
            let x = A.shaped(&sizes);
            let (others, zeros, is_zero) = (x.pick(x, 1.0), x.pick(0.0, x), x.pick(0.0, 1.0));
            let other_zeros = is_zero.sum(1) - is_zero;
            let factor = other_zeros.pick((other_zeros - 1.0).pick(0.0, zeros.sum(1) - zeros), 1.0);
            slope * factor * (others.then(&|others| others.prod(Some(&[1]), true)) / others)
        }
    }
}

/// The adjoint of a transform is the inverse, but for its scale and for the terms that a half spectrum leaves out.
fn fourier_slope(n: u32, [from, to]: [Signal; 2], inverse: bool, shape: &[u32]) -> Term {
    let axis = shape.len() - if from == Signal::Real { 1 } else { 2 };
    let signals = if to == Signal::Real { [to, from] } else { [Signal::Complex; 2] };
    let slope = G.then(&|slope| slope.fourier(Some(n), signals, !inverse));
    let slope = slope * if inverse { 1.0 / n as f32 } else { n as f32 };
    let slope = match from {
        Signal::Complex => slope,
        Signal::Real => slope.part(axis + 1, 0, 1),
        Signal::Half => {
            let term = places(&[n / 2 + 1, 1]);
            slope * (term * (number(n as f32 / 2.0) - term)).pick(2.0, 1.0)
        }
    };
    slope.placed(axis, 0, shape[axis])
}
