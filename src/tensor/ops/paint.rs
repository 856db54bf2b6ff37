//! A tensor as pixels to draw.

use crate::runtime::Buffer;
use crate::tensor::DType::{U8, U32};
use crate::tensor::kernels::Paint;
use crate::tensor::launch::Launch;
use crate::tensor::shape::Listed;
use crate::tensor::value::Value;
use sluice_error::{Result, bail};

impl Value {
    /// RGBA pixels of bytes or `halves`, their height and their width. `range` goes from black to white.
    pub fn paint(&self, range: Option<[f64; 2]>, viridis: bool, halves: bool) -> Result<(Buffer, u32, u32)> {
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
        if (self.dtype(), channels, range) == (U8, 4, None) && !halves {
            return Ok((self.contents()?, height, width));
        }
        let [low, high] = range.unwrap_or([0.0, if self.dtype() == U8 { 255.0 } else { 1.0 }]);
        let scale = 1.0 / (high - low);
        if ![low, high, scale].iter().all(|number| (*number as f32).is_finite()) {
            bail!(InvalidArgument, "range must be two different finite numbers.");
        }
        let kernel = Paint { pixels: height * width, channels, viridis, halves, low, scale };
        let pixels = Launch::new(&kernel, &[self.read()], &[])?.make(
            self.gpu(),
            &[height, width, 1 + u32::from(halves)],
            U32,
        )?;
        Ok((pixels.storage()?, height, width))
    }
}
