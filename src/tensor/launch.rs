//! Launching a generated kernel: its recipe, its buffers and its grid.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::lazy::{Strided, Tensor};
use super::program::MOST_INPUTS;
use super::shader::{Feed, Recipe, wgsl};
use super::tuning::THREADS;
use super::version::Origin;
use super::{DType, Program};
use crate::runtime::kernel::{Resource, Shader};
use crate::runtime::{Buffer, Grid};
use crate::tensor::Engine;
use sluice_error::Result;

const MOST_BYTES_PER_GROUP: u64 = 256 << 10;

pub(super) struct Launch<'a> {
    engine: &'a Engine,
    label: &'static str,
    recipe: Recipe,
    /// The bindings after the uniform, and whether each is overwritten.
    buffers: Vec<(Buffer, bool)>,
    /// Its arithmetic, as the bytes that a GPU could move in the same time.
    pub effort: u64,
}

impl Deref for Launch<'_> {
    type Target = Recipe;

    fn deref(&self) -> &Recipe {
        &self.recipe
    }
}

impl DerefMut for Launch<'_> {
    fn deref_mut(&mut self) -> &mut Recipe {
        &mut self.recipe
    }
}

/// Computes some of the tensors, so that one kernel can read the programs of them all.
pub(super) fn make_readable(tensors: &[&Tensor]) -> Result<()> {
    tensors.iter().try_for_each(|tensor| tensor.settle_outsider().and_then(|()| tensor.settle_product()))?;
    while tensors.iter().map(|tensor| tensor.backlog().1).sum::<usize>() > MOST_INPUTS {
        tensors.iter().max_by_key(|tensor| tensor.backlog().1).map(|widest| widest.storage()).transpose()?;
    }
    Ok(())
}

impl<'a> Launch<'a> {
    /// `label` names it in profiles.
    pub fn new(engine: &'a Engine, label: &'static str) -> Self {
        let mut recipe = engine.spare_recipe.take();
        recipe.clear();
        recipe.word("LABEL", label);
        recipe.constants(&[("THREADS", THREADS)]);
        Self { engine, label, recipe, buffers: Vec::with_capacity(8), effort: 0 }
    }

    /// Gives the kernel `name_1(i)` and `name_4(i)`: the program's elements by flat index. With
    /// `wide`, the `i` of `name_4` must be a multiple of 4.
    pub fn reads(&mut self, name: &'static str, program: &Program, wide: bool) -> Result<()> {
        self.reads_after(name, program, wide, None)
    }

    /// [`Self::reads`] in the kernel of the matmul `fused`.
    pub fn reads_after(
        &mut self,
        name: &'static str,
        program: &Program,
        wide: bool,
        fused: Option<usize>,
    ) -> Result<()> {
        let mut feeds: SmallVec<[Feed; MOST_INPUTS]> = SmallVec::new();
        for (at, input) in program.inputs.iter().enumerate() {
            feeds.push(match &input.source {
                Origin::Index => Feed::Index,
                _ if fused == Some(at) => Feed::Product,
                Origin::Stored(source) => self.bind(source.buffer(), false),
                Origin::Product(product) => self.bind(product.stored(self.engine)?, false),
            });
        }
        self.recipe.program(name, program, &feeds, wide);
        Ok(())
    }

    /// Gives the kernel `name_1(at)` and `name_quad(at, step)`, by place in the storage. Quads are
    /// taken along `axis`, from multiples of 4.
    pub fn reads_strided(&mut self, name: &'static str, operand: &Strided, axis: Option<usize>) {
        let padded = self.bind(operand.source.buffer(), false) == Feed::Buffer;
        let vector = padded && axis.is_some_and(|axis| operand.strides.has_vectors_along(axis));
        self.recipe.buffer(name, operand.dtype, vector, false);
    }

    /// Gives the kernel `out_4(at, values)` if `wide`, and else `out_1(at, value)`. `all` says that
    /// what the buffer held does not matter.
    pub fn writes(&mut self, buffer: &Buffer, dtype: DType, wide: bool, all: bool) {
        self.bind(buffer.clone(), all);
        self.recipe.buffer("out", dtype, wide, true);
    }

    fn bind(&mut self, buffer: Buffer, overwritten: bool) -> Feed {
        let buffer = buffer.padded();
        let feed = if buffer.size().is_multiple_of(16) { Feed::Buffer } else { Feed::RaggedBuffer };
        self.buffers.push((buffer, overwritten));
        feed
    }

    /// Adds `across_lanes()` and its helpers, and gives the workgroups for `items` pieces of work.
    pub fn lanes(&mut self, lanes: u32, spread: bool, items: u32) -> u32 {
        self.constants(&[("LANES", lanes), ("ROUNDS", lanes.ilog2().div_ceil(2)), ("SPREAD", spread.into())]);
        self.include(wgsl!("../../crates/plan/src/shader/lanes.wgsl"));
        items.div_ceil(THREADS / lanes)
    }

    /// Runs `template` on one thread for each item, whose number it finds in `u.items`.
    pub fn run_each(mut self, template: &'static str, items: u32) -> Result<()> {
        self.values("items", &[items]);
        self.include(wgsl!("../../crates/plan/src/shader/each.wgsl"));
        self.run(template, items.div_ceil(THREADS))
    }

    pub fn run(mut self, template: &'static str, groups: u32) -> Result<()> {
        let gpu = &self.engine.gpu;
        let rows = groups.div_ceil(gpu.limits().workgroups).max(1);
        let fold = groups.div_ceil(rows);
        self.recipe.values("fold groups", &[fold, groups]);
        self.recipe.include(template);
        let values = bytemuck::cast_slice(&self.recipe.values);
        let pipeline = gpu.builtin(&self.recipe.key, || {
            let (wgsl, bindings) = self.recipe.wgsl();
            Shader { label: self.label.into(), wgsl, bindings, uniform_bytes: values.len() as u32 }
        })?;
        let mut resources: SmallVec<[Resource<'_>; 9]> = SmallVec::new();
        resources.push(Resource::Value(values));
        for (buffer, overwrites) in &self.buffers {
            resources.push(Resource::Buffer {
                buffer,
                offset: 0,
                size: buffer.size(),
                overwrites: *overwrites,
            });
        }
        gpu.dispatch(&pipeline, &pipeline.label, &resources, &Grid::Workgroups([fold, rows, 1]))?;
        // A kernel may read only a corner of a buffer, so each counts for no more than the grid could read.
        let reach = u64::from(groups) * MOST_BYTES_PER_GROUP;
        gpu.note_effort(
            self.buffers.iter().fold(self.effort, |sum, (buffer, _)| sum + buffer.size().min(reach)),
        );
        drop(resources);
        self.engine.spare_recipe.set(self.recipe);
        Ok(())
    }
}
