//! Making a load ready for a file, from its header.

use super::header::arrange;
use super::json;
use super::opening::{LENGTH_BYTES, MOST_HEADER_BYTES, check_is_index, header_end};
use crate::formats::kind::TELLING_BYTES;
use crate::formats::router::{about, check_size};
use crate::formats::{Head, Load, Opening};
use crate::runtime::device::sys::Thrown;
use sluice_base::prelude::*;

pub(crate) fn open(load: &mut Load, head: &Head<'_>) -> Thrown<Opening> {
    let (bytes, length) = (&head.bytes, head.bytes.len());
    let start = bytes.slice(0, length.min(TELLING_BYTES)).to_vec()?;
    let Some(data_start) = header_end(&start) else {
        check_is_index(&start)?;
        let wanted = MOST_HEADER_BYTES + 1;
        return Ok(if head.asked < wanted {
            Opening::Longer(wanted)
        } else {
            Opening::Index(json::index(bytes)?)
        });
    };
    if head.asked < data_start {
        return Ok(Opening::Longer(data_start));
    }
    check_size(length.min(data_start), data_start)?;
    let (header, mut listed) =
        (json::parse(&bytes.slice(LENGTH_BYTES, data_start - LENGTH_BYTES))?, Vec::new());
    for name in json::tensor_names(&header) {
        listed.push(json::entry(&header, &name, head.wants(&name)?)?);
    }
    let entries = arrange(&listed)?;
    let data = entries.last().map_or(0, |last| last.end);
    check_size(head.size.unwrap_or(data_start + data), data_start + data)?;
    for entry in entries.iter().filter(|entry| entry.wanted) {
        load.add(&entry.name, &entry.shape, entry.element, data_start + entry.start)
            .map_err(|error| about(&entry.name, &error))?;
    }
    let end = load.begin_file(entries.last().is_none_or(|last| last.wanted).then_some(data_start + data))?;
    Ok(Opening::Ready { end, data, later: 0 })
}
