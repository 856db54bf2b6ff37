//! Names for a message: quoted, and cut short when there are many.

use core::fmt::{self, Write};

use super::layout::Member;
use sluice_base::prelude::*;

#[derive(Default)]
pub(super) struct Listing {
    text: String,
    count: usize,
}

impl Listing {
    const SHOWN: usize = 32;

    pub fn of(members: &[Member]) -> Self {
        let mut listing = Self::default();
        for member in members {
            listing.push(&member.name.text);
        }
        listing
    }

    pub fn push(&mut self, name: &str) {
        let _ = match self.count {
            0 => write!(self.text, "\"{name}\""),
            1..Self::SHOWN => write!(self.text, ", \"{name}\""),
            Self::SHOWN => write!(self.text, " and more"),
            _ => Ok(()),
        };
        self.count += 1;
    }

    pub fn count(&self) -> usize {
        self.count
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.count == 0 { "none" } else { &self.text })
    }
}
