//! Matrix products and convolutions: a tiled kernel and a thin one, which load their blocks alike.

use super::{Kernel, Operands, Windows};
use crate::DType;
use crate::layout::Strides;
use crate::program::Strided;
use crate::shader::{Feed, Recipe, wgsl};
use crate::shape::count;
use crate::tuning::{Tile, Tuning};

/// Strided: [batch…, m, k], and [batch…, k, n] or the image [batch…, c, h, w] whose patches are the columns.
/// Fused: the epilogue.
pub struct Matmul {
    /// The number of batches, and m, n and k.
    sizes: [u32; 4],
    dtype: DType,
    patches: Option<Windows>,
    /// Whether each operand's loads run along k, the "depth".
    deep: [bool; 2],
    variant: Variant,
    /// The product is also stored as it is, in the second buffer.
    pub kept: bool,
}

enum Variant {
    Tiled(Tile),
    Thin { rows: u32, lanes: u32, ahead: u32 },
}

/// Pieces of work of the thin kernel.
fn items([batches, m, n, _]: [u32; 4], rows: u32) -> u32 {
    batches * m.div_ceil(rows) * n.div_ceil(4)
}

impl Matmul {
    /// The number of batches, and m, n and k.
    pub fn sizes(a: &Strides, b: &Strides, patches: Option<Windows>) -> [u32; 4] {
        let (shape, last) = (a.shape(), a.axes.len() - 1);
        let n = patches.map_or_else(|| b.axes[last].size, |patches| count(&patches.outputs));
        [count(&shape[..last - 1]), shape[last - 1], n, shape[last]]
    }

    /// `dtype` is that of the sums.
    pub fn choose(a: &Strides, b: &Strides, patches: Option<Windows>, dtype: DType, tuning: &Tuning) -> Self {
        let (sizes @ [batches, m, n, k], last) = (Self::sizes(a, b, patches), a.axes.len() - 1);
        let tile = tuning.tile(batches, m, n, k);
        let is_deep =
            |matrix: &Strides, side: usize| matrix.axes[side].stride != 1 || matrix.axes[side].size == 1;
        let deep = [tile.is_none() || is_deep(a, last - 1), patches.is_none() && is_deep(b, last)];
        let variant = tile.map(Variant::Tiled).unwrap_or_else(|| {
            let rows = m.next_power_of_two().min(if tuning.barriers { 4 } else { 8 });
            let (least, most) = if deep[1] { (8, tuning.threads) } else { (1, tuning.threads / 4) };
            let lanes = tuning.lanes(items(sizes, rows) * rows, k.div_ceil(8), least, most);
            Variant::Thin { rows, lanes, ahead: if rows == 1 && tuning.barriers { 2 } else { 1 } }
        });
        Self { sizes, dtype, patches, deep, variant, kept: false }
    }

    fn run_tiled(&self, tile: Tile, recipe: &mut Recipe) {
        let ([batches, m, n, _], [down, across]) = (self.sizes, tile.sides());
        recipe.threads = tile.threads[0] * tile.threads[1];
        recipe.constants(&[
            ("DOWN", tile.threads[0]),
            ("ACROSS", tile.threads[1]),
            ("ROWS", tile.blocks[0]),
            ("COLUMNS", tile.blocks[1]),
            ("DEPTH", tile.depth),
            ("QUADS", tile.depth / 4),
            ("SPARE", tile.stages - 1),
            ("LOADS", ((down + across) * tile.depth / 16).div_ceil(recipe.threads)),
            ("ADEEP", self.deep[0].into()),
            ("BDEEP", self.deep[1].into()),
        ]);
        recipe.run(wgsl!("matmul/tiled.wgsl"), tile.count(batches, m, n));
    }
}

impl Kernel for Matmul {
    fn label(&self) -> &'static str {
        if self.patches.is_some() { "conv2d" } else { "matmul" }
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let ([batches, m, n, k], a, b) = (self.sizes, &operands.strided[0], &operands.strided[1]);
        let (wide, last) = (n.is_multiple_of(4), a.strides.axes.len() - 1);
        let depth = if let Variant::Tiled(tile) = self.variant { tile.depth } else { 4 };
        recipe.effort = u64::from(batches * m * n) * u64::from(k) / 4;
        recipe.reads("epilogue", &operands.fused[0], wide);
        recipe.writes(operands.out, wide);
        if self.kept {
            recipe.writes_to("kept", 1, self.dtype, wide);
        }
        recipe.word("T", self.dtype.register());
        recipe.constants(&[
            ("WIDE", wide.into()),
            ("RAGGED", (k % depth).min(1)),
            ("KEPT", self.kept.into()),
        ]);
        recipe.values("m n k", &[m, n, k]);
        recipe.include(wgsl!("matmul/epilogue.wgsl"));

        add_matrix(recipe, ["a", "a_side a_depth", "u.m"], a, [last - 1, last], self.deep[0]);
        match self.patches {
            Some(patches) => add_patches(recipe, b, patches),
            None => add_matrix(recipe, ["b", "b_side b_depth", "u.n"], b, [last, last - 1], self.deep[1]),
        }
        match self.variant {
            Variant::Tiled(tile) => self.run_tiled(tile, recipe),
            Variant::Thin { rows, lanes, ahead } => {
                let items = items(self.sizes, rows);
                recipe.constants(&[("ROWS", rows), ("AHEAD", ahead)]);
                recipe.values("items", &[items]);
                let groups = recipe.lanes(lanes, !self.deep[1], items);
                recipe.run(wgsl!("matmul/thin.wgsl"), groups);
            }
        }
    }
}

/// Gives the kernel `name_index(batch)`: where an entry of the first `axes` starts.
fn add_batches(recipe: &mut Recipe, name: &'static str, strides: &Strides, axes: usize) {
    recipe.index(name, &Strides { axes: strides.axes[..axes].into(), offset: strides.offset }.into());
}

/// Gives the kernel `name_block()`.
fn add_matrix(
    recipe: &mut Recipe,
    [name, strides, sides]: [&'static str; 3],
    matrix: &Strided<Feed>,
    [side, depth]: [usize; 2],
    deep: bool,
) {
    let axes = &matrix.strides.axes;
    recipe.reads_strided(name, matrix, Some(if deep { depth } else { side }));
    add_batches(recipe, name, &matrix.strides, axes.len() - 2);
    recipe.values(strides, &[axes[side].stride, axes[depth].stride]);
    recipe.word("X", name);
    recipe.word("SIDES", sides);
    recipe.constants(&[("DEEP", deep.into())]);
    recipe.include(wgsl!("matmul/block.wgsl"));
}

/// Gives the kernel `b_block()`, from an image.
fn add_patches(recipe: &mut Recipe, image: &Strided<Feed>, patches: Windows) {
    let axes = &image.strides.axes;
    recipe.reads_strided("b", image, None);
    add_batches(recipe, "b", &image.strides, 2);
    patches.describe(recipe);
    recipe.values("channel_step y_step x_step", &[axes[2].stride, axes[3].stride, axes[4].stride]);
    recipe.constants(&[("HIGH", patches.window.size[0]), ("BROAD", patches.window.size[1])]);
    recipe.include(wgsl!("matmul/patches.wgsl"));
}
