//! The source as text: what is accepted, which extensions it enables, and errors that point into it.

use super::MAX_SOURCE_BYTES;
use super::scanner::{Kind, Scanner, is_line_break, prefix, split};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail, error};

/// How SPIR-V's magic number looks once its bytes or words have been turned into a string.
const SPIRV_MAGIC: [&str; 5] = ["\x03\x02#\x07", "\x07#\x02\x03", "0x07230203", "3,2,35,7", "119734787"];

/// How many characters of a long line are shown on each side of the caret.
const WINDOW: usize = 60;

/// Strips a byte order mark, and refuses source that is too long or in another language.
pub fn prepare(source: &str) -> Result<&str> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    check_length(source)?;
    if SPIRV_MAGIC.iter().any(|magic| source.starts_with(magic)) {
        return Err(foreign("SPIR-V"));
    }
    // A WGSL declaration starts with one of a few keywords, so looking only there refuses nothing
    // valid, whatever its names and comments say.
    let mut scanner = Scanner::new(source);
    let mut depth = 0_usize;
    let mut starts_declaration = true;
    while let Some(lexeme) = scanner.next(false) {
        if starts_declaration && let Some(language) = language_of(lexeme.text) {
            return Err(located_at(source, lexeme.offset, &foreign(language)));
        }
        starts_declaration = match lexeme.text.as_bytes() {
            b"{" => {
                depth += 1;
                false
            }
            b"}" => {
                depth = depth.saturating_sub(1);
                depth == 0
            }
            b";" => depth == 0,
            b"[" => starts_declaration,
            _ => false,
        };
    }
    Ok(source)
}

pub(super) fn check_length(source: &str) -> Result<()> {
    let length = source.len();
    if length > MAX_SOURCE_BYTES {
        bail!(
            Limit,
            "the source is {length} bytes long; the limit is {MAX_SOURCE_BYTES}. Move large tables \
             into a buffer."
        );
    }
    Ok(())
}

fn language_of(first_word: &str) -> Option<&'static str> {
    const SPIRV: &str = "SPIR OpCapability";
    const C_LIKE: &str = "layout precision uniform void float int uint shared cbuffer groupshared \
        numthreads StructuredBuffer RWStructuredBuffer RWByteAddressBuffer RWTexture2D kernel using";
    if first_word == "#" {
        Some("GLSL, HLSL, Metal or input for a preprocessor")
    } else if is_among(first_word, SPIRV) {
        Some("SPIR-V")
    } else {
        is_among(first_word, C_LIKE).then_some("GLSL, HLSL or Metal")
    }
}

/// Whether `word` is in a space-separated list.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    let mut words = list.as_bytes().split(|&byte| byte == b' ');
    words.any(|other| other == word.as_bytes())
}

fn foreign(language: &str) -> Error {
    error!(Shader, "this looks like {language}, but WebGPU takes only WGSL. Translate it to WGSL first.")
}

/// The names in `enable` directives.
pub fn enables(source: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut scanner = Scanner::new(source);
    while let Some(directive) = scanner.next(false)
        && is_among(directive.text, "enable requires diagnostic")
    {
        while let Some(lexeme) = scanner.next(false)
            && lexeme.kind != Kind::Semicolon
        {
            if directive.text == "enable" && lexeme.kind == Kind::Word {
                names.push(lexeme.text);
            }
        }
    }
    names
}

/// A shader error that quotes its line. As in `GPUCompilationMessage`, both numbers count from 1,
/// columns are UTF-16 code units, and line 0 means that the error has no place.
pub fn located(source: &str, line: u32, column: u32, message: &str) -> Error {
    let error = error!(Shader, "{message}");
    if line == 0 {
        return error;
    }
    let mut rest = source;
    for _ in 1..line {
        let Some(next) = first_line(rest).1 else {
            rest = "";
            break;
        };
        rest = next;
    }
    quote(first_line(rest).0, line, column.max(1), &error)
}

/// `error`, quoting the line that holds a byte offset.
pub(super) fn located_at(source: &str, offset: usize, error: &Error) -> Error {
    let mut before = split(source, offset).0;
    let mut line = 1;
    while let Some(next) = first_line(before).1 {
        before = next;
        line += 1;
    }
    let column = before.chars().map(char::len_utf16).sum::<usize>() + 1;
    let text = first_line(split(source, offset.saturating_sub(before.len())).1).0;
    quote(text, line, column as u32, error)
}

/// The first line, and what follows its line break if it has one.
fn first_line(text: &str) -> (&str, Option<&str>) {
    let (line, rest) = split(text, prefix(text, |c| !is_line_break(c)));
    let line_break = match rest.as_bytes() {
        [b'\r', b'\n', ..] => Some(2),
        _ => rest.chars().next().map(char::len_utf8),
    };
    (line, line_break.map(|length| split(rest, length).1))
}

fn quote(text: &str, line: u32, column: u32, error: &Error) -> Error {
    let mut units = 0;
    let is_before_caret = |c: &char| {
        units += c.len_utf16();
        units < column as usize
    };
    let caret = text.chars().take_while(is_before_caret).count();
    let first = caret.saturating_sub(WINDOW);
    let (mut shown, mut indent) = (String::new(), String::new());
    for (index, c) in text.chars().enumerate().take(first + 2 * WINDOW + 1) {
        if index < first {
            continue;
        }
        let is_cut = (index == first && first > 0) || index == first + 2 * WINDOW;
        shown.push(if is_cut { '…' } else { c });
        if index < caret {
            // A tab under a tab keeps the caret in place at any tab width.
            indent.push(if c == '\t' && !is_cut { c } else { ' ' });
        }
    }
    let message = error.message();
    Error::new(error.code(), format_args!("line {line}, column {column}: {message}\n{shown}\n{indent}^"))
        .at(line, column)
}
