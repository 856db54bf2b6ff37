//! What the tensors of one device share. Each family of operations adds its own methods to it.

use std::cell::Cell;
use std::rc::Rc;

use super::DType;
use super::shader::Recipe;
use super::shape::{Listed, checked_count};
use super::tuning::Tuning;
use crate::runtime::Gpu;
use sluice_error::{Result, bail};

pub(crate) struct Engine {
    pub gpu: Rc<Gpu>,
    pub tuning: Cell<Tuning>,
    /// The last launch's recipe, kept for its allocations.
    pub(super) spare_recipe: Cell<Recipe>,
}

impl Engine {
    pub fn new(gpu: Rc<Gpu>) -> Rc<Self> {
        let engine = Self { gpu, tuning: Cell::default(), spare_recipe: Cell::default() };
        engine.tuning.set(engine.usual_tuning());
        Rc::new(engine)
    }

    /// The tuning that suits its adapter.
    pub fn usual_tuning(&self) -> Tuning {
        Tuning { barriers: !self.gpu.device.is_software(), ..Tuning::default() }
    }

    /// The bytes of such a tensor, if a kernel can bind them.
    pub fn bytes_of(&self, shape: &[u32], dtype: DType) -> Result<u64> {
        let bytes = u64::from(checked_count(shape)?) * u64::from(dtype.bytes());
        let limit = self.gpu.limits().storage_binding_bytes.min(self.gpu.limits().buffer_bytes) & !15;
        if bytes > limit {
            bail!(
                Limit,
                "a {dtype} tensor of shape {} needs {bytes} bytes; this device's \
                 maxStorageBufferBindingSize allows {limit}. Work on it in parts.",
                Listed(shape)
            );
        }
        Ok(bytes)
    }
}
