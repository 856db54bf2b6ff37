//! Compiling a user's WGSL without blocking, and turning the browser's complaints into errors.

use alloc::rc::Rc;

use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};

use super::layout::lay_out;
use super::{Pipeline, Slot, Stage};
use crate::runtime::device::{ComputeStage, Device, Filters, Visibility, sys};
use sluice_base::prelude::*;
use sluice_error::{Code, Error, Result, bail, error};
use sluice_wgsl::{self as wgsl, HandleKind, Reflection};

const DOING: &str = "compiling a kernel";

/// The browser judges WGSL better than our reflection does, so its error comes first. Limits come before
/// that, as browsers differ in which of them they call errors in the shader.
pub(crate) async fn compile(
    device: &Device,
    label: &str,
    source: &str,
    reflection: Result<&Reflection>,
) -> Result<Rc<Pipeline>> {
    device.alive()?;
    check_extensions(device, source)?;
    let (source, plan) = match reflection.and_then(|found| Ok((found, slots_of(device, found, &[])?))) {
        Err(error) if error.code() == Code::Limit => return Err(error),
        Err(error) => (source, Err(error)),
        Ok(plan) => (plan.0.restated.as_deref().unwrap_or(source), Ok(plan)),
    };
    let descriptor = sys::object(&[("label", label.into()), ("code", source.into())]);
    let create = || sys::call(&device.raw, "createShaderModule", &[&descriptor]);
    let (module, verdict) = device.scoped(Filters::All, DOING, create);
    let module = module?;
    let built = match plan {
        Ok((reflection, slots)) => build(device, label, &module, reflection, slots).await,
        Err(error) => Err(error),
    };
    let built = verdict.heard().await.and(built);
    let complaint = if built.is_err() { first_complaint(&module, source).await } else { None };
    device.alive()?;
    complaint.map_or(built, Err)
}

pub(super) fn check_extensions(device: &Device, source: &str) -> Result<()> {
    for extension in wgsl::enables(source) {
        let feature = match extension {
            "f16" => "shader-f16",
            "subgroups" => "subgroups",
            _ => continue,
        };
        if !device.has_feature(feature) {
            bail!(
                Unsupported,
                "the shader enables {extension}, but this device lacks the \"{feature}\" feature."
            );
        }
    }
    Ok(())
}

/// The bindings in use, if this device can run the shader. The textures at `coarse` cannot be filtered.
pub(super) fn slots_of(device: &Device, reflection: &Reflection, coarse: &[usize]) -> Result<Vec<Slot>> {
    let slot = |binding: &wgsl::Binding| Slot {
        name: binding.name.clone(),
        group: binding.group,
        binding: binding.binding,
        kind: binding.kind,
        min_size: binding.ty.min_size(),
        handle: binding.handle.clone(),
        filters: binding.handle.as_ref().is_some_and(|handle| handle.kind == HandleKind::Sampler),
    };
    let mut slots: Vec<Slot> = reflection.bindings.iter().filter(|binding| binding.used).map(slot).collect();
    for &[texture, sampler] in &reflection.sampled {
        let is_float = slots[texture].handle.as_ref().is_some_and(|handle| handle.texel == "float");
        slots[texture].filters = is_float && !coarse.contains(&texture);
        slots[sampler].filters &= slots[texture].filters;
    }
    device.limits.check_shader(&slots, reflection.workgroup_size)?;
    Ok(slots)
}

pub(super) fn constants_of(reflection: &Reflection) -> Vec<(&str, f64)> {
    reflection.constants.iter().map(|(key, value)| (&**key, *value)).collect()
}

async fn build(
    device: &Device,
    label: &str,
    module: &JsValue,
    reflection: &Reflection,
    slots: Vec<Slot>,
) -> Result<Rc<Pipeline>> {
    let module = device.wrap_module(module);
    let constants = constants_of(reflection);
    let lay_out = || sys::guard(|| lay_out(device, &slots, Visibility::Compute));
    let (layout, verdict) = device.scoped(Filters::All, DOING, lay_out);
    let ((groups, layout), entry_point) = (layout?, &*reflection.entry_point);
    let stage = ComputeStage { label, layout: &layout, module: &module, entry_point, constants: &constants };
    let compiled = device.compile_async(&stage);
    let stores = slots
        .iter()
        .any(|slot| slot.handle.as_ref().is_some_and(|handle| handle.kind == HandleKind::StorageTexture));
    match verdict.heard().await {
        // The rest of a layout has been checked.
        Err(error) if stores && error.code() == Code::Validation => {
            bail!(Unsupported, "this device lacks the format or the access of a storage texture: {error}")
        }
        heard => heard?,
    }
    let compiled = compiled.await.map_err(|thrown| refusal(&sys::message(&thrown)))?;
    let stage = Stage::Compute(device.wrap_compute_pipeline(&compiled, &stage));
    let pipeline = Pipeline::new(device, entry_point, stage, slots, groups);
    pipeline.tracker.judge(None);
    Ok(pipeline)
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
