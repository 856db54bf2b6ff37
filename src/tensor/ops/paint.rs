//! A tensor as pixels to draw.

use crate::runtime::Buffer;
use crate::tensor::DType::{F32, U8, U32};
use crate::tensor::launch::{Launch, make_readable};
use crate::tensor::lazy::Tensor;
use crate::tensor::shader::wgsl;
use crate::tensor::shape::Listed;
use sluice_error::{Result, bail};

impl Tensor {
    /// RGBA8 pixels, their height and their width. `range` goes from black to white.
    pub fn paint(&self, range: Option<[f64; 2]>, viridis: bool) -> Result<(Buffer, u32, u32)> {
        let (height, width, channels) = match *self.shape() {
            [height, width] => (height, width, 1),
            [height, width, channels @ (1 | 3 | 4)] => (height, width, channels),
            _ => bail!(
                InvalidArgument,
                "an image has shape [h, w], [h, w, 3] or [h, w, 4], not {}.",
                Listed(self.shape())
            ),
        };
        if viridis && channels > 1 {
            bail!(InvalidArgument, "a colormap needs shape [h, w], not {}.", Listed(self.shape()));
        }
        if (self.dtype(), channels, range) == (U8, 4, None) {
            return Ok((self.contents()?, height, width));
        }
        let [low, high] = range.unwrap_or([0.0, if self.dtype() == U8 { 255.0 } else { 1.0 }]);
        let scale = 1.0 / (high - low);
        if ![low, high, scale].iter().all(|number| (*number as f32).is_finite()) {
            bail!(InvalidArgument, "range must be two different finite numbers.");
        }
        make_readable(&[self])?;
        let (_, out) = self.engine().blank(&[height, width], U32)?;
        if self.count() > 0 {
            let mut launch = Launch::new(self.engine(), "paint");
            launch.reads("x", &self.program()?, false)?;
            launch.writes(&out, U32, false, true);
            launch.constants(&[("CHANNELS", channels), ("MAPPED", viridis.into())]);
            launch.values("low scale", &[low, scale].map(|number| F32.register_bits(number)));
            launch.run_each(wgsl!("../../../crates/plan/src/kernels/paint.wgsl"), height * width)?;
        }
        Ok((out, height, width))
    }
}
