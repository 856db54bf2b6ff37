//! What a dispatch needs to know about a shader: its entry point, workgroup size and bindings.

use alloc::collections::BinaryHeap;
use alloc::rc::Rc;

use super::declarations::{Declaration, Keyword, Module};
use super::evaluator::Evaluator;
use super::fault::{Attempt, Fault, Reason};
use super::handle::Handle;
use super::layout::Type;
use super::listing::Listing;
use super::overrides;
use super::reach::Reach;
use super::sampling::sampled;
use super::source::check_length;
use super::tokens::Span;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// One compute entry point of a shader.
pub struct Reflection {
    pub entry_point: String,
    /// At least 1 on each axis.
    pub workgroup_size: [u32; 3],
    /// The caller's constants, keyed as WebGPU wants them: by `@id` when the override has one.
    pub constants: Vec<(String, f64)>,
    /// The bindings, by group and binding. One that is not used may share its numbers with
    /// another, and is left out if its declaration cannot be evaluated.
    pub bindings: Vec<Binding>,
    /// Whether a texture or a sampler is used.
    pub has_handles: bool,
    /// Each texture with a sampler that it is sampled by, as places among the bindings that are used.
    pub sampled: Vec<[usize; 2]>,
    /// What to compile in place of the source. See `restate.rs`.
    pub restated: Option<String>,
}

/// A variable that the host supplies.
#[derive(Clone)]
pub struct Binding {
    pub name: String,
    pub group: u32,
    pub binding: u32,
    pub kind: BindingKind,
    /// Whether the entry point, or a function that it calls, names the variable.
    pub used: bool,
    /// It means nothing for a handle.
    pub ty: Rc<Type>,
    pub handle: Option<Rc<Handle>>,
    pub(super) declaration: usize,
}

/// How a kernel may use what is bound to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingKind {
    /// `var<uniform>` or `var<immediate>`.
    Uniform,
    /// `var<storage>`, `var<storage, read>`, or a handle that is not written.
    Read,
    /// `var<storage, read_write>`, or a storage texture that is written.
    ReadWrite,
}

impl BindingKind {
    /// The kind as JavaScript spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Read => "read",
            Self::ReadWrite => "read_write",
        }
    }
}

/// Reflects the compute function called `entry`, or the only one. `constants` are the values of
/// overrides, by name or by `@id` in decimal.
pub fn reflect(source: &str, entry: Option<&str>, constants: &[(String, f64)]) -> Result<Reflection> {
    check_length(source)?;
    let report = |fault: Fault| fault.report(source);
    let module = Module::new(source).map_err(report)?;
    let entry = entry_point(&module, entry)?;
    let mut used = Reach::new(&module);
    used.start(Span { start: entry.name_token, end: entry.name_token + 1 });
    let mut reached = Vec::new();
    while let Some(declaration) = used.next() {
        reached.push(declaration);
    }
    let mut evaluator = Evaluator::new(&module);
    let constants = overrides::apply(source, &mut evaluator, &used, constants)?;
    let workgroup_size = workgroup_size(&mut evaluator, entry).map_err(report)?;
    let bindings = bindings(&mut evaluator, &used).map_err(report)?;
    Ok(Reflection {
        constants,
        workgroup_size,
        sampled: sampled(&module, &reached, &bindings),
        has_handles: bindings.iter().any(|binding| binding.used && binding.handle.is_some()),
        bindings,
        entry_point: entry.name.into(),
        restated: evaluator.changes.restate(source),
    })
}

fn entry_point<'a>(module: &'a Module, wanted: Option<&str>) -> Result<&'a Declaration<'a>> {
    let mut names = Listing::default();
    let mut found = None;
    for declaration in &module.declarations {
        let compute = module.tokens.attribute(declaration.attributes, "compute");
        if declaration.keyword == Keyword::Fn && compute.is_some() {
            names.push(declaration.name);
            if wanted.is_none_or(|name| name == declaration.name) {
                found = Some(declaration);
            }
        }
    }
    match (found, wanted) {
        (Some(found), _) if wanted.is_some() || names.count() == 1 => Ok(found),
        (Some(_), _) => bail!(
            InvalidArgument,
            "the shader has several @compute functions: {names}. Choose one with `entryPoint`."
        ),
        (None, Some(name)) => {
            bail!(InvalidArgument, "no @compute function is called \"{name}\"; the shader has {names}")
        }
        (None, None) => bail!(
            Shader,
            "the shader has no @compute function. Mark one with `@compute @workgroup_size(64)`."
        ),
    }
}

/// The arguments of an attribute that must be there.
fn required(evaluator: &Evaluator, declaration: &Declaration, name: &str) -> Attempt<Span> {
    let tokens = evaluator.tokens;
    let arguments = tokens.attribute(declaration.attributes, name);
    let arguments = arguments.filter(|arguments| !arguments.is_empty());
    arguments.ok_or(tokens.fault(declaration.name_token, Reason::Invalid))
}

fn workgroup_size(evaluator: &mut Evaluator, entry: &Declaration) -> Attempt<[u32; 3]> {
    let mut arguments = required(evaluator, entry, "workgroup_size")?;
    let mut size = [1; 3];
    for axis in &mut size {
        if !arguments.is_empty() {
            *axis = evaluator.demand_integer(&mut arguments, 1)?;
        }
    }
    Ok(size)
}

fn bindings(evaluator: &mut Evaluator, used: &Reach) -> Attempt<Vec<Binding>> {
    let mut found = Vec::new();
    // One bit for each of group 0's first numbers.
    let mut taken = 0u64;
    for (index, declaration) in evaluator.module.declarations.iter().enumerate() {
        if declaration.keyword == Keyword::Var {
            let used = used.contains(index);
            match binding(evaluator, declaration, index, used) {
                Ok(Some(binding)) => {
                    if used && binding.group == 0 && binding.binding < u64::BITS {
                        taken |= 1 << binding.binding;
                    }
                    found.push(binding);
                }
                Err(fault) if used => return Err(fault),
                _ => {}
            }
        }
    }
    let free = taken.trailing_ones();
    evaluator.changes.bind_immediates(evaluator.module, free);
    // A heap sorts in a tenth of the code that the standard sorts take.
    let mut order = BinaryHeap::new();
    for (index, binding) in found.iter_mut().enumerate() {
        if binding.binding == IMMEDIATE {
            binding.binding = free;
        }
        order.push((binding.group, binding.binding, index));
    }
    let mut sorted = Vec::new();
    while let Some(binding) = order.pop().and_then(|(.., index)| found.get(index)) {
        sorted.push(binding.clone());
    }
    sorted.reverse();
    Ok(sorted)
}

/// The number of an immediate, until a free one is found for it.
const IMMEDIATE: u32 = u32::MAX;

/// `None` for a variable that the host does not supply.
fn binding(
    evaluator: &mut Evaluator,
    var: &Declaration,
    declaration: usize,
    used: bool,
) -> Attempt<Option<Binding>> {
    let tokens = evaluator.tokens;
    let mut template = var.template;
    let mut next_word = || tokens.item(&mut template).map(|word| tokens.text(word.start));
    let (space, mut handle) = (next_word(), None);
    let kind = match (space, next_word()) {
        (Some("private" | "workgroup"), _) => return Ok(None),
        (Some("uniform" | "immediate"), _) => BindingKind::Uniform,
        (Some("storage"), Some("read_write")) => BindingKind::ReadWrite,
        (Some("storage"), _) => BindingKind::Read,
        (Some(_), _) => return Err(tokens.fault(var.name_token, Reason::AddressSpace)),
        (None, _) => match handle.insert(Rc::new(evaluator.handle(var)?)).access {
            "read-only" => BindingKind::Read,
            _ => BindingKind::ReadWrite,
        },
    };
    let mut place = [0, IMMEDIATE];
    if space != Some("immediate") {
        for (number, name) in place.iter_mut().zip(["group", "binding"]) {
            *number = evaluator.demand_integer(&mut required(evaluator, var, name)?, 0)?;
        }
    }
    let ([group, binding], name) = (place, var.name.into());
    let ty = if handle.is_some() { Type::word() } else { evaluator.demand_type(var.ty)? };
    Ok(Some(Binding { name, group, binding, kind, used, ty, handle, declaration }))
}
