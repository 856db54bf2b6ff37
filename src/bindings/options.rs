//! Reading the options of a context.

use alloc::rc::Rc;

use wasm_bindgen::prelude::*;

use super::arguments::{flag, function, list, optional_text, optional_whole, options, text};
use crate::runtime::device::sys;
use crate::runtime::{Loss, LossListener, Options};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// Null is given: as a device, it is more likely a failed request than a wish for a new one.
pub(super) fn given(value: JsValue) -> Option<JsValue> {
    (!value.is_undefined()).then_some(value)
}

fn loss_listener(callback: &JsValue) -> Result<LossListener> {
    let callback = function(callback, "onLost")?.clone();
    Ok(Rc::new(move |loss: &Loss| {
        let info = sys::object(&[("reason", (&loss.reason).into()), ("message", (&loss.message).into())]);
        if let Err(thrown) = callback.call1(&JsValue::UNDEFINED, &info) {
            let _ = sys::call(&sys::get(&js_sys::global(), "console"), "error", &[&thrown]);
        }
    }))
}

/// The runtime's options, and whether to give warnings.
pub(super) fn read_options(value: &JsValue, default_gpu: JsValue) -> Result<(Options, bool)> {
    let [device, gpu, power, features, _, pool_bytes, max_batch, allow_readback, precision, on_lost, debug] =
        options(
            value,
            [
                "device",
                "gpu",
                "powerPreference",
                "requiredFeatures",
                "wasm",
                "poolBytes",
                "maxBatch",
                "allowReadback",
                "precision",
                "onLost",
                "debug",
            ],
        )?;
    let power_preference = optional_text(&power, "powerPreference")?;
    if power_preference.as_deref().is_some_and(|name| name != "low-power" && name != "high-performance") {
        bail!(
            InvalidArgument,
            "powerPreference must be \"low-power\" or \"high-performance\", not {}.",
            sys::describe(&power)
        );
    }
    let mut required_features = Vec::new();
    for name in given(features).map_or(Ok(Vec::new()), |names| list(&names, "requiredFeatures", u32::MAX))? {
        required_features.push(text(&name, "a required feature")?);
    }
    let cap = |value: &JsValue, name| match value.as_f64() {
        Some(f64::INFINITY) => Ok(Some(u64::MAX / 2)),
        _ => optional_whole(value, name),
    };
    let (defaults, pool_bytes) = (Options::default(), cap(&pool_bytes, "poolBytes")?);
    let options = Options {
        device: given(device),
        gpu: given(gpu),
        find_gpu: default_gpu.dyn_into().ok(),
        power_preference,
        required_features,
        pool_bytes: pool_bytes.unwrap_or(defaults.pool_bytes),
        pool_bytes_given: pool_bytes.is_some(),
        max_batch: cap(&max_batch, "maxBatch")?
            .map_or(defaults.max_batch, |most| most.min(u32::MAX.into()) as u32),
        allow_readback: flag(&allow_readback, "allowReadback", true)?,
        half_precision: match optional_text(&precision, "precision")?.as_deref() {
            None => false,
            Some("half") => true,
            Some(other) => bail!(InvalidArgument, "precision must be \"half\" or left out, not \"{other}\"."),
        },
        on_lost: given(on_lost).as_ref().map(loss_listener).transpose()?,
    };
    Ok((options, flag(&debug, "debug", false)?))
}
