//! `debug: true`: warnings of what is legal, but probably a mistake.

use core::cell::RefCell;
use core::fmt;

use sluice_base::FxHashMap;
use sluice_base::prelude::*;
use wasm_bindgen::JsValue;

use super::WebGpuContext;
use crate::ownership::Id;
use crate::runtime::Kernel;
use crate::runtime::device::sys;
use crate::tensor::op::Op;
use crate::tensor::shape::Listed;
use crate::tensor::{DType, Tensor};
use sluice_wgsl::BindingKind;

/// The operations whose results share their operand's memory in NumPy and PyTorch.
const VIEWS: [&str; 8] =
    ["slice", "reshape", "transpose", "broadcastTo", "flip", "squeeze", "unsqueeze", "flatten"];
const WRITES: [&str; 3] = ["assign", "put", "putAlongAxis"];

/// What a user's object is, as far as the warnings care.
#[derive(Clone, Copy)]
enum Known {
    /// A result of one of [`VIEWS`], with the tensor that a chain of them began at.
    View { operation: &'static str, source: Id },
    /// The buffer of that tensor.
    BufferOf(Id),
}

#[derive(Default)]
pub(super) struct Debug {
    warned: RefCell<Vec<String>>,
    known: RefCell<FxHashMap<Id, Known>>,
    /// The views that were written and have not been used since.
    unread: RefCell<FxHashMap<Id, Known>>,
}

impl Debug {
    fn warn(&self, cause: &str, message: fmt::Arguments<'_>) {
        if self.warned.borrow().iter().any(|earlier| earlier == cause) {
            return;
        }
        self.warned.borrow_mut().push(cause.into());
        let text = format!("Sluice: {}", sluice_error::thrown::labelled(&alloc::fmt::format(message)));
        let _ = sys::call(&sys::get(&js_sys::global(), "console"), "warn", &[&text.into()]);
    }

    fn known(&self, id: Id) -> Option<Known> {
        self.known.borrow().get(&id).copied()
    }

    /// The tensor itself, if `id` is its buffer.
    fn owner(&self, id: Id) -> Id {
        if let Some(Known::BufferOf(tensor)) = self.known(id) { tensor } else { id }
    }

    pub fn note_buffer(&self, tensor: Id, buffer: Id) {
        self.known.borrow_mut().insert(buffer, Known::BufferOf(tensor));
    }

    #[cold]
    pub fn note_use(&self, id: Id) {
        self.unread.borrow_mut().remove(&self.owner(id));
    }

    /// A user who reads the source of a view that they wrote is looking for that write.
    pub fn note_read(&self, id: Id) {
        let is_its = |view: &Known| matches!(view, Known::View { source, .. } if *source == id);
        let view = self.unread.borrow().values().copied().find(is_its);
        self.warn_of_lost_write(view);
    }

    pub fn note_freed(&self, id: Id) {
        self.known.borrow_mut().remove(&id);
        let view = self.unread.borrow_mut().remove(&id);
        self.warn_of_lost_write(view);
    }

    /// The context is disposed of, with all that it holds.
    pub fn note_end(&self) {
        self.known.take();
        self.warn_of_lost_write(self.unread.take().into_values().next());
    }

    fn warn_of_lost_write(&self, view: Option<Known>) {
        if let Some(Known::View { operation, .. }) = view {
            self.warn(
                "lost write",
                format_args!(
                    "the result of {operation}() was written to, and not read afterwards. It is a copy, so the tensor \
                     that it came from did not change. To change part of that, use its own assign(source, start)."
                ),
            );
        }
    }

    pub fn note_collected(&self, tensor: &Tensor) {
        self.warn(
            "collected",
            format_args!(
                "the garbage collector freed a {tensor:?} that was never disposed of, and held its GPU memory until \
                 then. Use dispose() or gpu.scope()."
            ),
        );
    }

    pub fn note_elementwise(&self, name: &str, op: Op, result: &Tensor) {
        let (dtype, grows) =
            (result.dtype(), matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Pow | Op::Neg | Op::Square));
        if grows && matches!(dtype, DType::U8 | DType::I8) {
            let range = if dtype == DType::U8 { "0 to 255" } else { "-128 to 127" };
            self.warn(
                "wrap",
                format_args!(
                    "{name}() of {dtype} gives {dtype}, which wraps around outside {range}. cast(\"float32\") first."
                ),
            );
        }
    }
}

impl WebGpuContext {
    /// The tensor that `id` is or is the buffer of, if there are warnings to give.
    fn debugged(&self, id: f64) -> Option<(&Debug, Tensor)> {
        let debug = self.0.debug.as_ref()?;
        Some((debug, self.visit(debug.owner(id as Id) as f64, Tensor::clone)?))
    }

    /// The method `name` of the tensor `id` has given `result`.
    #[cold]
    pub(super) fn debug_method(&self, name: &'static str, id: f64, result: f64) {
        let Some(debug) = &self.0.debug else { return };
        if VIEWS.contains(&name) {
            let source =
                if let Some(Known::View { source, .. }) = debug.known(id as Id) { source } else { id as Id };
            debug.known.borrow_mut().insert(result as Id, Known::View { operation: name, source });
        } else if WRITES.contains(&name) {
            self.debug_write(id);
        }
    }

    pub(super) fn debug_write(&self, id: f64) {
        let Some(debug) = &self.0.debug else { return };
        let id = debug.owner(id as Id);
        if let Some(view @ Known::View { .. }) = debug.known(id) {
            debug.unread.borrow_mut().insert(id, view);
            // A dispatch that merely repeated would read it unseen.
            self.0.context.gpu().note_change();
        }
    }

    /// The object `id` has been given to a kernel.
    #[cold]
    pub(super) fn debug_binding(&self, kernel: &Kernel, binding: usize, id: f64) {
        let binding = &kernel.bindings()[binding];
        let Some((debug, tensor)) = self.debugged(id).filter(|_| binding.used) else { return };
        if binding.kind == BindingKind::ReadWrite {
            self.debug_write(id);
        }
        let Some((scalar, is_padded)) = binding.ty.scalars() else { return };
        let (dtype, place) = (tensor.dtype(), format!("{kernel}: binding \"{}\"", binding.name));
        // Types narrower than a word are unpacked from integers.
        let suits = match scalar {
            "f32" => dtype == DType::F32,
            "f16" => dtype == DType::F16,
            _ => dtype != DType::F32,
        };
        if !suits {
            debug.warn(
                &place,
                format_args!("{place} holds {scalar}, and reads the bits of this {dtype} tensor as that. cast() it first."),
            );
        } else if is_padded && tensor.shape().last().is_some_and(|side| side % 3 == 0 && side % 4 != 0) {
            let shape = Listed(tensor.shape());
            debug.warn(
                &format!("{place} has vec3s"),
                format_args!(
                    "{place} has vec3s, which WGSL pads to four elements, but the tensor's shape is {shape}. \
                     Give it rows of four, or declare an array<{scalar}>."
                ),
            );
        }
    }

    /// The bytes of the object `id` are to arrive in the typed array or the typed array class `target`.
    pub(super) fn debug_download(&self, id: f64, target: &JsValue) {
        let Some((debug, tensor)) = self.debugged(id) else { return };
        let class = if target.is_function() {
            sys::get(target, "name").as_string()
        } else {
            Some(sys::class_name(target))
        };
        let (class, dtype) = (class.unwrap_or_default(), tensor.dtype());
        let suits = match &*class {
            "Float32Array" => dtype == DType::F32,
            "Float16Array" => dtype == DType::F16,
            "Int32Array" => dtype == DType::I32,
            // Narrower types may well be wanted as they are packed.
            "Uint32Array" => dtype == DType::U32 || dtype.bytes() < 4,
            "Int16Array" | "Uint16Array" => dtype.bytes() == 2,
            "Float64Array" | "BigInt64Array" | "BigUint64Array" => false,
            _ => true,
        };
        if !suits {
            debug.warn(
                &format!("{dtype} as {class}"),
                format_args!(
                    "the bits of this {dtype} tensor are read into a {class}, not converted. cast() it first."
                ),
            );
        }
    }
}
