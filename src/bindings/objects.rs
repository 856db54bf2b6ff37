//! The objects that JavaScript holds, each by an id that is never reused.
//!
//! As wasm-bindgen classes they would fail with "null pointer" after disposal, and be consumed when
//! taken out of an array or an object.

use alloc::rc::Rc;
use core::cell::Cell;

use wasm_bindgen::prelude::*;

use super::WebGpuContext;
use super::bound::Bound;
use super::kernels::KernelObject;
use super::memory::JsCallStack;
use crate::ownership::{Id, Owned, Role};
use crate::runtime::device::sys::{self, Thrown};
use crate::runtime::memory::LinearMemory;
use crate::runtime::{Buffer, Canvas, Sequence, Texture};
use crate::tensor::{Optimizer, PackedMatrix, Tensor};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, error};

#[wasm_bindgen]
extern "C" {
    /// An instance of one of the classes in `js/`. No WGSL name can start with `$`.
    type Handle;
    #[wasm_bindgen(method, getter, catch, js_name = "$id")]
    fn id(this: &Handle) -> Thrown<JsValue>;
}

thread_local! {
    /// It starts anywhere, so that two copies of the package on one page do not share ids.
    static LAST_ID: Cell<u64> = Cell::new((js_sys::Math::random() * (1u64 << 50) as f64) as u64);
}

pub(super) fn new_id() -> Id {
    LAST_ID.set(LAST_ID.get() + 1);
    LAST_ID.get()
}

/// The id in `value`, if it is one of our objects.
#[inline]
pub(super) fn id_of(value: &JsValue) -> Option<f64> {
    value.is_object().then(|| sys::number(&value.unchecked_ref::<Handle>().id().ok()?))?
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
    DeviceTexture(Texture),
    Kernel(Rc<KernelObject>),
    BoundKernel(Rc<Bound>),
    Tensor(Tensor),
    PackedMatrix(PackedMatrix),
    Optimizer(Rc<Optimizer>),
    Sequence(Sequence),
    CanvasTarget(Canvas),
    LinearMemory(Rc<LinearMemory>),
    CallStack(Rc<JsCallStack>),
}

impl Owned for Object {
    fn role(&self) -> Role {
        match self {
            Self::Tensor(_) | Self::PackedMatrix(_) => Role::Tensor,
            Self::DeviceBuffer(_) | Self::DeviceTexture(_) => Role::Buffer,
            _ => Role::Other,
        }
    }
}

impl WebGpuContext {
    pub(super) fn add(&self, object: impl Into<Object>) -> f64 {
        let id = new_id();
        self.0.objects.add(id, object.into());
        id as f64
    }

    /// The id of a tensor's buffer: the same one each time, unless that was disposed.
    pub(super) fn buffer_of(&self, id: f64) -> Result<f64> {
        let tensor = self.this::<Tensor>(id)?;
        if let Some(known) = self.0.objects.buffer_of(id as Id) {
            return Ok(known as f64);
        }
        let buffer = new_id();
        self.0.objects.add_buffer_of(id as Id, buffer, tensor.buffer()?.into());
        self.0.debug.as_ref().inspect(|debug| debug.note_buffer(id as Id, buffer));
        Ok(buffer as f64)
    }

    /// Looks at an object in place. `look` must not call back in.
    #[inline]
    pub(super) fn visit<T: Kind, R>(&self, id: f64, look: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.objects.visit(id as Id, |object| T::within(object).map(look))
    }

    /// The object with this id, if it is alive and of that kind.
    #[inline]
    pub(super) fn find<T: Kind>(&self, id: f64) -> Option<T> {
        if let Some(debug) = &self.0.debug {
            debug.note_use(id as Id);
        }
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
        id_of(value).and_then(|id| self.find(id)).ok_or_else(|| self.refusal(value, name, T::NAME))
    }

    /// Says why `value` is no live object of this context of the kind `expected`.
    #[cold]
    pub(super) fn refusal(&self, value: &JsValue, name: &str, expected: &str) -> Error {
        let id = id_of(value).filter(|id| !self.0.objects.contains(*id as Id));
        if id.is_none() {
            return error!(InvalidArgument, "{name} must be a {expected}, not {}.", sys::describe(value));
        }
        if sys::get(&sys::get(value, "$home"), "id").as_f64() != Some(self.0.id as f64) {
            return error!(InvalidArgument, "{name} belongs to another context.");
        }
        self.gone(name)
    }

    #[cold]
    pub(super) fn gone(&self, name: &str) -> Error {
        self.0.context.undisposed().err().unwrap_or_else(|| error!(Disposed, "{name} was disposed."))
    }

    /// What becomes of an object that is disposed of.
    pub(super) fn freeing(&self) -> impl Fn(Id, Object) {
        |id, object| {
            self.0.context.gpu().note_change();
            self.0.debug.as_ref().inspect(|debug| debug.note_freed(id));
            match object {
                Object::DeviceBuffer(buffer) => buffer.destroy(),
                Object::DeviceTexture(texture) => texture.destroy(),
                Object::CanvasTarget(_) => self.forget_canvas(id),
                _ => {}
            }
        }
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// The user has disposed of an object.
    #[wasm_bindgen(js_name = disposeObject)]
    pub fn dispose_object(&self, id: f64) {
        self.0.objects.dispose(id as Id, &self.freeing());
    }

    /// The garbage collector has found an object unreachable.
    #[wasm_bindgen(js_name = collectObject)]
    pub fn collect_object(&self, id: f64) {
        let Some(object) = self.0.objects.forget(id as Id) else { return };
        self.0.context.gpu().note_change();
        if let Some(debug) = &self.0.debug {
            debug.note_freed(id as Id);
            Tensor::within(&object).inspect(|tensor| debug.note_collected(tensor));
        }
    }

    /// Whether an object has not been disposed of.
    #[wasm_bindgen(js_name = hasObject)]
    pub fn has_object(&self, id: f64) -> bool {
        self.0.objects.contains(id as Id)
    }
}
