//! Windows that slide over NCHW images: their geometry, and pooling.

use super::{Kernel, Operands};
use crate::shader::{Recipe, wgsl};
use crate::shape::{Listed, MOST_ELEMENTS, count};
use sluice_error::{Result, bail};

/// Each is for height and width.
#[derive(Clone, Copy)]
pub struct Window {
    pub size: [u32; 2],
    pub stride: [u32; 2],
    pub padding: [u32; 2],
    pub dilation: [u32; 2],
}

/// The places of a window on an image.
#[derive(Clone, Copy)]
pub struct Windows {
    pub(super) window: Window,
    image: [u32; 2],
    /// How many fit, down and across.
    pub outputs: [u32; 2],
}

impl Window {
    /// `image` is [n, c, h, w].
    pub fn over(self, image: [u32; 4]) -> Result<Windows> {
        let mut outputs = [0; 2];
        for (axis, output) in outputs.iter_mut().enumerate() {
            if self.size[axis] == 0 || self.stride[axis] == 0 || self.dilation[axis] == 0 {
                bail!(InvalidArgument, "a window's size, stride and dilation must be at least 1.");
            }
            let padded = u64::from(image[2 + axis]) + 2 * u64::from(self.padding[axis]);
            let reach = u64::from(self.size[axis] - 1) * u64::from(self.dilation[axis]) + 1;
            if padded > MOST_ELEMENTS {
                bail!(Limit, "a padded side of {padded} passes the limit of {MOST_ELEMENTS}.");
            } else if reach > padded {
                let (size, padding, image) = (Listed(&self.size), Listed(&self.padding), Listed(&image));
                bail!(
                    InvalidArgument,
                    "a window of {size} does not fit shape {image} with padding {padding}."
                );
            }
            *output = (padded - reach) as u32 / self.stride[axis] + 1;
        }
        Ok(Windows { window: self, image: [image[2], image[3]], outputs })
    }
}

impl Windows {
    pub(super) fn describe(&self, recipe: &mut Recipe) {
        let Window { stride, padding, dilation, .. } = self.window;
        recipe.values(
            "stride_y stride_x pad_y pad_x dilation_y dilation_x height width out_height out_width",
            [stride, padding, dilation, self.image, self.outputs].as_flattened(),
        );
    }
}

/// Fused: the images.
pub struct MaxPool {
    pub planes: u32,
    pub windows: Windows,
}

impl Kernel for MaxPool {
    fn label(&self) -> &'static str {
        "maxPool2d"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (dtype, [size_y, size_x]) = (operands.out, self.windows.window.size);
        let (items, [height, width]) = (self.planes * count(&self.windows.outputs), self.windows.image);
        recipe.effort = u64::from(items) * u64::from(size_y.min(height) * size_x.min(width));
        recipe.reads("x", &operands.fused[0], false);
        recipe.writes(dtype, false);
        recipe.word("T", dtype.register());
        recipe.word("MAX", if dtype.is_float() { "maximum" } else { "max" });
        recipe.values("size_y size_x lowest", &[size_y, size_x, dtype.register_bits(f64::NEG_INFINITY)]);
        self.windows.describe(recipe);
        recipe.run_each(wgsl!("pool.wgsl"), items);
    }
}
