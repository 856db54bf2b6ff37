//! Handing a raw `GPUDevice`, and raw objects made on it, to wgpu.
//!
//! wgpu has no call for either, but its web backend is duck-typed. So it is given a facade: a plain
//! object that forwards to the device, and can be told to answer the next call with an object that
//! we made. The device itself is never modified. This can go when wgpu imports raw handles.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use js_sys::{Function, Object, Reflect};
use wasm_bindgen::prelude::*;

use super::sys::{self, Thrown};
use sluice_base::prelude::*;
use sluice_error::{Result, error};

const FORWARDED: [&str; 8] = [
    "createBindGroup",
    "createBindGroupLayout",
    "createBuffer",
    "createCommandEncoder",
    "createComputePipeline",
    "createPipelineLayout",
    "createQuerySet",
    "createShaderModule",
];

#[derive(Default)]
struct Switch {
    /// The answer to the next call, which then does not reach the device.
    answer: Cell<Option<JsValue>>,
    /// The descriptor of the last call that was answered so.
    descriptor: RefCell<JsValue>,
}

type Forwarder = Closure<dyn Fn(JsValue) -> Thrown<JsValue>>;

pub(super) struct Facade {
    switch: Rc<Switch>,
    _forwarders: Vec<Forwarder>,
}

impl Facade {
    pub(super) async fn open(device: &JsValue) -> Result<(Self, wgpu::Device, wgpu::Queue)> {
        let switch = Rc::new(Switch::default());
        let forwarders = Vec::from(FORWARDED.map(|name| forwarder(device, name, &switch)));
        let mut members = vec![("queue", sys::get(device, "queue"))];
        members.extend(FORWARDED.into_iter().zip(forwarders.iter().map(|f| f.as_ref().clone())));
        let adapter = sys::object(&[("requestDevice", resolving_to(&sys::object(&members)))]);
        let gpu = sys::object(&[("requestAdapter", resolving_to(&adapter))]);

        let refused = || error!(Unsupported, "wgpu could not be started in this JavaScript realm.");
        let adapter = instance_on(gpu)
            .ok_or_else(refused)?
            .request_adapter(&wgpu::RequestAdapterOptions::default())
            .await
            .map_err(|_| refused())?;
        let (device, queue) =
            adapter.request_device(&wgpu::DeviceDescriptor::default()).await.map_err(|_| refused())?;
        Ok((Self { switch, _forwarders: forwarders }, device, queue))
    }

    /// Runs `create`, one wgpu call that makes an object, so that it wraps `raw` and makes none.
    pub fn wrap<T>(&self, raw: &JsValue, create: impl FnOnce() -> T) -> T {
        self.switch.answer.set(Some(raw.clone()));
        create()
    }

    /// The descriptor that `create`, one wgpu call that makes an object, would give the device.
    pub fn descriptor_of<T>(&self, create: impl FnOnce() -> T) -> JsValue {
        self.wrap(&JsValue::NULL, create);
        self.switch.descriptor.take()
    }
}

fn forwarder(device: &JsValue, name: &str, switch: &Rc<Switch>) -> Forwarder {
    let (device, name, switch) = (device.clone(), JsValue::from(name), switch.clone());
    Closure::new(move |descriptor: JsValue| match switch.answer.take() {
        Some(answer) => {
            switch.descriptor.replace(descriptor);
            Ok(answer)
        }
        None => Reflect::get(&device, &name)?.unchecked_into::<Function>().call1(&device, &descriptor),
    })
}

/// A function that returns a promise of `value`.
fn resolving_to(value: &JsValue) -> JsValue {
    let promise = sys::get(&js_sys::global(), "Promise");
    sys::call(&sys::get(&promise, "resolve"), "bind", &[&promise, value]).unwrap_or_default()
}

/// wgpu reads `navigator.gpu` once, synchronously, and panics unless it also finds `Window` or
/// `WorkerGlobalScope`. The globals are shadowed for just that call.
fn instance_on(gpu: JsValue) -> Option<wgpu::Instance> {
    let global = js_sys::global();
    let navigator = sys::get(&global, "navigator");
    let _gpu = if navigator.is_object() {
        Shadow::new(navigator.unchecked_into(), "gpu", gpu)?
    } else {
        Shadow::new(global.clone(), "navigator", sys::object(&[("gpu", gpu)]))?
    };
    let _scope = if sys::get(&global, "Window").is_undefined() {
        Some(Shadow::new(global, "WorkerGlobalScope", JsValue::TRUE)?)
    } else {
        None
    };
    Some(wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle()))
}

/// An own property that stands in until this is dropped.
struct Shadow {
    holder: Object,
    name: JsValue,
    before: JsValue,
}

impl Shadow {
    fn new(holder: Object, name: &str, value: JsValue) -> Option<Self> {
        let name = JsValue::from(name);
        let before = Reflect::get_own_property_descriptor(&holder, &name).ok()?;
        let mut descriptor = vec![("value", value)];
        if before.is_undefined() {
            descriptor.push(("configurable", JsValue::TRUE));
        }
        let defined = Reflect::define_property(&holder, &name, sys::object(&descriptor).unchecked_ref());
        defined.ok()?.then(|| Self { holder, name, before })
    }
}

impl Drop for Shadow {
    fn drop(&mut self) {
        // Neither can fail on a property that could be defined a moment ago.
        let _ = if self.before.is_undefined() {
            Reflect::delete_property(&self.holder, &self.name)
        } else {
            Reflect::define_property(&self.holder, &self.name, self.before.unchecked_ref())
        };
    }
}
