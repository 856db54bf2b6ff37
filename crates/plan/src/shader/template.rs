//! The templates in which our kernels are written: WGSL with variables, conditions and unrolling.
//!
//! `$NAME` (capitals) and `$i` (one small letter) are variables. On lines of their own,
//! `#if NAME`, `#else`, `#for i NAME` and `#end` keep or repeat what they enclose. A variable is
//! false if it is unset or 0; a count may also be a number.

use sluice_base::prelude::*;

/// Later ones hide earlier ones.
pub(super) type Variables = Vec<(&'static str, String)>;

/// A WGSL file as it ships: see [`strip`](crate::shader::strip).
#[macro_export]
macro_rules! wgsl {
    ($path:literal) => {{
        const TEXT: &[u8] = include_bytes!($path);
        const LENGTH: usize = $crate::shader::strip::<0>(TEXT).1;
        const STRIPPED: &str = match core::str::from_utf8(&$crate::shader::strip::<LENGTH>(TEXT).0) {
            Ok(text) => text,
            Err(_) => panic!("a kernel is not UTF-8"),
        };
        STRIPPED
    }};
}
pub(crate) use wgsl;

/// The first `N` bytes of `text` without comments, blank lines and needless spaces, and how many there are.
pub const fn strip<const N: usize>(text: &[u8]) -> ([u8; N], usize) {
    let (mut kept, mut length, mut at) = ([0; N], 0, 0);
    let (mut last, mut in_comment) = (b'\n', false);
    while at < text.len() {
        let (byte, next) = (text[at], if at + 1 < text.len() { text[at + 1] } else { b'\n' });
        in_comment = byte != b'\n' && (in_comment || (byte == b'/' && next == b'/'));
        let is_needed = match byte {
            b' ' => would_join(last, next),
            b'\n' => last != b'\n',
            _ => byte != b'\r',
        };
        if is_needed && !in_comment {
            if length < N {
                kept[length] = byte;
            }
            (length, last) = (length + 1, byte);
        }
        at += 1;
    }
    (kept, length)
}

/// Whether two characters, side by side, could be parts of one word or of one operator.
const fn would_join(left: u8, right: u8) -> bool {
    const fn is_in_word(byte: u8) -> bool {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
    }
    const fn is_operator(byte: u8) -> bool {
        matches!(byte, b'+' | b'-' | b'*' | b'/' | b'&' | b'|' | b'<' | b'>' | b'=')
    }
    (is_in_word(left) && is_in_word(right)) || (is_operator(left) && is_operator(right))
}

pub(super) fn value<'a>(variables: &'a Variables, name: &'a str) -> Option<&'a str> {
    variables.iter().rev().find(|(known, _)| *known == name).map(|(_, value)| &**value)
}

pub(super) fn expand(template: &'static str, variables: &mut Variables, out: &mut String) {
    expand_lines(&template.split('\n').collect::<Vec<_>>(), variables, out);
}

fn expand_lines(mut lines: &[&'static str], variables: &mut Variables, out: &mut String) {
    while let [line, rest @ ..] = lines {
        lines = rest;
        let mut words = line.split(' ');
        let (directive @ ("#if" | "#for"), Some(name)) = (words.next().unwrap_or(""), words.next()) else {
            substitute(line, variables, out);
            out.push('\n');
            continue;
        };
        let (otherwise, end) = block_ends(rest);
        lines = rest.get(end + 1..).unwrap_or(&[]);
        if directive == "#if" {
            let holds = value(variables, name).is_some_and(|value| value != "0");
            expand_lines(
                if holds { &rest[..otherwise] } else { &rest[end.min(otherwise + 1)..end] },
                variables,
                out,
            );
            continue;
        }
        let count = words.next().unwrap_or("");
        let digits = value(variables, count).unwrap_or(count).bytes();
        for index in 0..digits.fold(0u32, |count, digit| count * 10 + u32::from(digit & 15)) {
            variables.push((name, index.to_string()));
            expand_lines(&rest[..end], variables, out);
            variables.pop();
        }
    }
}

/// The places of a block's `#else`, or else its `#end`, and of its `#end`.
fn block_ends(lines: &[&str]) -> (usize, usize) {
    let (mut depth, mut otherwise) = (0, None);
    for (at, line) in lines.iter().enumerate() {
        match *line {
            "#end" if depth == 0 => return (otherwise.unwrap_or(at), at),
            "#end" => depth -= 1,
            "#else" if depth == 0 => otherwise = Some(at),
            "#else" => {}
            _ => depth += u32::from(line.starts_with('#')),
        }
    }
    (lines.len(), lines.len())
}

/// An unknown variable stays as it is, and so fails to compile.
pub(super) fn substitute(line: &str, variables: &Variables, out: &mut String) {
    let mut pieces = line.split('$');
    out.push_str(pieces.next().unwrap_or(""));
    for piece in pieces {
        let length = piece.bytes().take_while(u8::is_ascii_uppercase).count().max(1);
        let (name, rest) = piece.split_at_checked(length).unwrap_or(("", piece));
        out.push_str(value(variables, name).unwrap_or("$"));
        out.push_str(rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_nest_and_variables_end_at_the_first_other_character() {
        let template =
            "#for i N\n#if i\n$X_$i$i\n#else\n#for j 2\nfirst$j\n#end\n#end\n#end\n#if NONE\nno\n#end";
        let mut out = String::new();
        expand(template, &mut vec![("N", "3".into()), ("X", "a".into())], &mut out);
        assert_eq!(out, "first0\nfirst1\na_11\na_22\n");
    }

    #[test]
    fn stripping_keeps_code_its_line_ends_and_the_spaces_that_part_tokens() {
        let (kept, length) = strip::<64>(b"// one\n\n  let  a: v<T> = b - -c / *$D $e;// two\r\n  #if A\n");
        assert_eq!(&kept[..length], b"let a:v<T> =b- -c/ *$D $e;\n#if A\n");
    }
}
