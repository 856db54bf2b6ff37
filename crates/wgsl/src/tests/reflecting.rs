//! Entry points, bindings, scopes and overrides, on shaders written for one rule each.

use super::{MAIN, fails, reflected, shader_with, type_of};
use crate::{Reflection, reflect};
use sluice_error::{Code, Result};

fn evaluate(declarations: &str, expression: &str) -> u32 {
    let source = format!("{declarations} @compute @workgroup_size({expression}) fn main() {{}}");
    reflected(&source).workgroup_size[0]
}

fn with_constants(source: &str, constants: &[(&str, f64)]) -> Result<Reflection> {
    let constants: Vec<_> = constants.iter().map(|&(key, value)| (key.into(), value)).collect();
    reflect(source, None, &constants)
}

#[test]
fn the_entry_point_must_be_named_when_there_are_several() {
    let source = "@compute @workgroup_size(2) fn a() {} @fragment fn c() {}
        @compute @workgroup_size(3, 4,) fn b() {}";
    assert_eq!(reflect(source, Some("b"), &[]).unwrap().workgroup_size, [3, 4, 1]);
    fails(reflect(source, None, &[]), Code::InvalidArgument, r#""a", "b""#);
    fails(reflect(source, Some("c"), &[]), Code::InvalidArgument, r#""a", "b""#);
    fails(reflect("fn f() {}", None, &[]), Code::Shader, "no @compute function");
    fails(reflect("", None, &[]), Code::Shader, "no @compute function");
}

#[test]
fn two_entry_points_may_give_one_slot_to_different_variables() {
    let source = "@group(0) @binding(0) var<uniform> x: f32;
        @group(0) @binding(0) var<storage, read_write> y: atomic<u32>;
        @compute @workgroup_size(1) fn a() { _ = x; }
        @compute @workgroup_size(1) fn b() { atomicAdd(&y, 1); }";
    for (entry, expected) in [("a", [true, false]), ("b", [false, true])] {
        let bindings = reflect(source, Some(entry), &[]).unwrap().bindings;
        assert_eq!([bindings[0].used, bindings[1].used], expected);
    }
}

#[test]
fn a_name_counts_as_a_use_only_where_nothing_hides_it() {
    for (body, used) in [
        ("let p = &x;", true),
        ("let x = x;", true),
        ("{ let x = 1; } _ = x;", true),
        ("for (var x = 0; x < 1; x++) {} _ = x;", true),
        ("for (var x = 0; ; ) @diagnostic(off, x) { _ = x; }", false),
        ("let x = 1; { let x = 2; } _ = x;", false),
        ("var x: array<u32, 2>; x[0] = 1;", false),
        ("var s: S; s. /* */ x = 1;", false),
        ("hides(1);", false),
        ("let reads = 1; _ = reads;", false),
        ("hides(1); reads();", true),
        ("// x\n /* /* x */ x */", false),
    ] {
        let source = format!(
            "@group(0) @binding(0) var<uniform> x: u32; struct S {{ x: u32 }}
            fn hides(x: u32) {{ _ = x; }} fn reads() {{ _ = x; }} {MAIN} {{ {body} }}"
        );
        assert_eq!(reflected(&source).bindings[0].used, used, "{body}");
    }
}

#[test]
fn an_expression_beyond_us_is_an_error_only_when_it_is_needed() {
    let declarations = "const N = u32(tan(1.5));
        @group(1) @binding(0) var<storage> other: array<u32, N>;";
    let source = format!("{declarations} var<workgroup> w: array<u32, N>; {MAIN} {{ w[0] = N; }}");
    assert!(reflected(&source).bindings.is_empty());
    let source = shader_with(declarations, "array<u32, N>");
    let error = fails(reflect(&source, None, &[]), Code::Unsupported, "literal");
    assert_eq!(error.position(), Some((1, 15)));
    assert_eq!(evaluate(declarations, "select(1, 2, true || N > 0)"), 2);
}

#[test]
fn an_align_attribute_raises_the_alignment_of_its_struct() {
    let declarations = "struct Inner { @align(64) v: u32 } struct Outer { a: u32, inner: Inner, b: u32 }";
    let ty = type_of(declarations, "Outer");
    let offsets = ["inner.v", "b"].map(|path| ty.member(path).unwrap().0);
    assert_eq!((offsets, ty.min_size()), ([64, 128], 192));
}

#[test]
fn declarations_hide_predeclared_names() {
    assert_eq!(type_of("alias f32 = vec4u;", "f32").min_size(), 16);
    assert_eq!(type_of("alias f32 = vec4u;", "vec2f").min_size(), 8);
    assert_eq!(type_of("struct vec4f { a: u32 }", "vec4f").min_size(), 4);
    assert_eq!(evaluate("alias max = u32; const array = 3;", "max(array < 4) + array"), 4);
}

#[test]
fn template_lists_are_told_from_comparisons_and_shifts() {
    let declarations = "const a = 1; const b = 2; const v: vec2<u32>= vec2<u32>(3, 4);";
    for (ty, size) in [
        ("array<vec2<u32>>", 8),
        ("array<array<u32, a << b>, 2>", 32),
        ("array<u32, (8 >> a)>", 16),
        ("array<u32, select(1, 2, a < b)>", 8),
        ("array<u32, select(1, 2, a < b && b > a)>", 8),
        ("array<u32, u32(array<bool, 2>(a <= b, b >= a)[1]) + v.y,>", 20),
    ] {
        assert_eq!(type_of(declarations, ty).min_size(), size, "{ty}");
    }
}

#[test]
fn expressions_follow_the_rules_of_their_types() {
    let declarations = "struct S { a: array<f32, 2>, z: vec2u } const T: array<f32, 2> = array(1, 2);";
    for (expression, value) in [
        ("u32(T[0] / 2 * 8)", 4),
        ("u32(array(1, 2.0)[0] / 2 * 8)", 4),
        ("u32(S(array(1, 2), vec2()).a[0] / 2 * 8)", 4),
        ("1 / 2 * 8 + 1", 1),
        ("S().z.y + u32(S().a[1]) + 1", 1),
        ("(1 << 40) >> 38", 4),
        ("u32(16777217f)", 16777216),
        ("u32(2049h)", 2048),
        ("u32(.5e+1 + 1. + 0x.8p1 + 0X1P-1 + 50E-2)", 8),
        ("0x1e+2", 32),
        ("0x1f", 31),
        ("u32(0.000000000000000000000000000064e30 + 0.5)", 64),
        ("u32(ceil(log2(1000.0))) + u32(exp2(3.0)) + u32(exp(1.0)) + u32(log(8.0))", 22),
        ("u32(length(vec2(3, 4)) + mix(0, 8, 0.25) + fma(2, 3, 1) + inverseSqrt(0.25))", 16),
        ("bitcast<u32>(1f) >> 23", 127),
        ("u32(mat2x3(vec3(1, 2, 3), vec3(4, 5, 6))[1].z)", 6),
        ("- -3", 3),
    ] {
        assert_eq!(evaluate(declarations, expression), value, "{expression}");
    }
}

#[test]
fn directives_and_unicode_blankspace_are_passed_over() {
    let source = format!(
        "enable f16, subgroups; requires a_b; diagnostic(off, derivative_uniformity);;
        const_assert(1 < 2);\u{85}struct\u{200e}Größe\u{200f}{{ é: f16 }}; // x\u{2029}{}",
        shader_with("", "Größe")
    );
    assert_eq!(reflected(&source).bindings[0].ty.member("é").unwrap().1.min_size(), 2);
}

const OVERRIDES: &str = "const ID = 7; @id(ID) override width: u32 = 8; override height = width / 2;
    override gain = 1.0; override small: f16 = 1; override on = true; override spare: i32;
    @compute @workgroup_size(width, height) fn main() {}";

#[test]
fn overrides_set_the_workgroup_size_and_are_keyed_by_their_id() {
    assert_eq!(reflected(OVERRIDES).workgroup_size, [8, 4, 1]);
    for key in ["width", "7"] {
        let found = with_constants(OVERRIDES, &[("gain", 0.5), (key, 6.0)]).unwrap();
        assert_eq!(found.workgroup_size, [6, 3, 1]);
        assert_eq!(found.constants, [("gain".into(), 0.5), ("7".into(), 6.0)]);
    }
    let found = with_constants(OVERRIDES, &[("height", 2.0)]).unwrap();
    assert_eq!(found.workgroup_size, [8, 2, 1]);
    fails(with_constants(OVERRIDES, &[("width", 0.0)]), Code::Shader, "at least 1");
}

#[test]
fn a_constant_must_match_an_override_and_fit_it() {
    for (key, value, words) in [
        ("wdith", 1.0, r#""width", "height""#),
        ("8", 1.0, "matches no override"),
        ("ID", 1.0, "matches no override"),
        ("width", 1.5, "got 1.5"),
        ("height", -1.0, "a u32"),
        ("spare", 2147483648.0, "an i32"),
        ("gain", f64::NAN, "got NaN"),
        ("gain", f64::NEG_INFINITY, "got -Infinity"),
        ("gain", 1e39, "got 1e39"),
        ("small", 70000.0, "an f16"),
        ("on", 2.0, "a bool"),
    ] {
        fails(with_constants(OVERRIDES, &[(key, value)]), Code::InvalidArgument, words);
    }
    let twice = with_constants(OVERRIDES, &[("width", 2.0), ("7", 2.0)]);
    fails(twice, Code::InvalidArgument, "twice");
}

#[test]
fn an_override_without_a_default_needs_a_value_wherever_it_is_used() {
    for rest in [
        "@compute @workgroup_size(n) fn main() {}",
        "fn f() { _ = n; } @compute @workgroup_size(1) fn main() { f(); }",
        "override m = n * 2; var<workgroup> w: array<u32, m>;
         @compute @workgroup_size(1) fn main() { w[0] = 1; }",
    ] {
        let source = format!("override n: u32; {rest}");
        fails(with_constants(&source, &[]), Code::InvalidArgument, "\"n\" has no default");
        assert!(with_constants(&source, &[("n", 4.0)]).is_ok());
    }
}
