//! Turning commands into one submit. This is the only code that touches an encoder.

use std::rc::Rc;

use super::{Command, Launch};
use crate::runtime::device::{Filters, sys};
use crate::runtime::gpu::Gpu;
use crate::runtime::kernel::{Call, Pipeline, Stage};
use crate::runtime::profiler::{BYTES_PER_PASS, PASSES_PER_SET, Timing};

/// A compute pass, and what is set in it.
struct Pass<'a> {
    pass: wgpu::ComputePass<'static>,
    pipeline: Option<&'a Rc<Pipeline>>,
    call: Option<(&'a Rc<Call>, &'a [u32])>,
}

struct Encoder<'a> {
    gpu: &'a Gpu,
    pass: Option<Pass<'a>>,
    encoder: wgpu::CommandEncoder,
}

impl Gpu {
    /// Runs under [`sys::guard`].
    pub(super) fn encode_and_submit(&self, commands: &[Command], timing: Option<&Timing>) {
        let mut encoder = Encoder::new(self);
        let mut done = 0;
        if let Some(timing) = timing {
            for (set, timed) in timing.commands.chunks(PASSES_PER_SET).enumerate() {
                for (pass, &at) in timed.iter().enumerate() {
                    commands[done..at].iter().for_each(|command| encoder.add(command));
                    encoder.add_timed(&commands[at], timing, 2 * pass as u32);
                    done = at + 1;
                }
                encoder.timer_work(timing, |encoder| encoder.resolve(timing, set, timed.len()));
            }
        }
        commands[done..].iter().for_each(|command| encoder.add(command));
        encoder.submit();
    }
}

impl<'a> Encoder<'a> {
    fn new(gpu: &'a Gpu) -> Self {
        Self { gpu, pass: None, encoder: gpu.device.create_encoder() }
    }

    fn submit(mut self) {
        self.pass = None;
        self.gpu.device.queue.submit([self.encoder.finish()]);
        self.gpu.count(|stats| stats.submits += 1);
    }

    fn begin_pass(&mut self, timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>) {
        self.pass = None;
        self.gpu.count(|stats| stats.passes += 1);
        let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
        let pass = self.encoder.begin_compute_pass(&descriptor).forget_lifetime();
        self.pass = Some(Pass { pass, pipeline: None, call: None });
    }

    fn add(&mut self, command: &'a Command) {
        let gpu = self.gpu;
        if !matches!(command, Command::Dispatch { .. }) {
            self.pass = None;
        }
        match command {
            Command::Dispatch { call, offsets, launch, .. } => self.dispatch(call, offsets, launch),
            Command::Copy { source, from, target, to, size, .. } => {
                let (source, target) = (gpu.wgpu_buffer(source), gpu.wgpu_buffer(target));
                self.encoder.copy_buffer_to_buffer(&source, *from, &target, *to, Some(*size));
            }
            Command::Clear { block, size } => {
                self.encoder.clear_buffer(&gpu.wgpu_buffer(block), 0, Some(*size));
            }
            Command::Pixels { snapshot, target } => {
                let layout = wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(snapshot.row_bytes),
                    ..Default::default()
                };
                let target = wgpu::TexelCopyBufferInfo { buffer: &gpu.wgpu_buffer(target), layout };
                self.encoder.copy_texture_to_buffer(
                    snapshot.texture.as_image_copy(),
                    target,
                    snapshot.texture.size(),
                );
            }
            Command::Draw { texture, image } => {
                self.draw(texture, image.as_ref().map(|(call, offsets)| (&**call, &offsets[..])));
            }
        }
    }

    fn dispatch(&mut self, call: &'a Rc<Call>, offsets: &'a [u32], launch: &Launch) {
        if self.pass.is_none() {
            self.begin_pass(None);
        }
        let Some(open) = &mut self.pass else {
            return;
        };
        if !open.pipeline.is_some_and(|set| Rc::ptr_eq(set, &call.pipeline)) {
            match &call.pipeline.stage {
                Stage::Compute(pipeline) => open.pass.set_pipeline(pipeline),
                Stage::Background(background) => open.pass.set_pipeline(background.pipeline(self.gpu)),
                Stage::Render(_) => return,
            }
            open.pipeline = Some(&call.pipeline);
        }
        let before = open.call.filter(|(set, _)| Rc::ptr_eq(set, call)).map(|(_, offsets)| offsets);
        let groups = self.gpu.bind_groups(call);
        for (index, (group, layout)) in groups.iter().zip(&call.pipeline.groups).enumerate() {
            let own = &offsets[layout.dynamic.clone()];
            if before.is_none_or(|before| before[layout.dynamic.clone()].iter().ne(own)) {
                open.pass.set_bind_group(index as u32, group, self.gpu.device.offsets(own));
            }
        }
        open.call = Some((call, offsets));
        match launch {
            Launch::Direct([x, y, z]) => open.pass.dispatch_workgroups(*x, *y, *z),
            Launch::Indirect(block, offset) => {
                open.pass.dispatch_workgroups_indirect(&self.gpu.wgpu_buffer(block), *offset);
            }
        }
    }

    fn draw(&mut self, texture: &wgpu::Texture, image: Option<(&Call, &[u32])>) {
        let attachment = wgpu::RenderPassColorAttachment {
            view: &texture.create_view(&wgpu::TextureViewDescriptor::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations::default(),
        };
        self.gpu.count(|stats| stats.passes += 1);
        let mut pass = self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..wgpu::RenderPassDescriptor::default()
        });
        if let Some((call, offsets)) = image
            && let Stage::Render(pipeline) = &call.pipeline.stage
        {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, self.gpu.bind_groups(call).first(), self.gpu.device.offsets(offsets));
            pass.draw(0..3, 0..1);
        }
    }

    /// Timestamps are taken only where a pass begins and ends, so each dispatch gets its own.
    fn add_timed(&mut self, command: &'a Command, timing: &Timing, query: u32) {
        let stamps = |begin, end| wgpu::ComputePassTimestampWrites {
            query_set: &timing.timers.queries,
            beginning_of_pass_write_index: begin,
            end_of_pass_write_index: end,
        };
        if timing.proven {
            self.begin_pass(Some(stamps(Some(query), Some(query + 1))));
            self.add(command);
            self.pass = None;
        } else {
            self.timer_work(timing, |encoder| encoder.begin_pass(Some(stamps(None, Some(query)))));
            self.add(command);
            self.timer_work(timing, |encoder| encoder.begin_pass(Some(stamps(None, Some(query + 1)))));
        }
    }

    /// Encodes work that uses the timers. Until they have proved sound it goes in a submit of its
    /// own, which WebGPU can drop without dropping the user's work.
    fn timer_work(&mut self, timing: &Timing, work: impl FnOnce(&mut Self)) {
        if timing.proven {
            return work(self);
        }
        std::mem::replace(self, Self::new(self.gpu)).submit();
        let _ = self.gpu.device.scoped(Filters::All, "timing", || {
            sys::guard(|| {
                let mut apart = Self::new(self.gpu);
                work(&mut apart);
                apart.submit();
            })
        });
    }

    fn resolve(&mut self, timing: &Timing, set: usize, passes: usize) {
        self.pass = None;
        let (timers, staging) = (&timing.timers, self.gpu.wgpu_buffer(&timing.staging));
        let (offset, size) = ((set * PASSES_PER_SET) as u64 * BYTES_PER_PASS, passes as u64 * BYTES_PER_PASS);
        self.encoder.resolve_query_set(&timers.queries, 0..2 * passes as u32, &timers.resolved, 0);
        self.encoder.copy_buffer_to_buffer(&timers.resolved, 0, &staging, offset, Some(size));
    }
}
