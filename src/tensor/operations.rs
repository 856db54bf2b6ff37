//! The table's operations as the methods of `Tensor` and `Context`. Each checks its arguments, calls the
//! function of its name in `ops`, and makes the result a tensor of its own.

use alloc::rc::Rc;

use super::op::Op;
use super::value::Value;
use super::{DType, Tensor};
use crate::runtime::{Context, Gpu};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// A tensor, or a number that takes its type from what it meets.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operand {
    /// It broadcasts.
    Tensor(Tensor),
    /// A whole number keeps integers integers.
    Number(f64),
}

impl From<Tensor> for Operand {
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl From<&Tensor> for Operand {
    fn from(tensor: &Tensor) -> Self {
        Self::Tensor(tensor.clone())
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl From<$type> for Operand {
            fn from(number: $type) -> Self {
                Self::Number(number.into())
            }
        }
    )*};
}

numbers!(f64, f32, i32, u32);

/// How `gelu` may be approximated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approximation {
    /// By tanh, as in GPT-2.
    Tanh,
}

/// Where `split` cuts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Sections {
    /// Into this many parts of one size.
    Equal(u32),
    /// Before each of these places.
    At(Vec<i64>),
}

/// The Rust type of a kind of parameter.
macro_rules! parameter {
    ([$kind:ident]) => { Option<parameter!($kind)> };
    (($options:ident)) => { &$options };
    (tensor) => { &Tensor };
    (weight) => { &Tensor };
    (indices) => { &Tensor };
    (tensors) => { &[Tensor] };
    (operands) => { &[Tensor] };
    (operand) => { impl Into<Operand> };
    (incoming) => { impl Into<Operand> };
    (axis) => { i64 };
    (axis_or_last) => { i64 };
    (axes) => { &[i64] };
    (order) => { &[i64] };
    (places) => { &[i64] };
    (sides) => { &[i64] };
    (shape) => { &[u32] };
    (sections) => { &Sections };
    (widths) => { &[[u32; 2]] };
    (text) => { &str };
    (pad_mode) => { crate::PadMode };
    (resize_mode) => { crate::ResizeMode };
    (padding) => { crate::Padding };
    (signal_padding) => { crate::Padding };
    (pair) => { [u32; 2] };
    (side) => { u32 };
    (count) => { u64 };
    (number) => { f64 };
    (element) => { f64 };
    (flag) => { bool };
    (dtype) => { DType };
    (approximation) => { Approximation };
}

/// The same, in a struct of options.
macro_rules! field {
    ([tensor]) => { Option<Tensor> };
    ([lengths]) => { Option<Tensor> };
    ($kind:tt) => { parameter!($kind) };
}

/// An argument as `ops` takes it, if it is of the device `gpu`.
macro_rules! checked {
    ([tensor] $given:expr, $gpu:ident) => { $given.as_ref().map(|tensor| tensor.on($gpu)).transpose()? };
    ([lengths] $given:expr, $gpu:ident) => { checked!([tensor] $given, $gpu) };
    (($options:ident) $given:expr, $gpu:ident) => { $given.on($gpu)? };
    (tensor $given:expr, $gpu:ident) => { $given.on($gpu)? };
    (weight $given:expr, $gpu:ident) => { $given.on($gpu)? };
    (indices $given:expr, $gpu:ident) => { $given.on($gpu)? };
    (tensors $given:expr, $gpu:ident) => { &Tensor::all_on($given, $gpu)? };
    (operands $given:expr, $gpu:ident) => { checked!(tensors $given, $gpu) };
    (operand $given:expr, $gpu:ident) => { $given.into().on($gpu)? };
    (incoming $given:expr, $gpu:ident) => { $given.into().on($gpu)? };
    ($plain:tt $given:expr, $gpu:ident) => { $given };
}

/// The Rust value of a default in the table.
macro_rules! default_value {
    (pair $value:literal) => {
        [$value; 2]
    };
    (pad_mode $value:literal) => {
        Default::default()
    };
    (resize_mode $value:literal) => {
        Default::default()
    };
    (padding $value:literal) => {
        $crate::Padding::from($value)
    };
    (signal_padding $value:literal) => {
        $crate::Padding::from($value)
    };
    (dtype $value:literal) => {
        $crate::tensor::DType::named($value)?
    };
    ($kind:ident $value:literal) => {
        $value
    };
    ([$kind:ident]) => {
        None
    };
}
pub(crate) use default_value;

macro_rules! result {
    (type Tensor) => {
        Tensor
    };
    (type [Tensor]) => {
        Vec<Tensor>
    };
    (type ()) => {
        ()
    };
    (type ($first:ident, $second:ident)) => {
        (Tensor, Tensor)
    };
    (Tensor $values:expr) => {
        Tensor::publish_outcome($values)
    };
    ([Tensor] $values:expr) => {{
        let mut tensors = Vec::new();
        for value in $values? {
            tensors.push(Tensor::publish(value)?);
        }
        Ok(tensors)
    }};
    (() $values:expr) => {
        $values
    };
    (($first:ident, $second:ident) $values:expr) => {{
        let [$first, $second] = $values?;
        Ok((Tensor::publish($first)?, Tensor::publish($second)?))
    }};
}

impl Tensor {
    pub(super) fn on(&self, gpu: &Rc<Gpu>) -> Result<&Value> {
        if !Rc::ptr_eq(self.gpu(), gpu) {
            self.gpu().alive()?;
            bail!(InvalidArgument, "{self:?} belongs to another context.");
        }
        Ok(&self.0)
    }

    fn all_on<'a>(tensors: &'a [Self], gpu: &Rc<Gpu>) -> Result<Vec<&'a Value>> {
        tensors.iter().map(|tensor| tensor.on(gpu)).collect()
    }

    /// Out of line, so that each row of the table has no branch of its own for a failure.
    #[inline(never)]
    fn publish_outcome(outcome: Result<Value>) -> Result<Self> {
        Self::publish(outcome?)
    }

    /// One of the table's element-wise operations.
    pub(crate) fn elementwise(&self, op: Op, other: Option<Operand>) -> Result<Self> {
        self.gpu().alive()?;
        Self::publish(match other {
            Some(other) => self.0.with(op, other.on(self.gpu())?),
            None => self.0.unary(op),
        }?)
    }
}

impl Operand {
    fn on(&self, gpu: &Rc<Gpu>) -> Result<super::ops::Operand<'_>> {
        Ok(match self {
            Self::Tensor(tensor) => tensor.on(gpu)?.into(),
            Self::Number(number) => (*number).into(),
        })
    }
}

macro_rules! elementwise {
    ($($(#[$doc:meta])* $op:ident $name:ident($($other:ident)?) $typing:tt $wgsl:tt $slopes:tt $($long:ident)?;)*) => {
        impl Tensor {$(
            $(#[$doc])*
            pub fn $name(&self $(, $other: impl Into<Operand>)?) -> Result<Self> {
                self.elementwise(Op::$op, None $(.or(Some($other.into())))?)
            }
        )*}
    };
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $kind:tt $(= $default:literal)?),*) -> $result:tt;)*) => {
        impl Tensor {$(
            $(#[$doc])*
            pub fn $name(&self, $($parameter: parameter!($kind)),*) -> Result<result!(type $result)> {
                let gpu = self.gpu();
                gpu.alive()?;
                result!($result self.0.$name($(checked!($kind $parameter, gpu)),*))
            }
        )*}
    };
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $kind:tt $(= $default:literal)?),*) -> $result:tt;)*) => {
        impl Context {$(
            $(#[$doc])*
            pub fn $name(&self, $($parameter: parameter!($kind)),*) -> Result<result!(type $result)> {
                let gpu = &self.live_gpu()?;
                result!($result Value::$name(gpu, $(checked!($kind $parameter, gpu)),*))
            }
        )*}
    };
}

macro_rules! options {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $kind:tt $(= $default:literal)?,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub struct $name { $($(#[$about])* pub $field: field!($kind),)* }

        #[allow(clippy::derivable_impls)]
        impl Default for $name {
            fn default() -> Self {
                Self { $($field: default_value!($kind $($default)?),)* }
            }
        }

        impl $name {
            fn on(&self, _gpu: &Rc<Gpu>) -> Result<&Self> {
                $(let _ = checked!($kind self.$field, _gpu);)*
                Ok(self)
            }
        }
    )*};
}

sluice_plan::elementwise_operations!(elementwise);
sluice_plan::rows!(methods, methods);
sluice_plan::rows!(functions, functions);
sluice_plan::rows!(options, options);
