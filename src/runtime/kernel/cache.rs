//! Users' shaders, cached by their text and kept compiled across devices.

use alloc::collections::VecDeque;
use alloc::rc::{Rc, Weak};
use core::cell::RefCell;
use core::pin::Pin;

use js_sys::Promise;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, future_to_promise};

use super::KernelOptions;
use crate::runtime::gpu::Gpu;
use crate::runtime::pipeline::{Pipeline, compile};
use sluice_base::prelude::*;
use sluice_error::{Result, error};
use sluice_wgsl::{self as wgsl, Reflection};

/// This many shaders stay cached after their last kernel is gone.
const MOST_UNUSED: usize = 64;

/// One try at compiling a shader, for one device.
struct Attempt {
    /// Resolves when `outcome` is set, for however many wait on it.
    done: Promise,
    outcome: Rc<RefCell<Option<Result<Rc<Pipeline>>>>>,
    /// Pipelines for textures that cannot be filtered, each with the slots of those.
    variants: Vec<(Vec<usize>, Rc<Pipeline>)>,
}

pub(crate) struct UserShader {
    /// What WebGPU knows it by: the label of the first kernel that was made of it.
    label: Rc<str>,
    source: Rc<str>,
    entry_point: Option<String>,
    constants: Vec<(String, f64)>,
    reflection: Result<Rc<Reflection>>,
    attempt: RefCell<Attempt>,
}

impl Attempt {
    fn start(gpu: &Rc<Gpu>, label: Rc<str>, source: &Rc<str>, reflection: &Result<Rc<Reflection>>) -> Self {
        let outcome = Rc::new(RefCell::new(None));
        let (gpu, source, reflection, slot) =
            (gpu.clone(), source.clone(), reflection.clone(), outcome.clone());
        // Boxed, so that the download holds one copy of `future_to_promise`.
        let work: Pin<Box<dyn Future<Output = _>>> = Box::pin(async move {
            let compiled =
                compile(&gpu.device, &label, &source, reflection.as_deref().map_err(Clone::clone)).await;
            slot.replace(Some(compiled));
            Ok(JsValue::UNDEFINED)
        });
        Self { done: future_to_promise(work), outcome, variants: Vec::new() }
    }
}

impl UserShader {
    /// A shader that can run at once. The browser has not judged it yet, so it stays out of the cache, and
    /// with that it stays on this device.
    pub fn now(gpu: &Gpu, source: &str, entry_point: &str) -> Result<(Rc<Self>, Rc<Reflection>)> {
        let source = wgsl::prepare(source)?;
        let reflection = Rc::new(wgsl::reflect(source, Some(entry_point), &[])?);
        let outcome =
            Rc::new(RefCell::new(Some(Ok(gpu.queue.builtins.uncached(source, &reflection, &[])?))));
        let shader = Self {
            attempt: RefCell::new(Attempt {
                done: Promise::resolve(&JsValue::UNDEFINED),
                outcome,
                variants: Vec::new(),
            }),
            label: entry_point.into(),
            source: source.into(),
            entry_point: None,
            constants: Vec::new(),
            reflection: Ok(reflection.clone()),
        };
        Ok((Rc::new(shader), reflection))
    }

    #[inline]
    pub fn pipeline(&self) -> Result<Rc<Pipeline>> {
        let outcome = self.attempt.borrow().outcome.borrow().clone();
        outcome
            .unwrap_or_else(|| Err(error!(DeviceLost, "the device was replaced while the kernel compiled.")))
    }

    /// The pipeline for when the textures in the slots `coarse` cannot be filtered. It is compiled on first use.
    pub fn variant(&self, gpu: &Gpu, reflection: &Reflection, coarse: Vec<usize>) -> Result<Rc<Pipeline>> {
        for (slots, pipeline) in &self.attempt.borrow().variants {
            if *slots == coarse && pipeline.tracker.broken().is_none() {
                return Ok(pipeline.clone());
            }
        }
        let pipeline = gpu.queue.builtins.uncached(&self.source, reflection, &coarse)?;
        self.attempt.borrow_mut().variants.push((coarse, pipeline.clone()));
        Ok(pipeline)
    }

    pub async fn compiled(&self) -> Result<Rc<Reflection>> {
        let done = self.attempt.borrow().done.clone();
        let _ = JsFuture::from(done).await;
        self.pipeline().and(self.reflection.clone())
    }

    fn has_failed(&self) -> bool {
        matches!(*self.attempt.borrow().outcome.borrow(), Some(Err(_)))
    }
}

#[derive(Default)]
pub(crate) struct ShaderCache {
    all: Vec<Weak<UserShader>>,
    recent: VecDeque<Rc<UserShader>>,
}

impl ShaderCache {
    /// The shader with this text, compiled already or on its way.
    pub fn get(&mut self, gpu: &Rc<Gpu>, source: &str, options: &KernelOptions) -> Result<Rc<UserShader>> {
        let source = wgsl::prepare(source)?;
        self.all.retain(|shader| shader.strong_count() > 0);
        let cached = self.all.iter().filter_map(Weak::upgrade).find(|shader| {
            *shader.source == *source
                && shader.entry_point == options.entry_point
                && shader.constants.len() == options.constants.len()
                && options.constants.iter().all(|(name, value)| {
                    shader.constants.iter().any(|kept| kept.0 == *name && kept.1.to_bits() == value.to_bits())
                })
                && !shader.has_failed()
        });
        let shader = cached.unwrap_or_else(|| {
            let reflection =
                wgsl::reflect(source, options.entry_point.as_deref(), &options.constants).map(Rc::new);
            let entry_point = reflection.as_ref().map_or("", |found| &found.entry_point);
            let (label, source) =
                (Rc::<str>::from(options.label.as_deref().unwrap_or(entry_point)), source.into());
            let shader = Rc::new(UserShader {
                attempt: RefCell::new(Attempt::start(gpu, label.clone(), &source, &reflection)),
                label,
                source,
                entry_point: options.entry_point.clone(),
                constants: options.constants.clone(),
                reflection,
            });
            self.all.push(Rc::downgrade(&shader));
            shader
        });
        self.recent.retain(|kept| !Rc::ptr_eq(kept, &shader));
        self.recent.truncate(MOST_UNUSED - 1);
        self.recent.push_front(shader.clone());
        Ok(shader)
    }

    /// Starts compiling, for a new device, every shader that a kernel still uses.
    pub fn move_to(&mut self, gpu: &Rc<Gpu>) -> Vec<Rc<UserShader>> {
        self.recent.clear();
        let live: Vec<_> = self.all.iter().filter_map(Weak::upgrade).collect();
        for shader in &live {
            shader.attempt.replace(Attempt::start(
                gpu,
                shader.label.clone(),
                &shader.source,
                &shader.reflection,
            ));
        }
        live
    }
}
