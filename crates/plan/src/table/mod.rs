//! The table of operations. Each row gives an operation to Rust, JavaScript and Python, and to the
//! reference: `npm run docs` writes the last three from it.
//!
//! But for the element-wise ones, rows come in families, and each family's macro adds its three sections and
//! calls the next:
//!
//! - `methods` of a tensor, as `name(parameter: kind = default) -> result`. Each is the method of that name in
//!   `src/tensor/ops`. A kind says what each language takes (`scripts/operations/kinds.js` lists them), and one
//!   in brackets may be left out. Rust has no defaults. A result is `()`, `Tensor`, `[Tensor]` for a list, or the
//!   names of two. What Rust calls `copy` is `clone` in the other languages.
//! - `functions` of the context, which make tensors, written in the same way.
//! - `options` that operations take last: an object in JavaScript, and keywords in Python.

mod arrays;
mod attention;
mod elementwise;
mod networks;
mod order;

/// Hands the `methods`, `functions` or `options` of every family to the macro `$consumer`.
#[macro_export]
macro_rules! rows {
    ($section:ident, $consumer:ident) => {
        $crate::array_rows! { $section $consumer }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! chosen_rows {
    (methods $consumer:ident $(methods { $($row:tt)* } functions $f:tt options $o:tt)*) => {
        $consumer! { $($($row)*)* }
    };
    (functions $consumer:ident $(methods $m:tt functions { $($row:tt)* } options $o:tt)*) => {
        $consumer! { $($($row)*)* }
    };
    (options $consumer:ident $(methods $m:tt functions $f:tt options { $($row:tt)* })*) => {
        $consumer! { $($($row)*)* }
    };
}
