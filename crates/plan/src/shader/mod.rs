//! Generated kernels. A [`Recipe`] lists what one is made of, and the values of its uniform.
//!
//! The parts alone decide the WGSL, so they are the key of the pipeline cache, and text is made only
//! on a miss. Sizes, strides and scalars are values, and so compile nothing.

mod generate;
mod template;

use super::DType;
use super::layout::{Layout, MOST_LAYERS, Quad};
use super::program::{Program, Step};
pub use crate::wgsl;
pub use template::strip;

/// A name in the WGSL. A program's inputs are numbered from 1, after it.
#[derive(Clone, Copy)]
pub struct Name(&'static str, u8);

/// Where an input's elements come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Feed {
    Buffer,
    /// A buffer that cannot be bound to a whole number of vectors.
    RaggedBuffer,
    /// Each element is its own place.
    Index,
    /// The matmul whose end this program is.
    Product,
}

#[derive(Clone, Copy)]
enum Part {
    Constant(&'static str, u32),
    Word(&'static str, &'static str),
    Include(&'static str),
    /// One member of the uniform.
    Value(&'static str),
    /// `name_index(i)`, with an offset, sizes and strides in the uniform for each layer.
    Index(Name, [u8; MOST_LAYERS]),
    /// A storage binding with `name_1(at)` and `name_4(at)`.
    Buffer {
        name: Name,
        dtype: DType,
        vector: bool,
        writable: bool,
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
            Self::Index(Name(name, number), [a, b, c]) => (4, name, pack([number, a, b, c])),
            Self::Buffer { name: Name(name, number), dtype, vector, writable } => {
                (5, name, pack([number, dtype as u8, vector.into(), writable.into()]))
            }
            Self::Input(Name(name, number), dtype, feed, quad) => {
                (6, name, pack([number, dtype as u8, feed as u8, quad as u8]))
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
    pub fn clear(&mut self) {
        self.parts.clear();
        self.key.clear();
        self.values.clear();
    }

    fn add(&mut self, part: Part) {
        self.key.push(part.key());
        self.parts.push(part);
    }

    /// Sets template variables.
    pub fn constants(&mut self, constants: &[(&'static str, u32)]) {
        constants.iter().for_each(|&(name, value)| self.add(Part::Constant(name, value)));
    }

    pub fn word(&mut self, name: &'static str, text: &'static str) {
        self.add(Part::Word(name, text));
    }

    /// Adds a template, expanded with the variables set so far.
    pub fn include(&mut self, template: &'static str) {
        self.add(Part::Include(template));
    }

    /// Adds members to the uniform `u`. `names` are separated by spaces.
    pub fn values(&mut self, names: &'static str, values: &[u32]) {
        self.add(Part::Value(names));
        values.iter().for_each(|value| self.values.push(*value));
    }

    pub fn index(&mut self, name: &'static str, layout: &Layout) {
        self.index_of(Name(name, 0), layout);
    }

    fn index_of(&mut self, name: Name, layout: &Layout) {
        let mut ranks = [0; MOST_LAYERS];
        for (rank, layer) in ranks.iter_mut().zip(layout.layers()) {
            *rank = layer.axes.len() as u8;
            self.values.push(layer.offset);
            for axis in layer.axes.iter().rev() {
                self.values.push(axis.size);
                self.values.push(axis.stride);
            }
        }
        self.add(Part::Index(name, ranks));
    }

    /// The next binding. With `vector`, `name_4` is one access, and `at` must be a multiple of 4.
    pub fn buffer(&mut self, name: &'static str, dtype: DType, vector: bool, writable: bool) {
        self.add(Part::Buffer { name: Name(name, 0), dtype, vector, writable });
    }

    /// Adds a program, whose buffers are the next bindings. `feeds` follow its inputs. Without
    /// `wide`, `name_4` is slow, but takes any index.
    pub fn program<S>(&mut self, name: &'static str, program: &Program<S>, feeds: &[Feed], wide: bool) {
        for ((number, input), &feed) in (1..).zip(&program.inputs).zip(feeds) {
            let name = Name(name, number);
            let quad = match if wide { input.layout.quad() } else { Quad::Gather } {
                Quad::Vector if feed == Feed::RaggedBuffer => Quad::Gather,
                quad => quad,
            };
            if feed != Feed::Product {
                self.index_of(name, &input.layout);
            }
            if matches!(feed, Feed::Buffer | Feed::RaggedBuffer) {
                self.add(Part::Buffer {
                    name,
                    dtype: input.dtype,
                    vector: quad == Quad::Vector,
                    writable: false,
                });
            }
            self.add(Part::Input(name, input.dtype, feed, quad));
        }
        program.steps.iter().for_each(|step| self.add(Part::Step(*step)));
        self.add(Part::Program(name, program.scalars.len() as u8));
        self.values.extend(program.scalars.iter().map(|scalar| scalar.bits));
    }
}

impl DType {
    /// The WGSL type in which a kernel holds an element.
    pub fn register(self) -> &'static str {
        match self {
            Self::F32 | Self::F16 | Self::BF16 => "f32",
            Self::I32 => "i32",
            Self::U32 | Self::U8 | Self::Bool => "u32",
        }
    }
}
