//! Element-wise operations, which only join programs.

use alloc::rc::Rc;

#[allow(unused_imports, reason = "with std, f64 has these methods itself")]
use sluice_base::prelude::*;
use sluice_plan::typing::Term;

use crate::runtime::Gpu;
use crate::tensor::DType::{self, Bool, I32};
use crate::tensor::autograd;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Shape};
use crate::tensor::value::Value;
use crate::tensor::{Approximation, Program};
use sluice_error::Result;

/// A value, or a number that takes its type from what it meets.
#[derive(Clone, Copy)]
pub(in crate::tensor) enum Operand<'a> {
    Value(&'a Value),
    Number(f64),
}

impl<'a> From<&'a Value> for Operand<'a> {
    fn from(value: &'a Value) -> Self {
        Self::Value(value)
    }
}

impl From<f64> for Operand<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl Operand<'_> {
    fn term(self) -> Term {
        match self {
            Self::Value(value) => Term::Tensor(value.dtype()),
            Self::Number(number) => Term::Number(number),
        }
    }

    /// A number becomes a scalar of `dtype`.
    pub(super) fn value(self, gpu: &Rc<Gpu>, dtype: DType) -> Result<Value> {
        match self {
            Self::Value(value) => Ok(value.clone()),
            Self::Number(number) => Value::full(gpu, &[], number, dtype),
        }
    }
}

/// `op` on the operands, each broadcast and cast to the type beside it.
pub(in crate::tensor) fn apply(op: Op, dtype: DType, operands: &[(&Value, DType)]) -> Result<Value> {
    if autograd::is_on() {
        return autograd::each(op, dtype, operands);
    }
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
            _ => return Value::lazy(operands[0].0.gpu(), &shape, program),
        };
    }
}

impl Value {
    pub fn unary(&self, op: Op) -> Result<Self> {
        let [dtype, result] = op.typing().types(self.dtype(), &mut Term::Tensor(self.dtype()))?;
        apply(op, result, &[(self, dtype)])
    }

    pub fn with<'a>(&self, op: Op, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(op, other.into())
    }

    fn binary(&self, op: Op, other: Operand<'_>) -> Result<Self> {
        let mut term = other.term();
        let [dtype, result] = op.typing().types(self.dtype(), &mut term)?;
        let other = if let Term::Number(number) = term { Operand::Number(number) } else { other };
        apply(op, result, &[(self, dtype), (&other.value(self.gpu(), dtype)?, dtype)])
    }

    pub fn r#where(gpu: &Rc<Gpu>, condition: &Self, a: Operand<'_>, b: Operand<'_>) -> Result<Self> {
        let dtype = a.term().common(b.term())?;
        apply(
            Op::Where,
            dtype,
            &[(condition, Bool), (&a.value(gpu, dtype)?, dtype), (&b.value(gpu, dtype)?, dtype)],
        )
    }

    pub fn gelu(&self, approximate: Option<Approximation>) -> Result<Self> {
        self.unary(approximate.map_or(Op::Gelu, |Approximation::Tanh| Op::GeluTanh))
    }

    pub fn leaky_relu(&self, slope: f64) -> Result<Self> {
        self.with(Op::LeakyRelu, slope)
    }

    pub fn elu(&self, alpha: f64) -> Result<Self> {
        self.with(Op::Elu, alpha)
    }

    /// Making it a user's own does the rest.
    pub fn copy(&self) -> Result<Self> {
        Ok(self.clone())
    }

    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() {
            return Ok(self.clone());
        }
        apply(Op::Cast, dtype, &[(self, self.dtype())])
    }

    /// A bound that no integer of the type can pass is no bound.
    pub fn clamp(&self, min: Operand<'_>, max: Operand<'_>) -> Result<Self> {
        let mut result = self.cast(self.dtype().widened())?;
        for (op, bound, open) in [(Op::AtLeast, min, f64::NEG_INFINITY), (Op::AtMost, max, f64::INFINITY)] {
            let dtype = if result.dtype() == Bool { I32 } else { result.dtype() };
            let beyond =
                |number: f64| number.trunc() == number && !dtype.holds(number) && number * open > 0.0;
            if dtype.is_float() || !matches!(bound, Operand::Number(number) if beyond(number)) {
                result = result.with(op, bound)?;
            }
        }
        Ok(result)
    }

    /// Its distances from `origin` as float32, with no digits lost to the size of the two.
    pub(super) fn offset_from(&self, origin: &Self) -> Result<Self> {
        let (dtype, zero) = (self.dtype().widened(), Self::zeros(self.gpu(), &[], I32)?);
        apply(Op::Offset, DType::F32, &[(self, dtype), (origin, dtype), (&zero, I32)])
    }

    /// Keys that sort as the elements do, by [`Op::Key`] or [`Op::ReverseKey`].
    pub(super) fn keys(&self, order: Op) -> Result<Self> {
        apply(order, DType::U32, &[(self, self.dtype())])
    }
}
