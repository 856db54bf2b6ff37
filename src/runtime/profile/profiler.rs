//! The profiler: the batch with a timestamp before and after each dispatch.
//!
//! One query set serves every submit, as each resolves it before the next can write. It is made for
//! the first profile. WebGPU tells only later whether that worked, and an invalid one would drop
//! the user's work, so until then the batch is held back, or timed by submits of their own.

use alloc::rc::Rc;
use core::cell::RefCell;

use js_sys::Uint8Array;
use wasm_bindgen::JsValue;

use super::Profile;
use crate::runtime::buffers::{Block, Heap, Touched};
use crate::runtime::device::{Device, Filters, QuerySet, WrappedBuffer, sys, usage};
use crate::runtime::timeline::{Failure, Ticket, Timeline};
use sluice_base::prelude::*;

/// A query set holds at most 4,096 timestamps.
pub(crate) const PASSES_PER_SET: usize = 2048;
pub(crate) const BYTES_PER_PASS: u64 = 16;

pub(crate) struct Timers {
    pub queries: QuerySet,
    pub resolved: WrappedBuffer,
    raw: [JsValue; 2],
}

/// A profile that is still gathering. It owns the timed dispatches numbered in `range`.
struct Gathering {
    profile: Profile,
    range: core::ops::Range<u64>,
}

pub(crate) struct Profiler {
    device: Rc<Device>,
    timeline: Rc<Timeline>,
    /// Hears when the batch need no longer be held back.
    on_judged: Rc<dyn Fn()>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    timers: Option<Rc<Timers>>,
    proven: bool,
    gathering: Vec<Rc<RefCell<Gathering>>>,
    /// How many bodies are running.
    running: u32,
    /// How many dispatches have been marked for timing, ever.
    marked: u64,
    /// Those in the open batch: their places in it, and their labels.
    open: (Vec<usize>, Vec<Rc<str>>),
    /// What the labels that are open put before that of a dispatch.
    prefix: String,
}

impl State {
    fn prefixed(&self, label: &Rc<str>) -> Rc<str> {
        // What was recorded under these labels has them already.
        if label.starts_with(&self.prefix) { label.clone() } else { [&self.prefix, &**label].concat().into() }
    }
}

/// What the encoder needs to time one batch.
pub(crate) struct Timing {
    pub timers: Rc<Timers>,
    pub proven: bool,
    pub staging: Rc<Block>,
    pub commands: Vec<usize>,
    labels: Vec<Rc<str>>,
    first: u64,
}

impl Timing {
    /// The size of its timestamps in the staging block.
    pub fn bytes(&self) -> u64 {
        self.labels.len() as u64 * BYTES_PER_PASS
    }
}

impl Profiler {
    pub fn new(device: Rc<Device>, timeline: Rc<Timeline>, on_judged: Rc<dyn Fn()>) -> Rc<Self> {
        Rc::new(Self { device, timeline, on_judged, state: RefCell::default() })
    }

    /// A dispatch has joined the open batch, at place `at`.
    #[inline]
    pub fn note_dispatch(&self, at: usize, label: &Rc<str>) {
        let mut state = self.state.borrow_mut();
        if state.running > 0 && state.timers.is_some() {
            let label = state.prefixed(label);
            state.open.0.push(at);
            state.open.1.push(label);
            state.marked += 1;
        }
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        self.state.borrow().running > 0
    }

    /// `label`, after the labels that are open.
    pub fn prefixed(&self, label: &Rc<str>) -> Rc<str> {
        self.state.borrow().prefixed(label)
    }

    /// Runs `body` with `prefix` before the labels of its dispatches.
    pub fn with_prefix<T>(&self, prefix: &str, body: impl FnOnce() -> T) -> T {
        let outer = self.state.borrow().prefix.len();
        self.state.borrow_mut().prefix.push_str(prefix);
        let value = body();
        self.state.borrow_mut().prefix.truncate(outer);
        value
    }

    pub fn holds_batch(&self) -> bool {
        let state = self.state.borrow();
        state.timers.is_some() && !state.proven
    }

    /// Times every dispatch from now until [`Span::stop`].
    pub fn begin(self: &Rc<Self>) -> Span {
        if self.state.borrow().timers.is_none() && self.device.has_feature("timestamp-query") {
            self.create_timers();
        }
        let mut state = self.state.borrow_mut();
        let profile = Profile { available: state.timers.is_some(), ..Profile::default() };
        let gathering = Rc::new(RefCell::new(Gathering { profile, range: state.marked..u64::MAX }));
        state.gathering.push(gathering.clone());
        state.running += 1;
        Span { profiler: self.clone(), gathering }
    }

    fn create_timers(self: &Rc<Self>) {
        let (device, capacity) = (&self.device, PASSES_PER_SET as u64 * BYTES_PER_PASS);
        let (timers, verdict) = device.scoped(Filters::All, "making timers", || {
            let (set, queries) = device.create_timestamps(2 * PASSES_PER_SET as u32)?;
            let buffer = device.create_buffer(capacity, usage::QUERY_RESOLVE | usage::COPY_SRC);
            let buffer = buffer.inspect_err(|_| destroy(&set))?;
            Ok(Timers { queries, resolved: device.wrap_buffer(&buffer, capacity), raw: [set, buffer.into()] })
        });
        let Ok(timers) = timers else {
            return;
        };
        self.state.borrow_mut().timers = Some(Rc::new(timers));
        let profiler = self.clone();
        let hear = move |failure: Option<Rc<Failure>>| {
            match failure {
                None => profiler.state.borrow_mut().proven = true,
                Some(_) => profiler.destroy_timers(),
            }
            (profiler.on_judged)();
        };
        self.timeline.on_verdict(Ok(verdict), Box::new(hear));
    }

    pub fn destroy_timers(&self) {
        let mut state = self.state.borrow_mut();
        state.open = Default::default();
        for gathering in &state.gathering {
            gathering.borrow_mut().profile = Profile::default();
        }
        let timers = state.timers.take();
        drop(state);
        timers.iter().flat_map(|timers| &timers.raw).for_each(destroy);
    }

    /// None if the batch has nothing to time. Its timestamps will depend on `ticket`.
    pub fn time_batch(&self, heap: &Rc<Heap>, ticket: Ticket) -> Option<Timing> {
        let mut state = self.state.borrow_mut();
        let timers = state.timers.clone().filter(|_| !state.open.0.is_empty())?;
        let (commands, labels) = core::mem::take(&mut state.open);
        let (first, proven) = (state.marked - labels.len() as u64, state.proven);
        drop(state);
        let class = heap.class_for(labels.len() as u64 * BYTES_PER_PASS, usage::STAGING);
        let Ok(staging) = class.and_then(|class| heap.take(class, Touched::Fine)) else {
            self.deliver(first, &labels, &[]);
            return None;
        };
        staging.tracker.contents.borrow_mut().add(ticket);
        Some(Timing { timers, proven, staging, commands, labels, first })
    }

    /// Takes the timestamps of a batch. Without them its dispatches count as dropped.
    pub fn land(&self, timing: &Timing, bytes: Option<&Uint8Array>) {
        let mut timestamps = Vec::new();
        if let Some(bytes) = bytes {
            timestamps.resize(2 * timing.labels.len(), 0u64);
            bytes.copy_to(bytemuck::cast_slice_mut(&mut timestamps));
        }
        self.deliver(timing.first, &timing.labels, &timestamps);
    }

    /// Gives dispatches, numbered from `first`, to the profiles that they belong to.
    fn deliver(&self, first: u64, labels: &[Rc<str>], timestamps: &[u64]) {
        for gathering in &self.state.borrow().gathering {
            let Gathering { profile, range } = &mut *gathering.borrow_mut();
            for (at, label) in labels.iter().enumerate() {
                if profile.available && range.contains(&(first + at as u64)) {
                    profile.add(label, timestamps.get(2 * at..2 * at + 2).map(|pair| (pair[0], pair[1])));
                }
            }
        }
    }
}

fn destroy(object: &JsValue) {
    let _ = sys::call(object, "destroy", &[]);
}

/// The dispatches of one profile. Dropping it gives the profile up.
pub(crate) struct Span {
    profiler: Rc<Profiler>,
    gathering: Rc<RefCell<Gathering>>,
}

impl Span {
    pub fn stop(&self) {
        let (mut state, mut gathering) = (self.profiler.state.borrow_mut(), self.gathering.borrow_mut());
        if gathering.range.end == u64::MAX {
            gathering.range.end = state.marked;
            state.running -= 1;
        }
    }

    /// What has landed so far.
    pub fn into_profile(self) -> Profile {
        core::mem::take(&mut self.gathering.borrow_mut().profile)
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        self.stop();
        self.profiler.state.borrow_mut().gathering.retain(|other| !Rc::ptr_eq(other, &self.gathering));
    }
}
