//! Compiling the kernels of a sequence in the background, several at once, while it is recorded.

use std::cell::OnceCell;
use std::rc::Rc;

use wasm_bindgen_futures::spawn_local;

use crate::runtime::device::sys;
use crate::runtime::gpu::Gpu;

/// A compute pipeline that may still be compiling.
pub(crate) struct Background {
    ready: OnceCell<wgpu::ComputePipeline>,
    layout: wgpu::PipelineLayout,
    module: wgpu::ShaderModule,
}

impl Background {
    fn create(&self, gpu: &Gpu) -> wgpu::ComputePipeline {
        gpu.compute_pipeline(&self.layout, &self.module, "main", &[])
    }

    /// For a submit that cannot wait, or after a failure, it is compiled on the spot. The submit's
    /// own error scope then hears of any fault.
    pub fn pipeline(&self, gpu: &Gpu) -> &wgpu::ComputePipeline {
        self.ready.get_or_init(|| self.create(gpu))
    }
}

impl Gpu {
    pub(super) fn compile_in_background(
        &self,
        layout: &wgpu::PipelineLayout,
        module: &wgpu::ShaderModule,
    ) -> Rc<Background> {
        let background =
            Rc::new(Background { ready: OnceCell::new(), layout: layout.clone(), module: module.clone() });
        let compiling = self.compile_async(|| background.create(self));
        if let Some(gpu) = self.this.upgrade() {
            gpu.compiling.set(gpu.compiling.get() + 1);
            let background = background.clone();
            spawn_local(async move {
                if let Ok(compiled) = compiling.await {
                    let _ =
                        background.ready.set(gpu.device.facade.wrap(&compiled, || background.create(&gpu)));
                }
                gpu.compiling.set(gpu.compiling.get() - 1);
                gpu.flush();
            });
        }
        background
    }

    /// wgpu has no asynchronous form of `create`. So it only writes the descriptor, the device
    /// compiles that, and the caller hands wgpu the result.
    pub(super) fn compile_async(
        &self,
        create: impl FnOnce() -> wgpu::ComputePipeline,
    ) -> wasm_bindgen_futures::JsFuture {
        let descriptor = self.device.facade.descriptor_of(create);
        sys::settle(sys::call(&self.device.raw, "createComputePipelineAsync", &[&descriptor]))
    }
}
