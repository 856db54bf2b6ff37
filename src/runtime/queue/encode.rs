//! Turning commands into submits. This is the only code that uses an encoder.

use alloc::rc::Rc;

use wasm_bindgen::JsValue;

use super::{Command, Offsets, Workgroups};
use crate::runtime::buffers::Heap;
use crate::runtime::device::{Device, Encoder, Filters, Timestamps, sys};
use crate::runtime::pipeline::{Call, Calls, Stage};
use crate::runtime::profile::{BYTES_PER_PASS, PASSES_PER_SET, Timing};
use crate::runtime::timeline::Access;

struct Encoding<'a> {
    device: &'a Device,
    heap: &'a Heap,
    calls: &'a Calls,
    encoder: Encoder<'a>,
    /// What is set in the open pass.
    set: Option<(&'a Rc<Call>, &'a [u32])>,
}

/// A new submit starts at each command in `cuts`, and after `most` in a batch that was held back. It runs under [`sys::guard`].
pub(super) fn encode_and_submit(
    device: &Device,
    heap: &Heap,
    calls: &Calls,
    commands: &[Command],
    cuts: &[usize],
    most: usize,
    timing: Option<&Timing>,
) {
    let mut encoding = Encoding { device, heap, calls, encoder: Encoder::new(device), set: None };
    let (mut cuts, mut first, mut timed) = (cuts, 0, 0);
    for (at, command) in commands.iter().enumerate() {
        let is_cut = cuts.first() == Some(&at);
        if is_cut || at - first == most {
            (cuts, first) = (&cuts[usize::from(is_cut)..], at);
            encoding.cut();
        }
        let Some(timing) = timing.filter(|timing| timing.commands.get(timed) == Some(&at)) else {
            encoding.add(command);
            continue;
        };
        let (set, pass) = (timed / PASSES_PER_SET, timed % PASSES_PER_SET);
        encoding.add_timed(command, timing, 2 * pass as u32);
        timed += 1;
        if pass + 1 == PASSES_PER_SET || timed == timing.commands.len() {
            encoding.timer_work(timing, &|encoder| resolve(encoder, heap, timing, set, pass + 1));
        }
    }
    encoding.encoder.submit();
}

impl<'a> Encoding<'a> {
    fn add(&mut self, command: &'a Command) {
        let (encoder, heap) = (&mut self.encoder, self.heap);
        match command {
            Command::Dispatch { call, offsets, workgroups, .. } => self.dispatch(call, offsets, workgroups),
            Command::Copy { source, from, target, to, size, .. } => {
                encoder.copy(&heap.wrapped(source), *from, &heap.wrapped(target), *to, *size);
            }
            Command::Clear { block, offset, size } => match block.form.get() {
                Some(form) => encoder.wipe(&block.raw, form),
                None => encoder.clear(&heap.wrapped(block), *offset, *size),
            },
            Command::Texels { texture, buffer, region, access } => {
                if let Some(form) = texture.form.get() {
                    encoder.copy_rows(&texture.raw, form, region, &buffer.raw, *access != Access::Read);
                }
            }
            Command::Draw { texture, image } => self.draw(texture, image.as_ref()),
        }
    }

    fn begin_pass(&mut self, timestamps: Option<Timestamps<'_>>) {
        self.encoder.begin_pass(timestamps);
        self.set = None;
    }

    fn dispatch(&mut self, call: &'a Rc<Call>, offsets: &'a [u32], workgroups: &Workgroups) {
        if !self.encoder.in_pass() {
            self.begin_pass(None);
        }
        if !self.set.is_some_and(|(set, _)| Rc::ptr_eq(&set.pipeline, &call.pipeline)) {
            match &call.pipeline.stage {
                Stage::Compute(pipeline) => self.encoder.set_pipeline(pipeline),
                Stage::Background(background) => self.encoder.set_pipeline(background.pipeline(self.device)),
                Stage::Render(_) => return,
            }
        }
        let before = self.set.filter(|(set, _)| Rc::ptr_eq(set, call)).map(|(_, offsets)| offsets);
        let groups = self.calls.bind_groups(call, self.device);
        for (index, (group, layout)) in groups.iter().zip(&call.pipeline.groups).enumerate() {
            let own = &offsets[layout.dynamic.clone()];
            if before.is_none_or(|before| before[layout.dynamic.clone()].iter().ne(own)) {
                self.encoder.set_bind_group(index as u32, group, own);
            }
        }
        self.set = Some((call, offsets));
        match workgroups {
            Workgroups::Direct(counts) => self.encoder.dispatch(*counts),
            Workgroups::Indirect(block, offset) => {
                self.encoder.dispatch_indirect(&self.heap.wrapped(block), *offset);
            }
        }
    }

    fn draw(&mut self, texture: &JsValue, image: Option<&(Rc<Call>, Offsets)>) {
        let view = sys::rethrow(sys::call(texture, "createView", &[]));
        let Some((call, offsets)) = image else {
            return self.encoder.draw(&view, false, None);
        };
        let groups = self.calls.bind_groups(call, self.device);
        if let (Stage::Render(pipeline), [group], [offset]) = (&call.pipeline.stage, &*groups, &**offsets) {
            self.encoder.draw(&view, false, Some((pipeline, group, *offset)));
        }
    }

    /// Submits what is encoded, and starts anew.
    fn cut(&mut self) {
        core::mem::replace(&mut self.encoder, Encoder::new(self.device)).submit();
    }

    /// Timestamps are taken only where a pass begins and ends, so each dispatch gets its own.
    fn add_timed(&mut self, command: &'a Command, timing: &Timing, query: u32) {
        let stamps = |begin, end| Some(Timestamps { queries: &timing.timers.queries, begin, end });
        if timing.proven {
            self.begin_pass(stamps(Some(query), query + 1));
            self.add(command);
            self.encoder.end_pass();
        } else {
            self.timer_work(timing, &|encoder| encoder.begin_pass(stamps(None, query)));
            self.add(command);
            self.timer_work(timing, &|encoder| encoder.begin_pass(stamps(None, query + 1)));
        }
    }

    /// Encodes work that uses the timers. Until they have proved sound it goes in a submit of its
    /// own, which WebGPU can drop without dropping the user's work.
    fn timer_work(&mut self, timing: &Timing, work: &dyn Fn(&mut Encoder<'_>)) {
        if timing.proven {
            return work(&mut self.encoder);
        }
        self.cut();
        let _ = self.device.scoped(Filters::All, "timing", || {
            sys::guard(|| {
                let mut apart = Encoder::new(self.device);
                work(&mut apart);
                apart.submit();
            })
        });
    }
}

fn resolve(encoder: &mut Encoder<'_>, heap: &Heap, timing: &Timing, set: usize, passes: usize) {
    let (offset, size) = ((set * PASSES_PER_SET) as u64 * BYTES_PER_PASS, passes as u64 * BYTES_PER_PASS);
    encoder.resolve(&timing.timers.queries, 2 * passes as u32, &timing.timers.resolved);
    encoder.copy(&timing.timers.resolved, 0, &heap.wrapped(&timing.staging), offset, size);
}
