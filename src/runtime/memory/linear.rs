//! A linear memory, ours or another module's, addressed by pointer.

use js_sys::Uint8Array;
use wasm_bindgen::JsValue;

use super::host::{buffer_of, length_of};
use super::{HostBytes, allocation};
use crate::runtime::device::sys;
use crate::runtime::range::within;
use sluice_error::{Result, bail};

pub(crate) struct LinearMemory {
    /// None for our own.
    attached: Option<JsValue>,
}

impl LinearMemory {
    pub fn own() -> Self {
        Self { attached: None }
    }

    pub fn attach(memory: &JsValue) -> Result<Self> {
        let buffer = sys::class_name(&sys::get(memory, "buffer"));
        if !(sys::get(memory, "grow").is_function() && buffer.ends_with("ArrayBuffer")) {
            bail!(InvalidArgument, "expected a WebAssembly.Memory, got {}.", sys::describe(memory));
        }
        Ok(Self { attached: (*memory != wasm_bindgen::memory()).then(|| memory.clone()) })
    }

    pub fn is_own(&self) -> bool {
        self.attached.is_none()
    }

    /// Allocations are tagged with this object's address, so it must stay where it is.
    fn owner(&self) -> usize {
        core::ptr::from_ref(self).addr()
    }

    pub fn alloc(&self, size: u64) -> Result<u64> {
        self.only_own("alloc")?;
        allocation::allocate(size, self.owner())
    }

    pub fn free(&self, pointer: u64) -> Result<()> {
        self.only_own("free")?;
        allocation::free(pointer)
    }

    fn only_own(&self, call: &str) -> Result<()> {
        if !self.is_own() {
            bail!(
                InvalidState,
                "{call}() works only on gpu.memory. An attached memory has its own module's allocator."
            );
        }
        Ok(())
    }

    pub fn bytes(&self, pointer: u64, size: u64) -> Result<HostBytes> {
        let Some(memory) = &self.attached else {
            return HostBytes::own(pointer, size);
        };
        within(pointer, size, length_of(&buffer_of(memory)), &"the attached memory")?;
        Ok(HostBytes::attached(memory, pointer, size))
    }

    /// A copy. What lies past the end of an attached memory reads as zeros.
    pub fn load(&self, pointer: u64, size: u64) -> Result<Uint8Array> {
        let present = match &self.attached {
            Some(memory) => {
                let end = length_of(&buffer_of(memory));
                self.bytes(pointer.min(end), size.min(end.saturating_sub(pointer)))?
            }
            None => self.bytes(pointer, size)?,
        };
        let copy = sys::new_bytes(&(size as f64).into())?;
        copy.set(present.view()?.as_ref(), 0);
        Ok(copy)
    }

    pub fn store(&self, pointer: u64, bytes: &HostBytes) -> Result<()> {
        bytes.copy_into(&self.bytes(pointer, bytes.len())?)
    }
}

impl Drop for LinearMemory {
    fn drop(&mut self) {
        allocation::free_all(self.owner());
    }
}
