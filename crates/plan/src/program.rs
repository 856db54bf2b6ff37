//! Programs: element-wise work that has been put off, as a flat list of steps over viewed inputs.
//!
//! Each lazy tensor owns its whole program. Joining two shares what they have in common, so
//! `x.mul(x)` does not double it, and nothing here recurses.

use super::DType;
use super::layout::{Layout, Strides, View};
use super::op::Op;
use sluice_base::prelude::*;

/// A longer program is computed before it grows. Compile time rises with the length.
pub const MOST_STEPS: usize = 48;
/// With its output, a program must fit the eight storage buffers that every device binds.
pub const MOST_INPUTS: usize = 7;

#[derive(Clone, PartialEq)]
pub struct Input<S> {
    pub source: S,
    pub dtype: DType,
    pub layout: Layout,
}

/// Stored elements as matmul, attention and the like read them.
#[derive(Clone)]
pub struct Strided<S> {
    pub source: S,
    pub dtype: DType,
    pub strides: Strides,
}

impl<S: Clone> Strided<S> {
    /// None for a reshape that strides cannot express.
    pub fn viewed(&self, view: View<'_>) -> Option<Self> {
        Some(Self { source: self.source.clone(), dtype: self.dtype, strides: self.strides.viewed(view)? })
    }

    /// With its leading axes broadcast to `batch`, before the last `own`.
    pub fn batched(mut self, batch: &[u32], own: usize) -> Self {
        let shape = self.strides.shape();
        let wanted = [batch, &shape[shape.len() - own..]].concat();
        self.strides = self.strides.viewed(View::Broadcast(&wanted)).unwrap_or(self.strides);
        self
    }

    pub fn transposed(mut self) -> Self {
        let rank = self.strides.axes.len();
        self.strides.axes.swap(rank - 2, rank - 1);
        self
    }
}

/// A number that travels as a uniform. It is told from others by `id` and not by value, so that
/// the kernel does not depend on which values happen to be equal.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub id: u64,
    pub bits: u32,
}

/// Operands are earlier steps; for [`Op::Input`] and [`Op::Scalar`], a place in that list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub op: Op,
    pub dtype: DType,
    pub operands: [u8; 3],
}

/// Its value is that of its last step.
#[derive(Clone)]
pub struct Program<S> {
    pub inputs: Vec<Input<S>>,
    pub scalars: Vec<Scalar>,
    pub steps: Vec<Step>,
}

fn place_of<T: PartialEq + Clone>(list: &mut Vec<T>, item: &T) -> u8 {
    list.iter().position(|other| other == item).unwrap_or_else(|| {
        list.push(item.clone());
        list.len() - 1
    }) as u8
}

impl<S: Clone + PartialEq> Program<S> {
    pub fn empty() -> Self {
        Self { inputs: Vec::new(), scalars: Vec::new(), steps: Vec::new() }
    }

    pub fn of_input(input: Input<S>) -> Self {
        let steps = vec![Step { op: Op::Input, dtype: input.dtype, operands: [0; 3] }];
        Self { inputs: vec![input], scalars: Vec::new(), steps }
    }

    pub fn of_scalar(scalar: Scalar, dtype: DType) -> Self {
        let steps = vec![Step { op: Op::Scalar, dtype, operands: [0; 3] }];
        Self { inputs: Vec::new(), scalars: vec![scalar], steps }
    }

    /// The input, if the program only views one.
    pub fn as_view(&self) -> Option<&Input<S>> {
        self.inputs.first().filter(|_| self.steps.len() == 1)
    }

    pub fn dtype(&self) -> DType {
        self.steps.last().map_or(DType::F32, |step| step.dtype)
    }

    /// Whether it is too much code for a kernel that unrolls its reads or its results. Compile time
    /// grows much faster than the code, most of all on software adapters.
    pub fn is_long(&self) -> bool {
        self.steps.iter().filter(|step| step.op.is_long()).count() > 1
    }

    pub fn fits(&self) -> bool {
        self.steps.len() <= MOST_STEPS && self.inputs.len() <= MOST_INPUTS
    }

    /// Views commute with element-wise steps, so they go to the inputs. False if one cannot.
    pub fn apply(&mut self, view: View<'_>) -> bool {
        self.inputs.iter_mut().all(|input| input.layout.apply(view))
    }

    /// Takes in what it lacks of `other`, and gives the step that has `other`'s value as `dtype`.
    pub fn join(&mut self, other: &Self, dtype: DType) -> u8 {
        let mut places: Vec<u8> = Vec::with_capacity(other.steps.len());
        for step in &other.steps {
            let first = usize::from(step.operands[0]);
            let operands = match step.op {
                Op::Input => [place_of(&mut self.inputs, &other.inputs[first]), 0, 0],
                Op::Scalar => [place_of(&mut self.scalars, &other.scalars[first]), 0, 0],
                _ => step.operands.map(|operand| places[usize::from(operand)]),
            };
            places.push(place_of(&mut self.steps, &Step { operands, ..*step }));
        }
        let value = places.last().copied().unwrap_or(0);
        if other.dtype() == dtype {
            return value;
        }
        place_of(&mut self.steps, &Step { op: Op::Cast, dtype, operands: [value; 3] })
    }

    /// Ends the program with a cast, unless it gives `dtype` already.
    pub fn cast(&mut self, dtype: DType) {
        if dtype != self.dtype() {
            self.finish(Op::Cast, dtype, &[self.steps.len() as u8 - 1]);
        }
    }

    /// The same steps as a kernel takes them, with another source for each input, and merged layouts.
    pub fn map<T>(self, mut change: impl FnMut(S) -> T) -> Program<T> {
        let change = |Input { source, dtype, layout }| Input {
            source: change(source),
            dtype,
            layout: layout.merged(),
        };
        Program {
            inputs: self.inputs.into_iter().map(change).collect(),
            scalars: self.scalars,
            steps: self.steps,
        }
    }

    /// Ends the program with `op` on the steps `operands`, of which there are one to three.
    pub fn finish(&mut self, op: Op, dtype: DType, operands: &[u8]) {
        let operands = [0, 1, 2].map(|at| operands[at.min(operands.len() - 1)]);
        self.steps.push(Step { op, dtype, operands });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaf(source: u8) -> Program<u8> {
        Program::of_input(Input { source, dtype: DType::F32, layout: Strides::contiguous(&[2, 2]).into() })
    }

    fn product(a: &Program<u8>, b: &Program<u8>) -> Program<u8> {
        let mut program = Program::empty();
        let operands = [program.join(a, DType::F32), program.join(b, DType::F32)];
        program.finish(Op::Mul, DType::F32, &operands);
        program
    }

    #[test]
    fn squaring_again_and_again_adds_one_step_each_time() {
        let program = (0..40).fold(leaf(0), |x, _| product(&x, &x));
        assert_eq!((program.steps.len(), program.inputs.len()), (41, 1));
    }

    #[test]
    fn two_views_of_one_source_are_two_inputs() {
        let mut turned = leaf(0);
        assert!(turned.apply(View::Permute(&[1, 0])));
        assert_eq!(product(&leaf(0), &turned).inputs.len(), 2);
    }

    #[test]
    fn equal_scalars_stay_apart() {
        let [a, b] = [1, 2].map(|id| Program::of_scalar(Scalar { id, bits: 7 }, DType::F32));
        assert_eq!(product(&a, &b).scalars.len(), 2);
        assert_eq!(product(&a, &a).scalars.len(), 1);
    }
}
