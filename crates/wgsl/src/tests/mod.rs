//! Tests of reflection and packing through the module's own interface, and what they share.

mod generator;
mod handles;
mod oracle;
mod packing;
mod reflecting;
mod robustness;
mod text;

use std::rc::Rc;

use super::{Reflection, Type, reflect};
use sluice_error::{Code, Error, Result};

const MAIN: &str = "@compute @workgroup_size(1) fn main()";

#[track_caller]
fn reflected(source: &str) -> Reflection {
    reflect(source, None, &[]).unwrap_or_else(|error| panic!("{error}"))
}

/// A shader whose entry point uses one storage variable of type `ty`.
fn shader_with(declarations: &str, ty: &str) -> String {
    format!("{declarations}\n@group(0) @binding(0) var<storage> it: {ty};\n{MAIN} {{ _ = &it; }}")
}

#[track_caller]
fn type_of(declarations: &str, ty: &str) -> Rc<Type> {
    let source = shader_with(declarations, ty);
    reflected(&source).bindings.remove(0).ty
}

/// Checks that `result` is an error with this code, whose message holds `words`.
#[track_caller]
fn fails<T>(result: Result<T>, code: Code, words: &str) -> Error {
    let Err(error) = result else {
        panic!("expected an error with {words:?}");
    };
    assert_eq!(error.code(), code, "{error}");
    assert!(error.message().contains(words), "{error}");
    error
}
