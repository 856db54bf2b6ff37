//! Source in other languages, directives, and errors that point at a place.

use super::{MAIN, fails};
use crate::{Data, Value, enables, located, prepare, reflect};
use sluice_error::Code;

#[test]
fn a_byte_order_mark_is_stripped() {
    assert_eq!(prepare("\u{feff}fn f() {}"), Ok("fn f() {}"));
}

#[test]
fn other_languages_are_refused_by_name() {
    for (source, language) in [
        ("\x03\x02#\x07\0\0\x01\0", "SPIR-V"),
        ("3,2,35,7,0,0,1,0", "SPIR-V"),
        ("; SPIR-V\n; Version: 1.0", "SPIR-V"),
        ("  OpCapability Shader", "SPIR-V"),
        ("// blur\n#version 450\nvoid main() {}", "GLSL"),
        ("layout(local_size_x = 64) in;", "GLSL"),
        ("const int N = 4; void main() {}", "GLSL"),
        ("struct P { float x; }; RWStructuredBuffer<P> data;", "HLSL"),
        ("[numthreads(8, 8, 1)] void main() {}", "HLSL"),
        ("kernel void add(device float* a [[buffer(0)]]) {}", "Metal"),
    ] {
        let error = fails(prepare(source), Code::Shader, language);
        assert!(error.message().contains("only WGSL"));
    }
}

#[test]
fn wgsl_that_mentions_other_languages_is_accepted() {
    let source = "// #version 450\n/* ; layout(x) */ ; alias float = f32; struct void { int: float }
        var<uniform> kernel: void; fn numthreads() { var int = 1; int = 2; {} int++; }";
    assert_eq!(prepare(source), Ok(source));
}

#[test]
fn enables_are_read_from_directives_only() {
    let source = "// enable a;\nrequires b; enable f16, /* c */ subgroups,; diagnostic(off, d);
        enable clip_distances; fn f() {}";
    assert_eq!(enables(source), ["f16", "subgroups", "clip_distances"]);
    assert!(enables("enable").is_empty());
}

#[test]
fn an_error_quotes_its_line_after_any_kind_of_line_break() {
    for line_break in ["\n", "\r\n", "\r", "\x0b", "\x0c", "\u{85}", "\u{2028}", "\u{2029}"] {
        let source = ["one", "", "\t𝐱 = oops;", "four"].join(line_break);
        let error = located(&source, 3, 7, "bad");
        assert_eq!(error.message(), "line 3, column 7: bad\n\t𝐱 = oops;\n\t    ^");
        assert_eq!((error.code(), error.position()), (Code::Shader, Some((3, 7))));
    }
}

#[test]
fn our_own_errors_count_lines_and_columns_as_the_browser_does() {
    let source = format!("{MAIN} {{ _ = 𝐱; }}\r\n\r\n@group(0) @binding(0) var<uniform> 𝐱: f33;");
    let error = fails(reflect(&source, None, &[]), Code::Shader, "\"f33\"");
    assert_eq!(error.position(), Some((3, 40)));
}

#[test]
fn a_long_line_is_shown_around_the_caret() {
    let source = format!("{}X{}", "é".repeat(5000), "b".repeat(5000));
    let error = located(&source, 1, 5001, "bad");
    let lines: Vec<_> = error.message().lines().collect();
    assert!(lines[1].starts_with('…') && lines[1].ends_with('…') && lines[1].len() < 300);
    assert_eq!(lines[1].chars().nth(lines[2].len() - 1), Some('X'));
}

#[test]
fn a_place_outside_the_source_still_gives_the_message() {
    assert_eq!(located("a", 0, 0, "bad").message(), "bad");
    assert!(located("a", u32::MAX, u32::MAX, "bad").message().contains("bad"));
}

#[test]
fn numbers_are_described_as_people_write_them() {
    for (value, text) in [
        (0.0, "0"),
        (-4294967296.0, "-4294967296"),
        (0.1, "0.1"),
        (-12.05, "-12.05"),
        (0.00025, "0.00025"),
        (3.5e38, "3.5e38"),
        (1e300, "1e300"),
        (1e-9, "1e-9"),
        (1.0 + f64::EPSILON, "nearly 1"),
        (1.0 - f64::EPSILON, "nearly 1"),
    ] {
        assert_eq!((&Data::Number(value)).shown(), text);
    }
}
