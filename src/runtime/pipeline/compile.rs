//! Compiling a user's WGSL without blocking, and turning the browser's complaints into errors.

use std::rc::Rc;

use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};

use super::pipeline::{Pipeline, Slot, Stage};
use crate::runtime::device::{Filters, sys};
use crate::runtime::gpu::Gpu;
use crate::runtime::queue::Subject;
use sluice_error::{Code, Error, Result, bail, error};
use sluice_wgsl::{self as wgsl, Reflection};

const DOING: &str = "compiling a kernel";

impl Gpu {
    /// The browser judges WGSL better than our reflection does, so its error comes first. Limits come before
    /// that, as browsers differ in which of them they call errors in the shader.
    pub(super) async fn compile(
        &self,
        source: &str,
        reflection: Result<&Reflection>,
    ) -> Result<Rc<Pipeline>> {
        self.alive()?;
        self.check_extensions(source)?;
        let (source, plan) = match reflection.and_then(|found| Ok((found, self.slots(found)?))) {
            Err(error) if error.code() == Code::Limit => return Err(error),
            Err(error) => (source, Err(error)),
            Ok(plan) => (plan.0.restated.as_deref().unwrap_or(source), Ok(plan)),
        };
        let descriptor = sys::object(&[("code", source.into())]);
        let create = || sys::call(&self.device.raw, "createShaderModule", &[&descriptor]);
        let (module, verdict) = self.device.scoped(Filters::All, DOING, create);
        let module = module?;
        let built = match plan {
            Ok((reflection, slots)) => self.build(&module, reflection, slots).await,
            Err(error) => Err(error),
        };
        let built = verdict.heard().await.and(built);
        let complaint = if built.is_err() { first_complaint(&module, source).await } else { None };
        self.alive()?;
        complaint.map_or(built, Err)
    }

    fn check_extensions(&self, source: &str) -> Result<()> {
        for extension in wgsl::enables(source) {
            let feature = match extension {
                "f16" => "shader-f16",
                "subgroups" => "subgroups",
                _ => continue,
            };
            if !self.device.has_feature(feature) {
                bail!(
                    Unsupported,
                    "the shader enables {extension}, but this device lacks the \"{feature}\" feature."
                );
            }
        }
        Ok(())
    }

    /// Makes the pipeline without waiting. If the browser refuses it, the next `sync()` says why, and every
    /// batch that uses it fails.
    pub(super) fn compile_now(&self, source: &str, reflection: &Reflection) -> Result<Rc<Pipeline>> {
        self.check_extensions(source)?;
        let slots = self.slots(reflection)?;
        let (made, verdict) = self.device.scoped(Filters::All, DOING, || {
            sys::guard(|| {
                let (groups, layout) = self.layout(&slots, wgpu::ShaderStages::COMPUTE);
                let module = self.shader_module(reflection.restated.as_deref().unwrap_or(source));
                (self.compute_pipeline(&layout, &module, &reflection.entry_point, &[]), groups)
            })
        });
        let (pipeline, groups) = made?;
        self.await_verdict(Ok(verdict), Subject::Builtin);
        Ok(self.pipeline(&reflection.entry_point, Stage::Compute(pipeline), slots, groups))
    }

    /// The bindings in use, if this device can run the shader.
    fn slots(&self, reflection: &Reflection) -> Result<Vec<Slot>> {
        let slot = |binding: &wgsl::Binding| Slot {
            name: binding.name.clone(),
            group: binding.group,
            binding: binding.binding,
            kind: binding.kind,
            min_size: binding.ty.min_size(),
        };
        let slots: Vec<Slot> = reflection.bindings.iter().filter(|binding| binding.used).map(slot).collect();
        self.limits().check_shader(&slots, reflection.workgroup_size)?;
        Ok(slots)
    }

    async fn build(
        &self,
        module: &JsValue,
        reflection: &Reflection,
        slots: Vec<Slot>,
    ) -> Result<Rc<Pipeline>> {
        let facade = &self.device.facade;
        let module = facade.wrap(module, || self.shader_module(""));
        let constants: Vec<_> = reflection.constants.iter().map(|(key, value)| (&**key, *value)).collect();
        let (layout, verdict) = self
            .device
            .scoped(Filters::All, DOING, || sys::guard(|| self.layout(&slots, wgpu::ShaderStages::COMPUTE)));
        let (groups, layout) = layout?;
        let create = || self.compute_pipeline(&layout, &module, &reflection.entry_point, &constants);
        let compiled = self.compile_async(create);
        verdict.heard().await?;
        let compiled = compiled.await.map_err(|thrown| refusal(&sys::message(&thrown)))?;
        let stage = Stage::Compute(facade.wrap(&compiled, create));
        Ok(self.pipeline(&reflection.entry_point, stage, slots, groups))
    }
}

/// Reflection does not size workgroup variables, so that limit is known only by the browser's words.
fn refusal(message: &str) -> Error {
    // JavaScript searches, since `str::contains` would add a kilobyte to the download.
    let text = js_sys::JsString::from(message);
    if text.includes("workgroup storage", 0) || text.includes("WorkgroupStorageSize", 0) {
        error!(Limit, "the shader passes this device's maxComputeWorkgroupStorageSize: {message}")
    } else {
        error!(Shader, "{message}")
    }
}

async fn first_complaint(module: &JsValue, source: &str) -> Option<Error> {
    let info = sys::settle(sys::call(module, "getCompilationInfo", &[])).await.ok()?;
    let messages: Array = sys::get(&info, "messages").dyn_into().ok()?;
    let first = messages.iter().find(|message| sys::get(message, "type") == "error")?;
    let number = |name| sys::get(&first, name).as_f64().unwrap_or(0.0) as u32;
    Some(match number("lineNum") {
        0 => error!(Shader, "{}", sys::message(&first)),
        line => wgsl::located(source, line, number("linePos").max(1), &sys::message(&first)),
    })
}
