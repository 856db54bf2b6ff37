//! The calls behind `BoundKernel`. Names are looked up once, and then passed as numbers.

use alloc::rc::Rc;
use core::cell::Cell;

use wasm_bindgen::prelude::*;

use super::arguments::text;
use super::kernels::KernelObject;
use super::resources::{BufferRange, set_value};
use super::values::to_js;
use super::{Js, WebGpuContext};
use crate::runtime::kernel::Member;
use crate::runtime::{Arguments, Grid};
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};

pub(super) struct Bound {
    object: Rc<KernelObject>,
    /// Taken out while in use, since a user's getter can call back in.
    values: Cell<Option<Box<Values>>>,
}

struct Values {
    arguments: Arguments,
    /// For each binding, its buffer and the value that gave it. Buffers are found again at each
    /// dispatch, so that disposing of one frees it.
    buffers: Vec<Option<(BufferRange, JsValue)>>,
}

impl Bound {
    #[inline]
    fn with<T>(&self, body: impl FnOnce(&mut Values) -> Result<T>) -> Result<T> {
        let Some(mut values) = self.values.take() else {
            bail!(InvalidState, "a BoundKernel cannot be used from a getter of the value being set on it.");
        };
        let result = body(&mut values);
        self.values.set(Some(values));
        result
    }

    #[inline]
    fn member(&self, index: u32) -> Result<Member> {
        let member = self.object.members.borrow().get(index as usize).cloned();
        member.ok_or_else(no_such_member)
    }
}

fn no_such_member() -> crate::Error {
    error!(InvalidArgument, "there is no such binding.")
}

impl WebGpuContext {
    fn dispatch_bound(&self, bound: &Bound, grid: &Grid) -> Result<()> {
        bound.with(|Values { arguments, buffers }| {
            if arguments.repeat(grid).is_some() {
                return Ok(());
            }
            for (binding, given) in buffers.iter().enumerate() {
                if let Some((range, _)) = given {
                    let found = self.bind_range(&bound.object.kernel, arguments, binding, range);
                    found.inspect_err(|_| arguments.release_buffers())?;
                }
            }
            arguments.dispatch_and_release(grid)
        })
    }

    fn set_member(&self, bound: &Bound, member: &Member, value: JsValue) -> Result<()> {
        let (kernel, binding) = (&bound.object.kernel, member.binding);
        let range = if member.offset.is_none() { BufferRange::of(kernel, binding, &value)? } else { None };
        bound.with(|Values { arguments, buffers }| {
            match &range {
                Some(range) => {
                    self.bind_range(kernel, arguments, binding, range)?;
                    arguments.unset(binding);
                }
                None => set_value(kernel, arguments, member, value.clone())?,
            }
            buffers[binding] = range.map(|range| (range, value));
            Ok(())
        })
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// A `BoundKernel` of a kernel, with any first bindings.
    #[wasm_bindgen(js_name = kernelBind)]
    pub fn kernel_bind(&self, id: f64, bindings: &JsValue) -> Js<f64> {
        let object = self.this::<Rc<KernelObject>>(id)?;
        let values =
            Values { arguments: object.kernel.bind(), buffers: vec![None; object.kernel.bindings().len()] };
        let bound = Bound { object: object.clone(), values: Cell::new(Some(Box::new(values))) };
        if !bindings.is_undefined() {
            object.each_given(bindings, |binding, value, _| {
                self.set_member(&bound, &object.kernel.whole(binding), value)
            })?;
        }
        Ok(self.add(Rc::new(bound)))
    }

    /// The number that stands for `name` in every `BoundKernel` of the same kernel.
    #[wasm_bindgen(js_name = boundMember)]
    pub fn bound_member(&self, id: f64, name: &JsValue) -> Js<u32> {
        let object = &self.this::<Rc<Bound>>(id)?.object;
        Ok(object.number_for(object.kernel.member(&text(name, "name")?)?))
    }

    /// Sets a binding or a member of one.
    #[wasm_bindgen(js_name = boundSet)]
    pub fn bound_set(&self, id: f64, member: u32, value: JsValue) -> Js<()> {
        let bound = self.this::<Rc<Bound>>(id)?;
        Ok(self.set_member(&bound, &bound.member(member)?, value)?)
    }

    /// [`Self::bound_set`] for a number, with no call back to JavaScript.
    #[wasm_bindgen(js_name = boundSetNumber)]
    pub fn bound_set_number(&self, id: f64, member: u32, value: f64) -> Js<()> {
        let bound = self.this::<Rc<Bound>>(id)?;
        let members = bound.object.members.borrow();
        let member = members.get(member as usize).ok_or_else(no_such_member)?;
        Ok(bound.with(|Values { arguments, buffers }| {
            arguments.set_number(member, value)?;
            buffers[member.binding] = None;
            Ok(())
        })?)
    }

    /// The buffer that was given, or the value as the kernel will see it.
    #[wasm_bindgen(js_name = boundGet)]
    pub fn bound_get(&self, id: f64, member: u32) -> Js<JsValue> {
        let bound = self.this::<Rc<Bound>>(id)?;
        let member = bound.member(member)?;
        Ok(bound.with(|Values { arguments, buffers }| {
            Ok(match &buffers[member.binding] {
                Some((_, given)) if member.offset.is_none() => given.clone(),
                _ => arguments.get(&member).as_ref().map_or(JsValue::UNDEFINED, to_js),
            })
        })?)
    }

    /// Forgets every binding.
    #[wasm_bindgen(js_name = boundClear)]
    pub fn bound_clear(&self, id: f64) -> Js<()> {
        Ok(self.this::<Rc<Bound>>(id)?.with(|Values { arguments, buffers }| {
            arguments.clear();
            buffers.fill(None);
            Ok(())
        })?)
    }

    /// Dispatches with the values as they are. `size` counts threads or workgroups.
    #[wasm_bindgen(js_name = boundDispatch)]
    pub fn bound_dispatch(&self, id: f64, size: &JsValue, in_threads: bool) -> Js<()> {
        let bound = self.this::<Rc<Bound>>(id)?;
        Ok(self.dispatch_bound(&bound, &self.grid(&bound.object.kernel, size, in_threads)?)?)
    }

    /// [`Self::bound_dispatch`] for a number, with no call back to JavaScript.
    #[wasm_bindgen(js_name = boundDispatchCount)]
    pub fn bound_dispatch_count(&self, id: f64, count: f64, in_threads: bool) -> Js<()> {
        if f64::from(count as u32) != count {
            return self.bound_dispatch(id, &count.into(), in_threads);
        }
        let bound = self.this::<Rc<Bound>>(id)?;
        let (kernel, size) = (&bound.object.kernel, [count as u64, 1, 1]);
        Ok(self.dispatch_bound(
            &bound,
            &if in_threads { kernel.grid_for(size) } else { kernel.grid_of(size) }?,
        )?)
    }
}
