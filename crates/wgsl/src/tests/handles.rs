//! Textures, samplers, immediates and untyped buffers, against naga where it knows them.

use fastrand::Rng;
use naga::{ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner};

use super::oracle::compile;
use super::robustness::mangle;
use super::{MAIN, fails, reflected, type_of};
use crate::{BindingKind, Handle, HandleKind, Reflection, reflect};
use sluice_error::Code;

fn every_type() -> Vec<String> {
    let mut types = Vec::from(["sampler", "sampler_comparison", "texture_external"].map(String::from));
    for dimension in ["1d", "2d", "2d_array", "cube", "cube_array", "3d", "multisampled_2d"] {
        types.extend(["f32", "i32", "u32", "Word"].map(|scalar| format!("texture_{dimension}<{scalar}>")));
        if !matches!(dimension, "1d" | "3d") {
            types.push(format!("texture_depth_{dimension}"));
        }
    }
    for dimension in ["1d", "2d", "2d_array", "3d"] {
        for format in ["rgba8unorm", "r32uint", "rgba16float"] {
            let access = ["read", "write", "read_write,"];
            types.extend(access.map(|access| format!("texture_storage_{dimension}< {format} , {access}>")));
        }
    }
    types
}

fn as_naga_sees(inner: &TypeInner, name: &str) -> Handle {
    let plain = Handle {
        kind: HandleKind::Sampler,
        name: name.into(),
        dimension: "2d",
        texel: String::new(),
        access: "read-only",
        multisampled: false,
    };
    let (dim, arrayed, class) = match *inner {
        TypeInner::Image { dim, arrayed, class } => (dim, arrayed, class),
        TypeInner::Sampler { comparison: true } => return Handle { texel: "comparison".into(), ..plain },
        _ => return plain,
    };
    let dimension = match (dim, arrayed) {
        (ImageDimension::D1, _) => "1d",
        (ImageDimension::D2, false) => "2d",
        (ImageDimension::D2, true) => "2d-array",
        (ImageDimension::D3, _) => "3d",
        (ImageDimension::Cube, false) => "cube",
        (ImageDimension::Cube, true) => "cube-array",
    };
    let plain = Handle { kind: HandleKind::Texture, dimension, texel: "float".into(), ..plain };
    match class {
        ImageClass::Sampled { kind: ScalarKind::Float, multi } => Handle { multisampled: multi, ..plain },
        ImageClass::Sampled { kind, multi } => {
            Handle { texel: format!("{kind:?}").to_lowercase(), multisampled: multi, ..plain }
        }
        ImageClass::Depth { multi } => Handle { texel: "depth".into(), multisampled: multi, ..plain },
        ImageClass::External => Handle { kind: HandleKind::ExternalTexture, ..plain },
        ImageClass::Storage { format, access } => Handle {
            kind: HandleKind::StorageTexture,
            texel: format!("{format:?}").to_lowercase(),
            access: match (access.contains(StorageAccess::LOAD), access.contains(StorageAccess::STORE)) {
                (true, true) => "read-write",
                (true, false) => "read-only",
                _ => "write-only",
            },
            ..plain
        },
    }
}

#[test]
fn every_texture_and_sampler_type_agrees_with_naga_also_through_aliases() {
    for ty in every_type() {
        for written in [&*ty, "Outer"] {
            let source = format!(
                "alias Word = u32; alias Inner = {ty}; alias Outer = Inner;
                @group(1) @binding(3) var it: {written}; {MAIN} {{ _ = it; }}"
            );
            let module = compile(&source).unwrap().0;
            let theirs = &module.types[module.global_variables.iter().next().unwrap().1.ty].inner;
            let ours = reflected(&source).bindings.remove(0);
            let expected = as_naga_sees(theirs, ty.split('<').next().unwrap());
            assert_eq!((ours.group, ours.binding, ours.used), (1, 3, true));
            assert_eq!(ours.kind == BindingKind::ReadWrite, expected.access != "read-only", "{ty}");
            assert_eq!(ours.handle.as_deref(), Some(&expected), "{ty}");
        }
    }
}

/// Functions that sample their parameters and the globals, and hand both on. Parameters may hide globals.
fn sampling_shader(rng: &mut Rng) -> String {
    let mut source = String::new();
    for at in 0..4 {
        source += &format!("@group(0) @binding({at}) var t{at}: texture_2d<f32>;\n");
        source += &format!("@group(1) @binding({at}) var s{at}: sampler;\n");
    }
    for function in 0..5 {
        let (texture, sampler) = (["t", "t0"][rng.usize(..2)], ["s", "s1"][rng.usize(..2)]);
        let is_entry = function == 4;
        source += &match is_entry {
            true => "@compute @workgroup_size(1) fn main() { let uv = vec2f();".into(),
            false => format!("fn f{function}({sampler}: sampler, uv: vec2f, {texture}: texture_2d<f32>) {{"),
        };
        for _ in 0..rng.usize(1..4) {
            let mut pick = |own: &str, kind| match !is_entry && rng.bool() {
                true => own.to_owned(),
                false => format!("{kind}{}", rng.usize(..4)),
            };
            let (t, s) = (pick(texture, 't'), pick(sampler, 's'));
            source += &match rng.usize(..if function > 0 { 7 } else { 3 }) {
                0 => format!("_ = textureSampleLevel({t}, ({s}), uv, 0.0);"),
                1 => format!("_ = textureGather(1, {t}, {s}, uv,);"),
                2 => format!("_ = textureLoad({t}, vec2u(), 0);"),
                _ => format!("f{}({s}, uv * 2, {t});", rng.usize(..function)),
            };
        }
        source += "}\n";
    }
    source
}

fn named_pairs(found: &Reflection) -> Vec<[&str; 2]> {
    let used: Vec<_> = found.bindings.iter().filter(|binding| binding.used).collect();
    let mut pairs: Vec<_> = found.sampled.iter().map(|pair| pair.map(|at| &*used[at].name)).collect();
    pairs.sort();
    pairs
}

#[test]
fn the_pairs_of_textures_and_samplers_are_those_of_naga_and_more_only_where_a_function_is_called_twice() {
    let (mut rng, mut count) = (Rng::with_seed(1), 0);
    for _ in 0..300 {
        let source = sampling_shader(&mut rng);
        let (module, info) = compile(&source).unwrap();
        let name = |global: naga::Handle<_>| module.global_variables[global].name.as_deref().unwrap();
        let keys = info.get_entry_point(0).sampling_set.iter();
        let mut theirs: Vec<_> = keys.map(|key| [name(key.image), name(key.sampler)]).collect();
        theirs.sort();
        let found = reflected(&source);
        let ours = named_pairs(&found);
        assert!(theirs.iter().all(|pair| ours.contains(pair)), "{source}");
        if (0..4).all(|function| source.matches(&format!("f{function}(")).count() <= 2) {
            assert_eq!(ours, theirs, "{source}");
            count += theirs.len();
        }
    }
    assert!(count > 40, "{count}");
}

#[test]
fn a_let_renames_a_texture_or_a_sampler() {
    let source = format!(
        "@group(0) @binding(0) var a: texture_2d<f32>; @group(0) @binding(1) var b: texture_2d<f32>;
        @group(0) @binding(2) var s: sampler;
        {MAIN} {{ _ = a; let a: texture_2d<f32> = b; let near = (s); _ = textureSampleLevel(a, near, vec2f(), 0); }}"
    );
    assert_eq!(named_pairs(&reflected(&source)), [["b", "s"]]);
}

#[test]
fn mangled_shaders_with_textures_never_panic() {
    let (mut rng, mut accepted) = (Rng::with_seed(2), 0);
    for ty in every_type() {
        let more = format!("@group(2) @binding(0) var it: {ty}; var<immediate> n: u32;");
        let source = sampling_shader(&mut rng).replace("main() {", "main() { _ = it; _ = n;") + &more;
        for _ in 0..40 {
            accepted += usize::from(reflect(&mangle(&source, &mut rng), None, &[]).is_ok());
        }
    }
    assert!(accepted > 500, "{accepted}");
}

#[test]
fn an_immediate_becomes_a_uniform_at_a_free_number() {
    let source = format!(
        "struct Push {{ a: vec3f, immediate: u32 }}
        var<immediate> push: Push; var< immediate > other: f32;
        @group(0) @binding(0) var<storage, read_write> out: u32; @group(0) @binding(2) var<uniform> two: u32;
        {MAIN} {{ out = push.immediate + two; }}"
    );
    let found = reflected(&source);
    let used = found.bindings.iter().filter(|binding| binding.used);
    let used: Vec<_> = used.map(|it| (&*it.name, it.binding, it.kind, it.ty.min_size())).collect();
    let (written, uniform) = (BindingKind::ReadWrite, BindingKind::Uniform);
    assert_eq!(used, [("out", 0, written, 4), ("push", 1, uniform, 16), ("two", 2, uniform, 4)]);
    let module = compile(&found.restated.unwrap()).unwrap().0;
    let push = module.global_variables.iter().next().unwrap().1;
    assert_eq!((push.space, push.binding.unwrap().binding), (naga::AddressSpace::Uniform, 1));
}

#[test]
fn an_untyped_buffer_is_words() {
    assert_eq!(type_of("const N = 12;", "buffer<N * 2>").min_size(), 24);
    let open = type_of("alias Raw = buffer;", "Raw");
    assert_eq!((open.min_size(), open.is_sized()), (0, false));
    assert_eq!(open.unpack(&[1, 0, 0, 0, 2, 0, 0, 0, 3]), [1, 2].into());
}

#[test]
fn a_handle_of_an_unknown_type_is_refused_only_when_it_is_used() {
    let shader =
        |body| format!("@group(0) @binding(0) var all: binding_array<sampler, 4>; {MAIN} {{ {body} }}");
    assert!(reflected(&shader("")).bindings.is_empty());
    fails(reflect(&shader("_ = all[0];"), None, &[]), Code::Unsupported, "\"all\"");
}
