//! A user's kernel: what its shader declares, and how to run it.

use alloc::rc::Rc;
use core::fmt;

use smallvec::SmallVec;

use super::cache::UserShader;
use super::repeat::Repeat;
use super::{Argument, Arguments, ShaderCache};
use crate::runtime::buffer::OBSERVER;
use crate::runtime::dispatch::{Grid, Resource, check_counts, dispatch};
use crate::runtime::gpu::{Current, Gpu};
use crate::runtime::pipeline::Pipeline;
use crate::runtime::texture::{Bound, check_aliases};
use crate::runtime::timeline::Access;
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail};
use sluice_wgsl::{Binding, BindingKind, Reflection};

/// How to compile a kernel.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KernelOptions {
    /// Needed only when the shader has several `@compute` functions.
    pub entry_point: Option<String>,
    /// Values of `override` declarations, by name or `@id`.
    pub constants: Vec<(String, f64)>,
    /// Its name in errors and profiles. The default is the entry point's.
    pub label: Option<String>,
}

/// A compiled entry point. It goes on working after [`crate::Context::recover`].
#[derive(Clone)]
pub struct Kernel(Rc<Parts>);

struct Parts {
    current: Rc<Current>,
    shader: Rc<UserShader>,
    reflection: Rc<Reflection>,
    label: Rc<str>,
}

impl Kernel {
    pub(in crate::runtime) fn compile(
        current: &Rc<Current>,
        cache: &mut ShaderCache,
        wgsl: &str,
        options: KernelOptions,
    ) -> impl Future<Output = Result<Self>> + use<> {
        let shader = current.live_gpu().and_then(|gpu| cache.get(&gpu, wgsl, &options));
        let current = current.clone();
        async move {
            let named = |error: Error| match &options.label {
                Some(label) => error.about(format_args!("kernel \"{label}\"")),
                None => error,
            };
            let shader = shader.map_err(named)?;
            let reflection = shader.compiled().await.map_err(named)?;
            current.gpu().alive()?;
            let label = options.label.as_deref().unwrap_or(&reflection.entry_point).into();
            Ok(Self(Rc::new(Parts { current, shader, reflection, label })))
        }
    }

    pub(in crate::runtime) fn now(current: &Rc<Current>, wgsl: &str, entry_point: &str) -> Result<Self> {
        let (shader, reflection) = UserShader::now(&*current.live_gpu()?, wgsl, entry_point)?;
        Ok(Self(Rc::new(Parts { current: current.clone(), shader, reflection, label: entry_point.into() })))
    }

    /// The threads in one workgroup, along x, y and z.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.0.reflection.workgroup_size
    }

    /// The workgroups that cover this many threads.
    pub fn grid_for(&self, threads: [u64; 3]) -> Result<Grid> {
        let size = self.workgroup_size();
        let groups = |axis: usize| threads[axis].div_ceil(size[axis].max(1).into());
        self.grid_of([groups(0), groups(1), groups(2)])
    }

    pub(crate) fn grid_of(&self, counts: [u64; 3]) -> Result<Grid> {
        check_counts(self.0.current.gpu.borrow().limits(), counts).map_err(|error| self.blame(&error))?;
        Ok(Grid::Workgroups([counts[0] as u32, counts[1] as u32, counts[2] as u32]))
    }

    /// An empty set of arguments for this kernel.
    pub fn bind(&self) -> Arguments {
        Arguments::new(self.clone())
    }

    pub(crate) fn label(&self) -> &str {
        &self.0.label
    }

    pub(crate) fn bindings(&self) -> &[Binding] {
        &self.0.reflection.bindings
    }

    /// The place of the binding called `name` in [`Self::bindings`].
    pub(crate) fn binding_index(&self, name: &str) -> Result<usize> {
        if let Some(index) = self.bindings().iter().position(|binding| binding.name == name) {
            return Ok(index);
        }
        let names: Vec<_> = self.bindings().iter().map(|binding| &*binding.name).collect();
        bail!(InvalidArgument, "{self} has no binding \"{name}\". It has: {}.", names.join(", "))
    }

    /// `arguments` follow [`Self::bindings`]. With `again`, it tries to give a way to repeat this.
    pub(super) fn dispatch(
        &self,
        arguments: &[Argument],
        grid: &Grid,
        again: bool,
    ) -> Result<Option<Repeat>> {
        let run = || {
            let gpu = self.0.current.live_gpu()?;
            let mut pipeline = self.0.shader.pipeline()?;
            let opaque = match self.0.reflection.has_handles {
                true => self.bind_opaque(&gpu, &mut pipeline, arguments)?,
                false => Vec::new(),
            };
            let mut resources: SmallVec<[Resource<'_>; 12]> = SmallVec::new();
            for (binding, argument) in self.bindings().iter().zip(arguments) {
                if binding.used {
                    resources.push(match opaque.get(resources.len()) {
                        Some(Some(bound)) => Resource::Ready(&bound.range),
                        _ => argument.resource(binding)?,
                    });
                }
            }
            let call = dispatch(&gpu, &pipeline, &self.0.label, &resources, grid)?;
            if let Some(observe) = OBSERVER.get() {
                let mut buffers = Vec::new();
                for (binding, argument) in self.bindings().iter().zip(arguments) {
                    if let (true, Ok(Resource::Buffer { buffer, .. })) =
                        (binding.used, argument.resource(binding))
                    {
                        buffers.push((buffer, binding.kind == BindingKind::ReadWrite));
                    }
                }
                for bound in opaque.iter().flatten() {
                    buffers.extend(
                        bound.memory.as_ref().map(|memory| (memory, bound.range.access != Access::Read)),
                    );
                }
                observe(self, &buffers);
            }
            let values =
                || resources.iter().filter(|resource| matches!(resource, Resource::Value(_))).count();
            let again = again && !opaque.iter().flatten().any(|bound| bound.is_frame);
            Ok(call.filter(|_| again).and_then(|call| Repeat::of(&gpu, call, &self.0.label, values())))
        };
        run().map_err(|error: Error| self.blame(&error))
    }

    /// Checks and readies the textures and samplers, slot by slot, and picks the pipeline that their formats need.
    #[inline(never)]
    fn bind_opaque(
        &self,
        gpu: &Rc<Gpu>,
        pipeline: &mut Rc<Pipeline>,
        arguments: &[Argument],
    ) -> Result<Vec<Option<Bound>>> {
        let (mut all, mut coarse) = (Vec::new(), Vec::new());
        for (_, argument) in self.bindings().iter().zip(arguments).filter(|(binding, _)| binding.used) {
            let slot = &pipeline.slots[all.len()];
            let bound = match (&slot.handle, &argument.opaque) {
                (Some(handle), Some(given)) => Bound::new(gpu, handle, slot.kind, given)
                    .map_err(|error| error.about(format_args!("binding \"{}\"", slot.name)))?,
                _ => {
                    all.push(None);
                    continue;
                }
            };
            if slot.filters && bound.is_coarse {
                coarse.push(all.len());
            }
            all.push(Some(bound));
        }
        check_aliases(&pipeline.slots, &all)?;
        for &[texture, sampler] in &self.0.reflection.sampled {
            if let (Some(Bound { is_coarse: true, .. }), Some(Bound { blends: true, .. })) =
                (&all[texture], &all[sampler])
            {
                bail!(
                    InvalidArgument,
                    "binding \"{}\" has a format that this device cannot filter, so \"{}\" cannot be linear.",
                    pipeline.slots[texture].name,
                    pipeline.slots[sampler].name
                );
            }
        }
        if !coarse.is_empty() {
            *pipeline = self.0.shader.variant(gpu, &self.0.reflection, coarse)?;
        }
        Ok(all)
    }

    pub(super) fn live_gpu(&self) -> Result<Rc<Gpu>> {
        self.0.current.live_gpu()
    }

    pub(crate) fn blame(&self, error: &Error) -> Error {
        error.about(format_args!("{self}"))
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel \"{}\"", self.0.label)
    }
}
