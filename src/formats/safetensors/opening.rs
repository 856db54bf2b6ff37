//! Telling from its first bytes whether a file is safetensors, an index of shards, or a mistake.

use crate::formats::kind::Kind;
use sluice_error::{Result, bail};
use sluice_plan::element::bits_of;

/// The format's limit on a header, and ours on an index of shards.
pub(super) const MOST_HEADER_BYTES: u64 = 100_000_000;
/// The size of the header's length.
pub(super) const LENGTH_BYTES: u64 = 8;

/// Where the header ends, if the file starts with a length within the limit, and is of no other kind.
pub(super) fn header_end(start: &[u8]) -> Option<u64> {
    let (length, header) = start.split_at_checked(LENGTH_BYTES as usize)?;
    // gzip with no date starts with what could be a length.
    let fits = header.trim_ascii_start().starts_with(b"{") || Kind::of(start).is_none();
    (fits && bits_of(length) <= MOST_HEADER_BYTES).then(|| LENGTH_BYTES + bits_of(length))
}

/// Passes a file with no [`header_end`] if it may be an index, and otherwise says what it is.
pub(super) fn check_is_index(start: &[u8]) -> Result<()> {
    match Kind::of(start) {
        Some(Kind::Json) => Ok(()),
        Some(kind) if kind != Kind::Safetensors => Err(kind.mistaken_for("safetensors")),
        _ if start.len() < LENGTH_BYTES as usize => {
            bail!(Format, "truncated: it has only {} bytes.", start.len())
        }
        _ => bail!(
            Format,
            "not safetensors: its first bytes give a header of {} bytes, and the limit is {MOST_HEADER_BYTES}.",
            bits_of(start)
        ),
    }
}
