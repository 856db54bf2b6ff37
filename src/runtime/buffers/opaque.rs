//! Blocks that hold no memory of ours, and are only bound: samplers and video frames.

use alloc::rc::Rc;

use wasm_bindgen::{JsCast, JsValue};

use super::{Block, Class, Heap, Sharing};
use crate::runtime::device::sys;
use sluice_error::Result;

/// A program may make a new `GPUSampler` for every dispatch.
const MOST_SAMPLERS: usize = 64;

/// A `VideoFrame` of our own. A decoder has few, so it is closed as soon as its commands are submitted.
pub(crate) struct Frame(pub JsValue);

impl Drop for Frame {
    fn drop(&mut self) {
        let _ = sys::call(&self.0, "close", &[]);
    }
}

impl Heap {
    fn loose(&self, raw: JsValue, _frame: Option<Frame>) -> Rc<Block> {
        let block =
            Block::new(self.new_id(), raw.unchecked_into(), Class { capacity: 0, usage: 0, shape: 0 });
        block.tracker.judge(None);
        Rc::new(Block { _frame, ..block })
    }

    /// The sampler known by `key`.
    pub fn sampler(&self, key: &JsValue, create: &dyn Fn() -> sys::Thrown<JsValue>) -> Result<Rc<Block>> {
        if let Some((_, block)) = self.samplers.borrow().iter().find(|known| known.0 == *key) {
            return Ok(block.clone());
        }
        let block = self.loose(create().map_err(|thrown| sys::gpu_error("making a sampler", &thrown))?, None);
        let mut samplers = self.samplers.borrow_mut();
        if samplers.len() == MOST_SAMPLERS {
            samplers.clear();
        }
        samplers.push((key.clone(), block.clone()));
        Ok(block)
    }

    /// A `GPUExternalTexture`. It may expire with this task, so no cache keeps it, and its batch does not wait.
    pub fn fleeting(&self, raw: JsValue, frame: Option<Frame>) -> Rc<Block> {
        let block = self.loose(raw, frame);
        block.sharing.set(Sharing::Imported);
        block.retired.set(true);
        block
    }
}
