//! Element-wise operations: joining programs, and computing one.

use std::rc::Rc;

use crate::runtime::Buffer;
use crate::tensor::DType::{self, Bool, F32, I32};
use crate::tensor::Engine;
use crate::tensor::Program;
use crate::tensor::launch::Launch;
use crate::tensor::lazy::Tensor;
use crate::tensor::op::{Op, Typing};
use crate::tensor::shader::wgsl;
use crate::tensor::shape::{self, Shape};
use crate::tensor::tuning::THREADS;
use sluice_error::{Result, bail};

/// A tensor, or a number that takes its type from what it meets.
#[derive(Clone)]
pub(crate) enum Operand {
    Tensor(Tensor),
    Number(f64),
}

impl Operand {
    /// Its type beside `other`.
    fn dtype_beside(&self, other: &Self) -> DType {
        match (self, other) {
            (Self::Tensor(tensor), _) => tensor.dtype(),
            (Self::Number(number), Self::Tensor(tensor))
                if tensor.dtype().is_float() || number.fract() == 0.0 =>
            {
                if tensor.dtype() == Bool {
                    I32
                } else {
                    tensor.dtype()
                }
            }
            _ => F32,
        }
    }

    pub fn as_tensor(&self, engine: &Rc<Engine>, dtype: DType) -> Result<Tensor> {
        match self {
            Self::Tensor(tensor) => Ok(tensor.clone()),
            Self::Number(number) => engine.full(&[], *number, dtype),
        }
    }
}

impl Engine {
    /// Writes the `count` elements of `program` to `out`: as the end of its matmul, if it has one.
    pub(in crate::tensor) fn compute(&self, program: &Program, count: u32, out: &Buffer) -> Result<()> {
        for (at, input) in program.inputs.iter().enumerate() {
            if let Some(product) = input.source.pending()
                && product.run_ending_in(self, program, at, out)?
            {
                return Ok(());
            }
        }
        let row = program.inputs.iter().find_map(|input| input.layout.crossed_rows());
        // A tile past the last row must not wrap around.
        let row = row.filter(|row| *row >= 16 && *row < 1 << 24 && count / row >= 16);
        let mut launch = Launch::new(self, "elementwise");
        launch.reads("x", program, true)?;
        launch.writes(out, program.dtype(), true, true);
        launch.word("T", program.dtype().register());
        launch.constants(&[("CROSSED", row.is_some().into())]);
        launch.values("count row", &[count, row.unwrap_or(0)]);
        let groups = row
            .map_or(count.div_ceil(4 * THREADS), |row| row.div_ceil(16) * count.div_ceil(row).div_ceil(64));
        launch.run(wgsl!("../../../crates/plan/src/kernels/elementwise.wgsl"), groups)
    }

    /// `op` on the operands, each broadcast and cast to the type beside it.
    pub(super) fn apply(
        self: &Rc<Self>,
        op: Op,
        dtype: DType,
        operands: &[(&Tensor, DType)],
    ) -> Result<Tensor> {
        let mut shape = Shape::new();
        for (operand, _) in operands {
            shape = shape::broadcast(&shape, operand.shape())?;
        }
        shape::checked_count(&shape)?;
        // One kernel ends one matmul. The older ones are the likelier to be needed again.
        let newest =
            operands.iter().filter_map(|(operand, _)| operand.product()).map(|product| product.serial).max();
        for (operand, _) in operands {
            if operand.product().is_some_and(|product| Some(product.serial) != newest) {
                operand.storage()?;
            }
        }
        loop {
            let (mut program, mut steps) = (Program::empty(), [0; 3]);
            for (step, (operand, dtype)) in steps.iter_mut().zip(operands) {
                *step = operand.join_into(&mut program, &shape, *dtype)?;
            }
            program.finish(op, dtype, &steps[..operands.len()]);
            match operands.iter().max_by_key(|(operand, _)| operand.backlog()) {
                Some((longest, _)) if !program.fits() => longest.storage()?,
                _ => return self.lazy(&shape, program),
            };
        }
    }

    pub fn binary(self: &Rc<Self>, op: Op, a: &Operand, b: &Operand) -> Result<Tensor> {
        let mut operands = [a.clone(), b.clone()];
        // Integers are ordered against a fraction by the whole number next to it, and equal none.
        if let ([Operand::Tensor(tensor), Operand::Number(number)], Typing::Compares) =
            (&mut operands, op.typing())
            && !tensor.dtype().is_float()
            && number.trunc() != *number
        {
            *number = match op {
                Op::Less => number.ceil(),
                Op::Greater => number.floor(),
                _ => f64::NAN,
            };
        }
        let [a, b] = &operands;
        let mut dtype = a.dtype_beside(b).common(b.dtype_beside(a))?.widened();
        match (op.typing(), dtype, op) {
            (Typing::Floats, ..) => dtype = F32,
            (_, Bool, Op::Pow) => dtype = I32,
            (_, Bool, Op::Sub) => {
                bail!(InvalidArgument, "bool tensors cannot be subtracted. cast() them first.")
            }
            // A number beyond an integer type compares as an infinity does.
            (Typing::Compares, ..) if !dtype.is_float() => {
                for operand in &mut operands {
                    if let Operand::Number(number) = operand
                        && !dtype.holds(*number)
                    {
                        (*number, dtype) = (*number * f64::INFINITY, F32);
                    }
                }
            }
            _ => {}
        }
        let (a, b) = (operands[0].as_tensor(self, dtype)?, operands[1].as_tensor(self, dtype)?);
        self.apply(
            op,
            if op.typing() == Typing::Compares { Bool } else { dtype },
            &[(&a, dtype), (&b, dtype)],
        )
    }

    /// `a` where the condition is not zero, and `b` elsewhere.
    pub fn select(self: &Rc<Self>, condition: &Tensor, a: &Operand, b: &Operand) -> Result<Tensor> {
        let dtype = a.dtype_beside(b).common(b.dtype_beside(a))?;
        let (a, b) = (a.as_tensor(self, dtype)?, b.as_tensor(self, dtype)?);
        self.apply(Op::Where, dtype, &[(condition, Bool), (&a, dtype), (&b, dtype)])
    }
}

impl Tensor {
    pub fn unary(&self, op: Op) -> Result<Self> {
        let dtype = if op.typing() == Typing::Floats { F32 } else { self.dtype().widened() };
        if (op, dtype) == (Op::Neg, Bool) {
            bail!(InvalidArgument, "a bool tensor cannot be negated. Use equal(0), or cast() it first.");
        }
        self.engine().apply(op, dtype, &[(self, dtype)])
    }

    pub(super) fn with(&self, op: Op, other: &Self) -> Result<Self> {
        self.engine().binary(op, &Operand::Tensor(self.clone()), &Operand::Tensor(other.clone()))
    }

    pub(super) fn with_number(&self, op: Op, number: f64) -> Result<Self> {
        self.engine().binary(op, &Operand::Tensor(self.clone()), &Operand::Number(number))
    }

    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() {
            return Ok(self.clone());
        }
        self.engine().apply(Op::Cast, dtype, &[(self, self.dtype())])
    }

    /// A bound that no integer of the type can pass is no bound.
    pub fn clamp(&self, min: &Operand, max: &Operand) -> Result<Self> {
        let mut result = self.cast(self.dtype().widened())?;
        for (op, bound, open) in [(Op::Maximum, min, f64::NEG_INFINITY), (Op::Minimum, max, f64::INFINITY)] {
            let dtype = if result.dtype() == Bool { I32 } else { result.dtype() };
            let beyond =
                |number: f64| number.trunc() == number && !dtype.holds(number) && number * open > 0.0;
            if dtype.is_float() || !matches!(bound, Operand::Number(number) if beyond(*number)) {
                result = self.engine().binary(op, &Operand::Tensor(result), bound)?;
            }
        }
        Ok(result)
    }

    /// Keys that sort as the elements do.
    pub(super) fn keys(&self) -> Result<Self> {
        self.engine().apply(Op::Key, DType::U32, &[(self, self.dtype())])
    }
}
