//! The one error type: a stable code, and a message that names the cause and the way out.
#![cfg_attr(not(test), no_std)]

extern crate alloc;

pub mod room;
#[cfg(target_arch = "wasm32")]
pub mod thrown;

use alloc::rc::Rc;
use core::fmt;

use sluice_base::prelude::*;

/// What kind of thing went wrong. JavaScript sees [`Code::as_str`] as `SluiceError.code`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Code {
    /// The browser, the device or Sluice lacks something that was asked for.
    Unsupported,
    /// A value is of the wrong kind.
    InvalidArgument,
    /// A range or an index lies outside its object.
    OutOfRange,
    /// Something is larger than the device or Sluice allows.
    Limit,
    /// WGSL does not compile.
    Shader,
    /// A file is not what it claims to be.
    Format,
    /// The object, or its context, was disposed.
    Disposed,
    /// The call is not allowed at this moment.
    InvalidState,
    /// Memory ran out.
    OutOfMemory,
    /// WebGPU refused work that passed Sluice's own checks.
    Validation,
    /// The device was lost.
    DeviceLost,
}

impl Code {
    /// The code as JavaScript spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unsupported => "unsupported",
            Self::InvalidArgument => "invalid-argument",
            Self::OutOfRange => "out-of-range",
            Self::Limit => "limit",
            Self::Shader => "shader",
            Self::Format => "format",
            Self::Disposed => "disposed",
            Self::InvalidState => "invalid-state",
            Self::OutOfMemory => "out-of-memory",
            Self::Validation => "validation",
            Self::DeviceLost => "device-lost",
        }
    }
}

/// Any failure of Sluice. It is one pointer wide, so a `Result` costs the hot paths nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(
    /// As an array, it has rustc return every `Result` through one reused slot, which takes less code.
    [Rc<Details>; 1],
);

#[derive(Debug, PartialEq, Eq)]
struct Details {
    code: Code,
    message: String,
    position: Option<(u32, u32)>,
}

/// A value, or an [`Error`].
pub type Result<T> = core::result::Result<T, Error>;

impl Error {
    #[cold]
    #[inline(never)]
    #[doc(hidden)]
    pub fn new(code: Code, message: fmt::Arguments<'_>) -> Self {
        Self([Rc::new(Details { code, message: alloc::fmt::format(message), position: None })])
    }

    /// The same error, with what it is about put before its message.
    #[cold]
    #[inline(never)]
    #[doc(hidden)]
    pub fn about(&self, subject: fmt::Arguments<'_>) -> Self {
        Self([Rc::new(Details { message: format!("{subject}: {}", self.0[0].message), ..*self.0[0] })])
    }

    /// The same error, at a place in a shader.
    #[doc(hidden)]
    pub fn at(&self, line: u32, column: u32) -> Self {
        Self([Rc::new(Details {
            code: self.0[0].code,
            message: self.0[0].message.clone(),
            position: Some((line, column)),
        })])
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.0[0].code
    }

    /// The cause, in words.
    pub fn message(&self) -> &str {
        &self.0[0].message
    }

    /// The line and column in the WGSL source, both counted from 1, if the error has a place.
    pub fn position(&self) -> Option<(u32, u32)> {
        self.0[0].position
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl core::error::Error for Error {}

/// Makes an [`Error`]: `error!(Limit, "{size} bytes is too many")`.
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)*) => {
        $crate::Error::new($crate::Code::$code, format_args!($($message)*))
    };
}

/// Returns an [`Error`] from the enclosing function.
#[macro_export]
macro_rules! bail {
    ($($arguments:tt)*) => {
        return Err($crate::error!($($arguments)*))
    };
}
