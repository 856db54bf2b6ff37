//! Raw JavaScript: the WebGPU calls that wgpu lacks or would panic in, and small helpers.
//!
//! Whatever a browser or a user can make throw is imported with `catch`. An exception that passes
//! through Rust frames runs no destructors.

use js_sys::{Array, Function, Number, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use sluice_base::prelude::*;
use sluice_error::{Error, error};

/// What a JS call gave, or what it threw.
pub(crate) type Thrown<T> = Result<T, JsValue>;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub(crate) type Device;
    #[wasm_bindgen(method, catch, js_name = pushErrorScope)]
    pub(crate) fn push_error_scope(this: &Device, filter: &JsValue) -> Thrown<()>;
    #[wasm_bindgen(method, catch, js_name = popErrorScope)]
    pub(crate) fn pop_error_scope(this: &Device) -> Thrown<JsValue>;
    #[wasm_bindgen(method, catch, js_name = createBuffer)]
    pub(crate) fn create_buffer(this: &Device, descriptor: &Descriptor) -> Thrown<Buffer>;
    /// These two are for use under [`guard`].
    #[wasm_bindgen(method, js_name = createBindGroup)]
    pub(crate) fn create_bind_group(this: &Device, descriptor: &Descriptor) -> JsValue;
    #[wasm_bindgen(method, js_name = createCommandEncoder)]
    pub(crate) fn create_command_encoder(this: &Device) -> JsValue;

    /// Any of those that are made often, and so must pass no strings.
    pub(crate) type Descriptor;
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_size(this: &Descriptor, size: f64);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_usage(this: &Descriptor, usage: u32);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_offset(this: &Descriptor, offset: f64);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_buffer(this: &Descriptor, buffer: &JsValue);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_binding(this: &Descriptor, binding: u32);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_resource(this: &Descriptor, resource: &JsValue);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_layout(this: &Descriptor, layout: &JsValue);
    #[wasm_bindgen(method, setter)]
    pub(crate) fn set_entries(this: &Descriptor, entries: &Array);

    pub(crate) type Queue;
    #[wasm_bindgen(method, catch, js_name = writeBuffer)]
    pub(crate) fn write_buffer(this: &Queue, buffer: &Buffer, offset: f64, data: &Uint8Array) -> Thrown<()>;
    #[wasm_bindgen(method, catch, js_name = writeTexture)]
    pub(crate) fn write_texture(
        this: &Queue,
        place: &JsValue,
        data: &Uint8Array,
        layout: &JsValue,
        size: &JsValue,
    ) -> Thrown<()>;
    #[wasm_bindgen(method, catch, js_name = onSubmittedWorkDone)]
    pub(crate) fn on_submitted_work_done(this: &Queue) -> Thrown<JsValue>;

    #[derive(Clone)]
    pub(crate) type Buffer;
    #[wasm_bindgen(method, catch, js_name = mapAsync)]
    pub(crate) fn map_async(this: &Buffer, mode: u32, offset: f64, size: f64) -> Thrown<JsValue>;
    #[wasm_bindgen(method, catch, js_name = getMappedRange)]
    pub(crate) fn get_mapped_range(this: &Buffer, offset: f64, size: f64) -> Thrown<JsValue>;
    #[wasm_bindgen(method, catch)]
    pub(crate) fn unmap(this: &Buffer) -> Thrown<()>;
    #[wasm_bindgen(method, catch)]
    pub(crate) fn destroy(this: &Buffer) -> Thrown<()>;
    #[wasm_bindgen(method, getter, js_name = mapState)]
    pub(crate) fn map_state(this: &Buffer) -> JsValue;

    /// `Uint8Array`, with calls that can fail and offsets that can pass 32 bits.
    #[wasm_bindgen(js_name = Uint8Array)]
    type Bytes;
    #[wasm_bindgen(constructor, catch, js_class = "Uint8Array")]
    fn over(buffer: &JsValue, offset: f64, length: f64) -> Thrown<Bytes>;
    #[wasm_bindgen(constructor, catch, js_class = "Uint8Array")]
    fn from(length_or_bytes: &JsValue) -> Thrown<Bytes>;

    #[wasm_bindgen(js_namespace = performance)]
    pub(crate) fn now() -> f64;
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, milliseconds: u32) -> JsValue;
    #[wasm_bindgen(catch, js_name = String)]
    fn stringify(value: &JsValue) -> Thrown<String>;
    #[wasm_bindgen(catch, js_namespace = Array, js_name = isArray)]
    fn array_test(value: &JsValue) -> Thrown<bool>;
    #[wasm_bindgen(catch, js_namespace = Reflect, js_name = apply)]
    fn apply_closure(body: &mut dyn FnMut(), this: &JsValue, arguments: &Array) -> Thrown<()>;
}

pub(crate) const MAP_READ: u32 = 1;

/// A view of part of an `ArrayBuffer`; it fails if that is detached or too short.
pub(crate) fn view(buffer: &JsValue, offset: u64, length: u64) -> Thrown<Uint8Array> {
    Bytes::over(buffer, offset as f64, length as f64).map(JsCast::unchecked_into)
}

/// A new, unshared array: of zeros if given a length, and a copy if given a view.
pub(crate) fn new_bytes(length_or_bytes: &JsValue) -> sluice_error::Result<Uint8Array> {
    <Bytes>::from(length_or_bytes).map(JsCast::unchecked_into).map_err(|thrown| {
        error!(OutOfMemory, "JavaScript could not allocate the array: {}", message(&thrown))
    })
}

/// [`new_bytes`] of a view, for a caller that passes on what was thrown.
pub(crate) fn copy_of(view: &Uint8Array) -> Thrown<Uint8Array> {
    <Bytes>::from(view).map(JsCast::unchecked_into)
}

/// Runs wgpu calls, which catch nothing, and stops here any exception that they let through.
/// `body` is abandoned at the throw, so it must hold no `RefCell` borrow while it calls wgpu.
pub(crate) fn guard<T>(body: impl FnOnce() -> T) -> Thrown<T> {
    let (mut body, mut value) = (Some(body), None);
    let mut once = || value = body.take().map(|body| body());
    apply_closure(&mut once, &JsValue::UNDEFINED, &Array::new())?;
    value.ok_or(JsValue::UNDEFINED)
}

/// `object[name]`, or `undefined` where that would throw.
pub(crate) fn get(object: &JsValue, name: &str) -> JsValue {
    // wasm-bindgen loses a place in its table to each import that throws instead of giving a value.
    if !object.is_object() && !object.is_function() {
        return JsValue::UNDEFINED;
    }
    Reflect::get(object, &name.into()).unwrap_or(JsValue::UNDEFINED)
}

/// `object[name] = value`, for an object of our own or of WebGPU's.
pub(crate) fn set(object: &JsValue, name: &str, value: &JsValue) {
    let _ = Reflect::set(object, &name.into(), value);
}

/// Lets an exception go on to [`guard`], as wgpu's calls do.
pub(crate) fn rethrow(outcome: Thrown<JsValue>) -> JsValue {
    outcome.unwrap_or_else(|thrown| wasm_bindgen::throw_val(thrown))
}

/// A descriptor that is written as JSON, which takes less code and fewer calls than [`object`]. The text in it
/// must be single words.
#[inline(never)]
pub(crate) fn parse(json: core::fmt::Arguments<'_>) -> JsValue {
    js_sys::JSON::parse(&alloc::fmt::format(json)).unwrap_or_default()
}

/// `Array.isArray`, which throws on a revoked proxy, such as a finished Immer draft.
#[inline]
pub(crate) fn is_array(value: &JsValue) -> bool {
    array_test(value).unwrap_or(false)
}

/// `JsValue::as_f64` for hot paths. That answers through a `DataView`, which takes several calls' time.
#[inline]
pub(crate) fn number(value: &JsValue) -> Option<f64> {
    if Number::is_finite(value) {
        return Some(value.unchecked_into_f64());
    }
    if value.is_object() || value.is_undefined() { None } else { value.as_f64() }
}

/// `object[name](...arguments)`.
pub(crate) fn call(object: &JsValue, name: &str, arguments: &[&JsValue]) -> Thrown<JsValue> {
    Reflect::apply(get(object, name).unchecked_ref::<Function>(), object, &arguments.iter().collect())
}

/// A plain object with these properties.
pub(crate) fn object(properties: &[(&str, JsValue)]) -> JsValue {
    let entry = |(name, value): &(&str, JsValue)| Array::of2(&(*name).into(), value);
    let entries: Array = properties.iter().map(entry).collect();
    Object::from_entries(&entries).map_or(JsValue::UNDEFINED, Into::into)
}

/// Whether an adapter or a device has a feature.
pub(crate) fn has_feature(holder: &JsValue, name: &str) -> bool {
    call(&get(holder, "features"), "has", &[&name.into()]).is_ok_and(|has| has.is_truthy())
}

/// The outcome of a call that returns a promise. A rejection counts as handled from this moment.
pub(crate) fn settle(returned: Thrown<JsValue>) -> JsFuture {
    JsFuture::from(match returned {
        Ok(promise) => Promise::resolve(&promise),
        Err(thrown) => Promise::reject(&thrown),
    })
}

pub(crate) fn sleep(milliseconds: u32) -> Promise {
    Promise::new(&mut |resolve, _| drop(set_timeout(&resolve, milliseconds)))
}

/// A [`sleep`] that does not keep Node from exiting.
pub(crate) fn sleep_unheeded(milliseconds: u32) -> Promise {
    Promise::new(&mut |resolve, _| {
        let timer = set_timeout(&resolve, milliseconds);
        if timer.is_object() {
            let _ = call(&timer, "unref", &[]);
        }
    })
}

/// The text of whatever was thrown.
pub(crate) fn message(thrown: &JsValue) -> String {
    get(thrown, "message").as_string().or_else(|| stringify(thrown).ok()).unwrap_or_default()
}

/// The name of a value's class. Unlike `instanceof`, it needs no globals and works across realms.
pub(crate) fn class_name(value: &JsValue) -> String {
    get(&get(value, "constructor"), "name").as_string().unwrap_or_default()
}

pub(crate) fn is_gpu_buffer(value: &JsValue) -> bool {
    get(value, "mapAsync").is_function()
}

/// A value as an error message shows it.
pub(crate) fn describe(value: &JsValue) -> String {
    if let Some(text) = value.as_string() {
        format!("\"{}\"", text.chars().take(40).collect::<String>())
    } else if value.is_function() {
        "a function".into()
    } else if is_gpu_buffer(value) {
        "a raw GPUBuffer, which gpu.importBuffer() would make a DeviceBuffer".into()
    } else if value.is_object() {
        match get(value, "length").as_f64() {
            Some(length) => format!("{} of length {}", class_name(value), length as u64),
            None => format!("an object of class {}", class_name(value)),
        }
    } else {
        message(value) + if value.is_bigint() { "n" } else { "" }
    }
}

/// The error for something that WebGPU threw, rejected with or put in an error scope.
pub(crate) fn gpu_error(doing: &str, cause: &JsValue) -> Error {
    let text = message(cause);
    if matches!(class_name(cause).as_str(), "GPUOutOfMemoryError" | "RangeError") {
        error!(OutOfMemory, "out of memory while {doing}. Dispose of something and try again. {text}")
    } else {
        error!(Validation, "WebGPU failed while {doing}: {text}")
    }
}
