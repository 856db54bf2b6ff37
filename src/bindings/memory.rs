//! The calls behind `LinearMemory` and `CallStack`.

use alloc::rc::Rc;

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::arguments::{self, function, number, optional_whole, whole, word};
use super::promises::{ignorable, promise_done};
use super::typed_arrays::{as_class, element_size};
use super::{Js, WebGpuContext};
use crate::runtime::Buffer;
use crate::runtime::device::sys;
use crate::runtime::memory::{Allocator, CallStack, HostBytes, LinearMemory};
use sluice_error::error;

pub(super) type JsCallStack = CallStack<JsAllocator>;
type Memory = Rc<LinearMemory>;

pub(super) enum JsAllocator {
    Own(Memory),
    /// An object with `alloc` and `free`.
    Foreign(JsValue),
}

impl Allocator for JsAllocator {
    type Error = JsValue;

    fn alloc(&self, size: u64) -> Js<u64> {
        let allocator = match self {
            Self::Own(memory) => return Ok(memory.alloc(size)?),
            Self::Foreign(allocator) => allocator,
        };
        let pointer = sys::call(allocator, "alloc", &[&(size as f64).into()])?;
        match pointer.as_f64() {
            Some(0.0) => {
                Err(error!(OutOfMemory, "the allocator returned a null pointer for {size} bytes.").into())
            }
            // A module's exported malloc gives pointers above 2 GiB as negative numbers.
            Some(signed) if f64::from(signed as i32) == signed => Ok((signed as i32 as u32).into()),
            _ => Ok(whole(&pointer, "the allocator's pointer")?),
        }
    }

    fn free(&self, pointer: u64) -> Js<()> {
        match self {
            Self::Own(memory) => Ok(memory.free(pointer)?),
            Self::Foreign(allocator) => sys::call(allocator, "free", &[&(pointer as f64).into()]).map(drop),
        }
    }
}

impl WebGpuContext {
    fn range_of(&self, id: f64, pointer: &JsValue, size: &JsValue) -> crate::Result<HostBytes> {
        self.this::<Memory>(id)?.bytes(arguments::pointer(pointer)?, whole(size, "size")?)
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Our own memory: `known`, unless that was disposed.
    #[wasm_bindgen(js_name = ownMemory)]
    pub fn own_memory(&self, known: Option<f64>) -> Js<f64> {
        self.0.context.undisposed()?;
        if let Some(id) = known.filter(|id| self.find::<Memory>(*id).is_some()) {
            return Ok(id);
        }
        Ok(self.add(Rc::new(LinearMemory::own())))
    }

    /// Another module's memory.
    #[wasm_bindgen(js_name = attachMemory)]
    pub fn attach_memory(&self, memory: &JsValue) -> Js<f64> {
        self.0.context.undisposed()?;
        Ok(self.add(Rc::new(LinearMemory::attach(memory)?)))
    }

    /// A pointer to zeroed bytes.
    #[wasm_bindgen(js_name = memoryAlloc)]
    pub fn memory_alloc(&self, id: f64, size: &JsValue) -> Js<f64> {
        Ok(self.this::<Memory>(id)?.alloc(whole(size, "size")?)? as f64)
    }

    /// Frees an allocation, once no download needs it.
    #[wasm_bindgen(js_name = memoryFree)]
    pub fn memory_free(&self, id: f64, pointer: &JsValue) -> Js<()> {
        Ok(self.this::<Memory>(id)?.free(arguments::pointer(pointer)?)?)
    }

    /// A borrowed typed array of `class`.
    #[wasm_bindgen(js_name = memoryView)]
    pub fn memory_view(&self, id: f64, class: &JsValue, pointer: &JsValue, length: &JsValue) -> Js<JsValue> {
        let (element, pointer, length) =
            (element_size(class)?, arguments::pointer(pointer)?, whole(length, "length")?);
        if !pointer.is_multiple_of(element) {
            return Err(error!(
                InvalidArgument,
                "pointer {pointer} must be aligned to a multiple of {element} for this type."
            )
            .into());
        }
        let bytes = self.this::<Memory>(id)?.bytes(pointer, length * element)?;
        Ok(as_class(class, &bytes.view()?, length)?)
    }

    /// An owned copy.
    #[wasm_bindgen(js_name = memoryLoad)]
    pub fn memory_load(&self, id: f64, pointer: &JsValue, size: &JsValue) -> Js<Uint8Array> {
        Ok(self.this::<Memory>(id)?.load(arguments::pointer(pointer)?, whole(size, "size")?)?)
    }

    /// Copies bytes in.
    #[wasm_bindgen(js_name = memoryStore)]
    pub fn memory_store(&self, id: f64, pointer: &JsValue, bytes: &JsValue) -> Js<()> {
        let bytes = HostBytes::of(bytes, "bytes")?;
        Ok(self.this::<Memory>(id)?.store(arguments::pointer(pointer)?, &bytes)?)
    }

    /// From the memory to a buffer.
    #[wasm_bindgen(js_name = memoryUpload)]
    pub fn memory_upload(
        &self,
        id: f64,
        pointer: &JsValue,
        size: &JsValue,
        target: &JsValue,
        offset: &JsValue,
    ) -> Js<()> {
        let (bytes, target) = (self.range_of(id, pointer, size)?, self.argument::<Buffer>(target, "target")?);
        Ok(target.write_host(arguments::offset(offset, "offset")?, &bytes)?)
    }

    /// From a buffer to the memory.
    #[wasm_bindgen(js_name = memoryDownload)]
    pub fn memory_download(
        &self,
        id: f64,
        source: &JsValue,
        offset: &JsValue,
        pointer: &JsValue,
        size: &JsValue,
    ) -> Js<Promise> {
        let (bytes, source) = (self.range_of(id, pointer, size)?, self.argument::<Buffer>(source, "source")?);
        Ok(ignorable(promise_done(source.read_into(whole(offset, "offset")?, bytes)?)))
    }

    /// A call stack that commits to the memory.
    #[wasm_bindgen(js_name = callStack)]
    pub fn call_stack(&self, id: f64, allocator: JsValue) -> Js<f64> {
        let memory = self.this::<Memory>(id)?;
        let allocator = if allocator.is_undefined() && memory.is_own() {
            JsAllocator::Own(memory.clone())
        } else {
            function(&sys::get(&allocator, "alloc"), "an attached memory's allocator.alloc")?;
            function(&sys::get(&allocator, "free"), "allocator.free")?;
            JsAllocator::Foreign(allocator)
        };
        Ok(self.add(Rc::new(CallStack::new(memory, allocator)?)))
    }

    /// The offset of new bytes on the stack.
    #[wasm_bindgen(js_name = stackAlloc)]
    pub fn stack_alloc(&self, id: f64, size: &JsValue) -> Js<f64> {
        Ok(self.this::<Rc<JsCallStack>>(id)?.alloc(whole(size, "size")?)? as f64)
    }

    /// Stores bytes on the stack.
    #[wasm_bindgen(js_name = stackStore)]
    pub fn stack_store(&self, id: f64, offset: &JsValue, bytes: &JsValue) -> Js<()> {
        let bytes = HostBytes::of(bytes, "bytes")?;
        Ok(self.this::<Rc<JsCallStack>>(id)?.store(whole(offset, "offset")?, &bytes)?)
    }

    /// Stores a number on the stack, as `"float64"` or a dtype of one word.
    #[wasm_bindgen(js_name = stackStoreNumber)]
    pub fn stack_store_number(&self, id: f64, offset: &JsValue, value: &JsValue, dtype: &str) -> Js<()> {
        let (bits, size) = match dtype {
            "float64" => (number(value, "value")?.to_bits(), 8),
            _ => (word(value, dtype)?.into(), 4),
        };
        let (stack, offset) = (self.this::<Rc<JsCallStack>>(id)?, whole(offset, "offset")?);
        Ok(HostBytes::with_slice(&bits.to_le_bytes()[..size], |bytes| stack.store(offset, bytes))?)
    }

    /// Where an offset will lie in the memory.
    #[wasm_bindgen(js_name = stackPointer)]
    pub fn stack_pointer(&self, id: f64, offset: &JsValue) -> Js<f64> {
        Ok(self.this::<Rc<JsCallStack>>(id)?.pointer(whole(offset, "offset")?)? as f64)
    }

    /// Stores the stack in the memory.
    #[wasm_bindgen(js_name = stackCommit)]
    pub fn stack_commit(&self, id: f64, size: &JsValue) -> Js<()> {
        Ok(self.this::<Rc<JsCallStack>>(id)?.commit(optional_whole(size, "size")?)?)
    }

    /// Empties the stack.
    #[wasm_bindgen(js_name = stackReset)]
    pub fn stack_reset(&self, id: f64) -> Js<()> {
        self.this::<Rc<JsCallStack>>(id)?.reset();
        Ok(())
    }
}
