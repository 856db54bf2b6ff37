//! The objects that JavaScript holds, each by an id that is never reused.
//!
//! As wasm-bindgen classes they would fail with "null pointer" after disposal, and be consumed when
//! taken out of an array or an object.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use wasm_bindgen::prelude::*;

use super::WebGpuContext;
use super::bound::Bound;
use super::kernels::KernelObject;
use super::memory::JsCallStack;
use super::sequences::SequenceObject;
use super::tensors::TensorObject;
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::LinearMemory;
use crate::runtime::{Buffer, Canvas};
use sluice_error::{Error, Result, bail, error};

#[wasm_bindgen]
extern "C" {
    /// An instance of one of the classes in `js/`. No WGSL name can start with `$`.
    type Handle;
    #[wasm_bindgen(method, getter, catch, js_name = "$id")]
    fn id(this: &Handle) -> Thrown<Option<f64>>;
}

thread_local! {
    /// It starts anywhere, so that two copies of the package on one page do not share ids.
    static LAST_ID: Cell<u64> = Cell::new((js_sys::Math::random() * (1u64 << 50) as f64) as u64);
}

pub(super) fn new_id() -> u64 {
    LAST_ID.set(LAST_ID.get() + 1);
    LAST_ID.get()
}

/// The id in `value`, if it is one of our objects.
#[inline]
pub(super) fn id_of(value: &JsValue) -> Option<f64> {
    value.is_object().then(|| value.unchecked_ref::<Handle>().id().ok().flatten())?
}

/// A kind of [`Object`].
pub(super) trait Kind: Clone + Into<Object> {
    const NAME: &str;
    fn within(object: &Object) -> Option<&Self>;
}

macro_rules! objects {
    ($($name:ident($type:ty),)*) => {
        pub(super) enum Object { $($name($type),)* }

        $(impl From<$type> for Object {
            fn from(value: $type) -> Self {
                Self::$name(value)
            }
        }

        impl Kind for $type {
            const NAME: &str = stringify!($name);
            fn within(object: &Object) -> Option<&Self> {
                if let Object::$name(value) = object { Some(value) } else { None }
            }
        })*
    };
}

objects! {
    DeviceBuffer(Buffer),
    Kernel(Rc<KernelObject>),
    BoundKernel(Rc<Bound>),
    Tensor(TensorObject),
    Sequence(Rc<SequenceObject>),
    CanvasTarget(Canvas),
    LinearMemory(Rc<LinearMemory>),
    CallStack(Rc<JsCallStack>),
}

pub(super) type Objects = FxHashMap<u64, Object>;

impl WebGpuContext {
    pub(super) fn add(&self, object: impl Into<Object>) -> f64 {
        self.add_object(object.into())
    }

    fn add_object(&self, object: Object) -> f64 {
        let scoped = matches!(object, Object::DeviceBuffer(_) | Object::Tensor(_));
        let id = self.add_unscoped(object);
        if scoped {
            self.note_in_scope(id);
        }
        id as f64
    }

    pub(super) fn add_unscoped(&self, object: Object) -> u64 {
        let id = new_id();
        self.0.objects.borrow_mut().insert(id, object);
        id
    }

    /// Looks at an object in place. `look` must not call back in.
    #[inline]
    pub(super) fn visit<T: Kind, R>(&self, id: f64, look: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.objects.borrow().get(&(id as u64)).and_then(T::within).map(look)
    }

    /// The object with this id, if it is alive and of that kind.
    #[inline]
    pub(super) fn find<T: Kind>(&self, id: f64) -> Option<T> {
        self.visit(id, T::clone)
    }

    /// The object that a method was called on.
    #[inline]
    pub(super) fn this<T: Kind>(&self, id: f64) -> Result<T> {
        self.find(id).ok_or_else(|| self.gone(T::NAME))
    }

    /// An object that was passed as the argument `name`.
    #[inline]
    pub(super) fn argument<T: Kind>(&self, value: &JsValue, name: &str) -> Result<T> {
        match id_of(value).and_then(|id| self.find(id)) {
            Some(object) => Ok(object),
            None => self.refuse(value, name, T::NAME),
        }
    }

    /// Says why `value` is no live object of this context of the kind `expected`.
    #[cold]
    pub(super) fn refuse<T>(&self, value: &JsValue, name: &str, expected: &str) -> Result<T> {
        let id = id_of(value).filter(|id| !self.0.objects.borrow().contains_key(&(*id as u64)));
        if id.is_none() {
            bail!(InvalidArgument, "{name} must be a {expected}, not {}.", sys::describe(value));
        }
        if sys::get(&sys::get(value, "$home"), "id").as_f64() != Some(self.0.id as f64) {
            bail!(InvalidArgument, "{name} belongs to another context.");
        }
        Err(self.gone(name))
    }

    #[cold]
    fn gone(&self, name: &str) -> Error {
        self.0.context.undisposed().err().unwrap_or_else(|| error!(Disposed, "{name} was disposed."))
    }

    /// Forgets an object. It is dropped outside the borrow, as that can run a user's allocator.
    pub(super) fn remove(&self, id: u64, disposed: bool) {
        let object = self.0.objects.borrow_mut().remove(&id);
        if object.is_some() {
            self.0.context.gpu().note_change();
        }
        match object {
            Some(Object::DeviceBuffer(buffer)) if disposed => buffer.destroy(),
            Some(Object::Tensor(tensor)) if disposed => {
                tensor.buffer.get().into_iter().for_each(|buffer| self.remove(buffer, true));
            }
            Some(Object::Sequence(sequence)) if disposed => {
                sequence.results.take().into_iter().for_each(|result| self.remove(result, true));
            }
            Some(Object::CanvasTarget(_)) if disposed => self.forget_canvas(id),
            _ => {}
        }
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// The user has disposed of an object.
    #[wasm_bindgen(js_name = disposeObject)]
    pub fn dispose_object(&self, id: f64) {
        self.remove(id as u64, true);
    }

    /// The garbage collector has found an object unreachable.
    #[wasm_bindgen(js_name = collectObject)]
    pub fn collect_object(&self, id: f64) {
        self.remove(id as u64, false);
    }
}
