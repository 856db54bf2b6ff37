//! Layouts: where each element of a view lies in its storage.

use sluice_base::prelude::*;

/// One axis of a view. Strides wrap, so that a reversed axis needs no signed arithmetic.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Axis {
    pub size: u32,
    pub stride: u32,
}

/// A view in which each axis moves by a fixed stride.
#[derive(Clone, PartialEq, Debug)]
pub struct Strides {
    pub axes: Vec<Axis>,
    pub offset: u32,
}

/// A change of view. None moves any data.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Reshape(&'a [u32]),
    Broadcast(&'a [u32]),
    Permute(&'a [usize]),
    Slice {
        axis: usize,
        start: u32,
        size: u32,
        step: i32,
    },
    /// Each axis longer than 1 becomes the one of `shape` that `to` names. Several that meet give their diagonal.
    Diagonal {
        to: &'a [usize],
        shape: &'a [u32],
    },
}

impl Strides {
    pub fn contiguous(shape: &[u32]) -> Self {
        let mut axes: Vec<Axis> = shape.iter().map(|&size| Axis { size, stride: 0 }).collect();
        let mut stride = 1u32;
        for axis in axes.iter_mut().rev() {
            axis.stride = stride;
            stride = stride.wrapping_mul(axis.size);
        }
        Self { axes, offset: 0 }
    }

    pub fn shape(&self) -> super::Shape {
        self.axes.iter().map(|axis| axis.size).collect()
    }

    /// The same elements in the same order, over as few axes as possible, and at least one.
    pub fn merged(&self) -> Self {
        let mut merged = self.clone();
        merged.merge();
        merged
    }

    fn merge(&mut self) {
        let (axes, mut kept, mut at) = (&mut *self.axes, 0, 0);
        while at < axes.len() {
            let axis = axes[at];
            at += 1;
            if axis.size == 1 {
            } else if kept > 0 && axes[kept - 1].stride == axis.stride.wrapping_mul(axis.size) {
                axes[kept - 1] = Axis { size: axes[kept - 1].size.wrapping_mul(axis.size), ..axis };
            } else {
                (axes[kept], kept) = (axis, kept + 1);
            }
        }
        self.axes.truncate(kept);
        if kept == 0 {
            self.axes.push(Axis { size: 1, stride: 0 });
        }
    }

    /// Whether its elements are the first of its storage, in order.
    pub fn is_contiguous(&self) -> bool {
        let follows = |stride: u32, axis: &Axis| {
            (axis.size == 1 || axis.stride == stride).then(|| stride.wrapping_mul(axis.size))
        };
        self.offset == 0 && self.axes.iter().rev().try_fold(1, follows).is_some()
    }

    /// Whether four steps along `axis`, from a multiple of four, are one aligned vector.
    pub fn has_vectors_along(&self, axis: usize) -> bool {
        self.has_runs_along(axis, 4)
    }

    /// The same for `run` steps.
    pub fn has_runs_along(&self, axis: usize, run: u32) -> bool {
        let fits = |(at, other): (usize, &Axis)| match at == axis {
            true => other.stride == 1,
            false => other.size == 1 || other.stride.is_multiple_of(run),
        };
        self.offset.is_multiple_of(run) && self.axes.iter().enumerate().all(fits)
    }

    /// None for a reshape that strides cannot express.
    pub fn viewed(&self, view: View<'_>) -> Option<Self> {
        let mut result = self.clone();
        match view {
            // Every product of two matrices asks for this. A side of 1 would get another stride.
            View::Reshape(shape) if self.has_shape(shape) && shape.iter().all(|side| *side > 1) => {}
            View::Reshape(shape) => return self.reshaped(shape),
            View::Permute(order) => result.axes = order.iter().map(|&axis| self.axes[axis]).collect(),
            View::Broadcast(shape) => {
                result.axes = shape.iter().map(|&size| Axis { size, stride: 0 }).collect();
                for (new, old) in result.axes.iter_mut().rev().zip(self.axes.iter().rev()) {
                    new.stride = if old.size == 1 { 0 } else { old.stride };
                }
            }
            View::Diagonal { to, shape } => {
                result.axes = shape.iter().map(|&size| Axis { size, stride: 0 }).collect();
                for (old, &to) in self.axes.iter().zip(to).filter(|(old, _)| old.size != 1) {
                    result.axes[to].stride = result.axes[to].stride.wrapping_add(old.stride);
                }
            }
            View::Slice { axis, start, size, step } => {
                let stride = self.axes[axis].stride;
                result.offset = self.offset.wrapping_add(start.wrapping_mul(stride));
                result.axes[axis] = Axis { size, stride: stride.wrapping_mul(step as u32) };
            }
        }
        Some(result)
    }

    fn has_shape(&self, shape: &[u32]) -> bool {
        self.axes.iter().map(|axis| &axis.size).eq(shape)
    }

    fn reshaped(&self, shape: &[u32]) -> Option<Self> {
        let (mut old, mut result) = (self.merged().axes, Self::contiguous(shape));
        result.offset = self.offset;
        for new in result.axes.iter_mut().rev().filter(|new| new.size != 1) {
            let inner = old.last_mut().filter(|inner| new.size > 0 && inner.size.is_multiple_of(new.size))?;
            new.stride = inner.stride;
            *inner = Axis { size: inner.size / new.size, stride: inner.stride.wrapping_mul(new.size) };
            if inner.size == 1 {
                old.pop();
            }
        }
        Some(result)
    }
}

/// The most layers in a layout.
pub const MOST_LAYERS: usize = 3;

/// How a kernel gets four neighbouring elements, the first at a multiple of four.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Quad {
    /// They are one aligned vector.
    Vector,
    /// They are one element.
    Repeat,
    Gather,
}

/// Any view. Where a reshape cannot be strides, it views the flattened layer below.
#[derive(Clone, PartialEq, Debug)]
pub struct Layout {
    pub top: Strides,
    /// The last is the one just below `top`.
    pub below: Vec<Strides>,
}

impl From<Strides> for Layout {
    fn from(top: Strides) -> Self {
        Self { top, below: Vec::new() }
    }
}

impl Layout {
    /// False if that would take too many layers.
    pub fn apply(&mut self, view: View<'_>) -> bool {
        let undone = |below: &mut Strides| {
            self.top.is_contiguous() && self.top.merged().axes[0].size == super::shape::count(&below.shape())
        };
        if matches!(view, View::Reshape(_))
            && let Some(below) = self.below.pop_if(undone)
        {
            self.top = below;
        }
        match (self.top.viewed(view), view) {
            (Some(top), _) => self.top = top,
            (None, View::Reshape(shape)) => {
                self.below.push(core::mem::replace(&mut self.top, Strides::contiguous(shape)));
            }
            (None, _) => return false,
        }
        self.below.len() < MOST_LAYERS
    }

    /// Whether its elements are the first of its storage, in order.
    pub fn is_contiguous(&self) -> bool {
        self.below.is_empty() && self.top.is_contiguous()
    }

    /// Each layer over as few axes as possible, as kernels take it. It no longer has its shape.
    pub fn merged(mut self) -> Self {
        self.top.merge();
        self.below.iter_mut().for_each(Strides::merge);
        self
    }

    /// The layers, in the order in which an index passes through them.
    pub fn layer(&self, number: usize) -> Option<&Strides> {
        if number == 0 { Some(&self.top) } else { self.below.get(self.below.len().wrapping_sub(number)) }
    }

    /// It must be merged.
    pub fn quad(&self) -> Quad {
        let mut number = 0;
        while let Some(layer) = self.layer(number) {
            number += 1;
            let (last, inner) = (layer.axes.len() - 1, layer.axes[layer.axes.len() - 1]);
            if last > 0 && !inner.size.is_multiple_of(4) {
                return Quad::Gather;
            } else if inner.stride == 0 {
                return Quad::Repeat;
            } else if !layer.has_vectors_along(last) {
                return Quad::Gather;
            }
        }
        Quad::Vector
    }

    /// The length of its rows, if it reads its storage across them, as a transpose does. It must be merged.
    pub fn crossed_rows(&self) -> Option<u32> {
        match *self.below.first().unwrap_or(&self.top).axes {
            [.., Axis { stride: 1, .. }, Axis { size, stride }] if stride > 1 && size.is_multiple_of(4) => {
                Some(size)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shape::count;

    fn place(strides: &Strides, mut index: u32) -> u32 {
        let mut at = strides.offset;
        for axis in strides.axes.iter().rev() {
            at = at.wrapping_add((index % axis.size).wrapping_mul(axis.stride));
            index /= axis.size;
        }
        at
    }

    #[test]
    fn a_chain_of_views_finds_what_copying_at_each_step_finds() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..3000 {
            let mut shape: Vec<u32> =
                (0..random.usize(1..4)).map(|_| [1, 2, 3, 4, 8][random.usize(0..5)]).collect();
            let mut layout = Layout::from(Strides::contiguous(&shape));
            let mut copied: Vec<u32> = (0..count(&shape)).collect();
            for _ in 0..5 {
                let (mut order, mut other): (Vec<usize>, _) = ((0..shape.len()).collect(), shape.clone());
                random.shuffle(&mut order);
                random.shuffle(&mut other);
                let wider: Vec<u32> = shape.iter().map(|&size| if size == 1 { 4 } else { size }).collect();
                let (axis, size) = (order[0], random.u32(1..=shape[order[0]]));
                let view = match random.u32(0..5) {
                    0 => View::Permute(&order),
                    1 => View::Broadcast(&wider),
                    2 => View::Slice { axis, start: shape[axis] - size, size, step: 1 },
                    3 => View::Slice { axis, start: size - 1, size, step: -1 },
                    _ => View::Reshape(&other),
                };
                let step = Strides::contiguous(&shape).viewed(view).unwrap();
                shape = step.shape().to_vec();
                copied = (0..count(&shape)).map(|index| copied[place(&step, index) as usize]).collect();
                if !layout.apply(view) {
                    break;
                }
                let layout = layout.clone().merged();
                let layers = || (0..).map_while(|number| layout.layer(number));
                let found = |index| layers().fold(index, |index, layer| place(layer, index));
                assert_eq!((0..count(&shape)).map(found).collect::<Vec<_>>(), copied);
                for quad in copied.chunks(4) {
                    match layout.quad() {
                        Quad::Vector => {
                            assert!(quad[0] % 4 == 0 && quad.windows(2).all(|w| w[1] == w[0] + 1))
                        }
                        Quad::Repeat => assert!(quad.iter().all(|at| *at == quad[0])),
                        Quad::Gather => {}
                    }
                }
            }
        }
    }
}
