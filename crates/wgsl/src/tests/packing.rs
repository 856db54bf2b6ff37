//! Values to bytes and back, and paths into types.

use super::generator::Generator;
use super::{fails, type_of};
use crate::{Data, Type, reflect};
use sluice_error::{Code, Result};

fn numbers(values: impl IntoIterator<Item = impl Into<Data>>) -> Data {
    Data::List(values.into_iter().map(Into::into).collect())
}

fn object<const N: usize>(fields: [(&str, Data); N]) -> Data {
    Data::Struct(fields.map(|(name, value)| (name.into(), value)).into())
}

fn pack(ty: &Type, value: &Data) -> Result<Vec<u8>> {
    let mut bytes = vec![0; ty.packed_size(&value, 1 << 24)? as usize];
    ty.pack(&value, &mut bytes)?;
    Ok(bytes)
}

fn words(ty: &Type, value: &Data) -> Vec<u32> {
    let bytes = pack(ty, value).unwrap();
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

const SCENE: &str = "struct Light { color: vec3u, power: u32 }
    struct Scene { dt: f32, lights: array<Light, 2> }
    struct Open { head: vec4u, tail: array<vec2u> }";

#[test]
fn scalars_are_stored_exactly_or_refused() {
    let cases: [(&str, f64, Option<u32>); 20] = [
        ("u32", 4294967295.0, Some(u32::MAX)),
        ("u32", -0.0, Some(0)),
        ("u32", 4294967296.0, None),
        ("u32", -1.0, None),
        ("u32", 1.5, None),
        ("u32", f64::NAN, None),
        ("i32", -2147483648.0, Some(1 << 31)),
        ("i32", 2147483648.0, None),
        ("atomic<i32>", -1.0, Some(u32::MAX)),
        ("f32", -0.0, Some(1 << 31)),
        ("f32", 3.4028235e38, Some(0x7f7f_ffff)),
        ("f32", 3.5e38, None),
        ("f32", f64::INFINITY, Some(0x7f80_0000)),
        ("f32", f64::NAN, Some(0x7fc0_0000)),
        ("f16", -2.0, Some(0xc000)),
        ("f16", 1.0 + 1.0 / 2048.0, Some(0x3c00)),
        ("f16", 1.0 + 1.0 / 2048.0 + f64::EPSILON, Some(0x3c01)),
        ("f16", 65519.0, Some(0x7bff)),
        ("f16", 65520.0, None),
        ("f16", f64::NEG_INFINITY, Some(0xfc00)),
    ];
    for (name, value, expected) in cases {
        let ty = type_of("", name);
        let (mut fast, mut general) = ([0; 4], [0; 4]);
        let result = ty.pack_number(value, &mut fast);
        assert_eq!(result, ty.pack(&&Data::Number(value), &mut general));
        assert_eq!(fast, general);
        assert_eq!(result.ok().map(|()| u32::from_le_bytes(fast)), expected, "{value} as {name}");
    }
    let result = type_of("", "vec2f").pack_number(1.0, &mut [0; 8]);
    fails(result, Code::InvalidArgument, "expected an array of 2 numbers, got 1");
}

#[test]
fn flat_and_nested_lists_get_the_same_padding() {
    let nested = numbers([numbers(1..4), numbers(4..7)]);
    let vectors = type_of("", "array<vec3u, 2>");
    assert_eq!(words(&vectors, &nested), [1, 2, 3, 0, 4, 5, 6, 0]);
    assert_eq!(pack(&vectors, &numbers(1..7)), pack(&vectors, &nested));
    let matrix = type_of("", "mat2x3f");
    let expected = [1., 2., 3., 0., 4., 5., 6., 0.].map(f32::to_bits);
    assert_eq!(words(&matrix, &nested), expected);
    assert_eq!(words(&matrix, &numbers(1..7)), expected);
    let matrices = type_of("", "array<mat2x3f, 2>");
    let mixed = numbers([nested, numbers(7..13)]);
    assert_eq!(words(&matrices, &numbers(1..13)), words(&matrices, &mixed));
    assert_eq!(words(&matrix, &numbers([1, 2, 3, 9, 4, 5, 6, 9])), expected);
    for length in [0, 2, 5, 7, 9] {
        fails(pack(&matrix, &numbers(0..length)), Code::InvalidArgument, "2 columns, or of 6 numbers");
    }
}

#[test]
fn an_error_says_which_member_is_wrong() {
    let ty = type_of(SCENE, "Scene");
    let light = |color, key| object([(key, 1.into()), ("color", color)]);
    let scene = |second| {
        let lights = numbers([light(numbers(0..3), "power"), second]);
        object([("dt", 0.5.into()), ("lights", lights)])
    };
    assert!(pack(&ty, &scene(light(numbers(0..3), "power"))).is_ok());
    let extra = object([("color", numbers(0..3)), ("power", 1.into()), ("size", 1.into())]);
    for (second, message) in [
        (light(numbers([0, 0, -1]), "power"), r#"member "lights[1].color.z": expected a u32"#),
        (light(numbers(0..4), "power"), r#"member "lights[1].color": expected an array of 3"#),
        (light(numbers(0..3), "powr"), r#"member "lights[1]": there is no "powr""#),
        (extra, r#"member "lights[1]": there is no "size""#),
        (object([("color", numbers(0..3))]), r#"member "lights[1]": "power" is missing"#),
        (3.into(), r#"member "lights[1]": expected an object with "color", "power", got 3"#),
    ] {
        fails(pack(&ty, &scene(second)), Code::InvalidArgument, message);
    }
}

#[test]
fn a_runtime_array_takes_its_length_from_the_value() {
    let ty = type_of(SCENE, "Open");
    let open = |tail| object([("head", numbers(1..5)), ("tail", tail)]);
    assert_eq!((ty.is_sized(), ty.min_size()), (false, 32));
    assert_eq!(words(&ty, &open(numbers(5..11))), [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    assert_eq!(words(&ty, &open(numbers(0..0))), [1, 2, 3, 4, 0, 0, 0, 0]);
    fails(pack(&ty, &open(numbers(0..5))), Code::InvalidArgument, "multiple of 2");
    fails(pack(&ty, &1.into()), Code::InvalidArgument, "expected an object");
    fails(ty.packed_size(&&open(numbers(0..6)), 39), Code::Limit, "40 bytes; the limit is 39");
    fails(ty.pack(&&open(numbers(0..6)), &mut [0; 39]), Code::OutOfRange, "longer");
    let huge = type_of("", "array<array<u32, 0x20000000>>");
    let value = numbers(vec![numbers(0..1); 3]);
    fails(huge.packed_size(&&value, u32::MAX), Code::Limit, "6442450944");
}

#[test]
fn a_path_leads_to_an_offset_and_a_type() {
    let ty = type_of(SCENE, "Scene");
    for (path, expected) in [
        ("", (0, 48)),
        ("dt", (0, 4)),
        ("lights[1]", (32, 16)),
        ("lights[1].color.g", (36, 4)),
        ("lights[0].color[2]", (24, 4)),
    ] {
        let (offset, part) = ty.member(path).unwrap();
        assert_eq!((offset, part.min_size()), expected, "{path}");
    }
    fails(ty.member("td"), Code::InvalidArgument, r#"the members are "dt", "lights""#);
    fails(ty.member("lights[0].color.w"), Code::InvalidArgument, r#""x", "y", "z""#);
    fails(ty.member("lights[2]"), Code::OutOfRange, "index 2");
    for path in [".dt", "dt.", "dt[0]", "lights[", "lights[]", "lights[-1]", "lights[0]power"] {
        fails(ty.member(path), Code::InvalidArgument, path);
    }
    let open = type_of(SCENE, "Open");
    assert_eq!(open.member("tail[10].y").unwrap().0, 100);
    fails(open.member("tail[99999999999]"), Code::OutOfRange, "past");
}

#[test]
fn unpacking_and_packing_again_gives_the_same_bytes() {
    let mut rng = fastrand::Rng::with_seed(1);
    for seed in 0..100 {
        let source = Generator::new(seed).shader();
        for binding in reflect(&source, Some("first"), &[]).unwrap().bindings {
            let ty = binding.ty;
            if ty.is_sized() {
                let mut bytes = vec![0; ty.min_size() as usize];
                ty.for_each_scalar(&mut |offset| {
                    let scalar = ty.member(&ty.path_at(offset)).unwrap().1;
                    let out = &mut bytes[offset as usize..];
                    scalar.pack_number(rng.u16(1..2000).into(), out).unwrap();
                });
                assert_eq!(pack(&ty, &ty.unpack(&bytes)), Ok(bytes));
            }
        }
    }
}
