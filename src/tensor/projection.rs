//! Products of a few rows, which share a dispatch with the norm before them and with one another.
//!
//! **Siblings** are such products of the same rows that have not run. When one is stored as it is, the others
//! are too. Two of one shape, made one after the other, are also **partners**: a program may wait for both.

use alloc::rc::{Rc, Weak};
use core::cell::RefCell;

use super::DType::F32;
use super::kernels::{FEW_ROWS, Normalization, Projection};
use super::launch::{Launch, Output};
use super::layout::View;
use super::product::Product;
use super::tuning::Tuning;
use super::value::{State, Value};
use super::version::Origin;
use super::{Input, Program, Strided};
use crate::runtime::Buffer;
use sluice_base::prelude::*;
use sluice_error::Result;

/// Longer sums are better taken in parts.
const MOST_TERMS: u32 = 1 << 14;
/// With more weights, reading the norm's own again for each few columns costs more than a dispatch.
const MOST_WEIGHTS_AFTER_NORM: u32 = 1 << 26;

thread_local! {
    /// The latest products of few rows, newest first.
    static LATEST: RefCell<[Weak<Product>; 3]> = RefCell::default();
}

/// An RMS norm that has been put off. Its values only view what they were at the call.
pub(super) struct Norm {
    pub rows: Value,
    weight: Value,
    epsilon: f64,
}

impl Norm {
    pub fn compute(&self) -> Result<Buffer> {
        let bias = Value::zeros(self.rows.gpu(), &[], F32)?;
        self.rows.along_rows(Normalization::Rms, Some([&self.weight, &bias]), self.epsilon)?.storage()
    }
}

fn suits(rows: u32, terms: u32) -> bool {
    (1..=FEW_ROWS).contains(&rows) && terms.is_multiple_of(4) && terms <= MOST_TERMS
}

/// Whether the kernel can read a matrix whose sums run along the axis `depth`.
fn is_deep(matrix: &Strided, depth: usize) -> bool {
    let axes = &matrix.strides.axes;
    let run = matrix.source.packing.map_or(1, |packing| packing.format().weights);
    axes.len() == 2
        && axes[1 - depth].size > 1
        && axes[depth].size.is_multiple_of(run)
        && matrix.strides.has_runs_along(depth, run)
}

impl Value {
    /// Its RMS norm, put off, unless no product could gain by that.
    pub fn norm_later(&self, weight: &Self, epsilon: f64) -> Result<Option<Self>> {
        let terms = self.shape()[self.shape().len() - 1];
        if !suits(self.count() / terms.max(1), terms) {
            return Ok(None);
        }
        self.settle_product()?;
        // Others can write to a shared buffer behind our back.
        let is_safe = |input: &Input| {
            matches!(&input.source, Origin::Stored(version) if !version.buffer().is_shared())
                && input.layout.is_contiguous()
        };
        let is_plain = |program: &Program| program.steps.len() == 1 && program.inputs.iter().all(is_safe);
        let norm = Norm { rows: self.snapshot()?, weight: weight.snapshot()?, epsilon };
        let waits = norm.rows.is_lazy_and(is_plain) && norm.weight.is_lazy_and(is_plain);
        Ok(waits.then(|| Self::new(self.gpu(), self.shape(), F32, State::Normed(Rc::new(norm)))))
    }

    /// The norm that it is, if its product with the transpose of `weights` is to compute that.
    pub fn norm_before(&self, weights: &Strided) -> Result<Option<Rc<Norm>>> {
        self.settle_outsider()?;
        let small = || weights.strides.axes[0].size * weights.strides.axes[1].size <= MOST_WEIGHTS_AFTER_NORM;
        Ok(self
            .put_off_norm()
            .filter(|_| is_deep(weights, 1) && small())
            .inspect(|_| self.0.extended.set(true)))
    }
}

impl Product {
    fn is_projection(&self) -> bool {
        self.dtype == F32 && self.patches.is_none() && is_deep(&self.operands[1], 0)
    }

    /// Whether only [`Self::project`] can compute it, or does so best.
    pub fn needs_projection(&self, tuning: &Tuning) -> bool {
        let packed = self.operands[1].source.packing.is_some();
        self.norm.is_some() || (packed && self.is_projection() && tuning.tile(self.sizes()).is_none())
    }

    /// Lets the products of the same rows find it.
    pub fn listed(mut self) -> Rc<Self> {
        let [_, rows, columns, terms] = self.sizes();
        if !(suits(rows, terms) && self.is_projection()) {
            return Rc::new(self);
        }
        LATEST.with_borrow_mut(|latest| {
            if let Some(last) = latest[0].upgrade()
                && !last.is_partner
                && self.is_sibling(&last)
                && last.sizes()[2] == columns
            {
                self.serial = last.serial;
                self.is_partner = true;
            }
            let product = Rc::new(self);
            latest.swap(1, 2);
            latest.swap(0, 1);
            latest[0] = Rc::downgrade(&product);
            product
        })
    }

    fn is_sibling(&self, other: &Self) -> bool {
        let (a, b, norm) =
            (&self.operands[0], &other.operands[0], |of: &Self| of.norm.as_ref().map(Rc::as_ptr));
        Rc::ptr_eq(&a.source, &b.source)
            && (a.dtype, &a.strides, norm(self)) == (b.dtype, &b.strides, norm(other))
            && other.result().is_none()
            && !other.keep.get()
    }

    /// At most two, oldest first.
    pub fn siblings(self: &Rc<Self>) -> Vec<Rc<Self>> {
        LATEST.with_borrow(|latest| {
            let mut siblings = Vec::new();
            if latest.iter().any(|product| product.as_ptr() == Rc::as_ptr(self)) {
                for other in latest.iter().rev().filter_map(Weak::upgrade) {
                    if !Rc::ptr_eq(self, &other) && self.is_sibling(&other) {
                        siblings.push(other);
                    }
                }
            }
            siblings
        })
    }

    /// The other product that `program` waits for.
    pub fn partner_in(self: &Rc<Self>, program: &Program) -> Option<Rc<Self>> {
        program
            .inputs
            .iter()
            .find_map(|input| input.source.pending().filter(|other| !Rc::ptr_eq(self, other)))
            .cloned()
    }

    /// Computes it and `others` in one dispatch: through `epilogue` into `out`, or each into a buffer of its own.
    /// With no others, `kept` gets the product.
    pub fn project(
        &self,
        others: &[Rc<Self>],
        mut epilogue: Program,
        out: &Buffer,
        [kept, third]: [Option<&Buffer>; 2],
        tuning: &Tuning,
    ) -> Result<()> {
        let (mut strided, paired) = (self.operands.to_vec(), !others.is_empty() && kept.is_none());
        for other in others {
            strided.push(other.operands[1].clone());
        }
        for input in &mut epilogue.inputs {
            if input.source.pending().is_some_and(|product| !core::ptr::eq(&**product, self)) {
                input.source = Origin::Partner;
            }
        }
        let epsilon = self.norm.as_ref().map_or(0.0, |norm| norm.epsilon);
        let kernel =
            Projection { paired, kept: kept.is_some() && others.is_empty(), epsilon, tuning: *tuning };
        let output = Output { kept, ..Output::of(&epilogue, out) };
        let mut launch = Launch::of_program(&kernel, epilogue, &strided);
        if let Some(norm) = &self.norm {
            let mut weight = norm.weight.program_under(&[View::Broadcast(&[self.sizes()[3]])])?;
            weight.cast(F32);
            launch.fused.push(weight);
        }
        launch.third = third;
        launch.run(output)
    }
}
