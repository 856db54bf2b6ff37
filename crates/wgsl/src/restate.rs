//! Changes to the source before a browser compiles it. Its lines keep their numbers.
//!
//! An `@align` raises the alignment of its struct. naga, which compiles for Firefox and Deno, forgets that
//! once the struct is nested, and reads from the wrong place with no error. An `@align` on the outer member
//! means nothing new by the specification, and naga obeys it. That can go when the test
//! `naga_misplaces_a_nested_struct_unless_it_is_restated` fails for every naga that browsers still ship.
//!
//! An immediate becomes a uniform, whose values cost a dispatch no more, and which every device has.

use alloc::collections::BinaryHeap;

use super::declarations::Module;
use super::scanner::{Kind, split};
use sluice_base::prelude::*;

const ALIGN: usize = 0;
const BIND: usize = 1;
const UNIFORM: usize = 2;

/// Each is `(!offset, number, what)`, so that the first in the source is on top. The heap of reflection's
/// bindings has the same type, and so the same code.
#[derive(Default)]
pub(super) struct Changes(BinaryHeap<(u32, u32, usize)>);

impl Changes {
    #[inline(never)]
    fn add(&mut self, offset: usize, number: u32, what: usize) {
        self.0.push((!(offset as u32), number, what));
    }

    /// Notes a member whose name is at this offset of the source.
    pub fn align(&mut self, offset: usize, align: u32) {
        self.add(offset, align, ALIGN);
    }

    /// Makes every immediate, and every pointer to one, a uniform at `binding` of group 0.
    pub fn bind_immediates(&mut self, module: &Module, binding: u32) {
        let tokens = &module.tokens;
        for token in 2..tokens.all().end {
            let owner = tokens.text(token - 2);
            if tokens.text(token) == "immediate"
                && tokens.kind(token - 1) == Kind::Template
                && matches!(owner, "var" | "ptr")
            {
                self.add(tokens.offset(token), 0, UNIFORM);
                if owner == "var" {
                    self.add(tokens.offset(token - 2), binding, BIND);
                }
            }
        }
    }

    /// The changed source, if there are any changes.
    pub fn restate(mut self, source: &str) -> Option<String> {
        let (mut restated, mut rest) = (String::new(), source);
        while let Some((offset, number, what)) = self.0.pop() {
            let before;
            (before, rest) = split(rest, (!offset as usize).saturating_sub(source.len() - rest.len()));
            restated += &match what {
                ALIGN => format!("{before}@align({number}) "),
                BIND => format!("{before}@group(0) @binding({number}) "),
                _ => {
                    rest = split(rest, "immediate".len()).1;
                    format!("{before}uniform  ")
                }
            };
        }
        (rest.len() < source.len()).then(|| restated + rest)
    }
}
