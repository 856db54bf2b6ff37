//! The table's operations, for JavaScript. They share one export, and each name is looked up once.

use core::any::Any;

use wasm_bindgen::prelude::*;

use super::arguments::Reader;
use crate::bindings::arguments::{optional, read_properties};
use crate::bindings::{Js, WebGpuContext};
use crate::tensor::op::Op;
use crate::tensor::{Tensor, default_value};
use sluice_base::prelude::*;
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
    (is_nan) => {
        "isNaN"
    };
    // In Rust a clone is the same tensor.
    (copy) => {
        "clone"
    };
    ($name:ident) => {{
        const LENGTH: usize = camel_case::<0>(stringify!($name).as_bytes()).1;
        const NAME: &str = match core::str::from_utf8(&camel_case::<LENGTH>(stringify!($name).as_bytes()).0) {
            Ok(name) => name,
            Err(_) => panic!("a name is not ASCII"),
        };
        NAME
    }};
}

/// Parameters are data, and one loop reads them all: code for each row would add kilobytes to the download.
struct Parameter {
    name: &'static str,
    optional: bool,
    read: fn(Reader<'_>, &JsValue, &str) -> Result<Box<dyn Any>>,
}

/// What was read for each parameter of a call, or for each of its options.
#[derive(Default)]
struct Read([Option<Box<dyn Any>>; MOST_PARAMETERS]);

const MOST_PARAMETERS: usize = 8;

fn boxed<T: Any>(read: Result<T>) -> Result<Box<dyn Any>> {
    Ok(Box::new(read?))
}

/// The function that reads a kind of parameter.
macro_rules! reader_of {
    (($options:ident)) => {
        crate::$options::read
    };
    ([$kind:ident]) => {
        Reader::$kind
    };
    ($kind:ident) => {
        Reader::$kind
    };
}

macro_rules! parameters {
    ($($name:ident: $kind:tt $(= $default:literal)?),*) => {{
        const PARAMETERS: &[Parameter] = &[$(Parameter {
            name: js_name!($name),
            optional: stringify!($kind).as_bytes()[0] == b'[' || !stringify!($($default)?).is_empty(),
            read: |reader, value, name| boxed(reader_of!($kind)(reader, value, name)),
        }),*];
        const { assert!(PARAMETERS.len() <= MOST_PARAMETERS) };
        PARAMETERS
    }};
}

impl Read {
    fn arguments(&mut self, reader: Reader<'_>, parameters: &[Parameter], values: &[&JsValue]) -> Result<()> {
        for ((parameter, value), slot) in parameters.iter().zip(values).zip(&mut self.0) {
            if !parameter.optional || optional(value).is_some() {
                *slot = Some((parameter.read)(reader, value, parameter.name)?);
            }
        }
        Ok(())
    }

    fn options(&mut self, reader: Reader<'_>, fields: &[Parameter], object: &JsValue) -> Result<()> {
        if object.is_undefined() {
            return Ok(());
        }
        let (mut names, mut values) = ([""; MOST_PARAMETERS], [JsValue::UNDEFINED; MOST_PARAMETERS]);
        names.iter_mut().zip(fields).for_each(|(name, field)| *name = field.name);
        read_properties(object, &names[..fields.len()], &mut values)?;
        self.arguments(reader, fields, &values.each_ref())
    }

    #[inline(never)]
    fn optional<T: Any>(&self, at: usize, _: Made<T>) -> Option<&T> {
        self.0.get(at)?.as_ref()?.downcast_ref()
    }

    #[inline(never)]
    fn required<T: Any>(&self, at: usize, made: Made<T>) -> &T {
        self.optional(at, made).unwrap_or_else(|| unreachable!("it was read"))
    }
}

/// Names the type that a reader gives.
type Made<T> = core::marker::PhantomData<T>;

fn made_by<'a, T>(_: fn(Reader<'a>, &JsValue, &str) -> Result<T>) -> Made<T> {
    core::marker::PhantomData
}

/// The next of what was read, as the Rust method takes it.
#[rustfmt::skip]
macro_rules! lend {
    (given ($options:ident) $given:expr) => { $given };
    (given tensor $given:expr) => { $given };
    (given weight $given:expr) => { $given };
    (given indices $given:expr) => { $given };
    (given tensors $given:expr) => { &$given[..] };
    (given operands $given:expr) => { &$given[..] };
    (given sections $given:expr) => { $given };
    (given widths $given:expr) => { &$given[..] };
    (given text $given:expr) => { &$given[..] };
    (given axes $given:expr) => { &$given[..] };
    (given places $given:expr) => { &$given[..] };
    (given sides $given:expr) => { &$given[..] };
    (given shape $given:expr) => { &$given[..] };
    (given $plain:ident $given:expr) => { Clone::clone($given) };
    (field $read:ident $at:ident, [$kind:ident]) => { lend!($read $at optional $kind).cloned() };
    (field $($rest:tt)*) => { lend!($($rest)*) };
    ($read:ident $at:ident $how:ident $kind:tt) => { $read.$how($at.next().unwrap_or(0), made_by(reader_of!($kind))) };
    ($read:ident $at:ident, [tensor]) => { lend!($read $at optional tensor) };
    ($read:ident $at:ident, [axes]) => { lend!($read $at, [places]) };
    ($read:ident $at:ident, [order]) => { lend!($read $at, [places]) };
    ($read:ident $at:ident, [places]) => { lend!($read $at optional places).map(Vec::as_slice) };
    ($read:ident $at:ident, [approximation]) => { lend!($read $at optional approximation).copied().flatten() };
    ($read:ident $at:ident, [$kind:ident]) => { lend!($read $at optional $kind).cloned() };
    ($read:ident $at:ident, $kind:ident = $default:literal) => {
        match lend!($read $at optional $kind) {
            Some(given) => Clone::clone(given),
            None => default_value!($kind $default),
        }
    };
    ($read:ident $at:ident, $kind:tt) => { lend!(given $kind lend!($read $at required $kind)) };
}

/// A call's arguments: the first few, and how many there are up to the last that is not `undefined`.
#[derive(Clone, Copy)]
struct Given<'a> {
    values: [&'a JsValue; 5],
    count: usize,
}

impl Given<'_> {
    /// What takes no arguments ignores them, as an event handler must.
    fn check(self, name: &str, parameters: &[Parameter]) -> Result<()> {
        if self.count > parameters.len() && !parameters.is_empty() {
            let (most, count) = (parameters.len(), self.count);
            let names = parameters.iter().map(|parameter| parameter.name).collect::<Vec<_>>().join(", ");
            bail!(InvalidArgument, "{name}({names}) got {count} arguments, and takes at most {most}.");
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

impl Results for Vec<Tensor> {
    fn add_to(self, context: &WebGpuContext) -> f64 {
        self.into_iter().map(|tensor| context.add(tensor)).fold(f64::INFINITY, f64::min)
    }
}

/// An operation on `T`.
struct Call<T> {
    /// In JavaScript.
    name: &'static str,
    parameters: &'static [Parameter],
    run: fn(&T, &Read, &WebGpuContext) -> Result<f64>,
}

impl<T> Call<T> {
    fn on(&self, this: &T, reader: Reader<'_>, given: Given<'_>) -> Result<f64> {
        let mut read = Read::default();
        read.arguments(reader, self.parameters, &given.values)?;
        given.check(self.name, self.parameters)?;
        (self.run)(this, &read, reader.0)
    }
}

#[inline(never)]
fn added(results: Result<impl Results>, context: &WebGpuContext) -> Result<f64> {
    Ok(results?.add_to(context))
}

macro_rules! calls {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $kind:tt $(= $default:literal)?),*) -> $result:tt;)*) => {
        &[$(Call {
            name: js_name!($name),
            parameters: parameters!($($parameter: $kind $(= $default)?),*),
            run: |this, _read, context| {
                let mut _at = 0..;
                added(this.$name($(lend!(_read _at, $kind $(= $default)?)),*), context)
            },
        }),*]
    };
}

macro_rules! elementwise {
    ($($(#[$doc:meta])* $op:ident $name:ident($($other:ident)?) $typing:tt $wgsl:tt $slopes:tt $($long:ident)?;)*) => {
        &[$((js_name!($name), Op::$op, !stringify!($($other)?).is_empty())),*]
    };
}

macro_rules! option_readers {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $kind:tt $(= $default:literal)?,)* })*) => {$(
        impl crate::$name {
            fn read(reader: Reader<'_>, value: &JsValue, _: &str) -> Result<Self> {
                let (mut read, mut at) = (Read::default(), 0..);
                read.options(reader, parameters!($($field: $kind $(= $default)?),*), value)?;
                Ok(Self { $($field: lend!(field read at, $kind $(= $default)?),)* })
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
    let names = ELEMENTWISE.iter().map(|row| row.0).chain(METHODS.iter().map(|row| row.name));
    names.chain(FUNCTIONS.iter().map(|row| row.name)).position(|known| known == name)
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
        e: &JsValue,
    ) -> Js<f64> {
        Ok(self.run_operation(id, code, Given { values: [a, b, c, d, e], count })?)
    }
}

impl WebGpuContext {
    fn run_operation(&self, id: f64, code: usize, given: Given<'_>) -> Result<f64> {
        let (reader, method) = (Reader(self), code.wrapping_sub(ELEMENTWISE.len()));
        if let Some(&(name, op, binary)) = ELEMENTWISE.get(code) {
            let x = self.this::<Tensor>(id)?;
            let other = binary.then(|| reader.operand(given.values[0], "other")).transpose()?;
            given.check(name, &parameters!(other: operand)[..binary.into()])?;
            // Elsewhere these have settings, such as decimals, which must not be dropped.
            if matches!(op, Op::Round | Op::Softplus | Op::HardSigmoid) && given.values[0].as_f64().is_some()
            {
                bail!(InvalidArgument, "{name}() has no settings, and got a number.");
            }
            let result = x.elementwise(op, other)?;
            self.0.debug.as_ref().inspect(|debug| debug.note_elementwise(name, op, &result));
            Ok(self.add(result))
        } else if let Some(call) = METHODS.get(method) {
            let result = call.on(&self.this(id)?, reader, given)?;
            if self.0.debug.is_some() {
                self.debug_method(call.name, id, result);
            }
            Ok(result)
        } else if let Some(call) = FUNCTIONS.get(method - METHODS.len()) {
            call.on(&self.0.context, reader, given)
        } else {
            bail!(InvalidArgument, "there is no such operation.")
        }
    }
}
