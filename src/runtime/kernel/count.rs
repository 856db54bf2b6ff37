//! Running as many threads as a number on the GPU says.

use super::Kernel;
use crate::runtime::buffer::Buffer;
use crate::runtime::dispatch::{Grid, Resource, dispatch};
use crate::runtime::pipeline::{BoundRange, Shader};
use crate::runtime::timeline::Access;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};
use sluice_wgsl::BindingKind::{Read, ReadWrite, Uniform};

static LABEL: &str = "sluice count";

impl Kernel {
    /// The workgroups that cover, along x, as many threads as the `u32` at a byte offset of `count` says at this
    /// point of the program. If the device allows fewer, none run, and the next `sync` fails.
    pub fn grid_for_count(&self, count: &Buffer, offset: u64) -> Result<Grid> {
        let gpu = &self.live_gpu()?;
        count.check_for_kernels(gpu)?;
        if !count.range(offset, 4)?.start.is_multiple_of(4) {
            bail!(InvalidArgument, "the offset {offset} must be a multiple of 4.");
        }
        let pipeline = gpu.builtin(&[LABEL.as_ptr().addr() as u64], false, || Shader {
            label: LABEL.into(),
            wgsl: sluice_plan::wgsl!("count.wgsl").into(),
            bindings: vec![Uniform, Read, ReadWrite, ReadWrite],
            uniform_bytes: 12,
        })?;
        let (grid, inner) = (Buffer::scratch(gpu, 12)?, offset % gpu.limits().storage_alignment);
        let values = [inner as u32 / 4, self.workgroup_size()[0], gpu.limits().workgroups];
        // All such dispatches share the word, so it must pass no failure from one to the next.
        let refused = BoundRange { block: gpu.refused_count()?, offset: 0, size: 4, access: Access::Read };
        let resources = [
            Resource::Value(bytemuck::cast_slice(&values)),
            Resource::Buffer { buffer: count, offset: offset - inner, size: inner + 4, overwrites: false },
            Resource::Buffer { buffer: &grid, offset: 0, size: 12, overwrites: true },
            Resource::Ready(&refused),
        ];
        dispatch(gpu, &pipeline, &pipeline.label, &resources, &Grid::Workgroups([1; 3]))?;
        Ok(Grid::Indirect(grid, 0))
    }
}
