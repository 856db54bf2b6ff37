//! The context: what outlives any one device, and the way from one device to the next.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use crate::runtime::buffer::Buffer;
use crate::runtime::buffers::{Lease, Touched};
use crate::runtime::canvas::{Canvas, CanvasOptions, Canvases};
use crate::runtime::device::{Options, request_device};
use crate::runtime::gpu::{Common, Current, Gpu, disposed};
use crate::runtime::kernel::{Kernel, KernelOptions, ShaderCache};
use crate::runtime::memory::HostBytes;
use crate::runtime::profile::Profile;
use crate::runtime::stats::Stats;
use crate::runtime::texture::{Texture, TextureOptions};
use crate::runtime::timeline::Pending;
use sluice_base::prelude::*;
use sluice_error::{Code, Result, bail, error};

type Settle = Box<dyn FnOnce(Result<()>)>;

/// A GPU and one ordered batch of work for it. Clones share both.
#[derive(Clone)]
pub struct Context(Rc<Parts>);

struct Parts {
    current: Rc<Current>,
    epoch: Cell<u32>,
    shaders: RefCell<ShaderCache>,
    canvases: Canvases,
    /// The callers of a `recover` that is under way.
    recovering: RefCell<Vec<Settle>>,
}

async fn open(device: Option<JsValue>, common: Rc<Common>) -> Result<Rc<Gpu>> {
    let owned = device.is_none();
    let device = match device {
        Some(device) => device,
        None => request_device(&common.options).await?,
    };
    let gpu = Gpu::open(device, owned, common.clone()).await?;
    if let Some(name) = common.options.required_features.iter().find(|name| !gpu.device.has_feature(name)) {
        let error = error!(Unsupported, "the device lacks the required feature \"{name}\".");
        gpu.end(error.clone());
        return Err(error);
    }
    Ok(gpu)
}

impl Context {
    /// Requests a device, or adopts the one in `options`.
    pub async fn new(mut options: Options) -> Result<Self> {
        if options.max_batch == 0 {
            bail!(InvalidArgument, "maxBatch must be at least 1.");
        }
        let device = options.device.take();
        let gpu = open(device, Rc::new(Common { options, stats: Rc::default() })).await?;
        Ok(Self(Rc::new(Parts {
            current: Rc::new(Current { gpu: RefCell::new(gpu), disposed: Cell::new(false) }),
            epoch: Cell::new(1),
            shaders: RefCell::default(),
            canvases: Canvases::default(),
            recovering: RefCell::default(),
        })))
    }

    #[inline]
    pub(crate) fn gpu(&self) -> Rc<Gpu> {
        self.0.current.gpu()
    }

    #[inline]
    pub(crate) fn live_gpu(&self) -> Result<Rc<Gpu>> {
        self.0.current.live_gpu()
    }

    #[inline]
    pub(crate) fn undisposed(&self) -> Result<()> {
        self.0.current.undisposed()
    }

    /// The current `GPUDevice`.
    pub fn device(&self) -> JsValue {
        self.gpu().device.raw.clone().into()
    }

    /// 1 for the first device, and one more for each after it.
    pub fn epoch(&self) -> u32 {
        self.0.epoch.get()
    }

    /// True from the loss of a device until [`Self::recover`] has finished.
    pub fn is_lost(&self) -> bool {
        self.gpu().device.alive().is_err_and(|error| error.code() == Code::DeviceLost)
    }

    /// What the context has done, and what it holds.
    pub fn stats(&self) -> Stats {
        let gpu = self.gpu();
        let heap = &gpu.heap;
        Stats {
            live_bytes: heap.live_bytes(),
            pooled_bytes: heap.pooled_bytes(),
            ..*gpu.common.stats.borrow()
        }
    }

    /// A buffer of zeros.
    pub fn buffer(&self, size: u64) -> Result<Buffer> {
        self.live_gpu()?.zeros(size, None)
    }

    /// A buffer that holds `data`.
    pub fn buffer_from<T: bytemuck::NoUninit>(&self, data: &[T]) -> Result<Buffer> {
        let gpu = self.live_gpu()?;
        HostBytes::with_slice(bytemuck::cast_slice(data), |bytes| gpu.buffer_from(bytes, None))
    }

    /// Uses a `GPUBuffer` of this device in place. It stays the caller's.
    pub fn import_buffer(&self, buffer: &JsValue) -> Result<Buffer> {
        let gpu = self.live_gpu()?;
        Ok(Buffer::of_lease(&gpu, Lease::import(&gpu.heap, buffer)?))
    }

    /// A texture of zeros, with one to three sides and a `GPUTextureFormat`.
    pub fn texture(&self, size: &[u32], format: &str, options: &TextureOptions) -> Result<Texture> {
        Texture::new(&self.live_gpu()?, size, format, options, Touched::LastResort)
    }

    /// Uses a `GPUTexture` of this device in place. It stays the caller's.
    pub fn import_texture(&self, texture: &JsValue) -> Result<Texture> {
        Texture::import(&self.live_gpu()?, texture)
    }

    /// Compiles WGSL, without blocking. The same shader is compiled only once.
    pub fn kernel(&self, wgsl: &str, options: KernelOptions) -> impl Future<Output = Result<Kernel>> + use<> {
        Kernel::compile(&self.0.current, &mut self.0.shaders.borrow_mut(), wgsl, options)
    }

    /// A kernel for a caller that cannot wait. It does not survive [`Self::recover`].
    pub(crate) fn kernel_now(&self, wgsl: &str, entry_point: &str) -> Result<Kernel> {
        Kernel::now(&self.0.current, wgsl, entry_point)
    }

    /// Takes over an `HTMLCanvasElement` or an `OffscreenCanvas`.
    pub fn bind_canvas(&self, canvas: &JsValue) -> Result<Canvas> {
        self.bind_canvas_with(canvas, &CanvasOptions::default())
    }

    /// The same, with a format, a colour space or a filter of the caller's choice.
    pub fn bind_canvas_with(&self, canvas: &JsValue, options: &CanvasOptions) -> Result<Canvas> {
        self.0.canvases.bind(&self.0.current, canvas, options)
    }

    /// Submits what is pending, and fails with any GPU failure that nothing has reported yet.
    pub fn flush_commands(&self) -> Result<()> {
        self.live_gpu()?.flush_commands()
    }

    /// Settles when all earlier work and reads are done. It fails once for each failure among them.
    pub fn sync(&self) -> Pending<()> {
        self.live_gpu().map_or_else(|error| Pending::ready(Err(error)), |gpu| gpu.sync())
    }

    /// Times each dispatch made while `body` runs.
    pub async fn profile(&self, body: impl Future<Output = Result<()>>) -> Result<Profile> {
        let profiling = self.live_gpu()?.begin_profile()?;
        body.await?;
        profiling.finish().await
    }

    /// Moves to a new device: `device`, or else a requested one. Kernels and canvases come along;
    /// buffers and sequences do not. Calls made while one is under way share it.
    pub fn recover(&self, device: Option<JsValue>) -> Pending<()> {
        if let Err(error) = self.undisposed().and_then(|()| self.gpu().refuse_while_recording("recover()")) {
            return Pending::ready(Err(error));
        }
        let (pending, settle) = Pending::new();
        let mut callers = self.0.recovering.borrow_mut();
        callers.push(Box::new(settle));
        if callers.len() == 1 {
            let context = self.clone();
            spawn_local(async move {
                let outcome = context.replace_device(device).await;
                context.settle_recovery(&outcome);
            });
        }
        pending
    }

    fn settle_recovery(&self, outcome: &Result<()>) {
        self.0.recovering.take().into_iter().for_each(|settle| settle(outcome.clone()));
    }

    async fn replace_device(&self, device: Option<JsValue>) -> Result<()> {
        let old = self.gpu();
        if old.device.owned && old.device.alive().is_ok() && device.as_ref() == Some(&old.device.raw) {
            bail!(
                InvalidArgument,
                "recover() destroys the context's own device, so it cannot adopt that one."
            );
        }
        let new = open(device, old.common.clone()).await?;
        old.queue.flush_now();
        old.end(error!(DeviceLost, "recover() replaced the device. Make the buffers again."));
        let shaders = self.0.shaders.borrow_mut().move_to(&new);
        for shader in shaders {
            // One that the new device cannot run fails when it is used.
            let _ = shader.compiled().await;
        }
        if self.0.current.disposed.get() {
            new.end(disposed());
        }
        new.device.alive()?;
        self.0.current.gpu.replace(new);
        self.0.epoch.set(self.epoch() + 1);
        Ok(())
    }

    /// Submits what is pending, fails what still waits, and destroys all that the context made.
    pub fn dispose(&self) {
        if self.0.current.disposed.replace(true) {
            return;
        }
        self.0.canvases.release();
        let gpu = self.gpu();
        gpu.queue.flush_now();
        gpu.end(disposed());
        self.0.shaders.take();
        self.settle_recovery(&Err(disposed()));
    }
}
