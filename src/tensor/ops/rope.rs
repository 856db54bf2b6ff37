//! Rotary position embeddings.

use crate::tensor::DType::F32;
use crate::tensor::RopeOptions;
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::Value;
use sluice_error::{Result, bail};

impl Value {
    /// Rotates element `i` of the last axis with element `i + dim / 2`, or with its neighbour. It is all views and
    /// element-wise steps, so it joins the kernel that reads it.
    pub fn rope(&self, positions: &Self, frequencies: &Self, options: &RopeOptions) -> Result<Self> {
        let shape = self.shape();
        let Some((&dim, outer @ [_, ..])) = shape.split_last().filter(|(dim, _)| dim.is_multiple_of(2))
        else {
            bail!(
                InvalidArgument,
                "rope needs shape [..., length, dim] with an even dim, not {}.",
                Listed(shape)
            );
        };
        if frequencies.shape() != [dim / 2] {
            let given = Listed(frequencies.shape());
            bail!(
                InvalidArgument,
                "rope on shape {} needs {} inverse frequencies, not shape {given}.",
                Listed(shape),
                dim / 2
            );
        }
        let mut places = Shape::from(positions.shape());
        if (shape.len(), places.len()) == (4, 2) {
            places.insert(1, 1);
        }
        shape::check_broadcasts_to(&places, outer)
            .map_err(|error| error.about(format_args!("rope's positions")))?;
        places.extend_from_slice(&[1, 1]);
        // The last axis becomes two, of which one has the partners.
        let [split, along, across] = match options.interleaved {
            true => [[dim / 2, 2], [dim / 2, 1], [1, 2]],
            false => [[2, dim / 2], [1, dim / 2], [2, 1]],
        };
        let angle = positions.cast(F32)?.shaped(&places)?.with(Op::Mul, &frequencies.shaped(&along)?)?;

        // It is read twice, and a matmul cannot be.
        self.end_product()?;
        let halves = self.shaped(&[outer, &split].concat())?;
        let axis = outer.len() + usize::from(options.interleaved);
        let partners = halves.view(View::Slice { axis, start: 1, size: 2, step: -1 })?;
        let sign = Self::arange(self.gpu(), -1.0, Some(2.0), 2.0, None)?.shaped(&across)?;
        let turned = partners.with(Op::Mul, &angle.unary(Op::Sin)?.with(Op::Mul, &sign)?)?;
        halves.with(Op::Mul, &angle.unary(Op::Cos)?)?.with(Op::Add, &turned)?.shaped(shape)
    }
}
