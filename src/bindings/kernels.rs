//! The calls behind `Kernel`.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use js_sys::{Array, Promise, Uint8Array};
use smallvec::SmallVec;
use wasm_bindgen::prelude::*;

use super::arguments::{number, option_names, optional_text, options, text};
use super::objects::id_of;
use super::promises::promise;
use super::reflection::describe;
use super::resources::{BufferRange, set_value};
use super::values::{JsData, interned, to_js};
use super::{Js, WebGpuContext};
use crate::runtime::access::{key_count, keys, property};
use crate::runtime::device::sys;
use crate::runtime::kernel::Member;
use crate::runtime::memory::HostBytes;
use crate::runtime::{Arguments, Grid, Kernel, KernelOptions};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

pub(super) struct KernelObject {
    pub kernel: Kernel,
    /// The bindings' names as JS strings, so that a dispatch passes none.
    names: Vec<JsValue>,
    /// What JavaScript has looked up by name.
    pub members: RefCell<Vec<Member>>,
    /// Taken out while in use, since a user's getter can call back in.
    last: Cell<Option<Box<LastDispatch>>>,
}

/// What a dispatch by name keeps for the next, which is often on the same buffers.
struct LastDispatch {
    arguments: Arguments,
    /// What each binding was given, if anything.
    given: Vec<Option<Given>>,
    before: Vec<Option<Given>>,
}

#[derive(PartialEq)]
enum Given {
    Value,
    Buffer(f64, u64, Option<u64>),
}

impl KernelObject {
    fn new(kernel: Kernel) -> Self {
        Self {
            names: kernel.bindings().iter().map(|binding| interned(&binding.name)).collect(),
            members: RefCell::default(),
            last: Cell::new(None),
            kernel,
        }
    }

    /// Keeps a member, and gives the number by which JavaScript names it from now on.
    pub fn number_for(&self, member: Member) -> u32 {
        let mut members = self.members.borrow_mut();
        members.push(member);
        members.len() as u32 - 1
    }

    /// Calls `set` with each binding that the object gives, and its value as a number if it is one.
    /// A name that is no binding is an error.
    ///
    /// Each question about a value is a call to JavaScript, so the usual answers come first.
    #[inline]
    pub fn each_given(
        &self,
        bindings: &JsValue,
        mut set: impl FnMut(usize, JsValue, Option<f64>) -> Result<()>,
    ) -> Result<()> {
        let Some(given) = key_count(bindings) else {
            bail!(
                InvalidArgument,
                "{}: bindings must be an object, not {}.",
                self.kernel,
                sys::describe(bindings)
            );
        };
        let mut known = 0;
        for (index, name) in self.names.iter().enumerate() {
            let value = property(bindings, name)?;
            let is_object = value.is_object();
            let number = if is_object { None } else { sys::number(&value) };
            // A name such as `valueOf` finds a method on every object.
            if is_object || number.is_some() || !(value.is_undefined() || value.is_function()) {
                known += 1;
                set(index, value, number)?;
            }
        }
        if known != given {
            keys(bindings).iter().try_for_each(|name| self.kernel.binding_index(name).map(drop))?;
        }
        Ok(())
    }
}

impl WebGpuContext {
    fn dispatch_by_name(
        &self,
        object: &KernelObject,
        last: &mut LastDispatch,
        bindings: &JsValue,
        grid: &Grid,
    ) -> Result<()> {
        let (kernel, LastDispatch { arguments, given, before }) = (&object.kernel, last);
        core::mem::swap(given, before);
        given.clear();
        given.resize_with(kernel.bindings().len(), || None);
        let mut ranges: SmallVec<[(usize, BufferRange); 4]> = SmallVec::new();
        object.each_given(bindings, |binding, value, number| {
            given[binding] = Some(Given::Value);
            if let Some(number) = number {
                return arguments.set_number(&kernel.whole(binding), number);
            }
            // A whole buffer is the usual case, and moving its handle saves two calls to JavaScript.
            let range = match id_of(&value) {
                Some(id) => BufferRange { id, holder: value, offset: 0, size: None },
                None => match BufferRange::of(kernel, binding, &value)? {
                    Some(range) => range,
                    None => return set_value(kernel, arguments, &kernel.whole(binding), value),
                },
            };
            given[binding] = Some(Given::Buffer(range.id, range.offset, range.size));
            ranges.push((binding, range));
            Ok(())
        })?;
        if given == before && arguments.repeat(grid).is_some() {
            return Ok(());
        }
        for binding in (0..given.len()).filter(|binding| given[*binding].is_none()) {
            arguments.unset(binding);
        }
        for (binding, range) in &ranges {
            self.bind_range(kernel, arguments, *binding, range)?;
        }
        arguments.dispatch_and_release(grid)
    }

    fn compile(
        &self,
        wgsl: &JsValue,
        settings: &JsValue,
    ) -> Result<impl Future<Output = Result<Kernel>> + use<>> {
        if HostBytes::try_of(wgsl)?.is_some() {
            bail!(Shader, "the shader is binary, as SPIR-V is. WebGPU takes only WGSL, as a string.");
        }
        let [entry_point, constants, label] = options(settings, ["entryPoint", "constants", "label"])?;
        let Some(names) = option_names(&constants).or(constants.is_undefined().then(Vec::new)) else {
            bail!(InvalidArgument, "constants must be a plain object, not {}.", sys::describe(&constants));
        };
        let constant = |name: String| {
            let value = property(&constants, &(&name).into())?;
            let value = value
                .as_bool()
                .map_or_else(|| number(&value, &format!("constant \"{name}\"")), |flag| Ok(flag.into()))?;
            Ok((name, value))
        };
        let options = KernelOptions {
            entry_point: optional_text(&entry_point, "entryPoint")?,
            constants: names.into_iter().map(constant).collect::<Result<_>>()?,
            label: optional_text(&label, "label")?,
        };
        Ok(self.0.context.kernel(&source(wgsl)?, options))
    }
}

/// A source past the limit is refused before it is copied: our memory never shrinks.
fn source(wgsl: &JsValue) -> Result<String> {
    let (length, limit) = (
        wgsl.dyn_ref::<js_sys::JsString>().map_or(0, js_sys::JsString::length),
        sluice_wgsl::MAX_SOURCE_BYTES,
    );
    if length as usize > limit + 1 {
        bail!(Limit, "the shader has {length} characters; the limit is {limit} bytes.");
    }
    text(wgsl, "wgsl")
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Compiles WGSL, and gives the kernel's id.
    pub fn kernel(&self, wgsl: &JsValue, settings: &JsValue) -> Promise {
        let (compiling, this) = (self.compile(wgsl, settings), self.clone());
        promise(async move { Ok(this.add(Rc::new(KernelObject::new(compiling?.await?)))) })
    }

    /// [`Self::kernel`] for `js/tvm/`, whose caller cannot wait.
    #[wasm_bindgen(js_name = kernelNow)]
    pub fn kernel_now(&self, wgsl: &JsValue, entry_point: &JsValue) -> Js<f64> {
        let kernel = self.0.context.kernel_now(&source(wgsl)?, &text(entry_point, "entryPoint")?)?;
        Ok(self.add(Rc::new(KernelObject::new(kernel))))
    }

    /// The number by which `boundSetNumber` sets four raw bytes of a uniform. TVM knows no member's name.
    #[wasm_bindgen(js_name = kernelWord)]
    pub fn kernel_word(&self, id: f64, name: &JsValue, offset: u16) -> Js<u32> {
        let object = self.this::<Rc<KernelObject>>(id)?;
        Ok(object.number_for(object.kernel.word(&text(name, "name")?, offset)?))
    }

    /// Its `label`, `workgroupSize` and `bindings`.
    #[wasm_bindgen(js_name = kernelInfo)]
    pub fn kernel_info(&self, id: f64) -> Js<JsValue> {
        let kernel = &self.this::<Rc<KernelObject>>(id)?.kernel;
        let size: Array = kernel.workgroup_size().into_iter().map(JsValue::from).collect();
        Ok(sys::object(&[
            ("label", kernel.label().into()),
            ("workgroupSize", size.into()),
            ("bindings", describe(kernel.bindings()).into()),
        ]))
    }

    /// Dispatches with an object of bindings. `size` counts threads or workgroups.
    #[wasm_bindgen(js_name = kernelDispatch)]
    pub fn kernel_dispatch(&self, id: f64, bindings: &JsValue, size: &JsValue, in_threads: bool) -> Js<()> {
        let object = self.this::<Rc<KernelObject>>(id)?;
        let grid = self.grid(&object.kernel, size, in_threads)?;
        let fresh = || {
            Box::new(LastDispatch { arguments: object.kernel.bind(), given: Vec::new(), before: Vec::new() })
        };
        let mut last = object.last.take().unwrap_or_else(fresh);
        self.dispatch_by_name(&object, &mut last, bindings, &grid)?;
        object.last.set(Some(last));
        Ok(())
    }

    /// A binding's bytes for a value.
    #[wasm_bindgen(js_name = kernelPack)]
    pub fn kernel_pack(&self, id: f64, name: &JsValue, value: &JsValue) -> Js<Uint8Array> {
        let packed = self
            .this::<Rc<KernelObject>>(id)?
            .kernel
            .pack_value(&text(name, "name")?, &JsData(value.clone()))?;
        Ok(HostBytes::with_slice(&packed, |bytes| sys::new_bytes(bytes.view()?.as_ref()))?)
    }

    /// The value that a binding's bytes hold.
    #[wasm_bindgen(js_name = kernelUnpack)]
    pub fn kernel_unpack(&self, id: f64, name: &JsValue, bytes: &JsValue) -> Js<JsValue> {
        let (object, bytes) = (self.this::<Rc<KernelObject>>(id)?, HostBytes::of(bytes, "bytes")?);
        let ty = object.kernel.type_to_unpack(&text(name, "name")?, bytes.len())?;
        let mut copy = vec![0; bytes.len() as usize];
        bytes.copy_to(&mut copy)?;
        Ok(to_js(&ty.unpack(&copy)))
    }
}
