//! Lists of WebGPU's words, kept as one string, which is smaller to download than an array of them.

use sluice_error::{Result, bail};

/// The word at `place` in a list with spaces between its words.
#[inline(never)]
pub(crate) fn word_at(words: &str, place: u32) -> Option<&str> {
    let word = words.as_bytes().split(|byte| *byte == b' ').nth(place as usize)?;
    // SAFETY: UTF-8 that is cut at spaces is still UTF-8.
    Some(unsafe { core::str::from_utf8_unchecked(word) })
}

#[inline(never)]
pub(crate) fn place_in(words: &str, word: &str) -> Option<u32> {
    words
        .as_bytes()
        .split(|byte| *byte == b' ')
        .position(|other| other == word.as_bytes())
        .map(|at| at as u32)
}

/// The place among `words` of the value of the option `name`, if it is given.
pub(crate) fn choice(name: &str, given: Option<&str>, words: &str) -> Result<Option<u32>> {
    let Some(given) = given else { return Ok(None) };
    match place_in(words, given) {
        None => bail!(InvalidArgument, "{name} cannot be \"{given}\". It is one of: {words}."),
        place => Ok(place),
    }
}
