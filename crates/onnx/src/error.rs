//! Failures. `sluice-error` would bring in wasm-bindgen, whose glue allows only one instance.

use std::fmt;

/// The first five are codes of `SluiceError`, in the order that `js/onnx/bridge.ts` has them.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Code {
    Format,
    Unsupported,
    Limit,
    OutOfRange,
    InvalidArgument,
    /// A call to JavaScript threw, and JavaScript has kept what.
    Thrown,
    /// No failure: a value must be read from the GPU before the node can run.
    Waiting,
}

#[derive(Debug)]
pub struct Error(pub Box<(Code, String)>);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(code: Code, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new((code, fmt::format(message))))
    }

    pub fn code(&self) -> Code {
        self.0.0
    }

    /// The same error, with what it is about put before its message.
    pub fn about(self, subject: fmt::Arguments<'_>) -> Self {
        Self::new(self.code(), format_args!("{subject}: {}", self.0.1))
    }
}

macro_rules! error {
    ($code:ident, $($message:tt)*) => {
        $crate::error::Error::new($crate::error::Code::$code, format_args!($($message)*))
    };
}

macro_rules! bail {
    ($($arguments:tt)*) => {
        return Err(error!($($arguments)*))
    };
}
