//! Terms: values as numbers in a list, so that a formula reads as one and compiles to plain calls.
//!
//! After a failure nothing more is done, each call gives some term, and the failure comes out at the end.

use core::cell::{Cell, RefCell};

use super::step::Step;
use crate::tensor::DType::{self, F32};
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::value::Value;
use sluice_base::prelude::*;
use sluice_error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Term(pub usize);

/// In a rule: the gradient of the result, the result, and the inputs.
pub const G: Term = Term(0);
pub const Y: Term = Term(1);
pub const A: Term = Term(2);
pub const B: Term = Term(3);
pub const C: Term = Term(4);

thread_local! {
    static VALUES: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
    static FAILURE: Cell<Option<Error>> = const { Cell::new(None) };
}

/// Runs `body` with `given` as its first terms, and gives the values of all.
pub fn with_terms(given: Vec<Value>, body: &mut dyn FnMut()) -> Result<Vec<Value>> {
    let outer = VALUES.replace(given);
    body();
    let values = VALUES.replace(outer);
    FAILURE.take().map_or(Ok(values), Err)
}

/// The value of a formula of two.
pub fn evaluate(given: [&Value; 2], formula: &dyn Fn(Term, Term) -> Term) -> Result<Value> {
    let mut result = G;
    let given = vec![given[0].clone(), given[1].clone()];
    Ok(with_terms(given, &mut || result = formula(Term(0), Term(1)))?.swap_remove(result.0))
}

#[inline(never)]
pub fn number(number: f32) -> Term {
    G.then(&|any| Value::full(any.gpu(), &[], number.into(), F32))
}

/// Each element is its own flat index, as a float.
#[inline(never)]
pub fn places(shape: &[u32]) -> Term {
    G.then(&|any| Value::places(any.gpu(), shape, F32))
}

#[inline(never)]
pub fn run(step: Step, inputs: [Term; 2], shape: &[u32]) -> Term {
    let step = Cell::new(Some(step));
    inputs[0].then(&|first| step.take().unwrap_or(Step::Same).run(&[first, &inputs[1].value()], shape))
}

impl Term {
    #[inline(never)]
    pub fn value(self) -> Value {
        VALUES.with_borrow(|values| values[self.0].clone())
    }

    /// A new term, of what `make` makes of this one.
    #[inline(never)]
    pub fn then(self, make: &dyn Fn(&Value) -> Result<Value>) -> Self {
        let made = FAILURE.take().map_or_else(|| make(&self.value()), Err);
        let value = made.map_err(|error| FAILURE.set(Some(error))).unwrap_or_else(|()| G.value());
        VALUES.with_borrow_mut(|values| {
            values.push(value);
            Self(values.len() - 1)
        })
    }

    /// From now on it stands for the value of `other`.
    #[inline(never)]
    pub fn set(self, other: Self) {
        let value = other.value();
        VALUES.with_borrow_mut(|values| values[self.0] = value);
    }

    /// Frees all later terms.
    pub fn end(self) {
        VALUES.with_borrow_mut(|values| values.truncate(self.0 + 1));
    }

    #[inline(never)]
    pub fn unary(self, op: Op) -> Self {
        self.then(&|x| x.unary(op))
    }

    #[inline(never)]
    fn binary(self, op: Op, other: Self) -> Self {
        self.then(&|x| x.with(op, &other.value()))
    }

    /// `a` where it is not zero, and `b` elsewhere.
    pub fn pick(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        self.choose(a.into(), b.into())
    }

    #[inline(never)]
    fn choose(self, a: Self, b: Self) -> Self {
        self.then(&|x| Value::r#where(x.gpu(), x, (&a.value()).into(), (&b.value()).into()))
    }

    #[inline(never)]
    pub fn cast(self, dtype: DType) -> Self {
        self.then(&|x| x.cast(dtype))
    }

    /// Computed, unless it only views what is.
    #[inline(never)]
    pub fn settled(self) -> Self {
        self.then(&|x| x.settle_arithmetic().map(|()| x.clone()))
    }

    #[inline(never)]
    pub fn view(self, view: View<'_>) -> Self {
        self.then(&|x| x.view(view))
    }

    #[inline(never)]
    pub fn shaped(self, shape: &[u32]) -> Self {
        self.view(View::Reshape(shape))
    }

    #[inline(never)]
    pub fn broadcast(self, shape: &[u32]) -> Self {
        self.view(View::Broadcast(shape))
    }

    #[inline(never)]
    pub fn part(self, axis: usize, start: u32, size: u32) -> Self {
        self.view(View::Slice { axis, start, size, step: 1 })
    }

    /// With `before` zeros ahead of it along an axis, and cut or filled with zeros to `side`.
    #[inline(never)]
    pub fn placed(self, axis: usize, before: u32, side: u32) -> Self {
        self.then(&|x| {
            let (mut widths, size) = (vec![[0; 2]; x.shape().len()], x.shape()[axis]);
            widths[axis] = [before, side.saturating_sub(before + size)];
            if side > size { x.pad(&widths, &Default::default()) } else { x.part(axis, 0, side) }
        })
    }

    /// With its last two axes swapped.
    #[inline(never)]
    pub fn t(self) -> Self {
        self.then(&|x| x.swapped(x.shape().len() - 2, x.shape().len() - 1))
    }

    #[inline(never)]
    pub fn matmul(self, other: Self) -> Self {
        self.then(&|x| x.matmul(&other.value()))
    }

    /// The axis stays, with size 1.
    #[inline(never)]
    pub fn sum(self, axis: i32) -> Self {
        self.then(&|x| x.sum(Some(&[axis.into()]), true))
    }

    /// In `shape`, summed over the axes along which that would be broadcast to its own.
    #[inline(never)]
    pub fn fit(self, shape: &[u32]) -> Self {
        self.then(&|x| {
            let (own, mut axes) = (x.shape(), Vec::new());
            if x.count() == crate::tensor::shape::count(shape) {
                return x.shaped(shape);
            }
            for back in 1..=own.len() {
                if shape.get(shape.len().wrapping_sub(back)).is_none_or(|side| *side == 1) {
                    axes.push(-(back as i64));
                }
            }
            x.sum(Some(&axes), true)?.shaped(shape)
        })
    }

    /// 1 − x.
    #[inline(never)]
    pub fn rest(self) -> Self {
        number(1.0) - self
    }
}

impl From<f32> for Term {
    fn from(given: f32) -> Self {
        number(given)
    }
}

macro_rules! method {
    ($op:ident $name:ident) => {
        pub fn $name(self) -> Self {
            self.unary(Op::$op)
        }
    };
    ($op:ident $name:ident $other:ident) => {
        pub fn $name(self, $other: impl Into<Self>) -> Self {
            self.binary(Op::$op, $other.into())
        }
    };
}

macro_rules! methods {
    ($($(#[$doc:meta])* $op:ident $name:ident($($other:ident)?) $typing:tt $wgsl:tt $slopes:tt $($long:ident)?;)*) => {
        #[allow(dead_code, clippy::wrong_self_convention)]
        impl Term { $(method!($op $name $($other)?);)* }
    };
}

sluice_plan::elementwise_operations!(methods);

macro_rules! operators {
    ($($trait:ident $name:ident),*) => {$(
        impl<Other: Into<Self>> core::ops::$trait<Other> for Term {
            type Output = Self;
            fn $name(self, other: Other) -> Self {
                self.binary(Op::$trait, other.into())
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl core::ops::Neg for Term {
    type Output = Self;
    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}
