//! Finding out whether a device has subgroup matrices that our kernels can use.
//!
//! The feature is experimental, and its WGSL has changed between versions of Chromium. So it counts only if a
//! shader in our kernels' form compiles, which also tells the size where a host does not list the sizes.

use sluice_plan::tuning::Matrices;
use wasm_bindgen::JsValue;

use super::{Device, sys};

pub(super) const FEATURE: &str = "chromium-experimental-subgroup-matrix";

impl Device {
    pub async fn matrices(&self) -> Option<Matrices> {
        if ![FEATURE, "shader-f16", "subgroups"].iter().all(|name| self.has_feature(name)) {
            return None;
        }
        let number = |holder: &str, name: &str| {
            sys::get(&sys::get(&self.raw, holder), name).as_f64().map(|it| it as u32)
        };
        let lanes = number("adapterInfo", "subgroupMaxSize")?;
        if number("adapterInfo", "subgroupMinSize")? != lanes {
            return None;
        }
        for side in [16, 8] {
            let matrices =
                Matrices { side, lanes, bytes: number("limits", "maxComputeWorkgroupStorageSize")? };
            if matrices.fit(self.limits.invocations) && self.compiles(&matrices.probe()).await {
                return Some(matrices);
            }
        }
        None
    }

    async fn compiles(&self, wgsl: &str) -> bool {
        let compile = || -> sys::Thrown<JsValue> {
            let label = || ("label", "sluice probe".into());
            let module = sys::call(
                &self.raw,
                "createShaderModule",
                &[&sys::object(&[label(), ("code", wgsl.into())])],
            )?;
            let descriptor =
                [label(), ("layout", "auto".into()), ("compute", sys::object(&[("module", module)]))];
            sys::call(&self.raw, "createComputePipelineAsync", &[&sys::object(&descriptor)])
        };
        // The scope keeps a refusal out of the console.
        let _ = self.raw.push_error_scope(&"validation".into());
        let (compiled, popped) = (sys::settle(compile()), sys::settle(self.raw.pop_error_scope()));
        let _ = popped.await;
        compiled.await.is_ok()
    }
}
