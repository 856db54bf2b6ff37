//! `einsum`, as views, sums and matrix products of two operands at a time.

use alloc::rc::Rc;

use sluice_base::prelude::*;
use sluice_plan::einsum::{Equation, Set, set_of};

use crate::runtime::Gpu;
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::shape::{Shape, count};
use crate::tensor::value::Value;
use sluice_error::Result;

/// A value with a label for each axis.
struct Term {
    value: Value,
    labels: Vec<u8>,
}

/// Those of `labels` that are in `set`, each once.
fn among(labels: &[u8], mut set: Set) -> Vec<u8> {
    let mut found = Vec::new();
    for &label in labels {
        if set & 1 << label != 0 {
            found.push(label);
        }
        set &= !(1 << label);
    }
    found
}

impl Term {
    /// Axes of size 1 do not count, and so broadcast.
    fn set(&self) -> Set {
        let axes = self.labels.iter().zip(self.value.shape());
        axes.fold(0, |set, (label, side)| set | Set::from(*side != 1) << label)
    }

    /// A view with these axes, which include all of its set. The others have size 1.
    fn arranged(&self, labels: &[u8]) -> Result<Value> {
        let (mut shape, mut to) = (Shape::new(), Vec::new());
        labels.iter().for_each(|_| shape.push(1));
        for (label, &side) in self.labels.iter().zip(self.value.shape()) {
            let axis = labels.iter().position(|other| other == label).unwrap_or(0);
            to.push(axis);
            if side != 1 {
                shape[axis] = side;
            }
        }
        self.value.view(View::Diagonal { to: &to, shape: &shape })
    }

    /// Summed over the axes that are not `needed`.
    fn keeping(self, needed: Set) -> Result<Self> {
        let (all, mut summed) = (among(&self.labels, self.set()), Vec::new());
        (0..)
            .zip(&all)
            .filter(|(_, label)| needed & 1 << **label == 0)
            .for_each(|(axis, _)| summed.push(axis));
        if summed.is_empty() {
            return Ok(self);
        }
        Ok(Self { value: self.arranged(&all)?.sum(Some(&summed), false)?, labels: among(&all, needed) })
    }

    /// Axes come in the `order` given wherever there is a choice, so that a result seldom needs turning.
    fn times(self, other: Self, needed: Set, order: &[u8]) -> Result<Self> {
        let a = self.keeping(needed | other.set())?;
        let b = other.keeping(needed | a.set())?;
        let (both, single) = (a.set() & b.set(), among(order, a.set() ^ b.set()));
        if both & !needed == 0 || single.is_empty() {
            let labels = among(order, a.set() | b.set());
            let value = a.arranged(&labels)?.with(Op::Mul, &b.arranged(&labels)?)?;
            return Self { value, labels }.keeping(needed);
        }
        let (a, b) = if a.set() & 1 << single[0] != 0 { (a, b) } else { (b, a) };
        let (batch, inner) = (among(order, both & needed), among(&b.labels, both & !needed));
        let (rows, columns) = (among(&single, a.set()), among(&single, b.set()));
        let (start, left) = (batch.len(), a.arranged(&[&*batch, &rows, &inner].concat())?);
        let right = b.arranged(&[&*batch, &inner, &columns].concat())?;
        let matrices = |value: &Value, end: usize| {
            let shape = value.shape();
            value.shaped(&[&shape[..start], &[count(&shape[start..end]), count(&shape[end..])]].concat())
        };
        let ends = [start + rows.len(), start + inner.len()];
        let product = matrices(&left, ends[0])?.matmul(&matrices(&right, ends[1])?)?;
        let shape = [&left.shape()[..ends[0]], &right.shape()[ends[1]..]].concat();
        Ok(Self { value: product.shaped(&shape)?, labels: [&*batch, &rows, &columns].concat() })
    }
}

impl Value {
    pub fn einsum(_: &Rc<Gpu>, text: &str, values: &[&Self]) -> Result<Self> {
        let equation = Equation::parse(text, &values.iter().map(|value| value.shape()).collect::<Vec<_>>())?;
        let (mut dtype, mut order, mut terms) = (values[0].dtype(), equation.output.clone(), Vec::new());
        for value in values {
            dtype = dtype.common(value.dtype())?;
        }
        for (value, labels) in values.iter().zip(&equation.inputs) {
            // A product reads half types in place.
            let value = value.cast(if value.dtype().is_float() { value.dtype() } else { dtype.summed() })?;
            order.extend_from_slice(labels);
            terms.push(Term { value, labels: labels.clone() });
        }
        while terms.len() > 1 {
            let ([a, b], needed) = equation.next_pair(&terms.iter().map(Term::set).collect::<Vec<_>>());
            let (b, a) = (terms.swap_remove(b), terms.swap_remove(a));
            terms.push(a.times(b, needed, &order)?);
        }
        let result = terms.swap_remove(0).keeping(set_of(&equation.output))?;
        result.arranged(&equation.output)?.cast(dtype.summed())
    }
}
