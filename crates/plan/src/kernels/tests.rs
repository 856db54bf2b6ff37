//! naga validates the WGSL of every kernel: each variant, element type, kind of input and element-wise step.

mod packed;

use std::collections::{BTreeSet, HashMap};

use naga::valid::{Capabilities, ValidationFlags, Validator};
use sluice_wgsl::BindingKind;

use super::*;
use crate::DType::{BF16, Bool, F16, F32, I32, U8, U32};
use crate::layout::{Layout, Strides, View};
use crate::op::Op;
use crate::program::{Input, Scalar};
use crate::tuning::TILES;
use crate::typing::Term;

/// The types that kernels compute in.
const WORDS: [DType; 3] = [F32, I32, U32];

fn tunings() -> Vec<Tuning> {
    let usual = Tuning::default();
    let mut all = vec![usual, Tuning { barriers: false, ..usual }, Tuning { threads: 128, ..usual }];
    all.extend((1..=TILES.len() as u32).map(|tile| Tuning { tile, ..usual }));
    all.extend([2, 256].map(|lanes| Tuning { lanes, ..usual }));
    all.extend([1, 2, 3].map(|attention| Tuning { attention, ..usual }));
    all.extend([2, 3].map(|attention| Tuning { attention, parts: 2, native_halves: true, ..usual }));
    all
}

/// Validates each new recipe, and remembers its WGSL.
#[derive(Default)]
struct Checker {
    seen: HashMap<Vec<u64>, String>,
    /// The last buffer that the next launch has bound.
    slot: u8,
}

impl Checker {
    fn buffer(&mut self, ragged: bool) -> Feed {
        self.slot += 1;
        Feed::Buffer { slot: self.slot, ragged, packing: None }
    }

    fn stored(&mut self, dtype: DType, shape: &[u32]) -> Program<Feed> {
        viewing(self.buffer(false), dtype, Strides::contiguous(shape).into())
    }

    fn strided(&mut self, dtype: DType, shape: &[u32]) -> Strided<Feed> {
        Strided { source: self.buffer(false), dtype, strides: Strides::contiguous(shape) }
    }

    fn fused(&mut self, kernel: &dyn Kernel, fused: &[Program<Feed>], out: DType, tuning: &Tuning) {
        self.check(kernel, &Operands { fused, strided: &[], out }, tuning);
    }

    fn check(&mut self, kernel: &dyn Kernel, operands: &Operands<'_>, tuning: &Tuning) {
        let (mut recipe, buffers) = (Recipe::default(), std::mem::take(&mut self.slot) + 1);
        let fused: Vec<_> = operands.fused.iter().map(|program| program.clone().map(|feed| feed)).collect();
        recipe.plan(kernel, &Operands { fused: &fused, ..*operands }, tuning);
        let (text, bindings) = recipe.wgsl();
        assert!(recipe.groups > 0 && bindings.len() == usize::from(buffers) + 1);
        match self.seen.insert(recipe.key.clone(), text.clone()) {
            Some(earlier) => assert_eq!(earlier, text, "one key stands for two shaders"),
            None => validate(&text, &bindings, recipe.values.len(), tuning.threads),
        }
    }
}

fn viewing(source: Feed, dtype: DType, layout: Layout) -> Program<Feed> {
    Program::of_input(Input { source, dtype, layout })
}

fn applied(op: Op, operands: &[Program<Feed>], [dtype, result]: [DType; 2]) -> Program<Feed> {
    let mut program = Program::empty();
    let steps: Vec<u8> = operands.iter().map(|operand| program.join(operand, dtype)).collect();
    program.finish(op, result, &steps);
    program
}

/// It must need no optional feature, and fit the least limits of WebGPU.
fn validate(text: &str, bindings: &[BindingKind], values: usize, threads: u32) {
    let module = naga::front::wgsl::parse_str(text).unwrap_or_else(|e| panic!("{}", e.emit_to_string(text)));
    let validated = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    validated.unwrap_or_else(|e| panic!("{}", e.emit_to_string(text)));
    let (mut declared, mut shared) = (vec![None; bindings.len()], 0);
    for (_, variable) in module.global_variables.iter() {
        let size = module.types[variable.ty].inner.size(module.to_ctx());
        let kind = match variable.space {
            naga::AddressSpace::Uniform => {
                assert_eq!(size as usize, 4 * values, "{text}");
                BindingKind::Uniform
            }
            naga::AddressSpace::Storage { access } if access == naga::StorageAccess::LOAD => {
                BindingKind::Read
            }
            naga::AddressSpace::Storage { .. } => BindingKind::ReadWrite,
            space => {
                shared += if space == naga::AddressSpace::WorkGroup { size } else { 0 };
                continue;
            }
        };
        declared[variable.binding.unwrap().binding as usize] = Some(kind);
    }
    assert!(declared.iter().zip(bindings).all(|(declared, kind)| *declared == Some(*kind)), "{text}");
    assert!(shared <= 16384 && bindings.len() <= 9 && module.entry_points[0].workgroup_size[0] <= threads);
}

fn steps(checker: &mut Checker) {
    let (kernel, tuning) = (Elementwise { count: 8 }, Tuning::default());
    for dtype in DType::ALL {
        for &op in Op::ALL {
            let types = match op {
                Op::Input | Op::Scalar => vec![],
                Op::Cast => DType::ALL.map(|result| [dtype, result]).to_vec(),
                Op::Where => vec![[if dtype.is_float() { U32 } else { dtype }; 2]],
                Op::Key | Op::ReverseKey => vec![[dtype, U32]],
                Op::Offset => vec![[dtype.widened(), F32]],
                Op::Random => vec![[U32, F32]],
                _ => op.typing().types(dtype, &mut Term::Tensor(dtype)).into_iter().collect(),
            };
            for types in types {
                let operands =
                    [checker.stored(dtype, &[8]), Program::of_scalar(Scalar { id: 0, bits: 0 }, dtype)];
                checker.fused(&kernel, &[applied(op, &operands, types)], types[1], &tuning);
            }
        }
    }
}

fn inputs(checker: &mut Checker) {
    let chains: [&[View<'_>]; 5] = [
        &[],
        &[View::Permute(&[1, 0])],
        &[View::Reshape(&[1024, 1]), View::Broadcast(&[1024, 4])],
        &[View::Slice { axis: 1, start: 1, size: 31, step: 1 }],
        &[View::Permute(&[1, 0]), View::Reshape(&[16, 64]), View::Permute(&[1, 0]), View::Reshape(&[1024])],
    ];
    for (dtype, tuning) in DType::ALL.into_iter().zip(tunings()) {
        for (kind, views) in (0..4).flat_map(|kind| chains.map(|views| (kind, views))) {
            let mut layout = Layout::from(Strides::contiguous(&[32, 32]));
            assert!(views.iter().all(|view| layout.apply(*view)));
            let feed = match kind {
                0 | 1 => checker.buffer(kind == 1),
                2 => Feed::Index,
                _ => Feed::Output,
            };
            checker.fused(&Elementwise { count: 1024 }, &[viewing(feed, dtype, layout)], dtype, &tuning);
        }
    }
}

fn products(checker: &mut Checker, tuning: &Tuning) {
    let types = [(F32, F32), (F16, F32), (BF16, F32), (I32, I32), (U8, I32), (U32, U32)];
    let shapes = [[1, 64, 512], [3, 5, 7], [64, 64, 64], [65, 33, 31], [2048, 2048, 32]];
    let cases = shapes.into_iter().flat_map(|shape| [0, 1, 2, 3].map(|turned| (shape, turned)));
    for (at, ([m, n, k], turned)) in cases.enumerate() {
        let ((dtype, sums), kept) = (types[at % types.len()], at % 3 == 0);
        checker.slot = kept.into();
        let strided =
            [([2, m, k], turned & 1), ([2, k, n], turned & 2)].map(|([batch, rows, columns], turned)| {
                match turned {
                    0 => checker.strided(dtype, &[batch, rows, columns]),
                    _ => checker.strided(dtype, &[batch, columns, rows]).transposed(),
                }
            });
        let [product, old] = [Feed::Product, Feed::Output]
            .map(|feed| viewing(feed, sums, Strides::contiguous(&[2, m, n]).into()));
        let epilogue = applied(Op::Add, &[product, old], [sums; 2]);
        let mut kernel = Matmul::choose(&strided, None, sums, tuning);
        kernel.kept = kept;
        let fused = &[epilogue];
        checker.check(&kernel, &Operands { fused, strided: &strided, out: sums }, tuning);
        checker.slot = kept.into();
        let strided = &[checker.strided(sums, &[2 * m * n])];
        checker.check(&kernel.total(tuning), &Operands { fused, strided, out: sums }, tuning);
    }
    for (filters, dtype) in [(2, U8), (8, F16), (64, F32)] {
        let strided = [checker.strided(F32, &[1, 1, filters, 27]), checker.strided(dtype, &[1, 1, 3, 8, 8])];
        let mut patches = windows();
        patches.images = 1 + u32::from(dtype == F16);
        let kernel = Matmul::choose(&strided, Some(patches), F32, tuning);
        let product = viewing(Feed::Product, F32, Strides::contiguous(&[filters, 64]).into());
        checker.check(&kernel, &Operands { fused: &[product], strided: &strided, out: F32 }, tuning);
    }
}

fn windows() -> Windows {
    Window { size: [3, 3], stride: [1, 1], padding: 1.into(), dilation: [1, 1] }
        .over([1, 3, 8, 8], false)
        .unwrap()
}

fn attention(checker: &mut Checker, tuning: &Tuning) {
    for (dtype, dim, value_dim, extras) in
        [(F32, 8, 8, 0), (F16, 5, 3, 1), (BF16, 128, 128, 2), (I32, 270, 4, 3)]
    {
        let (scores, bounded) = ([1, 2, 9, 9], extras & 2 > 0);
        let (window, softcap) = (bounded.then_some(3), bounded.then_some(9.0));
        let (key_heads, causal, scale, halves) = (2, true, 1.0, false);
        let problem = AttentionProblem {
            scores,
            key_heads,
            dim,
            value_dim,
            causal,
            bounded,
            scale,
            window,
            softcap,
            halves,
        };
        let mut kernel = Attention::choose(problem, tuning);
        kernel.computes = dim == 8 && tuning.attention != 3;
        checker.slot = (kernel.parts > 1).into();
        let mut strided: Vec<_> =
            [dim, dim, value_dim].map(|dim| checker.strided(dtype, &[1, 2, 9, dim])).into();
        strided.extend((extras & 1 > 0).then(|| checker.strided(if bounded { F16 } else { Bool }, &scores)));
        let mut fused = Vec::from_iter(bounded.then(|| checker.stored([I32, U32][extras & 1], &[1])));
        let query = kernel.computes.then(|| strided.remove(0));
        fused.extend(query.map(|q| viewing(q.source, F32, q.strides.into())));
        checker.check(&kernel, &Operands { fused: &fused, strided: &strided, out: F32 }, tuning);
        let parts = [checker.stored(F32, &[64]), checker.stored(F32, &[64])];
        checker.fused(&kernel.join(tuning), &parts, F32, tuning);
    }
}

fn rows(checker: &mut Checker, tuning: &Tuning) {
    for sizes in [[3, 8, 1], [3, 7, 1], [1, 1 << 20, 1], [2, 100, 8], [2, 100, 3]] {
        for (reduction, dtype) in [Reduction::Sum, Reduction::Max, Reduction::Min, Reduction::Product]
            .into_iter()
            .flat_map(|reduction| WORDS.map(|dtype| (reduction, dtype)))
            .chain([(Reduction::Mean, F32)])
        {
            let x = checker.stored(dtype, &sizes);
            checker.fused(&Reduce::choose(reduction, sizes, 1, tuning), &[x], dtype, tuning);
        }
        for dtypes in [&[U32][..], &[U32, I32]] {
            let kernel = ArgMax::choose(sizes, dtypes.len() == 1, tuning);
            checker.slot = (kernel.parts() > 1).into();
            let fused: Vec<_> = dtypes.iter().map(|dtype| checker.stored(*dtype, &sizes)).collect();
            checker.fused(&kernel, &fused, I32, tuning);
        }
    }
    for (kind, operands) in [
        (Normalization::Softmax, 1),
        (Normalization::LogSoftmax, 1),
        (Normalization::Layer, 3),
        (Normalization::Rms, 3),
        (Normalization::Layer, 2),
        (Normalization::Rms, 2),
    ] {
        for length in [3, 8, 4095, 8192] {
            let fused: Vec<_> = (0..operands).map(|_| checker.stored(F32, &[2, length])).collect();
            checker.fused(&Normalize::choose(kind, 2, length, 1e-5, tuning).unwrap(), &fused, F32, tuning);
        }
    }
}

fn the_rest(checker: &mut Checker, tuning: &Tuning) {
    for dtype in DType::ALL {
        for (inner, index) in [(1, I32), (4, U32), (8, U8)] {
            let picking = Picking { sizes: [2, 5, inner], count: 3, along: index == U8 };
            let fused = [checker.stored(dtype, &picking.sizes), checker.stored(index, &picking.picked())];
            checker.fused(&Gather { picking, missing: 0.0 }, &fused, dtype, tuning);
            checker.slot = 2;
            checker.fused(&Scatter::Indexed(picking, 0), &fused, dtype, tuning);
            checker.slot = 1;
            checker.fused(&Scatter::Region(&Strides::contiguous(&picking.sizes)), &fused[..1], dtype, tuning);
        }
        for mode in [PadMode::Constant, PadMode::Reflect, PadMode::Edge, PadMode::Wrap] {
            let (mut kernel, x) = (Pad::new(mode, 1.0), checker.stored(dtype, &[2, 3]));
            kernel.add_axis(2, 0, 2);
            kernel.add_axis(3, 1, 5);
            checker.fused(&kernel, &[x], dtype, tuning);
        }
        for (channels, viridis) in [(1, true), (3, false), (4, false)] {
            let image = checker.stored(dtype, &[4, channels]);
            checker.fused(
                &Paint { pixels: 4, channels, viridis, halves: channels == 3, low: 0.0, scale: 1.0 },
                &[image],
                U32,
                tuning,
            );
        }
    }
    for dtype in WORDS {
        let images = checker.stored(dtype, &[3, 8, 8]);
        checker.fused(
            &Pool {
                pooling: Pooling::Max,
                planes: 3,
                windows: windows(),
                back: dtype == F32 && tuning.barriers,
            },
            &[images],
            dtype,
            tuning,
        );
        for sums in
            [[1, 100, 1], [2, 99, 1], [2, 100, 3]].map(|sizes| Scan::choose(sizes, sizes[0] > 1, tuning))
        {
            for (kernel, operands) in [(sums.totals(), 1), (sums, 1), (sums, 2)] {
                let fused: Vec<_> = (0..operands).map(|_| checker.stored(dtype, &[100])).collect();
                checker.fused(&kernel, &fused, dtype, tuning);
            }
        }
    }
    for (length, dtypes) in [(10, &[U32][..]), (10_000, &[U32, I32])] {
        let kernel = Select::choose(2, length, 3, tuning).unwrap();
        checker.slot = (kernel.chunks > 1).into();
        let fused: Vec<_> = dtypes.iter().map(|dtype| checker.stored(*dtype, &[2, length])).collect();
        checker.fused(&kernel, &fused, I32, tuning);
    }
}

fn descents(checker: &mut Checker) {
    for (moments, count) in [(0, 4), (1, 3), (2, 3), (2, 4)] {
        checker.slot = moments as u8;
        let fused = [&[count][..], &[], &[], &[]].map(|shape| checker.stored(F32, shape));
        let kernel = Descent { moments, betas: [0.9; 2], eps: 0.0, weight_decay: 0.0, count };
        checker.fused(&kernel, &fused, F32, &Tuning::default());
    }
}

fn sorts(checker: &mut Checker, tuning: &Tuning) {
    for (dtype, length) in [(F32, 5), (I32, 100), (F16, 1000), (U8, 100_000), (F32, 100_000)] {
        let order = Order { rows: 2, length, descending: true, bits: key_bits(dtype) };
        if order.is_long(tuning) {
            use RadixStep::{Count, Merge, Move};
            for (step, operands) in [(Count, 1), (Move, 3), (Move, 4), (Merge(0), 4)] {
                checker.slot = (step == Count || (step, operands) == (Move, 4)).into();
                let mut fused: Vec<_> = [dtype, U32, U32, F32][..operands]
                    .iter()
                    .map(|dtype| checker.stored(*dtype, &[8]))
                    .collect();
                if (dtype, operands) == (U8, 4) {
                    (fused[3], checker.slot) =
                        (viewing(Feed::Index, I32, Strides::contiguous(&[8]).into()), checker.slot - 1);
                }
                checker.fused(&Radix::first(order, tuning).with(step), &fused, U32, tuning);
            }
            continue;
        }
        let x = checker.stored(dtype, &[8]);
        checker.fused(&ShortSort::choose(order, tuning), &[x], I32, tuning);
    }
    let keys = [checker.stored(U32, &[8]), checker.stored(U32, &[8])];
    checker.fused(&Search { length: 8, count: 8, each: 8, right: true }, &keys, I32, tuning);
    for dtype in [I32, U32] {
        let fused = [checker.stored(dtype, &[8]), checker.stored(U32, &[8])];
        checker.fused(&Tally::choose(8, 3, tuning), &fused, dtype, tuning);
    }
    for (inner, operands) in [(1, 2), (3, 3), (4, 2), (4, 3)] {
        checker.slot = 1;
        let fused: Vec<_> =
            [F32, U32, U32][..operands].iter().map(|dtype| checker.stored(*dtype, &[8])).collect();
        checker.fused(&Segments::first([2, 5, inner], 100), &fused, F32, tuning);
    }
}

fn signals(checker: &mut Checker, tuning: &Tuning) {
    use Signal::{Complex, Half, Real};
    let kinds = [[Complex, Complex], [Real, Half], [Half, Real]];
    for (at, n) in [1, 2, 400, 1024, 7 * 9 * 11, 13 << 12].into_iter().enumerate() {
        let [input, output] = kinds[at % 3].map(|signal| Rows { signal, table: at > 2, ..Rows::plain(n) });
        for pass in (Fft { count: 3, n, used: n, input, output, scale: 1.0 }).passes(tuning) {
            let operands = 1 + usize::from(pass.fft.input.table) + usize::from(pass.fft.output.table);
            let fused: Vec<_> = (0..operands).map(|_| checker.stored(F32, &[8])).collect();
            checker.fused(&pass, &fused, F32, tuning);
        }
    }
    checker.fused(&Chirp { n: 17, length: 64 }, &[], F32, tuning);
}

fn images(checker: &mut Checker) {
    let tuning = &Tuning::default();
    let mut check = |kernel: &dyn Kernel, operands: usize, dtype: DType| {
        let fused: Vec<_> = (0..operands).map(|_| checker.stored(dtype, &[3, 8, 8])).collect();
        checker.fused(kernel, &fused, dtype, tuning);
    };
    for (pooling, operands) in [(Pooling::Mean, 2), (Pooling::PaddedMean, 3)] {
        check(&Pool { pooling, planes: 3, windows: windows(), back: operands == 2 }, 1, F32);
        check(&Overlap { images: 1, filters: 3, group: [1, 1], windows: windows() }, operands, F32);
    }
    let (from, to) = ([8, 8], [3, 20]);
    let nearest =
        Resize { mode: ResizeMode::Nearest, antialias: false, align_corners: false, planes: 3, from, to };
    WORDS.into_iter().for_each(|dtype| check(&nearest, 1, dtype));
    for mode in [ResizeMode::Bilinear, ResizeMode::Bicubic] {
        [false, true].into_iter().for_each(|antialias| check(&Resize { mode, antialias, ..nearest }, 1, F32));
    }
}

/// The lines of the WGSL files under `folder` that have code, each as its pieces between variables.
fn template_lines(folder: &std::path::Path, lines: &mut Vec<Vec<String>>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            template_lines(&path, lines);
        } else if path.extension().is_some_and(|extension| extension == "wgsl") {
            let text = std::fs::read_to_string(path).unwrap();
            // naga does not know Chromium's subgroup matrices. The tests of optional features run those kernels.
            let text = if ["subgroupMatrix", "<f16>", "as float16"].iter().any(|word| text.contains(word)) {
                ""
            } else {
                &text
            };
            let (stripped, length) = crate::shader::strip::<{ 1 << 16 }>(text.as_bytes());
            let code = std::str::from_utf8(&stripped[..length]).unwrap().lines().map(str::trim);
            let after_variable = |(at, piece): (usize, &str)| match at {
                0 => piece.to_string(),
                _ => piece[piece.bytes().take_while(u8::is_ascii_uppercase).count().max(1)..].to_string(),
            };
            let pieces = |line: &str| line.split('$').enumerate().map(after_variable).collect();
            lines.extend(code.filter(|line| !line.is_empty() && !line.starts_with('#')).map(pieces));
        }
    }
}

#[test]
fn every_kernel_is_valid_wgsl_and_no_line_of_a_template_goes_unchecked() {
    let mut checker = Checker::default();
    steps(&mut checker);
    inputs(&mut checker);
    images(&mut checker);
    packed::packed(&mut checker);
    descents(&mut checker);
    for tuning in tunings() {
        for family in [products, attention, rows, the_rest, sorts, signals] {
            family(&mut checker, &tuning);
        }
    }
    let checked: BTreeSet<&str> =
        checker.seen.values().flat_map(|text| text.lines().map(str::trim)).collect();
    let mut lines = Vec::new();
    template_lines(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &mut lines);
    assert!(lines.len() > 500);
    let expands_to = |pieces: &[String], line: &str| {
        let after = |rest: &str, piece: &String| rest.find(piece).map(|at| rest.len() - at - piece.len());
        pieces.iter().try_fold(line.len(), |left, piece| after(&line[line.len() - left..], piece)).is_some()
    };
    lines.retain(|pieces| !checked.iter().any(|line| expands_to(pieces, line)));
    assert_eq!(lines, Vec::<Vec<String>>::new());
}

#[test]
fn a_kernel_has_only_the_helpers_that_it_calls() {
    let mut checker = Checker::default();
    let x = checker.stored(F32, &[8]);
    checker.fused(
        &Elementwise { count: 8 },
        &[applied(Op::Sigmoid, &[x], [F32; 2])],
        F32,
        &Tuning::default(),
    );
    let text = checker.seen.values().next().unwrap();
    assert!(text.contains("fn sigmoid(") && text.contains("fn exponential("));
    assert!(["fn sine(", "TURNS", "fn to_f16(", "fn x_1("].iter().all(|unused| !text.contains(unused)));
}
