//! Follows names from declaration to declaration, minding the scopes that hide them.

use super::declarations::{Keyword, Module};
use super::scanner::Kind;
use super::source::is_among;
use super::tokens::Span;
use sluice_base::prelude::*;

#[derive(Clone, Copy, Default)]
struct Mark {
    reached: bool,
    /// Where a parameter or a local of the same name hides the declaration.
    hidden: Span,
}

enum Step {
    Enter(usize),
    Leave(usize),
}

/// The declarations reached so far. The search keeps its own stack, so a chain of any length is safe.
pub(super) struct Reach<'a> {
    module: &'a Module<'a>,
    marks: Vec<Mark>,
    steps: Vec<Step>,
}

impl<'a> Reach<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        Self { module, marks: vec![Mark::default(); module.declarations.len()], steps: Vec::new() }
    }

    pub fn contains(&self, declaration: usize) -> bool {
        self.marks.get(declaration).is_some_and(|mark| mark.reached)
    }

    /// Starts a search at the names in a module-scope type or expression.
    pub fn start(&mut self, span: Span) {
        self.scan(span, Span::default());
    }

    /// The next declaration that no search has given yet. Each comes after all that it refers to,
    /// unless they form a cycle.
    pub fn next(&mut self) -> Option<usize> {
        loop {
            let index = match self.steps.pop()? {
                Step::Enter(index) => index,
                Step::Leave(index) => return Some(index),
            };
            if !core::mem::replace(&mut self.marks.get_mut(index)?.reached, true) {
                self.steps.push(Step::Leave(index));
                let declaration = self.module.declarations.get(index)?;
                let statements = match declaration.keyword {
                    Keyword::Fn => declaration.body,
                    _ => Span::default(),
                };
                self.scan(declaration.whole, statements);
            }
        }
    }

    /// Queues each declaration that `rest` refers to. `statements` is a function's body within it.
    fn scan(&mut self, mut rest: Span, statements: Span) {
        let tokens = &self.module.tokens;
        let mut scope_ends: Vec<usize> = Vec::new();
        // A local comes into scope at the end of its statement: `let x = x;` reads the global.
        let mut local = None;
        while !rest.is_empty() {
            let index = rest.start;
            rest.start += 1;
            while scope_ends.last().is_some_and(|&end| end < index) {
                scope_ends.pop();
            }
            match tokens.kind(index) {
                Kind::Dot => rest.start += 1,
                Kind::At => {
                    // The arguments of these are fixed words, which no declaration can hide.
                    let name = tokens.word(&mut rest).unwrap_or("");
                    if is_among(name, "builtin interpolate diagnostic") {
                        tokens.take(&mut rest, Kind::Paren);
                    }
                }
                Kind::Brace => scope_ends.push(tokens.last(index)),
                Kind::Semicolon => {
                    if let (Some(name), Some(&end)) = (local.take(), scope_ends.last()) {
                        self.hide(name, Span { start: index, end });
                    }
                }
                Kind::Word => match (tokens.text(index), statements.contains(index)) {
                    ("let" | "var" | "const", true) => {
                        tokens.take(&mut rest, Kind::Template);
                        local = tokens.word(&mut rest).ok();
                    }
                    ("for", true) => {
                        let mut ahead = rest;
                        tokens.take(&mut ahead, Kind::Paren);
                        tokens.attributes(&mut ahead);
                        scope_ends.push(tokens.last(ahead.start));
                    }
                    (name, false) if tokens.kind(index + 1) == Kind::Colon => {
                        self.hide(name, statements);
                    }
                    (name, _) => self.refer(name, index),
                },
                _ => {}
            }
        }
    }

    fn hide(&mut self, name: &str, scope: Span) {
        let found = self.module.find(name);
        // A scope that hides the name already encloses this one, and so outlasts it.
        if let Some(mark) = found.and_then(|index| self.marks.get_mut(index))
            && !mark.hidden.contains(scope.start)
        {
            mark.hidden = scope;
        }
    }

    fn refer(&mut self, name: &str, token: usize) {
        if let Some(index) = self.module.find(name)
            && let Some(mark) = self.marks.get(index)
            && !mark.reached
            && !mark.hidden.contains(token)
        {
            self.steps.push(Step::Enter(index));
        }
    }
}
