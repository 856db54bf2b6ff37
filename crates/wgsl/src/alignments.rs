//! Restating the alignment of nested structs, for naga.
//!
//! An `@align` raises the alignment of its struct. naga, which compiles for Firefox and Deno, forgets that
//! once the struct is nested, and reads from the wrong place with no error. An `@align` on the outer member
//! means nothing new by the specification, and naga obeys it. This file can go when the test
//! `naga_misplaces_a_nested_struct_unless_it_is_restated` fails for every naga that browsers still ship.

use alloc::collections::BinaryHeap;

use super::scanner::split;
use sluice_base::prelude::*;

/// The members to restate: `(!offset, alignment, 0)`, so that the first in the source is on top. The heap of
/// reflection's bindings has the same type, and so the same code.
#[derive(Default)]
pub(super) struct Alignments(BinaryHeap<(u32, u32, usize)>);

impl Alignments {
    /// Notes a member whose name is at this offset of the source.
    pub fn add(&mut self, offset: usize, align: u32) {
        self.0.push((!(offset as u32), align, 0));
    }

    /// The source with the attributes put in, if it needs any. Its lines keep their numbers.
    pub fn restate(mut self, source: &str) -> Option<String> {
        let (mut restated, mut rest) = (String::new(), source);
        while let Some((offset, align, _)) = self.0.pop() {
            let (before, after) = split(rest, !offset as usize - (source.len() - rest.len()));
            restated += &format!("{before}@align({align}) ");
            rest = after;
        }
        (rest.len() < source.len()).then(|| restated + rest)
    }
}
