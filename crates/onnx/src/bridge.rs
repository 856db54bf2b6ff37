//! Calls to JavaScript. A call is a list of tagged float64 words, which `js/onnx/bridge.ts` turns into values.

use crate::error::Result;
use crate::value::Value;

/// What JavaScript gets. Each is a tag, followed by a word of data, or by a count and the items.
#[derive(Clone, Copy)]
pub enum Arg<'a> {
    Undefined,
    Number(f64),
    Flag(bool),
    /// JavaScript remembers it by its address.
    Name(&'static str),
    Text(&'a str),
    /// A view of our memory, good only during the call.
    Bytes(&'a [u8]),
    Tensor(&'a Value),
    Ints(&'a [i64]),
    List(&'a [Arg<'a>]),
    Object(&'a [(&'static str, Arg<'a>)]),
    /// The `WebGpuContext`.
    Gpu,
    /// What js/onnx adds to it.
    Host,
}

macro_rules! conversions {
    ($($from:ty => |$value:ident| $arg:expr,)*) => {
        $(impl<'a> From<$from> for Arg<'a> {
            fn from($value: $from) -> Self {
                $arg
            }
        })*
    };
}

conversions! {
    f64 => |number| Arg::Number(number),
    i64 => |number| Arg::Number(number as f64),
    usize => |number| Arg::Number(number as f64),
    bool => |flag| Arg::Flag(flag),
    &'static str => |name| Arg::Name(name),
    &'a String => |text| Arg::Text(text),
    &'a Value => |value| Arg::Tensor(value),
    Option<&'a Value> => |value| value.map_or(Arg::Undefined, Arg::Tensor),
    Option<f64> => |number| number.map_or(Arg::Undefined, Arg::Number),
    &'a [i64] => |ints| Arg::Ints(ints),
    &'a Vec<i64> => |ints| Arg::Ints(ints),
    &'a Vec<Arg<'a>> => |items| Arg::List(items),
}

/// The receiver, the method's name, and its arguments.
macro_rules! args {
    ($($arg:expr),* $(,)?) => {
        &[$($crate::bridge::Arg::from($arg)),*]
    };
}

macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {
        $crate::bridge::Arg::Object(&[$((stringify!($key), $crate::bridge::Arg::from($value))),*])
    };
}

/// A tensor of JavaScript's, which is disposed of with this.
pub struct Handle(pub f64);

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it takes no pointer.
        unsafe { imports::free(self.0) }
    }
}

#[cfg(target_arch = "wasm32")]
mod imports {
    #[link(wasm_import_module = "sluice")]
    unsafe extern "C" {
        /// Gives how many words it wrote to `reply`, or -1 if the call threw.
        pub fn send(words: *const f64, reply: *mut f64) -> i32;
        pub fn free(id: f64);
    }
}

/// So that the workspace builds on any target.
#[cfg(not(target_arch = "wasm32"))]
mod imports {
    pub unsafe fn send(_: *const f64, _: *mut f64) -> i32 {
        -1
    }
    pub unsafe fn free(_: f64) {}
}

/// Room for the id, the rank and the sides of two tensors.
const REPLY_WORDS: usize = 20;

#[derive(Default)]
struct Message {
    words: Vec<f64>,
    /// Tensors that may have been made for this call alone.
    held: Vec<Value>,
}

impl Message {
    fn add(&mut self, arg: &Arg<'_>) -> Result<()> {
        let mut span = |tag: f64, bytes: &[u8]| {
            self.words.extend_from_slice(&[tag, bytes.as_ptr() as usize as f64, bytes.len() as f64]);
        };
        match *arg {
            Arg::Name(name) => span(3.0, name.as_bytes()),
            Arg::Text(text) => span(4.0, text.as_bytes()),
            Arg::Bytes(bytes) => span(5.0, bytes),
            Arg::Undefined => self.pair(0.0, 0.0),
            Arg::Number(number) => self.pair(1.0, number),
            Arg::Flag(flag) => self.pair(2.0, flag.into()),
            Arg::Tensor(value) => {
                let value = value.on_device()?;
                self.pair(6.0, value.id());
                self.held.push(value);
            }
            Arg::Ints(ints) => {
                self.pair(7.0, ints.len() as f64);
                ints.iter().for_each(|int| self.pair(1.0, *int as f64));
            }
            Arg::List(items) => {
                self.pair(7.0, items.len() as f64);
                for item in items {
                    self.add(item)?;
                }
            }
            Arg::Object(members) => {
                self.pair(8.0, members.len() as f64);
                for (key, value) in members {
                    self.add(&Arg::Name(key))?;
                    self.add(value)?;
                }
            }
            Arg::Gpu => self.pair(9.0, 0.0),
            Arg::Host => self.pair(10.0, 0.0),
        }
        Ok(())
    }

    fn pair(&mut self, tag: f64, word: f64) {
        self.words.extend_from_slice(&[tag, word]);
    }
}

/// Makes a call, and gives each tensor of its result with its shape.
pub fn send(call: &[Arg<'_>]) -> Result<Vec<(Handle, Vec<i64>)>> {
    let (mut message, mut reply) = (Message::default(), [0.0; REPLY_WORDS]);
    message.words.reserve(64);
    message.add(&Arg::List(call))?;
    // SAFETY: all that the words point to outlives the call, and no result has more than two tensors.
    let count = unsafe { imports::send(message.words.as_ptr(), reply.as_mut_ptr()) };
    if count < 0 {
        bail!(Thrown, "");
    }
    Ok(tensors_in(&reply[..count as usize]))
}

/// Reads words that have, for each tensor, its id, its rank and its sides.
pub fn tensors_in(mut words: &[f64]) -> Vec<(Handle, Vec<i64>)> {
    let mut tensors = Vec::new();
    while let [id, rank, rest @ ..] = words {
        let (sides, rest) = rest.split_at(*rank as usize);
        tensors.push((Handle(*id), sides.iter().map(|side| *side as i64).collect()));
        words = rest;
    }
    tensors
}
