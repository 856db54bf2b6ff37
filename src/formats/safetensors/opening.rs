//! Telling from its first bytes whether a file is safetensors, an index of shards, or a mistake.

use sluice_error::{Result, bail};
use sluice_plan::element::bits_of;

/// The largest header, and the largest index of shards. A tensor takes about 100 bytes of either.
pub(super) const MOST_HEADER_BYTES: u64 = 16 << 20;
/// The size of the header's length.
pub(super) const LENGTH_BYTES: u64 = 8;
/// Enough of a text file to see what it is, past any indentation.
pub(super) const TELLING_BYTES: u64 = 64;

/// Where the header ends, if the file starts with a length within the limit. Text never does.
pub(super) fn header_end(start: &[u8]) -> Option<u64> {
    let length = bits_of(start.get(..LENGTH_BYTES as usize)?);
    (length <= MOST_HEADER_BYTES).then(|| LENGTH_BYTES + length)
}

/// Passes a file with no [`header_end`] if it may be an index, and otherwise says what it is.
pub(super) fn check_is_index(start: &[u8]) -> Result<()> {
    let text = start.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(start).trim_ascii_start();
    let what = match text.first().filter(|_| !start.contains(&0)) {
        Some(b'{') => return Ok(()),
        Some(b'<') => "an HTML page. Check the URL, and whether it needs a login",
        _ if text.starts_with(b"version http") => "a Git LFS pointer. Fetch the file that it points to",
        _ if start.len() < LENGTH_BYTES as usize => {
            bail!(Format, "truncated: it has only {} bytes.", start.len())
        }
        _ => bail!(
            Format,
            "not safetensors: its first bytes give a header of {} bytes, and the limit is {MOST_HEADER_BYTES}.",
            bits_of(start)
        ),
    };
    bail!(Format, "not safetensors, but {what}.")
}
