//! Reflection against naga, on generated shaders.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, ArraySize, Handle, Module, StorageAccess, TypeInner};

use super::generator::{CONSTANTS, Generator};
use super::reflected;
use crate::{BindingKind, prepare, reflect};

pub(super) fn compile(source: &str) -> Result<(Module, ModuleInfo), String> {
    let module = naga::front::wgsl::parse_str(source).map_err(|e| e.emit_to_string(source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    Ok((module, info.map_err(|e| e.emit_to_string(source))?))
}

/// The path and offset of every scalar in a type, by naga's layout.
fn scalars(module: &Module, ty: Handle<naga::Type>, path: &str, at: u32) -> Vec<(String, u32)> {
    let dot = if path.is_empty() { "" } else { "." };
    let vector = |path: &str, at: u32, rows: u32, width: u8| -> Vec<_> {
        let dot = if path.is_empty() { "" } else { "." };
        let lane = |(row, name)| (format!("{path}{dot}{name}"), at + row * u32::from(width));
        (0..rows).zip("xyzw".chars()).map(lane).collect()
    };
    match module.types[ty].inner {
        TypeInner::Vector { size, scalar } => vector(path, at, size as u32, scalar.width),
        TypeInner::Matrix { columns, rows, scalar } => {
            let stride = module.types[ty].inner.size(module.to_ctx()) / columns as u32;
            let column = |i| vector(&format!("{path}[{i}]"), at + i * stride, rows as u32, scalar.width);
            (0..columns as u32).flat_map(column).collect()
        }
        TypeInner::Array { base, size, stride } => {
            let count = match size {
                ArraySize::Constant(count) => count.get(),
                _ => 1,
            };
            let element = |i| scalars(module, base, &format!("{path}[{i}]"), at + i * stride);
            (0..count).flat_map(element).collect()
        }
        TypeInner::Struct { ref members, .. } => {
            let member = |member: &naga::StructMember| {
                let path = format!("{path}{dot}{}", member.name.as_ref().unwrap());
                scalars(module, member.ty, &path, at + member.offset)
            };
            members.iter().flat_map(member).collect()
        }
        _ => vec![(path.into(), at)],
    }
}

#[test]
fn bindings_layouts_and_workgroup_sizes_agree_with_naga() {
    let (mut used, mut unused) = (0, 0);
    for seed in 0..300 {
        let source = Generator::new(seed).shader();
        let parsed = naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{seed}: {error}"));
        let restated = reflect(&source, Some(&parsed.entry_points[0].name), &[]).unwrap().restated;
        let (module, info) =
            compile(restated.as_ref().unwrap_or(&source)).unwrap_or_else(|error| panic!("{seed}: {error}"));
        assert_eq!(prepare(&source), Ok(source.as_str()));
        for (index, entry) in module.entry_points.iter().enumerate() {
            let ours = reflect(&source, Some(&entry.name), &[]);
            let ours = ours.unwrap_or_else(|error| panic!("{error}\n{source}"));
            assert_eq!(ours.workgroup_size, entry.workgroup_size, "{source}");
            let mut variables: Vec<_> = module.global_variables.iter().collect();
            variables.sort_by_key(|(_, variable)| variable.binding);
            assert_eq!(ours.bindings.len(), variables.len(), "{source}");
            for (ours, (handle, theirs)) in ours.bindings.iter().zip(variables) {
                let context = format!("{} in {} of\n{source}", ours.name, entry.name);
                let slot = theirs.binding.unwrap();
                let kind = match theirs.space {
                    AddressSpace::Uniform => BindingKind::Uniform,
                    AddressSpace::Storage { access: StorageAccess::LOAD } => BindingKind::Read,
                    _ => BindingKind::ReadWrite,
                };
                let is_used = !info.get_entry_point(index)[handle].is_empty();
                let size = module.types[theirs.ty].inner.size(module.to_ctx());
                assert_eq!(Some(&ours.name), theirs.name.as_ref(), "{context}");
                assert_eq!(
                    (ours.group, ours.binding, ours.kind, ours.used, ours.ty.min_size()),
                    (slot.group, slot.binding, kind, is_used, size),
                    "{context}"
                );
                *(if is_used { &mut used } else { &mut unused }) += 1;
                if index == 0 {
                    let mut found = Vec::new();
                    ours.ty.for_each_scalar(&mut |at| found.push((ours.ty.path_at(at), at)));
                    assert_eq!(found, scalars(&module, theirs.ty, "", 0), "{context}");
                    for (path, at) in found {
                        assert_eq!(ours.ty.member(&path).unwrap().0, at, "{path}: {context}");
                    }
                }
            }
        }
    }
    assert!(used > 500 && unused > 500, "{used} used, {unused} unused");
}

#[test]
fn naga_misplaces_a_nested_struct_unless_it_is_restated() {
    let source = "struct Outer { a: u32, @size(256) é: array<Middle, 1>, b: u32 }
        struct Middle { c: u32, inner: Inner }
        struct Inner { @align(64) v: u32 }
        @group(0) @binding(0) var<storage> p: Outer;
        @compute @workgroup_size(1) fn main() { _ = p.b; }";
    let offsets = |source: &str| {
        let module = compile(source).unwrap().0;
        let ty = module.global_variables.iter().next().unwrap().1.ty;
        scalars(&module, ty, "", 0).into_iter().map(|(_, at)| at).collect::<Vec<_>>()
    };
    assert_ne!(offsets(source), [0, 64, 128, 320]);
    assert_eq!(offsets(&reflected(source).restated.unwrap()), [0, 64, 128, 320]);
    assert_eq!(reflected(&source.replace("p: Outer", "p: Inner")).restated, None);
}

#[test]
fn constant_expressions_agree_with_naga() {
    let mut compared = 0;
    for seed in 0..2000 {
        let mut generator = Generator::new(seed);
        let ty = ["u32", "i32", "f32", "bool"][seed as usize % 4];
        let expression = generator.expression(ty, 3);
        let word = match ty {
            "f32" => format!("u32(i32({expression} * 64))"),
            _ => format!("u32({expression})"),
        };
        let source = format!(
            "{CONSTANTS} const W = {word};
            @compute @workgroup_size((W >> 16) + 1, (W & 0xffff) + 1) fn main() {{}}"
        );
        // Some expressions overflow or divide by zero, which makes the shader invalid.
        if let Ok(module) = naga::front::wgsl::parse_str(&source) {
            let expected = module.entry_points[0].workgroup_size;
            assert_eq!(reflected(&source).workgroup_size, expected, "{word}");
            compared += 1;
        }
    }
    assert!(compared > 1500, "only {compared} expressions were valid");
}
