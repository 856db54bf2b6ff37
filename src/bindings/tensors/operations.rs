//! The table's operations, for JavaScript. They share one export, and each name is looked up once.

use wasm_bindgen::prelude::*;

use super::arguments::Reader;
use crate::bindings::arguments::{optional, options};
use crate::bindings::{Js, WebGpuContext};
use crate::tensor::op::Op;
use crate::tensor::{Tensor, default_value};
use sluice_error::{Result, bail};

/// The first `N` bytes of a Rust name as JavaScript spells it, and how many there are.
const fn camel_case<const N: usize>(name: &[u8]) -> ([u8; N], usize) {
    let (mut spelt, mut length) = ([0; N], 0);
    let mut at = if let [b'r', b'#', ..] = name { 2 } else { 0 };
    while at < name.len() {
        let capital = name[at] == b'_';
        at += capital as usize;
        if length < N {
            spelt[length] = if capital { name[at].to_ascii_uppercase() } else { name[at] };
        }
        (at, length) = (at + 1, length + 1);
    }
    (spelt, length)
}

macro_rules! js_name {
    ($name:ident) => {{
        const LENGTH: usize = camel_case::<0>(stringify!($name).as_bytes()).1;
        const NAME: &str = match std::str::from_utf8(&camel_case::<LENGTH>(stringify!($name).as_bytes()).0) {
            Ok(name) => name,
            Err(_) => panic!("a name is not ASCII"),
        };
        NAME
    }};
}

/// Reads the argument `$value` of a parameter.
macro_rules! read {
    ($reader:ident, $value:expr, $name:ident: ($options:ident)) => { crate::$options::read($reader, $value)? };
    ($reader:ident, $value:expr, $name:ident: [$kind:ident]) => {
        optional($value).map(|value| $reader.$kind(value, js_name!($name))).transpose()?
    };
    ($reader:ident, $value:expr, $name:ident: $kind:ident) => { $reader.$kind($value, js_name!($name))? };
    ($reader:ident, $value:expr, $name:ident: $kind:ident = $default:literal) => {
        match optional($value) {
            Some(value) => $reader.$kind(value, js_name!($name))?,
            None => default_value!($kind $default),
        }
    };
}

/// What was read, as the Rust method takes it.
macro_rules! lend {
    ([tensor] $read:ident) => {
        $read.as_ref()
    };
    ([axes] $read:ident) => {
        $read.as_deref()
    };
    ([order] $read:ident) => {
        $read.as_deref()
    };
    ([places] $read:ident) => {
        $read.as_deref()
    };
    ([approximation] $read:ident) => {
        $read.flatten()
    };
    (($options:ident) $read:ident) => {
        &$read
    };
    (tensor $read:ident) => {
        &$read
    };
    (indices $read:ident) => {
        &$read
    };
    (tensors $read:ident) => {
        &$read
    };
    (places $read:ident) => {
        &$read
    };
    (sides $read:ident) => {
        &$read
    };
    (shape $read:ident) => {
        &$read
    };
    ($plain:tt $read:ident) => {
        $read
    };
}

/// A call's arguments: the first few, and how many there are up to the last that is not `undefined`.
#[derive(Clone, Copy)]
struct Given<'a> {
    values: [&'a JsValue; 4],
    count: usize,
}

impl Given<'_> {
    /// What takes no arguments ignores them, as an event handler must.
    fn check(self, name: &str, parameters: &[&str]) -> Result<()> {
        if self.count > parameters.len() && !parameters.is_empty() {
            let (most, count, parameters) = (parameters.len(), self.count, parameters.join(", "));
            bail!(InvalidArgument, "{name}({parameters}) got {count} arguments, and takes at most {most}.");
        }
        Ok(())
    }
}

/// What an operation gives. Adding it to a context gives the id of its first tensor, or 0.
trait Results {
    fn add_to(self, context: &WebGpuContext) -> f64;
}

impl Results for () {
    fn add_to(self, _: &WebGpuContext) -> f64 {
        0.0
    }
}

impl Results for Tensor {
    fn add_to(self, context: &WebGpuContext) -> f64 {
        context.add(self)
    }
}

impl Results for (Tensor, Tensor) {
    /// The second gets the next id.
    fn add_to(self, context: &WebGpuContext) -> f64 {
        (context.add(self.0), context.add(self.1)).0
    }
}

/// An operation on `T`, by its name in JavaScript.
type Call<T> = (&'static str, fn(&T, Reader<'_>, Given<'_>) -> Result<f64>);

macro_rules! calls {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $kind:tt $(= $default:literal)?),*) -> $result:tt;)*) => {
        &[$((js_name!($name), |this, reader, given| {
            let [$($parameter,)* ..] = given.values;
            $(let $parameter = read!(reader, $parameter, $parameter: $kind $(= $default)?);)*
            given.check(js_name!($name), &[$(js_name!($parameter)),*])?;
            Ok(this.$name($(lend!($kind $parameter)),*)?.add_to(reader.0))
        })),*]
    };
}

macro_rules! elementwise {
    ($($(#[$doc:meta])* $op:ident $name:ident($($other:ident)?) $typing:tt $wgsl:tt $($long:ident)?;)*) => {
        &[$((js_name!($name), Op::$op, !stringify!($($other)?).is_empty())),*]
    };
}

macro_rules! option_readers {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $kind:tt $(= $default:literal)?,)* })*) => {$(
        impl crate::$name {
            fn read(reader: Reader<'_>, value: &JsValue) -> Result<Self> {
                let [$($field),*] = options(value, [$(js_name!($field)),*])?;
                Ok(Self { $($field: read!(reader, &$field, $field: $kind $(= $default)?),)* })
            }
        }
    )*};
}

/// Each with whether it has a second operand.
const ELEMENTWISE: &[(&str, Op, bool)] = sluice_plan::elementwise_operations!(elementwise);
const METHODS: &[Call<Tensor>] = sluice_plan::rows!(methods, calls);
const FUNCTIONS: &[Call<crate::Context>] = sluice_plan::rows!(functions, calls);
sluice_plan::rows!(options, option_readers);

/// The code of an operation, which counts through the element-wise ones, the methods and the functions.
#[wasm_bindgen(js_name = operationCode)]
pub fn operation_code(name: &str) -> Option<usize> {
    let names = ELEMENTWISE.iter().map(|row| row.0).chain(METHODS.iter().map(|row| row.0));
    names.chain(FUNCTIONS.iter().map(|row| row.0)).position(|known| known == name)
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Runs an operation, on the tensor `id` if it is a method, and gives the id of its first result, or 0.
    #[allow(clippy::too_many_arguments)]
    pub fn operate(
        &self,
        id: f64,
        code: usize,
        count: usize,
        a: &JsValue,
        b: &JsValue,
        c: &JsValue,
        d: &JsValue,
    ) -> Js<f64> {
        Ok(self.run_operation(id, code, Given { values: [a, b, c, d], count })?)
    }
}

impl WebGpuContext {
    fn run_operation(&self, id: f64, code: usize, given: Given<'_>) -> Result<f64> {
        let (reader, method) = (Reader(self), code.wrapping_sub(ELEMENTWISE.len()));
        if let Some(&(name, op, binary)) = ELEMENTWISE.get(code) {
            let x = self.this::<Tensor>(id)?;
            let other = binary.then(|| reader.operand(given.values[0], "other")).transpose()?;
            given.check(name, &["other"][..binary.into()])?;
            let result = x.elementwise(op, other)?;
            self.0.debug.as_ref().inspect(|debug| debug.note_elementwise(name, op, &result));
            Ok(self.add(result))
        } else if let Some((name, call)) = METHODS.get(method) {
            let result = call(&self.this(id)?, reader, given)?;
            if self.0.debug.is_some() {
                self.debug_method(name, id, result);
            }
            Ok(result)
        } else if let Some((_, call)) = FUNCTIONS.get(method - METHODS.len()) {
            call(&self.0.context, reader, given)
        } else {
            bail!(InvalidArgument, "there is no such operation.")
        }
    }
}
