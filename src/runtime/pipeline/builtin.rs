//! Pipelines that are made on first use, without waiting: Sluice's own, cached by name, and variants of users'.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use sluice_base::FxHashMap;
use sluice_base::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::background::Background;
use super::compile::{check_extensions, constants_of, slots_of};
use super::key::{Key, OwnedKey};
use super::layout::lay_out;
use super::{Pipeline, Slot, Stage};
use crate::runtime::device::{
    ComputeStage, Device, Filters, Module, PipelineLayout, Verdict, Visibility, sys,
};
use crate::runtime::timeline::{Failure, Pending, Timeline};
use sluice_error::Result;
use sluice_wgsl::{BindingKind, Handle, Reflection};

/// Past this many, those not used since the last time the cache was full are dropped.
const MOST_BUILTINS: usize = 512;
const DOING: &str = "compiling a built-in kernel";

type Settle = Box<dyn FnOnce(Result<()>)>;

/// The source of one of our shaders. Its bindings are 0, 1, 2… of group 0.
pub(crate) struct Shader {
    pub label: String,
    pub wgsl: String,
    pub bindings: Vec<BindingKind>,
    /// The size of its uniform.
    pub uniform_bytes: u32,
}

impl Shader {
    fn slots(&self) -> Vec<Slot> {
        let slot = |(binding, &kind)| Slot {
            name: format!("operand {binding}"),
            group: 0,
            binding,
            kind,
            min_size: if kind == BindingKind::Uniform { self.uniform_bytes } else { 0 },
            handle: None,
            filters: false,
        };
        (0..).zip(&self.bindings).map(slot).collect()
    }
}

#[derive(Default)]
struct Cache {
    recent: FxHashMap<OwnedKey, Rc<Pipeline>>,
    older: FxHashMap<OwnedKey, Rc<Pipeline>>,
}

pub(crate) struct Builtins {
    device: Rc<Device>,
    timeline: Rc<Timeline>,
    cache: RefCell<Cache>,
    /// How many pipelines are compiling in the background, and who hears when one is done.
    compiling: Cell<u32>,
    on_compiled: Rc<dyn Fn()>,
    /// Who hears when all are done.
    waiting: RefCell<Vec<Settle>>,
}

impl Builtins {
    pub fn new(device: Rc<Device>, timeline: Rc<Timeline>, on_compiled: Rc<dyn Fn()>) -> Rc<Self> {
        let (cache, compiling, waiting) = Default::default();
        Rc::new(Self { device, timeline, cache, compiling, on_compiled, waiting })
    }

    pub fn is_compiling(&self) -> bool {
        self.compiling.get() > 0
    }

    /// Settles when nothing is compiling in the background.
    pub fn compiled(&self) -> Pending<()> {
        let (pending, settle) = Pending::new();
        self.waiting.borrow_mut().push(Box::new(settle));
        self.tell_waiting();
        pending
    }

    fn tell_waiting(&self) {
        let alive = self.device.alive();
        if alive.is_err() || !self.is_compiling() {
            self.waiting.take().into_iter().for_each(|settle| settle(alive.clone()));
        }
    }

    /// Forgets the pipelines. Once the device has ended, it also fails those who wait.
    pub fn clear(&self) {
        self.cache.take();
        self.tell_waiting();
    }

    /// The runtime's own keys are the address of a constant text, and the tensors' are longer.
    pub fn cached(&self, key: &[u64]) -> Option<Rc<Pipeline>> {
        let mut cache = self.cache.borrow_mut();
        if let Some(pipeline) = cache.recent.get(Key::new(key)) {
            return Some(pipeline.clone());
        }
        let (key, pipeline) = cache.older.remove_entry(Key::new(key))?;
        cache.recent.insert(key, pipeline.clone());
        Some(pipeline)
    }

    /// The entry point is `main`.
    pub fn compute(
        self: &Rc<Self>,
        key: &[u64],
        shader: &Shader,
        in_background: bool,
    ) -> Result<Rc<Pipeline>> {
        let pipeline =
            self.make_cached(key, shader, shader.slots(), Visibility::Compute, &|layout, module| {
                let background = Background::new(&shader.label, layout, module);
                if in_background {
                    Stage::Background(background)
                } else {
                    Stage::Compute(self.device.create_compute_pipeline(&background.stage()))
                }
            })?;
        self.start_in_background(&pipeline);
        Ok(pipeline)
    }

    /// The entry points are `vertex` and `fragment`. The last binding is `texture`, if there is one.
    pub fn render(
        self: &Rc<Self>,
        key: &[u64],
        shader: &Shader,
        texture: Option<Rc<Handle>>,
        format: &str,
    ) -> Result<Rc<Pipeline>> {
        let mut slots = shader.slots();
        if let Some(last) = slots.last_mut() {
            last.handle = texture;
        }
        self.make_cached(key, shader, slots, Visibility::Fragment, &|layout, module| {
            let parts = Background::new(&shader.label, layout, module);
            Stage::Render(self.device.create_render_pipeline(&parts.stage(), format))
        })
    }

    /// A user's shader, for a caller that cannot wait. If the browser refuses it, every batch that uses it
    /// fails, and so does the next `sync()`. `coarse` is as for [`slots_of`].
    pub fn uncached(
        self: &Rc<Self>,
        source: &str,
        reflection: &Reflection,
        coarse: &[usize],
    ) -> Result<Rc<Pipeline>> {
        check_extensions(&self.device, source)?;
        let (slots, entry_point) = (slots_of(&self.device, reflection, coarse)?, &*reflection.entry_point);
        let wgsl = reflection.restated.as_deref().unwrap_or(source);
        self.make("compiling a kernel", entry_point, wgsl, slots, Visibility::Compute, &|layout, module| {
            let stage = ComputeStage {
                label: entry_point,
                layout: &layout,
                module: &module,
                entry_point,
                constants: &constants_of(reflection),
            };
            Stage::Compute(self.device.create_compute_pipeline(&stage))
        })
    }

    fn make_cached(
        self: &Rc<Self>,
        key: &[u64],
        shader: &Shader,
        slots: Vec<Slot>,
        visibility: Visibility,
        stage: &dyn Fn(PipelineLayout, Module) -> Stage,
    ) -> Result<Rc<Pipeline>> {
        self.device.alive()?;
        let pipeline = self.make(DOING, &shader.label, &shader.wgsl, slots, visibility, stage)?;
        let mut cache = self.cache.borrow_mut();
        if cache.recent.len() >= MOST_BUILTINS {
            cache.older = core::mem::take(&mut cache.recent);
        }
        cache.recent.insert(OwnedKey(key.into()), pipeline.clone());
        Ok(pipeline)
    }

    fn make(
        self: &Rc<Self>,
        doing: &'static str,
        label: &str,
        wgsl: &str,
        slots: Vec<Slot>,
        visibility: Visibility,
        stage: &dyn Fn(PipelineLayout, Module) -> Stage,
    ) -> Result<Rc<Pipeline>> {
        let device = &*self.device;
        let (made, verdict) = device.scoped(Filters::All, doing, || {
            sys::guard(|| {
                let (groups, layout) = lay_out(device, &slots, visibility);
                (stage(layout, device.create_module(label, wgsl)), groups)
            })
        });
        let (stage, groups) = made?;
        let pipeline = Pipeline::new(device, label, stage, slots, groups);
        // Of one that compiles in the background, this verdict covers only the module.
        self.judge(&pipeline, Ok(verdict), !matches!(pipeline.stage, Stage::Background(_)));
        Ok(pipeline)
    }

    /// A failure stays with the pipeline, so that a batch which uses it can give the cause.
    fn judge(self: &Rc<Self>, pipeline: &Rc<Pipeline>, verdict: Result<Verdict>, is_final: bool) {
        let (builtins, pipeline) = (self.clone(), pipeline.clone());
        let hear = move |failure: Option<Rc<Failure>>| match failure {
            Some(failure) if !pipeline.tracker.is_judged() => {
                let failure =
                    Failure::new(failure.error.about(format_args!("kernel \"{}\"", pipeline.label)));
                builtins.clear();
                builtins.timeline.failures.note(&failure);
                pipeline.tracker.judge(Some(failure));
            }
            None if is_final => pipeline.tracker.judge(None),
            _ => {}
        };
        self.timeline.on_verdict(verdict, Box::new(hear));
    }

    fn start_in_background(self: &Rc<Self>, pipeline: &Rc<Pipeline>) {
        let Stage::Background(background) = &pipeline.stage else {
            return;
        };
        let compiling = self.device.compile_async(&background.stage());
        self.compiling.set(self.compiling.get() + 1);
        let (builtins, pipeline) = (self.clone(), pipeline.clone());
        spawn_local(async move {
            let (compiled, device) = (compiling.await, &*builtins.device);
            if let (Stage::Background(background), Ok(())) = (&pipeline.stage, device.alive()) {
                match compiled {
                    Ok(compiled) => {
                        background.finish(device, &compiled);
                        pipeline.tracker.judge(None);
                    }
                    // The refusal may have been of the asynchronous call alone.
                    Err(_) => {
                        let again = || sys::guard(|| background.pipeline(device));
                        let (made, verdict) = device.scoped(Filters::All, DOING, again);
                        builtins.judge(&pipeline, made.map(|_| verdict), true);
                    }
                }
            }
            builtins.compiling.set(builtins.compiling.get() - 1);
            (builtins.on_compiled)();
            builtins.tell_waiting();
        });
    }
}
