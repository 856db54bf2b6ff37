//! Writing to a value in place.

use alloc::rc::{Rc, Weak};

use super::Operand;
use crate::runtime::Buffer;
use crate::tensor::autograd;
use crate::tensor::kernels::{Picking, Scatter};
use crate::tensor::launch::{Launch, Output};
use crate::tensor::layout::{Strides, View};
use crate::tensor::shape::{self, Listed, Shape};
use crate::tensor::value::{State, Value};
use crate::tensor::version::Origin;
use crate::tensor::{Input, Program, PutOptions};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// The part of `shape` that a block of `size` at `start` covers.
fn region(shape: &[u32], size: &[u32], start: &[i64]) -> Result<Strides> {
    let misfit =
        || format!("shape {} at {} does not fit in shape {}.", Listed(size), Listed(start), Listed(shape));
    if size.len() != shape.len() || start.len() > shape.len() {
        bail!(InvalidArgument, "{}", misfit());
    }
    let mut region = Strides::contiguous(shape);
    for (at, (axis, &size)) in region.axes.iter_mut().zip(size).enumerate() {
        let (first, side) = (start.get(at).copied().unwrap_or(0), i64::from(axis.size));
        let first = if first < 0 { first.saturating_add(side) } else { first };
        if first < 0 || first > side - i64::from(size) {
            bail!(OutOfRange, "{}", misfit());
        }
        region.offset = region.offset.wrapping_add((first as u32).wrapping_mul(axis.stride));
        axis.size = size;
    }
    Ok(region)
}

impl Value {
    pub fn put(&self, indices: &Self, source: Operand<'_>, axis: i64, options: &PutOptions) -> Result<()> {
        self.scatter(indices, source, self.picking(indices, axis, false)?, options.accumulate)
    }

    pub fn put_along_axis(
        &self,
        indices: &Self,
        source: Operand<'_>,
        axis: i64,
        options: &PutOptions,
    ) -> Result<()> {
        self.scatter(indices, source, self.picking(indices, axis, true)?, options.accumulate)
    }

    fn scatter(
        &self,
        indices: &Self,
        source: Operand<'_>,
        (picking, shape): (Picking, Shape),
        adds: bool,
    ) -> Result<()> {
        if autograd::is_on() {
            let name = if picking.along { "putAlongAxis()" } else { "put()" };
            let write = || self.scatter(indices, source, (picking, shape.clone()), adds);
            return autograd::write(name, self, source, &write);
        }
        let dtype = self.dtype();
        let source = source.value(self.gpu(), if adds { dtype.widened() } else { dtype })?;
        shape::check_broadcasts_to(source.shape(), &shape)?;
        if self.count() == 0 || indices.count() == 0 {
            return Ok(());
        } else if adds && dtype.bytes() < 4 {
            // Sums are rounded to a narrow type only once.
            let (sums, source) = (self.cast(dtype.summed())?, source.cast(dtype.widened())?);
            sums.scatter(indices, (&source).into(), (picking, shape), true)?;
            return self.assign((&sums).into(), None);
        }
        let buffer = &self.writable()?;
        let (source, indices) = (source.apart_from(buffer)?, indices.apart_from(buffer)?);
        buffer.tell_watchers()?;
        if adds {
            let indices = if picking.along { indices.broadcast_to(&shape)? } else { indices };
            return self.accumulate(picking, &indices, &source.broadcast_to(&shape)?.cast(dtype)?);
        }
        let spread = [View::Reshape(&[picking.count, 1]), View::Broadcast(&picking.picked())];
        let filled = [View::Broadcast(&shape)];
        let indices = indices.read().under(if picking.along { &filled } else { &spread });
        let reads = [source.read_as(dtype).under(&filled), indices];
        (0..picking.phases(dtype)).try_for_each(|phase| {
            let output = Output { buffer, dtype, overwritten: false, kept: None };
            Launch::new(&Scatter::Indexed(picking, phase), &reads, &[])?.run(output)
        })
    }

    pub fn assign(&self, source: Operand<'_>, start: Option<&[i64]>) -> Result<()> {
        if autograd::is_on() {
            return autograd::write("assign()", self, source, &|| self.assign(source, start));
        }
        let (source, dtype) = (source.value(self.gpu(), self.dtype())?, self.dtype());
        let region =
            region(self.shape(), start.map_or(self.shape(), |_| source.shape()), start.unwrap_or(&[]))?;
        let shape = region.shape();
        shape::check_broadcasts_to(source.shape(), &shape)?;
        if shape::count(&shape) == 0 {
            return Ok(());
        }
        let (buffer, overwritten) = (&self.writable()?, *shape == *self.shape());
        if overwritten && buffer.clone().padded().size().is_multiple_of(16) && !buffer.is_shared() {
            return self.replace(&source, buffer);
        }
        let source = source.apart_from(buffer)?;
        buffer.tell_watchers()?;
        let filled = [View::Broadcast(&shape)];
        let output = Output { buffer, dtype, overwritten, kept: None };
        Launch::new(&Scatter::Region(&region), &[source.read_as(dtype).under(&filled)], &[])?.run(output)
    }

    pub fn writable(&self) -> Result<Buffer> {
        autograd::expose(self).and_then(|buffer| buffer.check(self.gpu(), 0).map(|()| buffer))
    }

    /// Itself, or if it is stored in `buffer`, a value that keeps its elements when that is written.
    pub fn apart_from(&self, buffer: &Buffer) -> Result<Self> {
        if self.is_stored_in(buffer) { self.snapshot() } else { Ok(self.clone()) }
    }

    /// Writes `source` over all of `buffer`, which is its own, with no copy of what that held.
    fn replace(&self, source: &Self, buffer: &Buffer) -> Result<()> {
        let mut program = source.program_under(&[View::Broadcast(self.shape())])?;
        program.cast(self.dtype());
        // A thread can read the old element at the place that it writes.
        let is_aligned = |input: &Input| {
            matches!(&input.source, Origin::Stored(version) if version.is_current(buffer))
                && input.dtype == self.dtype()
                && input.layout.is_contiguous()
        };
        let aligned = program.inputs.iter().filter(|input| is_aligned(input)).count();
        // Such a source loses its input, but equals the result, and so can be a view of that.
        let follows = aligned > 0
            && source.backlog().0 > 0
            && (source.shape(), source.dtype()) == (self.shape(), self.dtype());

        // Where others wait for the old elements, they get the old buffer, unless more than we have seen it.
        let holders = self.version().map_or(0, |version| Rc::strong_count(&version) - 1);
        let (gpu, ours) = (self.gpu(), aligned * (1 + usize::from(follows)));
        if holders > ours && (!gpu.is_recording() || gpu.is_rehearsing()) && buffer.is_held_only_by(3) {
            let fresh = gpu.scratch(buffer.size())?;
            self.compute(program, &fresh)?;
            match self.version().filter(|_| gpu.is_rehearsing()) {
                // It must keep its elements, so the others move instead.
                Some(version) => version.move_to(fresh),
                None => self.set_state(State::Stored(fresh, Weak::new())),
            }
            gpu.note_change();
            return Ok(());
        }

        program
            .inputs
            .iter_mut()
            .filter(|input| is_aligned(input))
            .for_each(|input| input.source = Origin::Output);
        let unwritten = follows.then(|| program.clone());
        if follows {
            source.set_state(State::Stored(buffer.clone(), Weak::new()));
        }
        let outcome = buffer.tell_watchers().and_then(|()| self.compute(program, buffer));
        if let Some(unwritten) = unwritten {
            let view = self.program()?;
            source.set_state(State::Lazy(if outcome.is_ok() { view } else { reading(unwritten, &view) }));
        }
        outcome
    }
}

/// `program`, with the input of `view` in place of the output.
fn reading(program: Program, view: &Program) -> Program {
    program.map(|origin| if origin == Origin::Output { view.inputs[0].source.clone() } else { origin })
}
