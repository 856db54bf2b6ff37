//! Cuts source text into words, numbers and punctuation, dropping blankspace and comments.

/// A binary operator. `Subtract` also stands for negation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    OrElse,
    AndThen,
    Or,
    Xor,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// What a token is. `Paren`, `Bracket`, `Brace` and `Template` open; `Close` ends any of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    Paren,
    Bracket,
    Brace,
    Template,
    Close,
    At,
    Dot,
    Comma,
    Colon,
    Semicolon,
    Assign,
    Not,
    Operator(Operator),
    Other,
}

/// A position in the source, from which tokens are read one at a time.
pub(super) struct Scanner<'a> {
    rest: &'a str,
    length: usize,
}

/// One token, with its offset in bytes.
pub(super) struct Lexeme<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

pub(super) fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    is_line_break(c) || matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}')
}

/// Outside comments, valid WGSL has non-ASCII text only in names and blankspace, so no Unicode
/// tables are needed.
fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !(c.is_ascii() || is_blank(c))
}

/// The length in bytes of the longest prefix whose characters all pass.
#[inline(never)]
pub(super) fn prefix(text: &str, passes: fn(char) -> bool) -> usize {
    text.chars().take_while(|&c| passes(c)).map(char::len_utf8).sum()
}

/// Splits at a byte offset. An offset that is no boundary gives everything to the first part.
#[inline(never)]
pub(super) fn split(text: &str, offset: usize) -> (&str, &str) {
    text.split_at_checked(offset).unwrap_or((text, ""))
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { rest: source, length: source.len() }
    }

    /// The next token. While `in_template`, a `>` closes the list, whatever follows it.
    pub fn next(&mut self, in_template: bool) -> Option<Lexeme<'a>> {
        loop {
            self.take(prefix(self.rest, is_blank));
            match self.rest.as_bytes() {
                [] => return None,
                [b'/', b'/', ..] => self.take(prefix(self.rest, |c| !is_line_break(c))),
                bytes @ [b'/', b'*', ..] => self.take(block_comment(bytes)),
                _ => break,
            };
        }
        let offset = self.length - self.rest.len();
        let (kind, length) = match self.rest.as_bytes() {
            bytes @ ([b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => (Kind::Number, number(bytes)),
            [b'>', ..] if in_template => (Kind::Close, 1),
            bytes => match prefix(self.rest, is_in_word) {
                0 => punctuation(bytes),
                length => (Kind::Word, length),
            },
        };
        let text = self.take(length);
        Some(Lexeme { kind, text, offset })
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = split(self.rest, length);
        self.rest = rest;
        taken
    }
}

fn block_comment(bytes: &[u8]) -> usize {
    let mut depth = 1_usize;
    let mut length = 2;
    while depth > 0 {
        match bytes.get(length..) {
            Some([b'/', b'*', ..]) => (depth, length) = (depth + 1, length + 2),
            Some([b'*', b'/', ..]) => (depth, length) = (depth - 1, length + 2),
            Some([_, ..]) => length += 1,
            _ => break,
        }
    }
    length
}

fn number(bytes: &[u8]) -> usize {
    let exponent = match bytes {
        [b'0', b'x' | b'X', ..] => b'p',
        _ => b'e',
    };
    let mut after_exponent = false;
    let belongs = |byte: &&u8| {
        let is_sign = after_exponent && matches!(byte, b'+' | b'-');
        after_exponent = byte.to_ascii_lowercase() == exponent;
        is_sign || byte.is_ascii_alphanumeric() || **byte == b'.'
    };
    bytes.iter().take_while(belongs).count()
}

fn punctuation(bytes: &[u8]) -> (Kind, usize) {
    use Operator::*;
    let (operator, length) = match bytes {
        [b'|', b'|', ..] => (OrElse, 2),
        [b'&', b'&', ..] => (AndThen, 2),
        [b'=', b'=', ..] => (Equal, 2),
        [b'!', b'=', ..] => (NotEqual, 2),
        [b'<', b'=', ..] => (LessEqual, 2),
        [b'>', b'=', ..] => (GreaterEqual, 2),
        [b'<', b'<', ..] => (ShiftLeft, 2),
        [b'>', b'>', ..] => (ShiftRight, 2),
        [b'|', ..] => (Or, 1),
        [b'^', ..] => (Xor, 1),
        [b'&', ..] => (And, 1),
        [b'<', ..] => (Less, 1),
        [b'>', ..] => (Greater, 1),
        [b'+', ..] => (Add, 1),
        [b'-', ..] => (Subtract, 1),
        [b'*', ..] => (Multiply, 1),
        [b'/', ..] => (Divide, 1),
        [b'%', ..] => (Remainder, 1),
        _ => {
            let kind = match bytes.first() {
                Some(b'(') => Kind::Paren,
                Some(b'[') => Kind::Bracket,
                Some(b'{') => Kind::Brace,
                Some(b')' | b']' | b'}') => Kind::Close,
                Some(b'@') => Kind::At,
                Some(b'.') => Kind::Dot,
                Some(b',') => Kind::Comma,
                Some(b':') => Kind::Colon,
                Some(b';') => Kind::Semicolon,
                Some(b'=') => Kind::Assign,
                Some(b'!' | b'~') => Kind::Not,
                _ => Kind::Other,
            };
            return (kind, 1);
        }
    };
    (Kind::Operator(operator), length)
}
