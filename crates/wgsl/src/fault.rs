//! Failures inside reflection. They are plain data, because most are never reported: finding a
//! line for each would take quadratic time.

use super::MAX_NESTING;
use super::source::located_at;
use sluice_error::{Error, error};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    Invalid,
    Unknown,
    Cycle,
    NotPositive,
    Unevaluable,
    Handle,
    AddressSpace,
    TooDeep,
    TooLarge,
}

#[derive(Clone, Copy)]
pub(super) struct Fault {
    /// Where in the source, in bytes.
    pub offset: usize,
    pub reason: Reason,
}

pub(super) type Attempt<T> = Result<T, Fault>;

impl Fault {
    #[cold]
    pub fn report(self, source: &str) -> Error {
        let rest = super::scanner::split(source, self.offset).1;
        let lexeme = super::scanner::Scanner::new(rest).next(false);
        let name = lexeme.map_or("", |lexeme| lexeme.text);
        let error = match self.reason {
            Reason::Invalid => error!(Shader, "this is not valid WGSL"),
            Reason::Unknown => error!(Shader, "\"{name}\" is not a known type or constant"),
            Reason::Cycle => error!(Shader, "\"{name}\" depends on itself"),
            Reason::NotPositive => error!(Shader, "this must come to at least 1"),
            Reason::Unevaluable => error!(
                Unsupported,
                "Sluice cannot evaluate this, and needs it for a binding, an override or the \
                 workgroup size. Write its value as a literal."
            ),
            Reason::Handle => error!(Unsupported, "Sluice cannot bind the type of \"{name}\"."),
            Reason::AddressSpace => {
                error!(Unsupported, "Sluice cannot supply the address space of \"{name}\". Use var<uniform>.")
            }
            Reason::TooDeep => {
                error!(Limit, "this nests deeper than the limit of {MAX_NESTING} levels. Flatten it.")
            }
            Reason::TooLarge => error!(Limit, "this type is larger than the limit of {} bytes", u32::MAX),
        };
        located_at(source, self.offset, &error)
    }
}
