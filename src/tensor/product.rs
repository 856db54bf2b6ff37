//! A matrix product that has been put off, and the launch of its kernel.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use super::ops::Patches;
use crate::runtime::Buffer;
use crate::tensor::Engine;
use crate::tensor::launch::Launch;
use crate::tensor::layout::Strides;
use crate::tensor::lazy::Strided;
use crate::tensor::program::MOST_INPUTS;
use crate::tensor::serial::serial;
use crate::tensor::shader::wgsl;
use crate::tensor::shape::count;
use crate::tensor::tuning::{THREADS, Tile};
use crate::tensor::version::{Origin, Source};
use crate::tensor::{DType, Input, Program};
use sluice_error::Result;

/// [batch…, m, k] times [batch…, k, n], or times the patches of [batch…, c, h, w].
pub(crate) struct Product {
    a: Strided,
    b: Strided,
    patches: Option<Patches>,
    pub dtype: DType,
    pub serial: u64,
    /// It has run once as part of something. If it is needed again it is stored.
    used: Cell<bool>,
    result: OnceCell<Buffer>,
}

impl Product {
    pub(super) fn new(a: Strided, b: Strided, patches: Option<Patches>, dtype: DType) -> Self {
        Self { a, b, patches, dtype, serial: serial(), used: Cell::new(false), result: OnceCell::new() }
    }

    pub fn sources(&self) -> [&Rc<Source>; 2] {
        [&self.a.source, &self.b.source]
    }

    pub fn is_stored(&self) -> bool {
        self.result.get().is_some()
    }

    /// The number of batches, and m, n and k.
    fn sizes(&self) -> [u32; 4] {
        let shape = self.a.strides.shape();
        let rank = shape.len();
        let n = self
            .patches
            .map_or_else(|| self.b.strides.axes[rank - 1].size, |patches| count(&patches.outputs));
        [count(&shape[..rank - 2]), shape[rank - 2], n, shape[rank - 1]]
    }

    /// The bare product, computed once.
    pub fn stored(&self, engine: &Engine) -> Result<Buffer> {
        if let Some(result) = self.result.get() {
            return Ok(result.clone());
        }
        let shape = &self.sizes()[..3];
        let out = engine.gpu.scratch(engine.bytes_of(shape, self.dtype)?)?;
        let input = Input {
            source: Origin::Stored(self.a.source.clone()),
            dtype: self.dtype,
            layout: Strides::contiguous(shape).into(),
        };
        self.run(engine, &Program::of_input(input), 0, &out)?;
        Ok(self.result.get_or_init(|| out).clone())
    }

    /// Runs with `ending`, whose input `at` it is, applied to each result. False if it cannot.
    pub fn run_ending_in(&self, engine: &Engine, ending: &Program, at: usize, out: &Buffer) -> Result<bool> {
        let fuses = ending.dtype().bytes() == 4
            && ending.inputs.len() < MOST_INPUTS
            && !ending.is_long()
            && !self.used.replace(true);
        if fuses {
            self.run(engine, ending, at, out)?;
        }
        Ok(fuses)
    }

    fn run(&self, engine: &Engine, ending: &Program, at: usize, out: &Buffer) -> Result<()> {
        let ([batches, m, n, k], tuning) = (self.sizes(), engine.tuning.get());
        let (tile, wide) = (tuning.tile(batches, m, n, k), n.is_multiple_of(4));
        let mut launch = Launch::new(engine, if self.patches.is_some() { "conv2d" } else { "matmul" });
        launch.reads_after("ending", ending, wide, Some(at))?;
        launch.writes(out, ending.dtype(), wide, true);
        launch.effort = u64::from(batches * m * n) * u64::from(k) / 4;
        launch.word("T", self.dtype.register());
        launch
            .constants(&[("WIDE", wide.into()), ("RAGGED", (k % tile.map_or(4, |tile| tile.depth)).min(1))]);
        launch.values("m n k", &[m, n, k]);
        launch.include(wgsl!("../../crates/plan/src/kernels/matmul/epilogue.wgsl"));

        let batch_axes = self.a.strides.axes.len() - 2;
        let a_deep = add_matrix(
            &mut launch,
            ["a", "a_side a_depth"],
            &self.a,
            [batch_axes, batch_axes + 1],
            tile.is_none(),
        );
        let b_deep = match self.patches {
            Some(patches) => self.add_patches(&mut launch, patches),
            None => {
                add_matrix(&mut launch, ["b", "b_side b_depth"], &self.b, [batch_axes + 1, batch_axes], false)
            }
        };
        if let Some(tile) = tile {
            return run_tiled(launch, tile, [a_deep, b_deep], tile.count(batches, m, n));
        }
        let rows = m.next_power_of_two().min(if tuning.barriers { 4 } else { 8 });
        let items = batches * m.div_ceil(rows) * n.div_ceil(4);
        let steps = k.div_ceil(4);
        let lanes = tuning.lanes(
            items * rows,
            steps.div_ceil(2),
            if b_deep { 8 } else { 1 },
            THREADS / if b_deep { 1 } else { 4 },
        );
        launch.constants(&[("ROWS", rows), ("AHEAD", if rows == 1 && tuning.barriers { 2 } else { 1 })]);
        launch.values("items", &[items]);
        let groups = launch.lanes(lanes, !b_deep, items);
        launch.run(wgsl!("../../crates/plan/src/kernels/matmul/thin.wgsl"), groups)
    }

    fn add_patches(&self, launch: &mut Launch<'_>, patches: Patches) -> bool {
        let axes = &self.b.strides.axes;
        launch.reads_strided("b", &self.b, None);
        launch.index("b", &self.b.batches(2).into());
        patches.window.add_to(launch, [axes[3].size, axes[4].size], patches.outputs);
        launch.values("channel_step y_step x_step", &[axes[2].stride, axes[3].stride, axes[4].stride]);
        launch.constants(&[("HIGH", patches.size[0]), ("BROAD", patches.size[1])]);
        launch.include(wgsl!("../../crates/plan/src/kernels/matmul/patches.wgsl"));
        false
    }
}

impl Strided {
    fn batches(&self, axes: usize) -> Strides {
        Strides { axes: self.strides.axes[..axes].into(), offset: self.strides.offset }
    }
}

/// Gives the kernel `name_block()`. True if its loads run along the inner axis, the "depth".
fn add_matrix(
    launch: &mut Launch<'_>,
    names: [&'static str; 2],
    matrix: &Strided,
    [side, depth]: [usize; 2],
    deep: bool,
) -> bool {
    let axes = &matrix.strides.axes;
    let deep = deep || axes[side].stride != 1 || axes[side].size == 1;
    launch.reads_strided(names[0], matrix, Some(if deep { depth } else { side }));
    launch.index(names[0], &matrix.batches(axes.len() - 2).into());
    launch.values(names[1], &[axes[side].stride, axes[depth].stride]);
    launch.word("X", names[0]);
    launch.constants(&[("DEEP", deep.into())]);
    launch.include(wgsl!("../../crates/plan/src/kernels/matmul/block.wgsl"));
    deep
}

fn run_tiled(mut launch: Launch<'_>, tile: Tile, deep: [bool; 2], groups: u32) -> Result<()> {
    let ([down, across], threads) = (tile.sides(), tile.threads[0] * tile.threads[1]);
    launch.constants(&[
        ("THREADS", threads),
        ("DOWN", tile.threads[0]),
        ("ACROSS", tile.threads[1]),
        ("ROWS", tile.blocks[0]),
        ("COLUMNS", tile.blocks[1]),
        ("DEPTH", tile.depth),
        ("QUADS", tile.depth / 4),
        ("SPARE", tile.stages - 1),
        ("LOADS", ((down + across) * tile.depth / 16).div_ceil(threads)),
        ("ADEEP", deep[0].into()),
        ("BDEEP", deep[1].into()),
    ]);
    launch.run(wgsl!("../../crates/plan/src/kernels/matmul/tiled.wgsl"), groups)
}
