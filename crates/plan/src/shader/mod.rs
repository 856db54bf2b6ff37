//! Generated kernels. A [`Recipe`] lists what one is made of, and the values of its uniform.
//!
//! The parts alone decide the WGSL, so they are the key of the pipeline cache, and text is made only
//! on a miss. Sizes, strides and scalars are values, and so compile nothing.

mod generate;
mod prune;
mod template;

use super::DType;
use super::layout::{Axis, Layout, MOST_LAYERS, Quad};
use super::packing::Packing;
use super::program::{Program, Step, Strided};
use sluice_base::prelude::*;
pub use template::strip;
pub(crate) use template::wgsl;

/// A name in the WGSL. A program's inputs are numbered from 1, after it.
#[derive(Clone, Copy)]
struct Name(&'static str, u8);

/// Where an input's elements come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Feed {
    /// The launch's buffer number `slot`. It is `ragged` if it cannot be bound to a whole number of vectors.
    Buffer { slot: u8, ragged: bool, packing: Option<Packing> },
    /// Each element is its own place.
    Index,
    /// The matmul whose epilogue this program is.
    Product,
    /// The second of two matmuls that share their epilogue.
    Partner,
    /// What the kernel's output holds where the result will go.
    Output,
}

impl Feed {
    pub(crate) fn packing(self) -> Option<Packing> {
        if let Self::Buffer { packing, .. } = self { packing } else { None }
    }
}

impl Strided<Feed> {
    /// Whether it is float16 that can be loaded eight at a time, as vectors of words.
    pub(crate) fn has_whole_entries_along(&self, axis: usize) -> bool {
        matches!((self.dtype, self.source), (DType::F16, Feed::Buffer { ragged: false, .. }))
            && self.strides.has_runs_along(axis, 8)
    }
}

#[derive(Clone, Copy)]
enum Part {
    Constant(&'static str, u32),
    Word(&'static str, &'static str),
    Include(&'static str),
    /// Members of the uniform.
    Value(&'static str),
    /// `name_index(i)`, with an offset, sizes and strides in the uniform for each layer. If it is true, the first
    /// layer reads the sizes of the index before it, so that a compiler can share their divisions.
    Index(Name, [u8; MOST_LAYERS], bool),
    /// A storage binding with `name_1(at)` and `name_4(at)`.
    Buffer {
        name: Name,
        slot: u8,
        dtype: DType,
        vector: bool,
        writable: bool,
        packing: Option<Packing>,
    },
    Input(Name, DType, Feed, Quad),
    Step(Step),
    /// `name_1(i)` and `name_4(i)`, from the inputs and steps since the last, with this many scalars.
    Program(&'static str, u8),
}

#[derive(Default)]
pub struct Recipe {
    parts: Vec<Part>,
    pub key: Vec<u64>,
    pub values: Vec<u32>,
    /// Whether it uses subgroup matrices.
    pub(crate) matrices: bool,
    /// In a workgroup.
    pub(crate) threads: u32,
    /// How many workgroups do the whole of the work.
    pub groups: u32,
    /// Its arithmetic, as the bytes that a GPU could move in the same time.
    pub effort: u64,
}

/// A constant text is told from others by its place and its length. Static data spans far less
/// than 16 MiB, so 24 bits of the address are enough.
fn text_key(text: &'static str) -> u64 {
    (text.as_ptr().addr() as u64 & 0xff_ffff) << 8 | (text.len() as u64 & 0xff)
}

impl Part {
    /// One word that tells it from every other part.
    fn key(self) -> u64 {
        let pack = |bytes: [u8; 4]| u64::from(u32::from_le_bytes(bytes));
        let (kind, text, detail) = match self {
            Self::Constant(name, value) => (0, name, value.into()),
            Self::Word(name, text) => (1, name, text_key(text)),
            Self::Include(text) => (2, text, 0),
            Self::Value(names) => (3, names, 0),
            Self::Index(Name(name, number), [a, b, c], alike) => {
                (4, name, pack([number << 1 | u8::from(alike), a, b, c]))
            }
            Self::Buffer { name: Name(name, number), slot, dtype, vector, writable, packing } => {
                let flags = Packing::number(packing) << 2 | u8::from(vector) << 1 | u8::from(writable);
                (5, name, pack([number, slot, dtype as u8, flags]))
            }
            Self::Input(Name(name, number), dtype, feed, quad) => {
                let feed = match feed {
                    Feed::Buffer { .. } => 0,
                    Feed::Index => 1,
                    Feed::Product => 2,
                    Feed::Output => 3,
                    Feed::Partner => 4,
                };
                (6, name, pack([number, dtype as u8, feed, quad as u8]))
            }
            Self::Step(Step { op, dtype, operands: [a, b, c] }) => {
                return 7 | u64::from(op as u8) << 8 | pack([dtype as u8, a, b, c]) << 32;
            }
            Self::Program(name, scalars) => (8, name, scalars.into()),
        };
        kind | (text_key(text) & !0xff) | (text.len() as u64 & 0xf) << 4 | detail << 32
    }
}

impl Recipe {
    /// Begins another kernel, in the memory of the last.
    pub(crate) fn start(&mut self, label: &'static str, threads: u32) {
        self.parts.clear();
        self.key.clear();
        self.values.clear();
        (self.threads, self.effort, self.matrices) = (threads, 0, false);
        self.word("LABEL", label);
    }

    fn add(&mut self, part: Part) {
        self.key.push(part.key());
        self.parts.push(part);
    }

    /// Sets template variables.
    pub(crate) fn constants(&mut self, constants: &[(&'static str, u32)]) {
        constants.iter().for_each(|&(name, value)| self.add(Part::Constant(name, value)));
    }

    pub(crate) fn word(&mut self, name: &'static str, text: &'static str) {
        self.add(Part::Word(name, text));
    }

    /// Adds a template, expanded with the variables set so far.
    pub(crate) fn include(&mut self, template: &'static str) {
        self.add(Part::Include(template));
    }

    /// Adds members to the uniform `u`. `names` are separated by spaces.
    pub(crate) fn values(&mut self, names: &'static str, values: &[u32]) {
        self.add(Part::Value(names));
        values.iter().for_each(|value| self.values.push(*value));
    }

    /// Gives the kernel `name_index(i)`, and says how it can load four elements.
    pub(crate) fn index(&mut self, name: &'static str, layout: Layout) -> Quad {
        let layout = layout.merged();
        self.index_of(Name(name, 0), &layout, &[]);
        layout.quad()
    }

    /// `before` is the top layer of the index before it.
    fn index_of(&mut self, name: Name, layout: &Layout, before: &[Axis]) {
        let top = &layout.top.axes;
        let alike = top.len() > 1
            && top.len() == before.len()
            && (1..top.len()).all(|axis| top[axis].size == before[axis].size);
        let (mut ranks, mut number) = ([0; MOST_LAYERS], 0);
        while let Some(layer) = layout.layer(number) {
            let mut axes = &*layer.axes;
            (ranks[number], number) = (axes.len() as u8, number + 1);
            self.values.push(layer.offset);
            while let [outer @ .., axis] = axes {
                self.values.push(axis.size);
                self.values.push(axis.stride);
                axes = outer;
            }
        }
        self.add(Part::Index(name, ranks, alike));
    }

    /// Gives the kernel `out_4(at, values)` if `wide`, and else `out_1(at, value)`, on the first buffer.
    pub(crate) fn writes(&mut self, dtype: DType, wide: bool) {
        self.writes_to("out", 0, dtype, wide);
    }

    /// Declares the first buffer as `out: array<vec2u>`, which is how vectors of a half type are kept.
    pub(crate) fn writes_pairs(&mut self) {
        self.writes(DType::BF16, true);
    }

    /// Declares the first buffer as `out: array<atomic<u32>>`, which is how single bytes are written.
    pub(crate) fn writes_atomics(&mut self) {
        self.writes(DType::U8, false);
    }

    pub(crate) fn writes_to(&mut self, name: &'static str, slot: u8, dtype: DType, wide: bool) {
        self.add(Part::Buffer {
            name: Name(name, 0),
            slot,
            dtype,
            vector: wide,
            writable: true,
            packing: None,
        });
    }

    /// Gives the kernel `name_1(at)` and `name_quad(at, step)`, by place in the storage. Quads are taken
    /// along `axis`, from multiples of 4. True if each is one vector.
    pub(crate) fn reads_strided(
        &mut self,
        name: &'static str,
        operand: &Strided<Feed>,
        axis: Option<usize>,
    ) -> bool {
        let Feed::Buffer { slot, ragged, packing } = operand.source else {
            return false;
        };
        let vector = !ragged && axis.is_some_and(|axis| operand.strides.has_vectors_along(axis));
        self.add(Part::Buffer {
            name: Name(name, 0),
            slot,
            dtype: operand.dtype,
            vector,
            writable: false,
            packing,
        });
        vector
    }

    /// Gives the kernel `name_1(i)` and `name_4(i)`: the program's elements by flat index. With `wide`, the
    /// `i` of `name_4` must be a multiple of 4. Without, it is slow, but takes any index.
    pub(crate) fn reads(&mut self, name: &'static str, program: &Program<Feed>, wide: bool) {
        let mut before = &[][..];
        for (number, input) in (1..).zip(&program.inputs) {
            let (name, feed, dtype) = (Name(name, number), input.source, input.dtype);
            let quad = match if wide { input.layout.quad() } else { Quad::Gather } {
                Quad::Vector if matches!(feed, Feed::Buffer { ragged: true, .. }) => Quad::Gather,
                quad => quad,
            };
            if matches!(feed, Feed::Buffer { .. } | Feed::Index) {
                self.index_of(name, &input.layout, before);
                before = &input.layout.top.axes;
            }
            if let Feed::Buffer { slot, packing, .. } = feed {
                let vector = quad == Quad::Vector;
                self.add(Part::Buffer { name, slot, dtype, vector, writable: false, packing });
            }
            self.add(Part::Input(name, dtype, feed, quad));
        }
        program.steps.iter().for_each(|step| self.add(Part::Step(*step)));
        self.add(Part::Program(name, program.scalars.len() as u8));
        self.values.extend(program.scalars.iter().map(|scalar| scalar.bits));
    }

    /// Adds `across_lanes()` and its helpers, and gives the workgroups for `items` pieces of work.
    pub(crate) fn lanes(&mut self, lanes: u32, spread: bool, items: u32) -> u32 {
        self.constants(&[("LANES", lanes), ("ROUNDS", lanes.ilog2().div_ceil(2)), ("SPREAD", spread.into())]);
        self.include(wgsl!("lanes.wgsl"));
        items.div_ceil(self.threads / lanes)
    }

    /// Ends the recipe: `template` runs on one thread for each item, whose number it finds in `u.items`.
    pub(crate) fn run_each(&mut self, template: &'static str, items: u32) {
        self.values("items", &[items]);
        self.include(wgsl!("each.wgsl"));
        self.run(template, items.div_ceil(self.threads));
    }

    /// Ends the recipe: `template` runs on `groups` workgroups.
    pub(crate) fn run(&mut self, template: &'static str, groups: u32) {
        self.constants(&[("THREADS", self.threads)]);
        self.include(template);
        self.values("first_group end_group fold", &[0; 3]);
        self.groups = groups;
    }

    /// Sets the values for a dispatch of the workgroups in `range`, and gives its grid, which has at most
    /// `most` of them a side.
    pub fn grid(&mut self, range: core::ops::Range<u32>, most: u32) -> [u32; 3] {
        let groups = range.end - range.start;
        let rows = groups.div_ceil(most).max(1);
        let fold = groups.div_ceil(rows);
        if let Some(values) = self.values.last_chunk_mut() {
            *values = [range.start, range.end, fold];
        }
        [fold, rows, 1]
    }
}
