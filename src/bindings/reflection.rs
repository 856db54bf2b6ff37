//! What a shader declares, as JS objects.

use js_sys::{Array, Map};
use wasm_bindgen::JsValue;

use crate::runtime::device::sys;
use sluice_wgsl::{Binding, HandleKind, Outline, Type};

/// A `BindingInfo` for each.
pub(super) fn describe(bindings: &[Binding]) -> Array {
    let (all, seen) = (Array::new(), Map::new());
    for Binding { name, group, binding, kind, ty, handle, .. } in bindings {
        let (kind, ty) = match handle.as_deref() {
            None => (kind.as_str(), of_type(ty, &seen)),
            Some(handle) => {
                let kind =
                    ["texture", "storage_texture", "external_texture", "sampler"][handle.kind as usize];
                let parts = [
                    ("kind", kind.into()),
                    ("name", (&handle.name).into()),
                    ("dimension", handle.dimension.into()),
                    (
                        if handle.kind == HandleKind::Texture { "sampleType" } else { "format" },
                        (&handle.texel).into(),
                    ),
                    ("access", handle.access.into()),
                ];
                (kind, sys::object(&parts[..[4, 5, 2, 2][handle.kind as usize]]))
            }
        };
        all.push(&sys::object(&[
            ("name", name.into()),
            ("group", (*group).into()),
            ("binding", (*binding).into()),
            ("kind", kind.into()),
            ("type", ty),
        ]));
    }
    all
}

/// A type that is named twice is one object, since a short source can describe a vast tree.
fn of_type(ty: &Type, seen: &Map) -> JsValue {
    let key = JsValue::from(core::ptr::from_ref(ty).addr() as u32);
    let known = seen.get(&key);
    if !known.is_undefined() {
        return known;
    }
    let Outline { kind, name, align, list } = ty.outline();
    let info = sys::object(&[("kind", kind.into()), ("size", ty.min_size().into()), ("align", align.into())]);
    if let Some((element, stride, count)) = list {
        sys::set(&info, "element", &of_type(element, seen));
        sys::set(&info, "stride", &stride.into());
        sys::set(&info, "count", &count.into());
    } else {
        sys::set(&info, "name", &name.into());
    }
    let members = Array::new();
    while let Some((name, offset, ty)) = ty.field(members.length() as usize) {
        members.push(&sys::object(&[
            ("name", name.into()),
            ("offset", offset.into()),
            ("type", of_type(ty, seen)),
        ]));
        sys::set(&info, "members", &members);
    }
    seen.set(&key, &info);
    info
}
