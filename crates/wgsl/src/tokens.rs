//! The token list, with brackets and template lists paired, and spans that walk over it.

use super::MAX_NESTING;
use super::fault::{Attempt, Fault, Reason};
use super::scanner::{Kind, Operator, Scanner};
use sluice_base::prelude::*;

struct Token {
    kind: Kind,
    start: u32,
    end: u32,
    /// The token that closes this one; itself if it opens nothing.
    last: u32,
}

/// A run of tokens. Reading from it moves its start.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub fn contains(self, index: usize) -> bool {
        self.start <= index && index < self.end
    }
}

/// Every token of a source. Pairing lets a reader step over a bracketed group at once, which keeps
/// the splitting of nested lists linear.
pub(super) struct Tokens<'a> {
    source: &'a str,
    list: Vec<Token>,
}

impl<'a> Tokens<'a> {
    /// Template lists are told from comparisons as in the specification's "template list
    /// discovery": a `<` after a word is a candidate until a token that no list can hold.
    pub fn new(source: &'a str) -> Attempt<Self> {
        const CANDIDATE: Kind = Kind::Operator(Operator::Less);
        let mut scanner = Scanner::new(source);
        let mut list: Vec<Token> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        let mut depth = 0;
        let in_template = |list: &[Token], open: &[usize]| {
            let innermost = open.last().and_then(|&index| list.get(index));
            innermost.is_some_and(|token| token.kind == CANDIDATE)
        };
        while let Some(lexeme) = scanner.next(in_template(&list, &open)) {
            let (index, kind, offset) = (list.len(), lexeme.kind, lexeme.offset);
            let fault = |reason| Fault { offset, reason };
            let drops_candidates = match kind {
                Kind::Close => lexeme.text != ">",
                Kind::Brace | Kind::Colon | Kind::Semicolon | Kind::Assign => true,
                Kind::Operator(Operator::AndThen | Operator::OrElse) => true,
                _ => false,
            };
            while drops_candidates && in_template(&list, &open) {
                open.pop();
            }
            match kind {
                Kind::Paren | Kind::Bracket | Kind::Brace => {
                    open.push(index);
                    depth += 1;
                    if depth > MAX_NESTING {
                        return Err(fault(Reason::TooDeep));
                    }
                }
                CANDIDATE if list.last().is_some_and(|last| last.kind == Kind::Word) => {
                    open.push(index);
                }
                Kind::Close => {
                    let opener = open.pop().and_then(|index| list.get_mut(index));
                    let opener = opener.ok_or(fault(Reason::Invalid))?;
                    opener.last = index as u32;
                    match opener.kind {
                        CANDIDATE => opener.kind = Kind::Template,
                        _ => depth -= 1,
                    }
                }
                _ => {}
            }
            list.push(Token {
                kind,
                start: offset as u32,
                end: (offset + lexeme.text.len()) as u32,
                last: index as u32,
            });
        }
        let tokens = Self { source, list };
        match open.last() {
            Some(&unclosed) => Err(tokens.fault(unclosed, Reason::Invalid)),
            None => Ok(tokens),
        }
    }

    pub fn all(&self) -> Span {
        Span { start: 0, end: self.list.len() }
    }

    pub fn kind(&self, index: usize) -> Kind {
        self.list.get(index).map_or(Kind::Other, |token| token.kind)
    }

    pub fn text(&self, index: usize) -> &'a str {
        let token = self.list.get(index);
        let text = token.and_then(|t| self.source.get(t.start as usize..t.end as usize));
        text.unwrap_or("")
    }

    /// The token that closes the one at `index`; `index` itself if that opens nothing.
    pub fn last(&self, index: usize) -> usize {
        self.list.get(index).map_or(index, |t| t.last as usize)
    }

    /// Where the token starts in the source, in bytes.
    pub fn offset(&self, index: usize) -> usize {
        self.list.get(index).map_or(self.source.len(), |token| token.start as usize)
    }

    pub fn fault(&self, index: usize, reason: Reason) -> Fault {
        Fault { offset: self.offset(index), reason }
    }

    /// Reads a token or a whole group, if it is of this kind, and gives what lies inside it.
    pub fn take(&self, span: &mut Span, kind: Kind) -> Option<Span> {
        if span.is_empty() || self.kind(span.start) != kind {
            return None;
        }
        let (start, end) = (span.start + 1, self.last(span.start));
        span.start = end + 1;
        Some(Span { start, end })
    }

    /// Reads a word, which must be there.
    pub fn word(&self, span: &mut Span) -> Attempt<&'a str> {
        let index = span.start;
        match self.take(span, Kind::Word) {
            Some(_) => Ok(self.text(index)),
            None => Err(self.fault(index, Reason::Invalid)),
        }
    }

    /// Reads up to the first `kind` outside any group, or to the end, and leaves that token unread.
    pub fn before(&self, span: &mut Span, kind: Kind) -> Span {
        let start = span.start;
        while !span.is_empty() && self.kind(span.start) != kind {
            span.start = self.last(span.start) + 1;
        }
        let end = span.start;
        Span { start, end }
    }

    /// Reads the next item of a comma-separated list, which may end in a comma.
    pub fn item(&self, list: &mut Span) -> Option<Span> {
        if list.is_empty() {
            return None;
        }
        let item = self.before(list, Kind::Comma);
        self.take(list, Kind::Comma);
        Some(item)
    }

    /// Reads any attributes.
    pub fn attributes(&self, span: &mut Span) -> Span {
        let start = span.start;
        while self.next_attribute(span).is_some() {}
        let end = span.start;
        Span { start, end }
    }

    /// The arguments of the attribute called `name`, if it is among `attributes`.
    pub fn attribute(&self, mut attributes: Span, name: &str) -> Option<Span> {
        loop {
            let (found, arguments) = self.next_attribute(&mut attributes)?;
            if found == name {
                return Some(arguments);
            }
        }
    }

    fn next_attribute(&self, span: &mut Span) -> Option<(&'a str, Span)> {
        self.take(span, Kind::At)?;
        let name = self.word(span).ok()?;
        Some((name, self.take(span, Kind::Paren).unwrap_or_default()))
    }
}
