//! The runtime's subsystems import one way, and only `device` names wgpu. It reads the source.
#![cfg(not(target_arch = "wasm32"))]

use std::fs;
use std::path::Path;

/// Each folder or file of `src/runtime` may use only those before it.
const LAYERS: [&str; 23] = [
    "range",
    "stats",
    "device",
    "access",
    "memory",
    "timeline",
    "buffers",
    "pipeline",
    "profile",
    "queue",
    "recording",
    "tuner",
    "gpu",
    "buffer",
    "dispatch",
    "transfer",
    "texture",
    "kernel",
    "sequence",
    "rehearsal",
    "canvas",
    "front",
    "context",
];

/// The names that follow `prefix` in `code`. One is empty where a group follows.
fn names_after<'a>(code: &'a str, prefix: &str) -> impl Iterator<Item = &'a str> {
    let name = |rest: &'a str| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    code.split(prefix).skip(1).map(name)
}

/// What breaks the rules in the file at `path`, which starts from `src/runtime`. `front` is the text of
/// front.rs, whose methods could be called from below with no import.
fn faults(path: &str, text: &str, front: &str) -> Vec<String> {
    let layer = path.split(['/', '.']).next().unwrap();
    let Some(rank) = LAYERS.iter().position(|name| *name == layer) else {
        return vec![format!("{path} is in no layer")];
    };
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    let code: String = lines.map(|line| line.split("//").next().unwrap().trim().to_owned() + "\n").collect();
    let code = code.replace("\n.", ".").replace("gpu()", "gpu");
    let mut faults = Vec::new();
    let mut forbid = |broken: bool, what: &str| faults.extend(broken.then(|| format!("{path} {what}")));

    for name in names_after(&code, "crate::runtime::") {
        forbid(!LAYERS[..=rank].contains(&name), &format!("uses runtime::{name}"));
    }
    for name in names_after(&code, "crate::") {
        forbid(name != "runtime", &format!("uses crate::{name}"));
    }
    let is_root = !path.contains('/') || path.ends_with("/mod.rs");
    forbid(code.contains(if is_root { "super::" } else { "super::super::" }), "leaves its layer by `super`");
    forbid(layer != "device" && code.contains("wgpu::"), "names wgpu");
    forbid(!matches!(layer, "gpu" | "front") && code.contains("impl Gpu "), "adds methods to Gpu");
    if !matches!(layer, "front" | "context") {
        for name in names_after(front, "pub fn ") {
            forbid(code.contains(&format!("gpu.{name}(")), &format!("calls front's {name}"));
        }
    }
    faults
}

fn sources(folder: &Path, prefix: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().to_str().unwrap());
        if entry.path().is_dir() {
            found.extend(sources(&entry.path(), &format!("{name}/")));
        } else if name.ends_with(".rs") && name != "mod.rs" {
            found.push((name, fs::read_to_string(entry.path()).unwrap()));
        }
    }
    found
}

#[test]
fn the_runtime_imports_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/runtime");
    let (files, front) = (sources(&root, ""), fs::read_to_string(root.join("front.rs")).unwrap());
    for layer in LAYERS {
        assert!(files.iter().any(|(path, _)| path.split(['/', '.']).next() == Some(layer)), "no {layer}");
    }
    let found: Vec<_> = files.iter().flat_map(|(path, text)| faults(path, text, &front)).collect();
    assert_eq!(found, [""; 0]);
}

#[test]
fn each_way_round_the_layers_is_found() {
    let count = |path, text| faults(path, text, "pub fn zeros()").len();
    assert_eq!(count("queue/a.rs", "use crate::runtime::buffers::Heap;\nuse super::B; // wgpu::Device"), 0);
    for (path, text) in [
        ("buffers/a.rs", "use crate::runtime::queue::Queue;"),
        ("buffers/a.rs", "use crate::runtime::{queue::Queue};"),
        ("buffers/a.rs", "use crate::runtime::Buffer;"),
        ("buffers/a.rs", "use crate::Buffer;"),
        ("buffers/a.rs", "use super::super::queue::Queue;"),
        ("buffers/mod.rs", "use super::queue::Queue;"),
        ("buffer.rs", "use super::kernel::Kernel;"),
        ("buffer.rs", "self.gpu()\n    .zeros(4)"),
        ("queue/a.rs", "struct A(wgpu::Buffer);"),
        ("kernel/a.rs", "impl Gpu {}"),
        ("new.rs", ""),
    ] {
        assert_eq!(count(path, text), 1, "{path}: {text}");
    }
}
