//! A command encoder that opens and ends its own passes. Its calls catch nothing: see `sys::guard`.

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::{BindGroup, ComputePipeline, Device, Form, QuerySet, ROW_ALIGNMENT, Region, WrappedBuffer, sys};

/// The queries that get the times at which a pass begins and ends.
pub(crate) struct Timestamps<'a> {
    pub queries: &'a QuerySet,
    pub begin: Option<u32>,
    pub end: u32,
}

pub(crate) struct Encoder<'a> {
    device: &'a Device,
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: wgpu::CommandEncoder,
    /// The same, for textures.
    raw: JsValue,
}

impl<'a> Encoder<'a> {
    pub fn new(device: &'a Device) -> Self {
        let (raw, encoder) = device.create_encoder();
        Self { device, pass: None, encoder, raw }
    }

    pub fn submit(mut self) {
        self.end_pass();
        self.device.queue.submit([self.encoder.finish()]);
        self.device.count(|stats| stats.submits += 1);
    }

    #[inline]
    pub fn in_pass(&self) -> bool {
        self.pass.is_some()
    }

    pub fn begin_pass(&mut self, timestamps: Option<Timestamps<'_>>) {
        self.end_pass();
        self.device.count(|stats| stats.passes += 1);
        let timestamp_writes = timestamps.map(|timestamps| wgpu::ComputePassTimestampWrites {
            query_set: timestamps.queries,
            beginning_of_pass_write_index: timestamps.begin,
            end_of_pass_write_index: Some(timestamps.end),
        });
        let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
        self.pass = Some(self.encoder.begin_compute_pass(&descriptor).forget_lifetime());
    }

    pub fn end_pass(&mut self) {
        self.pass = None;
    }

    #[inline]
    pub fn set_pipeline(&mut self, pipeline: &ComputePipeline) {
        if let Some(pass) = &mut self.pass {
            pass.set_pipeline(pipeline);
        }
    }

    #[inline]
    pub fn set_bind_group(&mut self, index: u32, group: &BindGroup, offsets: &[u32]) {
        if let Some(pass) = &mut self.pass {
            pass.set_bind_group(index, &group.wrapped, self.device.offsets(offsets));
        }
    }

    #[inline]
    pub fn dispatch(&mut self, [x, y, z]: [u32; 3]) {
        if let Some(pass) = &mut self.pass {
            pass.dispatch_workgroups(x, y, z);
        }
    }

    pub fn dispatch_indirect(&mut self, counts: &WrappedBuffer, offset: u64) {
        if let Some(pass) = &mut self.pass {
            pass.dispatch_workgroups_indirect(counts, offset);
        }
    }

    fn outside_pass(&mut self) -> &mut wgpu::CommandEncoder {
        self.end_pass();
        &mut self.encoder
    }

    pub fn copy(&mut self, source: &WrappedBuffer, from: u64, target: &WrappedBuffer, to: u64, size: u64) {
        self.outside_pass().copy_buffer_to_buffer(source, from, target, to, Some(size));
    }

    pub fn clear(&mut self, buffer: &WrappedBuffer, offset: u64, size: u64) {
        self.outside_pass().clear_buffer(buffer, offset, Some(size));
    }

    /// Copies between a texture and padded rows at the start of a buffer: to the texture if `inward`.
    pub fn copy_rows(
        &mut self,
        texture: &JsValue,
        form: &Form,
        region: &Region,
        buffer: &JsValue,
        inward: bool,
    ) {
        let row_bytes = (region.size[0] * form.format.bytes()).next_multiple_of(ROW_ALIGNMENT);
        let [place, rows, size] = &region.describe(texture, row_bytes);
        sys::set(rows, "buffer", buffer);
        self.end_pass();
        sys::rethrow(match inward {
            true => sys::call(&self.raw, "copyBufferToTexture", &[rows, place, size]),
            false => sys::call(&self.raw, "copyTextureToBuffer", &[place, rows, size]),
        });
    }

    /// Zeroes a texture that can be drawn on.
    pub fn wipe(&mut self, texture: &JsValue, form: &Form) {
        for level in 0..form.levels as u16 {
            for layer in 0..form.layers() as u16 {
                let view = sys::rethrow(form.view(texture, "2d", "", [level, 1, layer, 1]));
                self.draw(&view, form.format.texel == "depth", None);
            }
        }
    }

    /// Writes the first `count` timestamps to the start of `target`.
    pub fn resolve(&mut self, queries: &QuerySet, count: u32, target: &WrappedBuffer) {
        self.outside_pass().resolve_query_set(queries, 0..count, target, 0);
    }

    /// Clears `view`, and draws one triangle on it if there is a render pipeline, with its group and offset.
    pub fn draw(&mut self, view: &JsValue, is_depth: bool, triangle: Option<(&JsValue, &BindGroup, u32)>) {
        let attachment = sys::parse(format_args!(
            r#"{{"loadOp":"clear","storeOp":"store","depthLoadOp":"clear","depthStoreOp":"store","depthClearValue":0}}"#
        ));
        sys::set(&attachment, "view", view);
        let descriptor = sys::object(&match is_depth {
            true => [("colorAttachments", Array::new().into()), ("depthStencilAttachment", attachment)],
            false => [("colorAttachments", Array::of1(&attachment).into()), ("label", "".into())],
        });
        self.end_pass();
        self.device.count(|stats| stats.passes += 1);
        let pass = sys::rethrow(sys::call(&self.raw, "beginRenderPass", &[&descriptor]));
        let call = |name, arguments: &[&JsValue]| drop(sys::rethrow(sys::call(&pass, name, arguments)));
        if let Some((pipeline, group, offset)) = triangle {
            call("setPipeline", &[pipeline]);
            call("setBindGroup", &[&0.into(), &group.raw, &Array::of1(&offset.into())]);
            call("draw", &[&3.into()]);
        }
        call("end", &[]);
    }
}
