//! Matches the caller's constants to the shader's overrides, and checks them.

use super::declarations::{Declaration, Keyword, Names};
use super::evaluator::Evaluator;
use super::fault::Attempt;
use super::listing::Listing;
use super::number::describe;
use super::reach::Reach;
use super::tokens::Span;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// Hands `constants` to the evaluator, and returns them keyed as WebGPU wants them.
pub(super) fn apply(
    source: &str,
    evaluator: &mut Evaluator,
    used: &Reach,
    constants: &[(String, f64)],
) -> Result<Vec<(String, f64)>> {
    let mut keys = Names::default();
    for (position, (key, _)) in constants.iter().enumerate() {
        if !keys.insert(0, key, position) {
            bail!(InvalidArgument, "constant \"{key}\" is given twice");
        }
    }
    let mut matches: Vec<Option<(&Declaration, String)>> = Vec::new();
    matches.resize_with(constants.len(), || None);
    let mut names = Listing::default();
    let mut missing = None;
    for (index, declaration) in evaluator.module.declarations.iter().enumerate() {
        if declaration.keyword != Keyword::Override {
            continue;
        }
        let name = declaration.name;
        names.push(name);
        let key = key(evaluator, declaration);
        let by_key = key.as_ref().ok().and_then(|key| keys.get(0, key));
        let by_name = keys.get(0, name);
        let Some(position) = by_name.or(by_key) else {
            if declaration.body.is_empty() && used.contains(index) {
                missing = missing.or(Some(name));
            }
            continue;
        };
        if by_key.is_some_and(|other| other != position) {
            bail!(InvalidArgument, "constant \"{name}\" is given twice");
        }
        let key = key.map_err(|fault| fault.report(source))?;
        if let (Some(slot), Some(given)) = (matches.get_mut(position), constants.get(position)) {
            *slot = Some((declaration, key));
            evaluator.give(index, given.1);
        }
    }
    let mut keyed = Vec::new();
    for (matched, (given, value)) in matches.iter_mut().zip(constants) {
        let Some((declaration, key)) = matched else {
            bail!(InvalidArgument, "constant \"{given}\" matches no override; the shader has {names}");
        };
        check(evaluator, declaration, *value)?;
        keyed.push((core::mem::take(key), *value));
    }
    if let Some(name) = missing {
        bail!(InvalidArgument, "override \"{name}\" has no default. Give it a value in `constants`.");
    }
    Ok(keyed)
}

/// The override's `@id` if it has one, or else its name.
fn key(evaluator: &mut Evaluator, declaration: &Declaration) -> Attempt<String> {
    Ok(match evaluator.tokens.attribute(declaration.attributes, "id") {
        Some(mut arguments) => format!("{}", evaluator.demand_integer(&mut arguments, 0)?),
        None => declaration.name.into(),
    })
}

fn check(evaluator: &mut Evaluator, declaration: &Declaration, value: f64) -> Result<()> {
    let start = declaration.name_token;
    let end = start + 1;
    let scalar = if declaration.ty.is_empty() {
        // If the default is beyond us then so is the type, and the browser does the checking.
        let constant = evaluator.demand_constant(Span { start, end });
        constant.ok().and_then(|constant| constant.scalar())
    } else {
        let ty = evaluator.demand_type(declaration.ty);
        ty.ok().and_then(|ty| Some(ty.flat?.0))
    };
    let expected = match scalar {
        Some(scalar) if scalar.encode(value).is_none() => scalar.expectation(),
        _ if !value.is_finite() => "a finite number",
        _ => return Ok(()),
    };
    let (name, value) = (declaration.name, describe(value));
    bail!(InvalidArgument, "constant \"{name}\": expected {expected}, got {value}")
}
