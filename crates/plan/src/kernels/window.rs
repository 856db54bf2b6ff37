//! Windows that slide over NCHW images.

use crate::shader::Recipe;
use crate::shape::{Listed, MOST_ELEMENTS};
use sluice_error::{Result, bail};

/// How far windows reach over the edges of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding {
    /// `[[top, bottom], [left, right]]`. For a signal, the first pair is zeros or repeats the second.
    Ends([[u32; 2]; 2]),
    /// So far that only the stride changes the size. The odd one goes at the end.
    Same,
}

impl From<u32> for Padding {
    fn from(all: u32) -> Self {
        Self::Ends([[all; 2]; 2])
    }
}

/// Each is for height and width.
#[derive(Clone, Copy)]
pub struct Window {
    pub size: [u32; 2],
    pub stride: [u32; 2],
    pub padding: Padding,
    pub dilation: [u32; 2],
}

/// The places of a window on an image, or if it is transposed, on the result.
#[derive(Clone, Copy)]
pub struct Windows {
    pub window: Window,
    /// The padding, worked out.
    pub ends: [[u32; 2]; 2],
    pub(super) image: [u32; 2],
    /// The sides of the result.
    pub outputs: [u32; 2],
    /// How many images lie side by side in the columns of a product.
    pub images: u32,
}

/// How the sides of a result follow from the windows.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// A place for each window that fits.
    Whole,
    /// Also for one that starts before the image ends.
    Partly,
    /// Each pixel has a window in the result, which has this much more at its ends.
    Transposed([u32; 2]),
}

impl Window {
    /// `image` is [n, c, h, w]. With `partly`, the last window need not fit.
    pub fn over(self, image: [u32; 4], partly: bool) -> Result<Windows> {
        self.fit(image, if partly { Fit::Partly } else { Fit::Whole })
    }

    /// The windows that the pixels of `image` spread into, on a result with `more` rows and columns.
    pub fn spread_from(self, image: [u32; 4], more: [u32; 2]) -> Result<Windows> {
        self.fit(image, Fit::Transposed(more))
    }

    /// Its places, where the padding is worked out and both shapes, as [n, c, h, w], are known.
    pub fn between(self, image: &[u32], result: &[u32]) -> Windows {
        let ends = if let Padding::Ends(ends) = self.padding { ends } else { [[0; 2]; 2] };
        Windows {
            window: self,
            ends,
            image: [image[2], image[3]],
            outputs: [result[2], result[3]],
            images: 1,
        }
    }

    /// From a window's first element to its last.
    pub fn reach(&self, axis: usize) -> i64 {
        (i64::from(self.size[axis]) - 1).saturating_mul(self.dilation[axis].into()).min(1 << 40) + 1
    }

    fn fit(self, image: [u32; 4], fit: Fit) -> Result<Windows> {
        let mut windows = self.between(&image, &[0; 4]);
        let mut fits = true;
        for axis in 0..2 {
            let [side, stride, dilation] =
                [windows.image, self.stride, self.dilation].map(|pair| i64::from(pair[axis]));
            if self.size[axis] == 0 || stride == 0 || dilation == 0 {
                bail!(InvalidArgument, "a window's size, stride and dilation must be at least 1.");
            }
            let reach = self.reach(axis);
            let [before, after] = match (self.padding, fit) {
                (Padding::Ends(ends), _) => ends[axis].map(i64::from),
                (Padding::Same, Fit::Transposed(_)) => halves(reach - stride),
                (Padding::Same, _) => halves((reach - 1 - (side - 1).rem_euclid(stride)).max(0)),
            };
            let mut padded = side + before + after;
            let output = match fit {
                Fit::Whole => (padded - reach).div_euclid(stride) + 1,
                Fit::Partly => {
                    ((padded - reach - 1).div_euclid(stride) + 1).min((side + before - 1) / stride) + 1
                }
                Fit::Transposed(more) if i64::from(more[axis]) >= stride.max(dilation) => {
                    bail!(
                        InvalidArgument,
                        "outputPadding {} must be less than the stride or the dilation.",
                        more[axis]
                    )
                }
                Fit::Transposed(more) => {
                    padded =
                        (side - 1).max(0).saturating_mul(stride).min(1 << 40) + reach + i64::from(more[axis]);
                    fits &= side > 0;
                    padded - before - after
                }
            };
            if padded > MOST_ELEMENTS as i64 {
                bail!(Limit, "a padded side of {padded} passes the limit of {MOST_ELEMENTS}.");
            }
            fits &= output > 0;
            (windows.ends[axis], windows.outputs[axis]) =
                ([before as u32, after.max(0) as u32], output as u32);
        }
        if !fits {
            let (size, image, [down, across]) = (Listed(&self.size), Listed(&image), &windows.ends);
            let (down, across) = (Listed(down), Listed(across));
            bail!(
                InvalidArgument,
                "a window of {size} does not fit shape {image} with padding [{down}, {across}]."
            );
        }
        Ok(windows)
    }
}

/// The second gets the odd one, and all of what is negative.
fn halves(total: i64) -> [i64; 2] {
    [total.max(0) / 2, total - total.max(0) / 2]
}

impl Windows {
    /// The window, with its padding worked out.
    pub fn padded(&self) -> Window {
        Window { padding: Padding::Ends(self.ends), ..self.window }
    }

    pub(super) fn describe(&self, recipe: &mut Recipe) {
        let (Window { stride, dilation, .. }, [[top, _], [left, _]]) = (self.window, self.ends);
        recipe.values(
            "stride_y stride_x pad_y pad_x dilation_y dilation_x height width out_height out_width",
            [stride, [top, left], dilation, self.image, self.outputs].as_flattened(),
        );
    }
}
