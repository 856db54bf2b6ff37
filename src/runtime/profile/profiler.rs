//! The profiler: the batch with a timestamp before and after each dispatch.
//!
//! One query set serves every submit, as each resolves it before the next can write. It is made for
//! the first profile. WebGPU tells only later whether that worked, and an invalid one would drop
//! the user's work, so until then the batch is held back, or timed by submits of their own.

use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen::JsValue;

use super::Profile;
use super::block::{Block, usage};
use super::dependencies::Ticket;
use super::device::{Filters, sys};
use super::gpu::Gpu;
use super::pool::Class;
use super::queue::Subject;
use super::readback::{Mapped, Read};
use sluice_error::Result;

/// A query set holds at most 4,096 timestamps.
pub(super) const PASSES_PER_SET: usize = 2048;
pub(super) const BYTES_PER_PASS: u64 = 16;

pub(super) struct Timers {
    pub queries: wgpu::QuerySet,
    pub resolved: wgpu::Buffer,
    raw: [JsValue; 2],
}

/// A profile that is still gathering. It owns the timed dispatches numbered in `range`.
struct Gathering {
    profile: Profile,
    range: std::ops::Range<u64>,
}

#[derive(Default)]
pub(super) struct Profiler {
    timers: Option<Rc<Timers>>,
    proven: bool,
    gathering: Vec<Rc<RefCell<Gathering>>>,
    /// How many bodies are running.
    running: u32,
    /// How many dispatches have been marked for timing, ever.
    marked: u64,
    /// Those in the open batch: their places in it, and their labels.
    open: (Vec<usize>, Vec<Rc<str>>),
}

/// What the encoder needs to time one batch.
pub(super) struct Timing {
    pub timers: Rc<Timers>,
    pub proven: bool,
    pub staging: Rc<Block>,
    pub commands: Vec<usize>,
    labels: Vec<Rc<str>>,
    first: u64,
}

impl Profiler {
    #[inline]
    pub fn note_dispatch(&mut self, at: usize, label: &Rc<str>) {
        if self.running > 0 && self.timers.is_some() {
            self.open.0.push(at);
            self.open.1.push(label.clone());
            self.marked += 1;
        }
    }

    pub fn holds_batch(&self) -> bool {
        self.timers.is_some() && !self.proven
    }

    /// Gives dispatches, numbered from `first`, to the profiles that they belong to.
    fn deliver(&self, first: u64, labels: &[Rc<str>], timestamps: &[u64]) {
        for gathering in &self.gathering {
            let Gathering { profile, range } = &mut *gathering.borrow_mut();
            for (at, label) in labels.iter().enumerate() {
                if profile.available && range.contains(&(first + at as u64)) {
                    profile.add(label, timestamps.get(2 * at..2 * at + 2).map(|pair| (pair[0], pair[1])));
                }
            }
        }
    }
}

/// A profile whose body is running. Dropping it gives the profile up.
pub(crate) struct Profiling {
    gpu: Rc<Gpu>,
    gathering: Rc<RefCell<Gathering>>,
}

impl Gpu {
    /// Times every dispatch from now until [`Profiling::finish`].
    pub fn begin_profile(self: &Rc<Self>) -> Result<Profiling> {
        self.alive()?;
        self.refuse_while_recording("profile()")?;
        if self.profiler.borrow().timers.is_none() && self.device.has_feature("timestamp-query") {
            self.create_timers();
        }
        let mut profiler = self.profiler.borrow_mut();
        let profile = Profile { available: profiler.timers.is_some(), ..Profile::default() };
        let gathering = Rc::new(RefCell::new(Gathering { profile, range: profiler.marked..u64::MAX }));
        profiler.gathering.push(gathering.clone());
        profiler.running += 1;
        Ok(Profiling { gpu: self.clone(), gathering })
    }

    fn create_timers(&self) {
        let (count, capacity) = (2 * PASSES_PER_SET as u32, PASSES_PER_SET as u64 * BYTES_PER_PASS);
        let (timers, verdict) = self.device.scoped(Filters::All, "making timers", || {
            let descriptor = sys::object(&[("type", "timestamp".into()), ("count", count.into())]);
            let set = sys::call(&self.device.raw, "createQuerySet", &[&descriptor])?;
            let buffer = self.create_raw(Class { capacity, usage: usage::QUERY_RESOLVE | usage::COPY_SRC });
            let buffer = buffer.inspect_err(|_| destroy(&set))?;
            let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
            let queries = self.device.facade.wrap(&set, || self.device.wgpu.create_query_set(&descriptor));
            Ok(Timers { queries, resolved: self.wrap_raw(&buffer, capacity), raw: [set, buffer.into()] })
        });
        if let Ok(timers) = timers {
            self.profiler.borrow_mut().timers = Some(Rc::new(timers));
            self.await_verdict(Ok(verdict), Subject::Timers);
        }
    }

    pub(super) fn timers_judged(&self, sound: bool) {
        if sound {
            self.profiler.borrow_mut().proven = true;
        } else {
            self.destroy_timers();
        }
        self.flush();
    }

    pub(super) fn destroy_timers(&self) {
        let mut profiler = self.profiler.borrow_mut();
        profiler.open = Default::default();
        for gathering in &profiler.gathering {
            gathering.borrow_mut().profile = Profile::default();
        }
        let timers = profiler.timers.take();
        drop(profiler);
        timers.iter().flat_map(|timers| &timers.raw).for_each(destroy);
    }

    /// None if the batch has nothing to time. Its timestamps will depend on `ticket`.
    pub(super) fn begin_timing(&self, ticket: Ticket) -> Option<Timing> {
        let mut profiler = self.profiler.borrow_mut();
        let timers = profiler.timers.clone().filter(|_| !profiler.open.0.is_empty())?;
        let (commands, labels) = std::mem::take(&mut profiler.open);
        let (first, proven) = (profiler.marked - labels.len() as u64, profiler.proven);
        drop(profiler);
        let Ok(staging) = self.take_staging(labels.len() as u64 * BYTES_PER_PASS) else {
            self.profiler.borrow().deliver(first, &labels, &[]);
            return None;
        };
        staging.contents.borrow_mut().add(ticket);
        Some(Timing { timers, proven, staging, commands, labels, first })
    }

    /// Reads the timestamps of a batch that was just submitted. Any that fail count as dropped.
    pub(super) fn end_timing(&self, timing: Timing) {
        let Timing { staging, labels, first, .. } = timing;
        let (gpu, size) = (self.this.clone(), labels.len() as u64 * BYTES_PER_PASS);
        let landing = move |mapped: Mapped<'_>| {
            let mut timestamps = Vec::new();
            if let Ok(bytes) = mapped {
                timestamps.resize(2 * labels.len(), 0u64);
                bytes.copy_to(bytemuck::cast_slice_mut(&mut timestamps));
            }
            if let Some(gpu) = gpu.upgrade() {
                gpu.profiler.borrow().deliver(first, &labels, &timestamps);
            }
            Ok(())
        };
        self.start_read(Read::of_staged(staging, size, Box::new(landing)));
    }
}

fn destroy(object: &JsValue) {
    let _ = sys::call(object, "destroy", &[]);
}

impl Profiling {
    fn stop(&self) {
        let (mut profiler, mut gathering) = (self.gpu.profiler.borrow_mut(), self.gathering.borrow_mut());
        if gathering.range.end == u64::MAX {
            gathering.range.end = profiler.marked;
            profiler.running -= 1;
        }
    }

    /// Stops timing, and waits for the work as `sync()` does.
    pub fn finish(self) -> impl Future<Output = Result<Profile>> {
        self.stop();
        let synced = self.gpu.sync();
        async move {
            synced.await?;
            Ok(std::mem::take(&mut self.gathering.borrow_mut().profile))
        }
    }
}

impl Drop for Profiling {
    fn drop(&mut self) {
        self.stop();
        self.gpu.profiler.borrow_mut().gathering.retain(|other| !Rc::ptr_eq(other, &self.gathering));
    }
}
