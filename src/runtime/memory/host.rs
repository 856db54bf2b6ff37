//! Bytes on the host, held by their place and not by a view, since growth detaches views.

use alloc::rc::Rc;

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::prelude::*;

use super::allocation::{self, Allocation};
use crate::runtime::device::sys::{self, Thrown};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail, error};

#[wasm_bindgen]
extern "C" {
    /// A typed array, a `DataView`, an `ArrayBuffer` or a `WebAssembly.Memory`.
    type Holder;
    #[wasm_bindgen(method, getter)]
    fn buffer(this: &Holder) -> JsValue;
    #[wasm_bindgen(method, getter, catch, js_name = byteOffset)]
    fn byte_offset(this: &Holder) -> Thrown<f64>;
    #[wasm_bindgen(method, getter, catch, js_name = byteLength)]
    fn byte_length(this: &Holder) -> Thrown<f64>;
    #[wasm_bindgen(method, catch)]
    fn set(this: &Holder, source: &Uint8Array) -> Thrown<()>;
}

#[derive(Clone)]
enum Place {
    /// An `ArrayBuffer`, shared or not.
    Buffer(JsValue),
    /// Another module's `WebAssembly.Memory`.
    Memory(JsValue),
    /// Our own memory. A user's range keeps its allocation from being reused.
    Own { _kept: Option<Rc<Allocation>> },
}

#[derive(Clone)]
pub(crate) struct HostBytes {
    place: Place,
    offset: u64,
    len: u64,
}

/// The current `ArrayBuffer` of a `WebAssembly.Memory`.
pub(super) fn buffer_of(memory: &JsValue) -> JsValue {
    memory.unchecked_ref::<Holder>().buffer()
}

/// The size of an `ArrayBuffer`.
pub(super) fn length_of(buffer: &JsValue) -> u64 {
    buffer.unchecked_ref::<Holder>().byte_length().unwrap_or(0.0) as u64
}

fn own_buffer() -> JsValue {
    buffer_of(&wasm_bindgen::memory())
}

/// Holding one more JS value can grow wasm-bindgen's table, whose bookkeeping is in our memory, and
/// so detach the very view being made. Taking a few places first makes any such growth happen now.
fn make_room_for_handles() {
    drop([0.5; 6].map(JsValue::from_f64));
}

fn detached(_: JsValue) -> Error {
    error!(
        InvalidArgument,
        "the array is detached: its buffer was transferred or shrunk, or its wasm memory grew. Take a new view."
    )
}

impl HostBytes {
    /// The bytes of any typed array, `DataView` or `ArrayBuffer`; None for other values.
    pub fn try_of(value: &JsValue) -> Result<Option<Self>> {
        let holder: &Holder = value.unchecked_ref();
        let (buffer, offset) = if ArrayBuffer::is_view(value) {
            (holder.buffer(), holder.byte_offset().map_err(detached)? as u64)
        } else if matches!(sys::class_name(value).as_str(), "ArrayBuffer" | "SharedArrayBuffer") {
            (value.clone(), 0)
        } else {
            return Ok(None);
        };
        let len = holder.byte_length().map_err(detached)? as u64;
        if len == 0 {
            // A detached buffer, and a view that its buffer shrank from under, look empty.
            sys::view(&buffer, 0, 0).map_err(detached)?;
            if sys::get(value, "keys").is_function() {
                sys::call(value, "keys", &[]).map_err(detached)?;
            }
        } else if buffer == own_buffer() {
            return Self::own(offset, len).map(Some);
        }
        Ok(Some(Self { place: Place::Buffer(buffer), offset, len }))
    }

    pub fn of(value: &JsValue, name: &str) -> Result<Self> {
        match Self::try_of(value)? {
            Some(bytes) => Ok(bytes),
            None => bail!(
                InvalidArgument,
                "{name} must be a typed array, a DataView or an ArrayBuffer, not {}.",
                sys::describe(value)
            ),
        }
    }

    /// Zeros on the JS heap.
    pub fn zeros(len: u64) -> Result<Self> {
        Self::of(&sys::new_bytes(&(len as f64).into())?.into(), "")
    }

    pub(super) fn own(pointer: u64, len: u64) -> Result<Self> {
        let _kept = Some(allocation::holding(pointer, len)?);
        Ok(Self { place: Place::Own { _kept }, offset: pointer, len })
    }

    pub(super) fn attached(memory: &JsValue, pointer: u64, len: u64) -> Self {
        Self { place: Place::Memory(memory.clone()), offset: pointer, len }
    }

    /// Lends a Rust slice, to be read during `body` and not kept.
    pub fn with_slice<T>(bytes: &[u8], body: impl FnOnce(&Self) -> T) -> T {
        let offset = bytes.as_ptr().expose_provenance() as u64;
        body(&Self { place: Place::Own { _kept: None }, offset, len: bytes.len() as u64 })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// A part that the caller knows to lie inside.
    pub fn slice(&self, start: u64, len: u64) -> Self {
        Self { place: self.place.clone(), offset: self.offset + start, len }
    }

    /// The buffer that holds them, unless it is ours, which is shared only in a build with threads.
    fn foreign_buffer(&self) -> Option<JsValue> {
        match &self.place {
            Place::Buffer(buffer) => Some(buffer.clone()),
            Place::Memory(memory) => Some(buffer_of(memory)),
            Place::Own { .. } => None,
        }
    }

    pub fn is_shared(&self) -> bool {
        // Under Node every write asks, and a name is slow to fetch.
        let is_shared = |buffer: JsValue| {
            !buffer.is_instance_of::<ArrayBuffer>() && sys::class_name(&buffer) == "SharedArrayBuffer"
        };
        self.foreign_buffer().map_or(cfg!(target_feature = "atomics"), is_shared)
    }

    pub fn is_resizable(&self) -> bool {
        self.foreign_buffer().is_some_and(|buffer| sys::get(&buffer, "resizable").is_truthy())
    }

    /// A view, good until anything allocates.
    pub fn view(&self) -> Result<Uint8Array> {
        match &self.place {
            Place::Buffer(buffer) => sys::view(buffer, self.offset, self.len),
            Place::Memory(memory) => sys::view(&buffer_of(memory), self.offset, self.len),
            Place::Own { .. } => {
                make_room_for_handles();
                sys::view(&own_buffer(), self.offset, self.len)
            }
        }
        .map_err(detached)
    }

    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.len as usize];
        self.copy_to(&mut bytes).map(|()| bytes)
    }

    /// A view that our memory's growth cannot detach: of a copy, if they lie there.
    pub fn lasting_view(&self) -> Result<Uint8Array> {
        if self.foreign_buffer().is_some() {
            return self.view();
        }
        let copy = Self::zeros(self.len)?;
        self.copy_into(&copy).and_then(|()| copy.view())
    }

    /// `target` is as long as these bytes.
    pub fn copy_to(&self, target: &mut [u8]) -> Result<()> {
        let offset = target.as_mut_ptr().expose_provenance() as u64;
        let place = Place::Own { _kept: None };
        self.copy_into(&Self { place, offset, len: target.len() as u64 })
    }

    /// `target` is as long as these bytes.
    pub fn copy_into(&self, target: &Self) -> Result<()> {
        let (source, target) = (self.view()?, target.view()?);
        target.unchecked_ref::<Holder>().set(&source).or_else(|_| {
            // Making the second view grew our memory and detached the first.
            target.unchecked_ref::<Holder>().set(&self.view()?).map_err(detached)
        })
    }

    /// `source` is as long as these bytes.
    pub fn fill_from(&self, source: &Uint8Array) -> Result<()> {
        self.view()?.unchecked_ref::<Holder>().set(source).map_err(detached)
    }
}
