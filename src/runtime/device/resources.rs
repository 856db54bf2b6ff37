//! Buffers and query sets: making the raw objects, and wrapping them for an encoder.

use wasm_bindgen::{JsCast, JsValue};

use super::{Device, sys};

pub(crate) type WrappedBuffer = wgpu::Buffer;
pub(crate) type QuerySet = wgpu::QuerySet;

/// `GPUBufferUsage` flags.
pub(crate) mod usage {
    pub const COPY_SRC: u32 = 0x4;
    pub const COPY_DST: u32 = 0x8;
    pub const UNIFORM: u32 = 0x40;
    pub const STORAGE: u32 = 0x80;
    pub const INDIRECT: u32 = 0x100;
    pub const QUERY_RESOLVE: u32 = 0x200;
    const MAP_READ: u32 = 0x1;
    const INDEX: u32 = 0x10;
    const VERTEX: u32 = 0x20;

    pub const GENERAL: u32 = COPY_SRC | COPY_DST | INDEX | VERTEX | UNIFORM | STORAGE | INDIRECT;
    pub const STAGING: u32 = MAP_READ | COPY_DST;
}

impl Device {
    /// A `GPUBuffer` that the caller must put in an error scope, and destroy.
    pub fn create_buffer(&self, size: u64, usage: u32) -> sys::Thrown<sys::Buffer> {
        let descriptor: sys::Descriptor = js_sys::Object::new().unchecked_into();
        descriptor.set_size(size as f64);
        descriptor.set_usage(usage);
        let raw = self.raw.create_buffer(&descriptor)?;
        self.count(|stats| stats.buffers_created += 1);
        Ok(raw)
    }

    /// Dropping the result sweeps all the live ones, so few should be kept.
    pub fn wrap_buffer(&self, raw: &sys::Buffer, size: u64) -> WrappedBuffer {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size,
            usage: wgpu::BufferUsages::empty(),
            mapped_at_creation: false,
        };
        self.facade.wrap(raw, || self.wgpu.create_buffer(&descriptor))
    }

    /// A `GPUQuerySet` of timestamps that the caller must put in an error scope and destroy, and its wrapper.
    pub fn create_timestamps(&self, count: u32) -> sys::Thrown<(JsValue, QuerySet)> {
        let descriptor = sys::object(&[("type", "timestamp".into()), ("count", count.into())]);
        let raw = sys::call(&self.raw, "createQuerySet", &[&descriptor])?;
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
        let wrapped = self.facade.wrap(&raw, || self.wgpu.create_query_set(&descriptor));
        Ok((raw, wrapped))
    }
}
