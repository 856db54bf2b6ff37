//! Launching a kernel: settling what it reads, binding its buffers, and dispatching its recipe.

use alloc::rc::Rc;
use core::cell::Cell;

use super::kernels::{Elementwise, Kernel, Operands};
use super::layout::View;
use super::program::{self, MOST_INPUTS};
use super::shader::{Feed, Recipe};
use super::shape::Listed;
use super::value::{Value, bytes_of};
use super::version::Origin;
use super::{DType, Program, Strided, autograd};
use crate::runtime::kernel::{Resource, Shader};
use crate::runtime::{Buffer, Gpu, Grid, Step};
use sluice_base::prelude::*;
use sluice_error::Result;

const MOST_BYTES_PER_GROUP: u64 = 256 << 10;

/// The buffers that one kernel reads, on a device that binds so many.
const MOST_READ: usize = 9;

thread_local! {
    /// The last launch's recipe, kept for its allocations.
    static SPARE_RECIPE: Cell<Recipe> = Cell::default();
}

/// A value as a kernel reads it, with whatever was put off compiled in.
#[derive(Clone, Copy)]
pub(super) struct Read<'a> {
    value: &'a Value,
    views: &'a [View<'a>],
    dtype: DType,
}

impl<'a> Read<'a> {
    pub fn under(self, views: &'a [View<'a>]) -> Self {
        Self { views, ..self }
    }
}

/// Where a kernel writes.
pub(super) struct Output<'a> {
    pub buffer: &'a Buffer,
    pub dtype: DType,
    /// What the buffer held does not matter.
    pub overwritten: bool,
    /// A second buffer, which is overwritten.
    pub kept: Option<&'a Buffer>,
}

impl<'a> Output<'a> {
    /// All of `buffer`, for the results of `program`.
    pub fn of(program: &Program, buffer: &'a Buffer) -> Self {
        let overwritten = program.inputs.iter().all(|input| input.source != Origin::Output);
        Self { buffer, dtype: program.dtype(), overwritten, kept: None }
    }
}

/// A kernel, and operands that are ready for it.
pub(super) struct Launch<'a> {
    kernel: &'a dyn Kernel,
    pub fused: Vec<Program>,
    strided: &'a [Strided],
    /// Buffers that it changes in place besides its output, and that are bound next after that.
    pub updated: &'a [Buffer],
    /// Those of the fused operands, as text, if a profile may show them.
    shapes: String,
    /// A third buffer, which is overwritten.
    pub third: Option<&'a Buffer>,
    /// The gradients that would have to pass through it, though it has no rule.
    levels: u32,
}

impl Value {
    pub fn read(&self) -> Read<'_> {
        self.read_as(self.dtype())
    }

    pub fn read_as(&self, dtype: DType) -> Read<'_> {
        Read { value: self, views: &[], dtype }
    }

    fn shape_for_label(&self) -> String {
        if self.gpu().shows_labels() { format!(" {}", Listed(self.shape())) } else { String::new() }
    }

    /// Writes `program`, which has as many elements as this, to `out`: as its matmul's epilogue if it can.
    pub fn compute(&self, mut program: Program, out: &Buffer) -> Result<()> {
        while let Some(product) = program.inputs.iter().find_map(|input| input.source.pending().cloned()) {
            match product.run_into(program, self, out)? {
                Some(rest) => program = rest,
                None => return Ok(()),
            }
        }
        let output = Output::of(&program, out);
        let (kernel, shapes) = (Elementwise { count: self.count() }, self.shape_for_label());
        Launch { shapes, ..Launch::of_program(&kernel, program, &[]) }.run(output)
    }
}

impl<'a> Launch<'a> {
    /// Computes as much of `reads` as it takes for the one kernel to read them all.
    pub fn new(kernel: &'a dyn Kernel, reads: &[Read<'_>], strided: &'a [Strided]) -> Result<Self> {
        let values = || reads.iter().map(|read| read.value);
        for value in values() {
            if kernel.unrolls() && value.is_lazy_and(Program::is_long) {
                value.storage()?;
            }
            value.settle_product()?;
        }
        let others = strided.len() + usize::from(kernel.keeps());
        let most = values().next().map_or(0, |value| value.gpu().limits().storage_buffers - 1);
        let most = (most as usize).clamp(MOST_INPUTS, MOST_READ);
        while values().map(|value| value.backlog().1).sum::<usize>() + others > most {
            values().max_by_key(|value| value.backlog().1).map(Value::storage).transpose()?;
        }
        let levels = if autograd::is_on() {
            values().fold(0, |all, value| all | autograd::levels_of(value))
        } else {
            0
        };
        let (mut fused, mut shapes) = (Vec::with_capacity(reads.len()), String::new());
        for read in reads {
            shapes += &read.value.shape_for_label();
            let mut program = read.value.program_under(read.views)?;
            program.cast(read.dtype);
            fused.push(program);
        }
        Ok(Self { kernel, fused, strided, shapes, third: None, updated: &[], levels })
    }

    /// A matmul that `program` waits for must be the kernel's own.
    pub fn of_program(kernel: &'a dyn Kernel, program: Program, strided: &'a [Strided]) -> Self {
        Self {
            kernel,
            fused: vec![program],
            strided,
            shapes: String::new(),
            third: None,
            updated: &[],
            levels: 0,
        }
    }

    /// Runs it into a new value.
    pub fn make(self, gpu: &Rc<Gpu>, shape: &[u32], dtype: DType) -> Result<Value> {
        let buffer = gpu.scratch(bytes_of(gpu, shape, dtype)?)?;
        if buffer.size() > 0 {
            self.run(Output { buffer: &buffer, dtype, overwritten: true, kept: None })?;
        }
        Ok(Value::stored(buffer, shape, dtype))
    }

    /// The same for a kernel with a second result, which has `more` elements.
    pub fn make_two(self, gpu: &Rc<Gpu>, shape: &[u32], dtypes: [DType; 2], more: u32) -> Result<[Value; 2]> {
        let values = [Value::blank(gpu, shape, dtypes[0])?, Value::blank(gpu, &[more], dtypes[1])?];
        let (buffer, kept) = (&values[0].storage()?, Some(&values[1].storage()?));
        self.run(Output { buffer, dtype: dtypes[0], overwritten: true, kept }).map(|()| values)
    }

    pub fn run(self, out: Output<'_>) -> Result<()> {
        let mut buffers = Vec::with_capacity(2 + MOST_INPUTS);
        let mut bind = |buffer: Buffer, overwritten, packing| {
            let buffer = buffer.padded();
            let feed = Feed::Buffer {
                slot: buffers.len() as u8,
                ragged: !buffer.size().is_multiple_of(16),
                packing,
            };
            buffers.push((buffer, overwritten));
            feed
        };
        bind(out.buffer.clone(), out.overwritten, None);
        out.kept.map(|kept| bind(kept.clone(), true, None));
        self.third.map(|third| bind(third.clone(), true, None));
        self.updated.iter().for_each(|buffer| _ = bind(buffer.clone(), false, None));
        let mut fused: Vec<program::Program<Feed>> = Vec::with_capacity(self.fused.len());
        for program in self.fused {
            fused.push(program.map(|mut origin| {
                origin.resolve();
                match origin {
                    Origin::Stored(version) => bind(version.buffer(), false, version.packing),
                    Origin::Index => Feed::Index,
                    Origin::Product(_) => Feed::Product,
                    Origin::Output => Feed::Output,
                    Origin::Partner => Feed::Partner,
                }
            }));
        }
        let mut strided: Vec<program::Strided<Feed>> = Vec::with_capacity(self.strided.len());
        for Strided { source, dtype, strides } in self.strided {
            strided.push(program::Strided {
                source: bind(source.buffer(), false, source.packing),
                dtype: *dtype,
                strides: strides.clone(),
            });
        }
        let (gpu, mut recipe) = (out.buffer.gpu(), SPARE_RECIPE.take());
        recipe.plan(
            self.kernel,
            &Operands { fused: &fused, strided: &strided, out: out.dtype },
            &gpu.tuning.get(),
        );
        let mut shapes = self.shapes;
        for operand in self.strided.iter().rev().filter(|_| gpu.shows_labels()) {
            shapes = format!(" {}{shapes}", Listed(&operand.strides.shape()));
        }
        dispatch(gpu, self.kernel.label(), &shapes, &mut recipe, &buffers)?;
        SPARE_RECIPE.set(recipe);
        if self.levels != 0 {
            autograd::guard(out.buffer, self.levels, Some(&self.kernel.label()));
        }
        Ok(())
    }
}

/// `buffers` are the bindings after the uniform, each with whether it is overwritten.
fn dispatch(
    gpu: &Rc<Gpu>,
    label: &str,
    shapes: &str,
    recipe: &mut Recipe,
    buffers: &[(Buffer, bool)],
) -> Result<()> {
    let pipeline = gpu.builtin(&recipe.key, !buffers.iter().any(|(buffer, _)| buffer.is_shared()), || {
        let (wgsl, bindings) = recipe.wgsl();
        Shader { label: label.into(), wgsl, bindings, uniform_bytes: 4 * recipe.values.len() as u32 }
    })?;
    let shown = if shapes.is_empty() { pipeline.label.clone() } else { [label, shapes].concat().into() };
    let (groups, effort) = (recipe.groups, recipe.effort);
    let most = gpu.tuning.get().groups_per_dispatch(groups, effort);
    // A kernel may read only a corner of a buffer, so each counts for no more than the grid could read.
    let reach = u64::from(groups) * MOST_BYTES_PER_GROUP;
    let effort = buffers.iter().fold(effort, |sum, (buffer, _)| sum.saturating_add(buffer.size().min(reach)));
    for first in (0..groups).step_by(most as usize) {
        let grid = recipe.grid(first..groups.min(first + most), gpu.limits().workgroups);
        let mut resources = Vec::with_capacity(1 + buffers.len());
        resources.push(Resource::Value(bytemuck::cast_slice(&recipe.values)));
        for (buffer, overwritten) in buffers {
            let overwrites = *overwritten && first == 0;
            resources.push(Resource::Buffer { buffer, offset: 0, size: buffer.size(), overwrites });
        }
        gpu.dispatch(&pipeline, &shown, &resources, &Grid::Workgroups(grid))?;
        let effort = effort / u64::from(groups.div_ceil(most));
        gpu.note_effort(effort);
        if gpu.tuner.is_used() {
            let sizes = || buffers.iter().map(|(buffer, _)| buffer.size()).collect();
            gpu.tuner.note(&|| Step {
                pipeline: pipeline.clone(),
                values: recipe.values.clone(),
                sizes: sizes(),
                grid,
                effort,
            });
        }
    }
    Ok(())
}
