//! Dynamic offsets for Deno.
//!
//! wgpu gives `setBindGroup` its offsets as a view of our memory. Deno 2.8 ignores where the view starts, so
//! every dispatch would get the first uniform of its batch, with no error. There the passes of our own
//! encoders are given a plain array instead. This file can go when the tests of Deno pass without it.

use alloc::rc::Rc;
use core::cell::RefCell;

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::prelude::*;

use super::Device;
use super::sys::{self, Thrown};

/// Stands in for a method. It gets that method, bound, and the first two arguments of a call.
type Interceptor = Closure<dyn Fn(Function, JsValue, JsValue) -> Thrown<JsValue>>;

pub(super) struct PlainOffsets {
    /// For the next `setBindGroup`. The view itself could be detached on its way into an interceptor.
    next: Rc<RefCell<JsValue>>,
    begin_pass: Interceptor,
}

impl PlainOffsets {
    pub fn where_needed() -> Option<Self> {
        sys::get(&js_sys::global(), "Deno").is_object().then(|| {
            let next = Rc::new(RefCell::default());
            let offsets = next.clone();
            let set_bind_group = Interceptor::new(move |method: Function, index, group| {
                Reflect::apply(&method, &JsValue::NULL, &Array::of3(&index, &group, &offsets.take()))
            });
            let begin_pass = Interceptor::new(move |method: Function, descriptor, _| {
                let pass = method.call1(&JsValue::NULL, &descriptor)?;
                intercept(&pass, "setBindGroup", &set_bind_group).map(|()| pass)
            });
            Self { next, begin_pass }
        })
    }
}

fn intercept(object: &JsValue, name: &str, interceptor: &Interceptor) -> Thrown<()> {
    let method = sys::call(&sys::get(object, name), "bind", &[object])?;
    let bound = sys::call(interceptor.as_ref(), "bind", &[&JsValue::NULL, &method])?;
    Reflect::set(object, &name.into(), &bound).map(drop)
}

impl Device {
    /// Like any wgpu call, it lets an exception through to `sys::guard`.
    pub(super) fn create_encoder(&self) -> (JsValue, wgpu::CommandEncoder) {
        let raw = self.raw.create_command_encoder();
        if let Some(plain) = &self.plain_offsets {
            sys::rethrow(intercept(&raw, "beginComputePass", &plain.begin_pass).map(|()| JsValue::NULL));
        }
        let create = || self.wgpu.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        let wrapped = self.facade.wrap(&raw, create);
        (raw, wrapped)
    }

    /// The offsets of every `set_bind_group` must come through here.
    #[inline]
    pub(super) fn offsets<'a>(&self, offsets: &'a [u32]) -> &'a [u32] {
        if let Some(plain) = &self.plain_offsets {
            plain.next.replace(offsets.iter().copied().map(JsValue::from).collect::<Array>().into());
        }
        offsets
    }
}
