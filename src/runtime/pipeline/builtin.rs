//! Sluice's own pipelines: made on first use, without waiting, and cached by name.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::key::{Key, OwnedKey};
use super::pipeline::{Pipeline, Slot, Stage};
use crate::runtime::device::{Filters, sys};
use crate::runtime::gpu::Gpu;
use crate::runtime::queue::Subject;
use sluice_error::Result;
use sluice_wgsl::BindingKind;

/// Past this many, those not used since the last time the cache was full are dropped.
const MOST_BUILTINS: usize = 512;

#[derive(Default)]
pub(crate) struct Builtins {
    recent: FxHashMap<OwnedKey, Rc<Pipeline>>,
    older: FxHashMap<OwnedKey, Rc<Pipeline>>,
}

/// The source of one of our shaders. Its bindings are 0, 1, 2… of group 0.
pub(crate) struct Shader {
    pub label: String,
    pub wgsl: String,
    pub bindings: Vec<BindingKind>,
    /// The size of its uniform.
    pub uniform_bytes: u32,
}

impl Gpu {
    /// The compute pipeline known as `key`, whose entry point is `main`. The runtime's own keys
    /// are the address of a constant text, and the tensors' are longer.
    #[inline]
    pub fn builtin(&self, key: &[u64], shader: impl FnOnce() -> Shader) -> Result<Rc<Pipeline>> {
        self.cached_builtin(key).map_or_else(|| self.compute_builtin(key, shader()), Ok)
    }

    pub(in crate::runtime) fn cached_builtin(&self, key: &[u64]) -> Option<Rc<Pipeline>> {
        let mut builtins = self.builtins.borrow_mut();
        if let Some(pipeline) = builtins.recent.get(Key::new(key)) {
            return Some(pipeline.clone());
        }
        let (key, pipeline) = builtins.older.remove_entry(Key::new(key))?;
        builtins.recent.insert(key, pipeline.clone());
        Some(pipeline)
    }

    fn compute_builtin(&self, key: &[u64], shader: Shader) -> Result<Rc<Pipeline>> {
        self.make_builtin(key, shader, wgpu::ShaderStages::COMPUTE, &|layout, module| {
            if self.is_recording() {
                Stage::Background(self.compile_in_background(layout, module))
            } else {
                Stage::Compute(self.compute_pipeline(layout, module, "main", &[]))
            }
        })
    }

    pub(in crate::runtime) fn make_builtin(
        &self,
        key: &[u64],
        shader: Shader,
        visibility: wgpu::ShaderStages,
        stage: &dyn Fn(&wgpu::PipelineLayout, &wgpu::ShaderModule) -> Stage,
    ) -> Result<Rc<Pipeline>> {
        self.alive()?;
        let slot = |(binding, &kind)| Slot {
            name: format!("operand {binding}"),
            group: 0,
            binding,
            kind,
            min_size: if kind == BindingKind::Uniform { shader.uniform_bytes } else { 0 },
        };
        let slots: Vec<Slot> = (0..).zip(&shader.bindings).map(slot).collect();
        let (made, verdict) = self.device.scoped(Filters::All, "compiling a built-in kernel", || {
            sys::guard(|| {
                let (groups, layout) = self.layout(&slots, visibility);
                (stage(&layout, &self.shader_module(&shader.wgsl)), groups)
            })
        });
        let (stage, groups) = made?;
        self.await_verdict(Ok(verdict), Subject::Builtin);
        let pipeline = self.pipeline(&shader.label, stage, slots, groups);
        let mut builtins = self.builtins.borrow_mut();
        if builtins.recent.len() >= MOST_BUILTINS {
            builtins.older = std::mem::take(&mut builtins.recent);
        }
        builtins.recent.insert(OwnedKey(key.into()), pipeline.clone());
        Ok(pipeline)
    }
}
