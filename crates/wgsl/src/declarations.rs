//! Finds the module-scope declarations and their parts, without reading what the parts mean.

use sluice_base::FxHashMap;
use sluice_base::prelude::*;

use super::fault::{Attempt, Reason};
use super::scanner::Kind;
use super::tokens::{Span, Tokens};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    Alias,
    Const,
    Fn,
    Override,
    Struct,
    Var,
}

/// One declaration. A part that it lacks is an empty span.
pub(super) struct Declaration<'a> {
    pub keyword: Keyword,
    pub name: &'a str,
    pub name_token: usize,
    pub whole: Span,
    pub attributes: Span,
    /// A variable's address space and access mode.
    pub template: Span,
    pub ty: Span,
    /// What follows `=`, or what the braces hold.
    pub body: Span,
}

/// Indices by scope and name. Every table has this one type, so the wasm holds one hash map.
#[derive(Default)]
pub(super) struct Names<'a>(FxHashMap<(usize, &'a str), usize>);

impl<'a> Names<'a> {
    /// False if the name was there already.
    #[inline(never)]
    pub fn insert(&mut self, scope: usize, name: &'a str, index: usize) -> bool {
        self.0.insert((scope, name), index).is_none()
    }

    #[inline(never)]
    pub fn get(&self, scope: usize, name: &str) -> Option<usize> {
        self.0.get(&(scope, name)).copied()
    }
}

pub(super) struct Module<'a> {
    pub tokens: Tokens<'a>,
    pub declarations: Vec<Declaration<'a>>,
    names: Names<'a>,
}

impl<'a> Module<'a> {
    pub fn new(source: &'a str) -> Attempt<Self> {
        let tokens = Tokens::new(source)?;
        let mut declarations = Vec::new();
        let mut names = Names::default();
        let mut rest = tokens.all();
        while !rest.is_empty() {
            if tokens.take(&mut rest, Kind::Semicolon).is_none()
                && let Some(declaration) = read(&tokens, &mut rest)?
            {
                if !names.insert(0, declaration.name, declarations.len()) {
                    return Err(tokens.fault(declaration.name_token, Reason::Invalid));
                }
                declarations.push(declaration);
            }
        }
        Ok(Self { tokens, declarations, names })
    }

    /// The index of the declaration with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.get(0, name)
    }
}

/// Reads a declaration, or passes over a directive or an assertion.
fn read<'a>(tokens: &Tokens<'a>, rest: &mut Span) -> Attempt<Option<Declaration<'a>>> {
    let start = rest.start;
    let attributes = tokens.attributes(rest);
    let invalid = tokens.fault(rest.start, Reason::Invalid);
    let keyword = match tokens.word(rest)? {
        "alias" => Keyword::Alias,
        "const" => Keyword::Const,
        "fn" => Keyword::Fn,
        "override" => Keyword::Override,
        "struct" => Keyword::Struct,
        "var" => Keyword::Var,
        "const_assert" | "diagnostic" | "enable" | "requires" => {
            tokens.before(rest, Kind::Semicolon);
            return Ok(None);
        }
        _ => return Err(invalid),
    };
    let template = tokens.take(rest, Kind::Template).unwrap_or_default();
    let name_token = rest.start;
    let name = tokens.word(rest)?;
    let (ty, body) = if matches!(keyword, Keyword::Fn | Keyword::Struct) {
        tokens.before(rest, Kind::Brace);
        let body = tokens.take(rest, Kind::Brace).ok_or(invalid)?;
        (Span::default(), body)
    } else {
        let mut tail = tokens.before(rest, Kind::Semicolon);
        tokens.take(&mut tail, Kind::Colon);
        let ty = tokens.before(&mut tail, Kind::Assign);
        tokens.take(&mut tail, Kind::Assign);
        (ty, tail)
    };
    let end = rest.start;
    Ok(Some(Declaration {
        keyword,
        name,
        name_token,
        whole: Span { start, end },
        attributes,
        template,
        ty,
        body,
    }))
}
