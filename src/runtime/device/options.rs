//! The options of a context.

use alloc::rc::Rc;

use wasm_bindgen::JsValue;

use super::{Loss, sys};
use sluice_base::prelude::*;

/// Hears of a lost device.
pub type LossListener = Rc<dyn Fn(&Loss)>;

/// How to make a [`crate::Context`]. Start from the default and set what you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// A `GPUDevice` to adopt. It is never destroyed or modified.
    pub device: Option<JsValue>,
    /// The `GPU` to request devices from, in place of `navigator.gpu`.
    pub gpu: Option<JsValue>,
    /// Gives a promise of a `GPU`, on a platform that has no `navigator.gpu`.
    pub(crate) find_gpu: Option<js_sys::Function>,
    /// `"high-performance"`, the default, or `"low-power"`.
    pub power_preference: Option<String>,
    /// Features without which no context is made.
    pub required_features: Vec<String>,
    /// The most idle GPU memory to keep for reuse. Left at its default, it lets a running loop keep more.
    pub pool_bytes: u64,
    /// `pool_bytes` was asked for, even if it equals the default.
    pub(crate) pool_bytes_given: bool,
    /// The most commands in one submit.
    pub max_batch: u32,
    /// When false, every read fails.
    pub allow_readback: bool,
    /// Lets products round their operands to float16 where that is faster. Sums stay float32.
    pub half_precision: bool,
    /// Called once for each device that is lost.
    pub on_lost: Option<LossListener>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            device: None,
            gpu: None,
            find_gpu: None,
            power_preference: None,
            required_features: Vec::new(),
            pool_bytes: 512 << 20,
            pool_bytes_given: false,
            max_batch: 256,
            allow_readback: true,
            half_precision: false,
            on_lost: None,
        }
    }
}

impl Options {
    pub(in crate::runtime) fn has_own_pool_cap(&self) -> bool {
        self.pool_bytes_given || self.pool_bytes != Self::default().pool_bytes
    }

    pub(in crate::runtime) fn gpu(&self) -> JsValue {
        let navigators = || sys::get(&sys::get(&js_sys::global(), "navigator"), "gpu");
        self.gpu.clone().unwrap_or_else(navigators)
    }
}
