//! Moving texels between a texture and a buffer or the host. Only in buffers are rows padded.

use js_sys::Uint8Array;

use super::Texture;
use crate::runtime::buffer::{Buffer, OBSERVER};
use crate::runtime::device::{ROW_ALIGNMENT, Region, sys, texture_usage, usage};
use crate::runtime::memory::HostBytes;
use crate::runtime::queue::{Command, STAGED_BYTES};
use crate::runtime::timeline::{Access, Pending};
use crate::runtime::transfer::to_vec;
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// A texture that no pass can clear gets its zeros from a buffer of about this size.
const ZEROS_BYTES: u64 = 16 << 20;

/// The rows of `from`, each `length` long, on the JS heap and with a new stride. The last comes first if `flip`.
pub(super) fn restride(from: &HostBytes, length: u32, strides: [u32; 2], flip: bool) -> Result<HostBytes> {
    let ([old, new], length) = (strides.map(u64::from), length.into());
    let rows = from.len() / old;
    let to = HostBytes::zeros(rows * new)?;
    for row in 0..rows {
        let place = if flip { rows - 1 - row } else { row };
        from.slice(row * old, length).copy_into(&to.slice(place * new, length))?;
    }
    Ok(to)
}

impl Texture {
    /// The bytes in a row, without and with the padding that it has in a buffer.
    pub(crate) fn strides(&self) -> [u32; 2] {
        let packed = self.size()[0] * self.form.format.bytes();
        [packed, packed.next_multiple_of(ROW_ALIGNMENT)]
    }

    pub(crate) fn check_copy(&self, writes: bool) -> Result<()> {
        self.check(self.gpu(), if writes { texture_usage::COPY_DST } else { texture_usage::COPY_SRC })?;
        let format = &self.form.format;
        if format.bits == 0 || self.form.samples > 1 || (writes && format.name == "depth32float") {
            bail!(
                Unsupported,
                "{self} is multisampled, or its format {} cannot be copied that way. A kernel can load from it.",
                format.name
            );
        }
        Ok(())
    }

    /// [`Access::Overwrite`] if a copy reaches all of it, else [`Access::Write`].
    pub(super) fn access_to_write(&self) -> Access {
        if self.form.levels == 1 && self.size() == self.form.size { Access::Overwrite } else { Access::Write }
    }

    /// `access` is to the texture.
    fn push_copy(&self, rows: &Buffer, region: Region, access: Access) -> Result<()> {
        if let Some(observe) = OBSERVER.get() {
            observe(self, &[(rows, access == Access::Read), (&self.memory, access != Access::Read)]);
        }
        let (texture, buffer) = (self.block().clone(), rows.block().clone());
        self.gpu().recorder.push(Command::Texels { texture, buffer, region, access })
    }

    /// Zeroes every level and layer.
    pub(super) fn wipe(&self) -> Result<()> {
        let (gpu, form, block) = (self.gpu(), &self.form, self.block());
        if form.is_drawable() {
            return gpu.recorder.push(Command::Clear {
                block: block.clone(),
                offset: 0,
                size: block.class.capacity,
            });
        }
        let layer_bytes = u64::from((form.size[0] * form.format.bytes()).next_multiple_of(ROW_ALIGNMENT))
            * u64::from(form.size[1]);
        let step = (ZEROS_BYTES / layer_bytes).clamp(1, form.size[2].into()) as u32;
        let (zeros, mut access) =
            (Buffer::zeros(gpu, layer_bytes * u64::from(step), None)?, Access::Overwrite);
        zeros.prepare(Access::Read)?;
        for level in 0..form.levels {
            let mut region = form.level(level);
            let depth = region.size[2];
            while region.layer < depth {
                region.size[2] = step.min(depth - region.layer);
                self.push_copy(&zeros, region, core::mem::replace(&mut access, Access::Write))?;
                region.layer += step;
            }
        }
        Ok(())
    }

    /// A new buffer with its padded rows.
    pub(crate) fn rows(&self) -> Result<Buffer> {
        self.check_copy(false)?;
        let region = self.region();
        let rows = Buffer::scratch(self.gpu(), u64::from(self.strides()[1]) * region.rows())?;
        self.prepare(Access::Read)?;
        rows.prepare(Access::Overwrite)?;
        self.push_copy(&rows, region, Access::Read).map(|()| rows)
    }

    /// The reverse, for a texture that has passed [`Self::check_copy`].
    pub(crate) fn write_rows(&self, rows: &Buffer) -> Result<()> {
        let access = self.access_to_write();
        rows.check(self.gpu(), usage::COPY_SRC)?;
        rows.prepare(Access::Read)?;
        self.prepare(access)?;
        self.memory.overwritten();
        self.push_copy(rows, self.region(), access)
    }

    /// Replaces its texels, in program order with everything else. Rows have no padding.
    pub fn write<T: bytemuck::NoUninit>(&self, data: &[T]) -> Result<()> {
        HostBytes::with_slice(bytemuck::cast_slice(data), |bytes| self.write_host(bytes))
    }

    pub(crate) fn write_host(&self, bytes: &HostBytes) -> Result<()> {
        self.check_copy(true)?;
        let (gpu, region, strides @ [packed, _]) = (self.gpu(), self.region(), self.strides());
        let (size, [width, height, depth]) = (u64::from(packed) * region.rows(), region.size);
        if bytes.len() != size {
            bail!(
                InvalidArgument,
                "{width} × {height} × {depth} texels of {} are {size} bytes, and the data has {}.",
                self.format(),
                bytes.len()
            );
        } else if gpu.is_rehearsing() {
            return Ok(());
        }
        let rides = size <= STAGED_BYTES && gpu.timeline.tickets.is_touched(&self.block().tracker);
        if rides || gpu.is_recording() {
            let padded = restride(bytes, packed, strides, false)?;
            return self.write_rows(&gpu.unrecorded(|| Buffer::holding(gpu, &padded, None))?);
        }
        let [place, layout, extent] = region.describe(&self.block().raw, packed);
        let write = |view: &Uint8Array| gpu.device.raw_queue.write_texture(&place, view, &layout, &extent);
        self.write_at_once("writing to a texture", &|| gpu.queue.lend(bytes, &write))?;
        gpu.device.count(|stats| stats.uploaded_bytes += size);
        Ok(())
    }

    /// Has `write` use the device's queue, behind the commands that use the texture.
    pub(super) fn write_at_once(
        &self,
        doing: &'static str,
        write: &dyn Fn() -> sys::Thrown<Result<()>>,
    ) -> Result<()> {
        let access = self.access_to_write();
        self.prepare(access)?;
        self.gpu().queue.write_apart(self.block(), access, doing, write)?;
        self.memory.overwritten();
        Ok(())
    }

    /// Its texels as they are at this point of the program. Rows have no padding.
    pub fn read<T: bytemuck::Pod>(&self) -> Result<Pending<Vec<T>>> {
        let (bytes, each) = (u64::from(self.strides()[0]) * self.region().rows(), size_of::<T>() as u64);
        if bytes.checked_rem(each) != Some(0) {
            bail!(InvalidArgument, "the texture's {bytes} bytes cannot be read as elements of {each} bytes.");
        }
        self.read_with(to_vec)
    }

    /// `take` gets bytes of its own, on the JS heap.
    pub(crate) fn read_with<T: 'static>(
        &self,
        take: impl FnOnce(&Uint8Array) -> Result<T> + 'static,
    ) -> Result<Pending<T>> {
        let (gpu, [packed, padded]) = (self.gpu(), self.strides());
        gpu.refuse_while_recording("a read")?;
        gpu.may_read()?;
        let unpad = move |rows: &Uint8Array| match packed == padded {
            true => take(&sys::new_bytes(rows)?),
            false => take(&restride(&HostBytes::of(rows, "")?, packed, [padded, packed], false)?.view()?),
        };
        self.rows().map_or_else(Pending::if_gpu_failure, |rows| rows.read_with(0, rows.size(), unpad))
    }
}
