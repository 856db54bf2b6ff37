//! No source panics reflection, overflows its stack or keeps it busy.

use std::time::{Duration, Instant};

use fastrand::Rng;

use super::generator::{CONSTANTS, Generator};
use super::{MAIN, fails, reflected, shader_with, type_of};
use crate::{MAX_NESTING, MAX_SOURCE_BYTES, enables, located, prepare, reflect};
use sluice_error::Code;

const SPLINTERS: &str = "( ) [ ] { } < > >> << , ; : . = @ - ! ~ && || / % /* */ // 0 0x 1e 1e999 -1 \
    4294967295 9223372036854775807 99999999999999999999 0x1p99999999999 2147483648 .xyzw [9] é \
    \u{2028} \u{feff} \0 \r 😀 array atomic vec3 mat4x4 bool struct alias const override fn var let \
    for @align( @size( @id(1) Struct0 Alias1 C2 N V A S M";

pub(super) fn mangle(source: &str, rng: &mut Rng) -> String {
    let splinters: Vec<_> = SPLINTERS.split(' ').collect();
    // Cutting at the edges of words keeps more of the result readable, so it gets further in.
    let mut pieces: Vec<&str> = Vec::new();
    for piece in source.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let (word, mark) = piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
        pieces.extend([word, mark].into_iter().filter(|piece| !piece.is_empty()));
    }
    for _ in 0..rng.usize(1..4) {
        let (at, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        let splinter = splinters[rng.usize(..splinters.len())];
        match rng.u8(..16) {
            0 => pieces.truncate(at + 1),
            1..4 => pieces[at] = "",
            4..7 => pieces.insert(at, splinter),
            7..11 => pieces[at] = pieces[other],
            _ => pieces[at] = splinter,
        }
    }
    pieces.concat()
}

#[test]
fn mangled_shaders_never_panic() {
    let mut rng = Rng::with_seed(1);
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..200 {
        let mut generator = Generator::new(seed);
        let original = if seed % 2 == 0 {
            generator.shader()
        } else {
            let size = generator.expression("u32", 4);
            format!("{CONSTANTS} @compute @workgroup_size({size} % 8 + 1) fn first() {{}}")
        };
        let original = original + "\n@id(3) override o = 2u;";
        for _ in 0..25 {
            let source = mangle(&original, &mut rng);
            let _ = (prepare(&source), enables(&source));
            located(&source, rng.u32(..9), rng.u32(..500), "message");
            let Ok(found) = reflect(&source, Some("first"), &[("3".into(), 4.0)]) else {
                refused += 1;
                continue;
            };
            accepted += 1;
            for binding in found.bindings {
                let (ty, mut bytes) = (binding.ty, [1; 64]);
                let value = ty.unpack(&bytes[..rng.usize(..64)]);
                let _ = (ty.packed_size(&&value, 64), ty.pack(&&value, &mut bytes));
                let _ = ty.member(&ty.path_at(rng.u32(..)));
            }
        }
    }
    assert!(accepted > 500 && refused > 500, "{accepted} accepted, {refused} refused");
}

#[test]
fn source_past_the_size_limit_is_refused() {
    let mut source = format!("{MAIN} {{}}");
    source += &" ".repeat(MAX_SOURCE_BYTES - source.len());
    assert!(prepare(&source).is_ok());
    source.push(' ');
    fails(prepare(&source), Code::Limit, &MAX_SOURCE_BYTES.to_string());
    fails(reflect(&source, None, &[]), Code::Limit, &MAX_SOURCE_BYTES.to_string());
}

fn numbered(count: usize, each: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|index| each(index, index - 1)).collect()
}

#[test]
fn nesting_is_accepted_up_to_the_limit_and_refused_past_it() {
    let shapes: [fn(usize) -> String; 6] = [
        |n| shader_with("", &format!("array<u32, {}1{}>", "(".repeat(n), ")".repeat(n))),
        |n| shader_with("", &format!("array<u32, {}1{}>", "u32(".repeat(n), ")".repeat(n))),
        |n| shader_with("", &format!("{}u32{}", "array<".repeat(n), ",1>".repeat(n))),
        |n| format!("{MAIN} {}{}", "{".repeat(n), "}".repeat(n)),
        |n| {
            let chain = numbered(n, |i, previous| format!("struct S{i} {{ a: S{previous} }}"));
            shader_with(&format!("alias S0 = u32; {chain}"), &format!("S{n}"))
        },
        |n| {
            let (open, close) = ("array<u32, ".repeat(n / 2), ">(1)[0]".repeat(n / 2));
            shader_with("", &format!("array<u32, {open}1{close}>"))
        },
    ];
    // The package's wasm has three quarters of this stack, and its optimised frames are far smaller than these.
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    let run = move || {
        for shape in shapes {
            reflected(&shape(MAX_NESTING - 2));
            for depth in [MAX_NESTING + 2, 10_000] {
                fails(reflect(&shape(depth), None, &[]), Code::Limit, &MAX_NESTING.to_string());
            }
        }
    };
    thread.spawn(run).unwrap().join().unwrap();
}

#[test]
fn cycles_are_errors() {
    for declarations in [
        "alias T = T;",
        "alias T = U; alias U = array<T, 2>;",
        "struct T { a: T }",
        "const a = b; const b = a + 1; alias T = array<u32, a>;",
    ] {
        fails(reflect(&shader_with(declarations, "T"), None, &[]), Code::Shader, "depends on itself");
    }
    reflected(&format!("fn f() {{ g(); }} fn g() {{ f(); main(); }} {MAIN} {{ f(); }}"));
}

#[test]
fn a_type_too_large_for_any_buffer_is_refused() {
    let doubling = numbered(100, |i, previous| format!("struct S{i} {{ a: S{previous}, b: S{previous} }}"));
    let declarations = format!("alias S0 = u32; {doubling} struct P {{ @size(0xffffffff) a: u32 }}");
    assert_eq!(type_of(&declarations, "S29").min_size(), 1 << 31);
    for ty in ["S100", "P", "array<vec4f, 0x10000000>", "array<array<u32, 65536>, 65536>"] {
        fails(reflect(&shader_with(&declarations, ty), None, &[]), Code::Limit, "4294967295");
    }
}

#[test]
fn long_and_branching_shaders_take_linear_time() {
    const N: usize = 20_000;
    let counted =
        |declarations: String, count: String| shader_with(&declarations, &format!("array<u32, {count}>"));
    let sources = [
        shader_with(&numbered(N, |i, p| format!("alias A{p} = A{i};")), "A0") + &format!("alias A{N} = u32;"),
        counted(numbered(N, |i, p| format!("const c{i} = c{p} * c{p};")) + "const c0 = 1;", format!("c{N}")),
        counted(
            numbered(N, |i, p| format!("const c{i} = array(c{p}, c{p});")) + "const c0 = 1;",
            format!("c{N}{}", "[1]".repeat(N)),
        ),
        counted(String::new(), "array<u32, 1000000000>()[999999999] + 1".into()),
        counted(String::new(), format!("{}1{}", "- - ".repeat(N), " * 1".repeat(N))),
        counted(
            format!("struct S {{ {} }} const s = S();", numbered(N, |i, _| format!("m{i}: u32,"))),
            format!("1{}", format!(" + s.m{N}").repeat(N)),
        ),
        numbered(N, |i, p| format!("fn f{p}() {{ f{i}(); f{i}(); }}")) + MAIN + "{ f0(); }",
        numbered(N, |i, _| format!("@group(0) @binding({}) var<uniform> v{i}: u32;", N - i)) + MAIN + "{}",
        numbered(N, |i, _| format!("@group(0) @binding(tan(0)) var<uniform> v{i}: u32;\n")) + MAIN + "{}",
        format!("{MAIN} {{ f({}); {}{} }}", "a < b, ".repeat(N), "/*".repeat(N), "*/".repeat(N)),
    ];
    for (index, source) in sources.iter().enumerate() {
        let start = Instant::now();
        reflected(prepare(source).unwrap());
        // Unoptimised, each takes a fraction of a second; quadratic work would take minutes.
        assert!(start.elapsed() < Duration::from_secs(20), "shader {index}");
    }
}
