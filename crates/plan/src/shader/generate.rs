//! Writing the WGSL of a recipe.

use core::fmt::{self, Write};

use super::prune::prune;
use super::template::{Variables, expand, substitute, value};
use super::{Feed, Name, Part, Recipe, wgsl};
use crate::DType;
use crate::layout::Quad;
use crate::op::Op;
use crate::packing::Packing;
use crate::program::Step;
use crate::tuning::Matrices;
use sluice_base::prelude::*;
use sluice_wgsl::BindingKind;

/// Each subgroup has its own offsets, which the analysis of uniformity cannot see.
const MATRIX_DIRECTIVES: &str = "enable f16, subgroups, chromium_experimental_subgroup_matrix; \
    diagnostic(off, chromium.subgroup_matrix_uniformity);\n";

/// Writing to a `String` cannot fail.
macro_rules! emit {
    ($out:expr, $($text:tt)*) => {{ let _ = write!($out, $($text)*); }};
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)?;
        if self.1 > 0 { write!(f, "{}", u32::from(self.1)) } else { Ok(()) }
    }
}

#[derive(Default)]
struct Writer {
    text: String,
    members: String,
    /// How many unnamed members the uniform has.
    unnamed: u32,
    /// The member before the sizes that the last index's first layer read.
    sizes: u32,
    variables: Variables,
    bindings: Vec<BindingKind>,
    inputs: Vec<(Name, DType, Feed, Quad)>,
    steps: Vec<Step>,
}

impl Recipe {
    /// The shader, and the kinds of its bindings.
    #[cold]
    #[inline(never)]
    pub fn wgsl(&self) -> (String, Vec<BindingKind>) {
        let mut writer = Writer { bindings: vec![BindingKind::Uniform], ..Writer::default() };
        self.parts.iter().for_each(|part| writer.add(*part));
        let Writer { mut text, members, mut variables, bindings, .. } = writer;
        variables.push(("MEMBERS", members));
        expand(wgsl!("main.wgsl"), &mut variables, &mut text);
        text.push_str(wgsl!("formats.wgsl"));
        text.push_str(wgsl!("math.wgsl"));
        ([if self.matrices { MATRIX_DIRECTIVES } else { "" }, &prune(&text)].concat(), bindings)
    }
}

impl Matrices {
    /// A small shader that compiles only if they can be used.
    pub fn probe(&self) -> String {
        let mut variables = vec![("SIDE", self.side.to_string()), ("THREADS", self.lanes.to_string())];
        let mut text = MATRIX_DIRECTIVES.into();
        expand(wgsl!("../kernels/matmul/probe.wgsl"), &mut variables, &mut text);
        text
    }
}

impl Writer {
    fn add(&mut self, part: Part) {
        match part {
            Part::Constant(name, value) => self.variables.push((name, value.to_string())),
            Part::Word(name, text) => self.variables.push((name, text.into())),
            Part::Include(template) => expand(template, &mut self.variables, &mut self.text),
            Part::Value(names) => names.split(' ').for_each(|name| emit!(self.members, "{name}: u32,")),
            Part::Index(name, ranks, alike) => self.index(name, &ranks, alike),
            Part::Buffer { name, slot, dtype, vector, writable, packing } => {
                self.buffer(name, slot, dtype, [vector, writable], packing)
            }
            Part::Input(name, dtype, feed, quad) => self.inputs.push((name, dtype, feed, quad)),
            Part::Step(step) => self.steps.push(step),
            Part::Program(name, scalars) => self.program(name, scalars),
        }
    }

    /// The number in the name of the uniform's next member.
    fn member(&mut self) -> u32 {
        self.unnamed += 1;
        emit!(self.members, "p{}: u32,", self.unnamed);
        self.unnamed
    }

    fn index(&mut self, name: Name, ranks: &[u8], alike: bool) {
        if !alike {
            self.sizes = self.unnamed + 1;
        }
        let mut back = self.unnamed + 1 - self.sizes;
        emit!(self.text, "fn {name}_index(flat: u32) -> u32 {{ var at = flat; var i = 0u;\n");
        for &rank in ranks.iter().filter(|rank| **rank > 0) {
            let offset = self.member();
            emit!(self.text, "i = at; at = u.p{offset};\n");
            for axis in (0..rank).rev() {
                let (size, stride) = (self.member() - back, self.member());
                if axis == 0 {
                    emit!(self.text, "at += i * u.p{stride};\n");
                } else {
                    emit!(
                        self.text,
                        "at += (i - i / u.p{size} * u.p{size}) * u.p{stride}; i /= u.p{size};\n"
                    );
                }
            }
            back = 0;
        }
        self.text.push_str("return at; }\n");
    }

    fn buffer(
        &mut self,
        name: Name,
        slot: u8,
        dtype: DType,
        [vector, writable]: [bool; 2],
        packing: Option<Packing>,
    ) {
        let format = match dtype {
            DType::F16 => "f16",
            DType::BF16 => "bf16",
            DType::U8 => "u8",
            DType::I8 => "i8",
            DType::Bool => "bool",
            _ => "0",
        };
        let (binding, ty) = (usize::from(slot) + 1, dtype.register());
        let atomic = writable && !vector && dtype.bytes() < 4;
        let element = match (dtype.bytes(), vector) {
            _ if packing.is_some() => "vec4u",
            (4, true) => &format!("vec4<{ty}>"),
            (4, false) => ty,
            (2, true) => "vec2u",
            _ if atomic => "atomic<u32>",
            _ => "u32",
        };
        let (access, kind) =
            if writable { ("read_write", BindingKind::ReadWrite) } else { ("read", BindingKind::Read) };
        emit!(self.text, "@group(0) @binding({binding}) var<storage, {access}> {name}: array<{element}>;\n");
        self.bindings.resize(self.bindings.len().max(binding + 1), BindingKind::Read);
        self.bindings[binding] = kind;
        let mut variables = self.variables.clone();
        variables.extend([
            ("X", name.to_string()),
            ("LOAD", format!("{}{name}", if writable { "old_" } else { "" })),
            ("T", ty.into()),
            ("FORMAT", format.into()),
            ("BITS", (8 * dtype.bytes()).to_string()),
            ("HALF", u32::from(dtype.bytes() == 2).to_string()),
            (
                "UNPACKS",
                value(&self.variables, "NATIVE")
                    .filter(|_| dtype == DType::F16 || packing.is_some())
                    .unwrap_or("0")
                    .into(),
            ),
            ("VECTOR", u32::from(vector).to_string()),
        ]);
        if let Some(format) = packing.map(Packing::format) {
            let sizes = [
                format.weights,
                format.body.into(),
                format.head.into(),
                format.zero.into(),
                format.gap.into(),
            ];
            for (name, size) in ["WEIGHTS", "BODY", "HEAD", "ZERO", "GAP"].into_iter().zip(sizes) {
                variables.push((name, size.to_string()));
            }
            variables.push((format.name, "1".into()));
            format.traits.split(' ').for_each(|flag| variables.push((flag, "1".into())));
            return expand(wgsl!("packed.wgsl"), &mut variables, &mut self.text);
        }
        if writable {
            expand(wgsl!("store.wgsl"), &mut variables, &mut self.text);
        }
        if !atomic {
            expand(wgsl!("load.wgsl"), &mut variables, &mut self.text);
        }
    }

    fn program(&mut self, name: &str, scalars: u8) {
        let first_scalar = self.unnamed + 1;
        (0..scalars).for_each(|_| _ = self.member());
        let (inputs, steps) = (core::mem::take(&mut self.inputs), core::mem::take(&mut self.steps));
        let [mut parameters, mut singles, mut quads, mut lanes] = [const { String::new() }; 4];
        for (at, (input, dtype, feed, quad)) in inputs.into_iter().enumerate() {
            let ty = dtype.register();
            emit!(parameters, "in{at}: {ty},");
            emit!(lanes, "in{at}[$l],");
            let one = |step: &str| match feed {
                Feed::Buffer { .. } => format!("{input}_1({input}_index(i{step})),"),
                Feed::Index => format!("{ty}({input}_index(i{step})),"),
                Feed::Product => "product.x,".into(),
                Feed::Partner => "product.y,".into(),
                Feed::Output => format!("old_out_1(i{step}),"),
            };
            singles.push_str(&one(""));
            emit!(quads, "let in{at} = ");
            match (feed, quad) {
                (Feed::Product, _) => quads.push_str("product;"),
                (Feed::Output, _) => quads.push_str("old_out_quad(i, 1);"),
                (Feed::Buffer { .. }, Quad::Vector) => emit!(quads, "{input}_4({input}_index(i));"),
                (_, Quad::Repeat) => emit!(quads, "vec4({});", one("")),
                _ => emit!(quads, "vec4({}{}{}{});", one(""), one("+1"), one("+2"), one("+3")),
            }
        }
        let ty = steps.last().map_or("", |step| step.dtype.register());
        emit!(self.text, "fn {name}_of({parameters}) -> {ty} {{\n");
        for (at, step) in steps.iter().enumerate() {
            self.step(at, step, &steps, first_scalar);
        }
        emit!(self.text, "return v{}; }}\n", steps.len().saturating_sub(1));
        emit!(self.text, "fn {name}_1(i: u32) -> {ty} {{ return {name}_of({singles}); }}\n");
        emit!(self.text, "fn {name}_4(i: u32) -> vec4<{ty}> {{ {quads} return vec4(");
        for lane in 0..4u32 {
            substitute(&format!("{name}_of({lanes}),"), &vec![("l", lane.to_string())], &mut self.text);
        }
        self.text.push_str("); }\n");
    }

    fn step(&mut self, at: usize, step: &Step, steps: &[Step], first_scalar: u32) {
        let [a, b, c] = step.operands.map(u32::from);
        emit!(self.text, "let v{at} = ");
        match step.op {
            Op::Input => emit!(self.text, "in{a}"),
            Op::Scalar => emit!(self.text, "bitcast<{}>(u.p{})", step.dtype.register(), first_scalar + a),
            op => {
                let operand = steps[a as usize].dtype;
                let variables = vec![
                    ("A", format!("v{a}")),
                    ("B", format!("v{b}")),
                    ("C", format!("v{c}")),
                    ("T", operand.register().into()),
                    (
                        "SIGN",
                        if matches!(operand, DType::I32 | DType::I8) { "0x80000000u" } else { "0u" }.into(),
                    ),
                ];
                let (open, close) = match step.dtype {
                    DType::U8 => ("(", ") & 255"),
                    DType::I8 => ("from_i8(u32(", "))"),
                    DType::Bool => ("min(", ", 1u)"),
                    _ => ("", ""),
                };
                self.text.push_str(open);
                substitute(op.wgsl(operand, step.dtype), &variables, &mut self.text);
                self.text.push_str(close);
            }
        }
        self.text.push_str(";\n");
    }
}
