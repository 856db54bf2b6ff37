//! Matrix products and convolutions: the choice among kernels that load their blocks and store their results alike.

use super::{Kernel, Operands, Window, Windows};
use crate::DType;
use crate::layout::Strides;
use crate::program::Strided;
use crate::shader::{Feed, Recipe, wgsl};
use crate::shape::count;
use crate::tuning::{Matrices, Tile, Tuning};

/// From this length on, a product with a small result is summed in stretches, since a longer sum drifts.
const LONG_SUM: u32 = 1 << 15;
const STRETCH: u32 = 1 << 12;
/// The parts of a result must fit the least binding that a device has.
const MOST_PARTIAL_RESULTS: u32 = 1 << 25;

/// Strided: [batch…, m, k], and [batch…, k, n] or the image [batch…, c, h, w] whose patches are the columns.
/// Fused: the epilogue.
///
/// With several parts, the result has a first axis for them, and [`Matmul::total`] must follow.
#[derive(Clone, Copy)]
pub struct Matmul {
    /// The number of batches, and m, n and k.
    sizes: [u32; 4],
    dtype: DType,
    patches: Option<Windows>,
    /// Whether each operand's loads run along k, the "depth".
    deep: [bool; 2],
    variant: Variant,
    /// How much of k each part has.
    chunk: u32,
    /// The product is also stored as it is, in the second buffer.
    pub kept: bool,
}

#[derive(Clone, Copy)]
enum Variant {
    Tiled(Tile),
    /// Each subgroup has `count` × `count` of them.
    Matrices {
        matrices: Matrices,
        count: u32,
    },
    Thin {
        rows: u32,
        lanes: u32,
        ahead: u32,
    },
    Direct {
        rows: u32,
        windows: Windows,
    },
    Total {
        lanes: u32,
    },
}

/// Pieces of work of the thin kernel.
fn items([batches, m, n, _]: [u32; 4], rows: u32) -> u32 {
    batches * m.div_ceil(rows) * n.div_ceil(4)
}

/// How much of k to give each part.
fn chunk(sizes: [u32; 4], least_parts: u32, tuning: &Tuning) -> u32 {
    let [batches, m, n, k] = sizes;
    let small = u64::from(m.min(n)) * 4 * u64::from(k / STRETCH) <= k.into();
    let for_accuracy = if k >= LONG_SUM && small { k.div_ceil(STRETCH) } else { 1 };
    let parts = tuning
        .product_parts(sizes)
        .max(for_accuracy)
        .max(least_parts)
        .min(MOST_PARTIAL_RESULTS / (batches * m * n));
    k.div_ceil(parts.max(1)).next_multiple_of(32)
}

/// How many rows of a window a thread of the direct kernel takes at a time, and the rows of the image that it
/// then loads for `rows` results.
fn taps_and_span(windows: &Windows, rows: u32) -> [u32; 2] {
    let Window { size, stride, dilation, .. } = windows.window;
    let taps = size[0].div_ceil(size[0].div_ceil(16));
    [taps, (rows - 1).saturating_mul(stride[0]).saturating_add((taps - 1) * dilation[0] + 1)]
}

/// The direct kernel, if it suits.
fn direct([batches, m, n, k]: [u32; 4], windows: Windows) -> Option<Variant> {
    let (height, large) = (windows.outputs[0], batches * m * n >= 1 << 19);
    let rows = height.div_ceil(height.div_ceil(if large && windows.window.stride[0] == 1 { 8 } else { 4 }));
    let suits = m <= 4
        && windows.images == 1
        && k <= if large { STRETCH } else { 256 }
        && taps_and_span(&windows, rows)[1] <= 32;
    suits.then_some(Variant::Direct { rows, windows })
}

impl Matmul {
    /// The number of batches, and m, n and k.
    pub fn sizes(a: &Strides, b: &Strides, patches: Option<Windows>) -> [u32; 4] {
        let last = a.axes.len() - 1;
        let n = patches.map_or_else(|| b.axes[last].size, |patches| patches.images * count(&patches.outputs));
        [
            a.axes[..last - 1].iter().map(|axis| axis.size).product(),
            a.axes[last - 1].size,
            n,
            a.axes[last].size,
        ]
    }

    /// `dtype` is that of the sums.
    pub fn choose<S>(
        operands: &[Strided<S>; 2],
        patches: Option<Windows>,
        dtype: DType,
        tuning: &Tuning,
    ) -> Self {
        // The operands are float16, or may be rounded to it.
        let halves =
            dtype.is_float() && (tuning.half || operands.iter().all(|operand| operand.dtype == DType::F16));
        let (a, b) = (&operands[0].strides, &operands[1].strides);
        let (sizes @ [batches, m, n, k], last) = (Self::sizes(a, b, patches), a.axes.len() - 1);
        let overridden = tuning.tile + tuning.lanes + tuning.parts > 0;
        if let Some(variant) = patches.filter(|_| !overridden).and_then(|windows| direct(sizes, windows)) {
            return Self { sizes, dtype, patches, deep: [true, false], variant, chunk: k, kept: false };
        }
        let matrices = tuning.matrices.filter(|_| halves && m.min(n).min(k) >= 16);
        let large_tiles = |Matrices { side, .. }| batches * m.div_ceil(8 * side) * n.div_ceil(8 * side);
        // A core waits much with only one large tile, and has room for two.
        let least = matrices
            .filter(|_| !overridden && m.min(n) >= 128)
            .map_or(1, |it| (256 / large_tiles(it)).min(k / 512));
        let chunk = chunk(sizes, least, tuning);
        let part = [batches * k.div_ceil(chunk), m, n, k.min(chunk)];
        let tile = tuning.tile(part);
        let is_deep =
            |matrix: &Strides, side: usize| matrix.axes[side].stride != 1 || matrix.axes[side].size == 1;
        let deep = [tile.is_none() || is_deep(a, last - 1), patches.is_none() && is_deep(b, last)];
        let on_matrices = matrices.filter(|_| tile.is_some()).map(|matrices| {
            let tiles = k.div_ceil(chunk) * large_tiles(matrices);
            let large =
                if tuning.tile > 0 { tuning.tile == 1 } else { tiles >= 128 && m.min(n) > 4 * matrices.side };
            Variant::Matrices { matrices, count: if large { 4 } else { 2 } }
        });
        let variant = on_matrices.or(tile.map(Variant::Tiled)).unwrap_or_else(|| {
            let rows = m.next_power_of_two().min(if tuning.barriers { 4 } else { 8 });
            let (least, most) = if deep[1] { (8, tuning.threads) } else { (1, tuning.threads / 4) };
            let lanes = tuning.lanes(items(part, rows) * rows, part[3].div_ceil(8), least, most);
            Variant::Thin { rows, lanes, ahead: if rows == 1 && tuning.barriers { 2 } else { 1 } }
        });
        Self { sizes, dtype, patches, deep, variant, chunk, kept: false }
    }

    pub fn parts(&self) -> u32 {
        self.sizes[3].div_ceil(self.chunk)
    }

    /// The kernel that adds up the parts, which are its one strided operand.
    pub fn total(&self, tuning: &Tuning) -> Self {
        let lanes = tuning.lanes(items(self.sizes, 1), self.parts().div_ceil(4), 1, tuning.threads);
        Self { variant: Variant::Total { lanes }, ..*self }
    }

    fn run_tiled(&self, tile: Tile, recipe: &mut Recipe) {
        let ([batches, m, n, _], [down, across]) = (self.sizes, tile.sides());
        recipe.threads = tile.threads[0] * tile.threads[1];
        recipe.constants(&[
            ("DOWN", tile.threads[0]),
            ("ACROSS", tile.threads[1]),
            ("ROWS", tile.blocks[0]),
            ("COLUMNS", tile.blocks[1]),
            ("REST", (4 * tile.blocks[0] - 1) * tile.blocks[1]),
            ("DEPTH", tile.depth),
            ("QUADS", tile.depth / 4),
            ("SPARE", tile.stages - 1),
            ("LOADS", ((down + across) * tile.depth / 16).div_ceil(recipe.threads)),
            ("ADEEP", self.deep[0].into()),
            ("BDEEP", self.deep[1].into()),
        ]);
        recipe.run(wgsl!("matmul/tiled.wgsl"), tile.count(batches * self.parts(), m, n));
    }

    fn run_on_matrices(&self, Matrices { side, lanes, .. }: Matrices, count: u32, recipe: &mut Recipe) {
        let ([batches, m, n, _], tile) = (self.sizes, 2 * count * side);
        (recipe.threads, recipe.matrices) = (4 * lanes, true);
        recipe.effort /= 4;
        recipe.constants(&[
            ("SIDE", side),
            ("MATRICES", count),
            ("DEPTHS", 32 / side),
            ("LOADS", tile / lanes),
            ("ADEEP", self.deep[0].into()),
            ("BDEEP", self.deep[1].into()),
        ]);
        recipe.word("AORDER", if self.deep[0] { "row_major" } else { "col_major" });
        recipe.word("BORDER", if self.deep[1] { "col_major" } else { "row_major" });
        recipe
            .run(wgsl!("matmul/matrices.wgsl"), batches * self.parts() * m.div_ceil(tile) * n.div_ceil(tile));
    }

    fn add_operands(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let ([batches, m, n, k], a, b) = (self.sizes, &operands.strided[0], &operands.strided[1]);
        let last = a.strides.axes.len() - 1;
        recipe.effort = u64::from(batches * m * n) * u64::from(k) / 4;
        self.add_matrix(recipe, ["a", "a_side a_depth", "u.m"], a, [last - 1, last], self.deep[0]);
        match self.patches {
            Some(patches) => self.add_patches(recipe, b, patches),
            None => {
                self.add_matrix(recipe, ["b", "b_side b_depth", "u.n"], b, [last, last - 1], self.deep[1])
            }
        }
    }

    /// Gives the kernel `name_line()`, and what the variant builds on that.
    fn add_matrix(
        &self,
        recipe: &mut Recipe,
        [name, strides, sides]: [&'static str; 3],
        matrix: &Strided<Feed>,
        [side, depth]: [usize; 2],
        deep: bool,
    ) {
        let (axes, along) = (&matrix.strides.axes, if deep { depth } else { side });
        let packed = matrix.source.packing().is_some() && matrix.strides.has_runs_along(along, 8);
        let whole = matches!(self.variant, Variant::Matrices { .. })
            && self.sizes[3].is_multiple_of(32)
            && (packed || matrix.has_whole_entries_along(along));
        let words = (whole && !packed).then(|| Strided { dtype: DType::U32, ..matrix.clone() });
        let vector = recipe.reads_strided(name, words.as_ref().unwrap_or(matrix), Some(along));
        add_batches(recipe, name, &matrix.strides, axes.len() - 2);
        recipe.values(strides, &[axes[side].stride, axes[depth].stride]);
        recipe.word("X", name);
        recipe.word("SIDES", sides);
        let late = vector && matrix.dtype.bytes() == 2;
        recipe.constants(&[
            ("DEEP", deep.into()),
            ("WHOLE", whole.into()),
            ("LATE", late.into()),
            ("PACKED", packed.into()),
        ]);
        recipe.include(wgsl!("matmul/lines.wgsl"));
        self.add_loads(recipe);
    }

    /// The same for the patches of an image, as `b`.
    fn add_patches(&self, recipe: &mut Recipe, image: &Strided<Feed>, patches: Windows) {
        let (axes, [high, broad]) = (&image.strides.axes, patches.window.size);
        recipe.reads_strided("b", image, None);
        add_batches(recipe, "b", &image.strides, if patches.images > 1 { 1 } else { 2 });
        patches.describe(recipe);
        recipe.values("image_step channel_step y_step x_step", &[1, 2, 3, 4].map(|axis| axes[axis].stride));
        recipe.constants(&[("IMAGES", (patches.images > 1).into())]);
        recipe.word("X", "b");
        recipe.constants(&[("DEEP", 0), ("WHOLE", 0), ("LATE", 0), ("HIGH", high), ("BROAD", broad)]);
        recipe.include(wgsl!("matmul/patches.wgsl"));
        self.add_loads(recipe);
    }

    fn add_loads(&self, recipe: &mut Recipe) {
        let on_matrices = matches!(self.variant, Variant::Matrices { .. });
        recipe.include(if on_matrices { wgsl!("matmul/entries.wgsl") } else { wgsl!("matmul/block.wgsl") });
    }
}

impl Kernel for Matmul {
    fn label(&self) -> &'static str {
        if self.patches.is_some() { "conv2d" } else { "matmul" }
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let [batches, m, n, k] = self.sizes;
        let wide = n.is_multiple_of(4) && !matches!(self.variant, Variant::Direct { .. });
        let depth = match self.variant {
            Variant::Tiled(tile) => tile.depth,
            Variant::Matrices { .. } => 32,
            _ => 4,
        };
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
        recipe.values("batches m n k chunk", &[batches, m, n, k, self.chunk]);
        recipe.include(wgsl!("matmul/epilogue.wgsl"));
        if !matches!(self.variant, Variant::Total { .. }) {
            self.add_operands(operands, recipe);
        }
        match self.variant {
            Variant::Tiled(tile) => self.run_tiled(tile, recipe),
            Variant::Matrices { matrices, count } => self.run_on_matrices(matrices, count, recipe),
            Variant::Thin { rows, lanes, ahead } => {
                let items = items(self.sizes, rows) * self.parts();
                recipe.constants(&[("ROWS", rows), ("AHEAD", ahead)]);
                recipe.values("items", &[items]);
                let groups = recipe.lanes(lanes, !self.deep[1], items);
                recipe.run(wgsl!("matmul/thin.wgsl"), groups);
            }
            Variant::Direct { rows, windows } => {
                let [taps, span] = taps_and_span(&windows, rows);
                let (window, [height, width]) = (windows.window, windows.outputs);
                recipe.constants(&[
                    ("ROWS", rows),
                    ("TAPS", taps),
                    ("SPAN", span),
                    ("STRIDE", window.stride[0]),
                    ("DILATION", window.dilation[0]),
                ]);
                recipe.run_each(wgsl!("matmul/direct.wgsl"), batches * m * height.div_ceil(rows) * width);
            }
            Variant::Total { lanes } => {
                let items = items(self.sizes, 1);
                recipe.reads_strided("parts", &operands.strided[0], wide.then_some(0));
                recipe.values("items parts", &[items, self.parts()]);
                let groups = recipe.lanes(lanes, true, items);
                recipe.run(wgsl!("matmul/total.wgsl"), groups);
            }
        }
    }
}

/// Gives the kernel `name_index(batch)`: where an entry of the first `axes` starts.
fn add_batches(recipe: &mut Recipe, name: &'static str, strides: &Strides, axes: usize) {
    recipe.index(name, Strides { axes: strides.axes[..axes].into(), offset: strides.offset }.into());
}
