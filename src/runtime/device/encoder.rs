//! A command encoder that opens and ends its own passes. Its calls catch nothing: see `sys::guard`.

use super::{BindGroup, ComputePipeline, Device, QuerySet, RenderPipeline, Texture, WrappedBuffer};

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
}

impl<'a> Encoder<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self { device, pass: None, encoder: device.create_encoder() }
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
            pass.set_bind_group(index, group, self.device.offsets(offsets));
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

    pub fn copy_rows(&mut self, texture: &Texture, buffer: &WrappedBuffer, row_bytes: u32) {
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes), ..Default::default() };
        let target = wgpu::TexelCopyBufferInfo { buffer, layout };
        self.outside_pass().copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
    }

    /// Writes the first `count` timestamps to the start of `target`.
    pub fn resolve(&mut self, queries: &QuerySet, count: u32, target: &WrappedBuffer) {
        self.outside_pass().resolve_query_set(queries, 0..count, target, 0);
    }

    /// Clears `texture`, and draws one triangle on it if there is a pipeline, with its group and offsets.
    pub fn draw(&mut self, texture: &Texture, triangle: Option<(&RenderPipeline, &BindGroup, &[u32])>) {
        let attachment = wgpu::RenderPassColorAttachment {
            view: &texture.create_view(&wgpu::TextureViewDescriptor::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations::default(),
        };
        let device = self.device;
        device.count(|stats| stats.passes += 1);
        let mut pass = self.outside_pass().begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..wgpu::RenderPassDescriptor::default()
        });
        if let Some((pipeline, group, offsets)) = triangle {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, group, device.offsets(offsets));
            pass.draw(0..3, 0..1);
        }
    }
}
