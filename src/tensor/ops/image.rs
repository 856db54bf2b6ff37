//! Pooling and resizing.

use crate::tensor::DType::{self, F32};
use crate::tensor::autograd::{self, Step};
use crate::tensor::kernels::{Kernel, Padding, Pool, Pooling, Resize, ResizeMode, Window};
use crate::tensor::launch::Launch;
use crate::tensor::shape::{self, Listed};
use crate::tensor::value::Value;
use crate::tensor::{AvgPool2dOptions, MaxPool2dOptions, ResizeOptions};
use sluice_error::{Result, bail};

impl Value {
    pub fn max_pool2d(&self, size: [u32; 2], options: &MaxPool2dOptions) -> Result<Self> {
        let MaxPool2dOptions { stride, padding, ceil_mode, dilation } = *options;
        self.pool(Pooling::Max, Window { size, stride: stride.unwrap_or(size), padding, dilation }, ceil_mode)
    }

    pub fn avg_pool2d(&self, size: [u32; 2], options: &AvgPool2dOptions) -> Result<Self> {
        let AvgPool2dOptions { stride, padding, ceil_mode, count_include_pad } = *options;
        let window = Window { size, stride: stride.unwrap_or(size), padding, dilation: [1, 1] };
        self.pool(if count_include_pad { Pooling::PaddedMean } else { Pooling::Mean }, window, ceil_mode)
    }

    fn pool(&self, pooling: Pooling, window: Window, partly: bool) -> Result<Self> {
        let &[images, channels, height @ (1..), width @ (1..)] = self.shape() else {
            let (kind, shape) = (if pooling == Pooling::Max { "max" } else { "avg" }, Listed(self.shape()));
            bail!(
                InvalidArgument,
                "{kind}Pool2d needs shape [n, c, h, w] with some height and width, not {shape}."
            );
        };
        let ends = if let Padding::Ends(ends) = window.padding { ends } else { [[0; 2]; 2] };
        for (axis, pads) in ends.iter().enumerate() {
            let ([before, after], reach) = (pads.map(i64::from), window.reach(axis).max(1));
            if before + after > reach || before.max(after) == reach {
                bail!(
                    InvalidArgument,
                    "padding {} is more than half the window {}.",
                    Listed(pads),
                    Listed(&window.size)
                );
            }
        }
        let windows = window.over([images, channels, height, width], partly)?;
        if pooling != Pooling::Max && (window.size, windows.ends) == ([height, width], [[0; 2]; 2]) {
            return self.mean(Some(&[2, 3]), true);
        }
        let dtype = if pooling == Pooling::Max { self.dtype().widened() } else { F32 };
        let kernel = Pool { pooling, planes: images * channels, windows, back: false };
        if autograd::follows(self) {
            return Step::Pool(kernel).run(&[self], &[]);
        }
        self.resampled(&kernel, windows.outputs, dtype)
    }

    pub fn resize(&self, to: [u32; 2], options: &ResizeOptions) -> Result<Self> {
        let (ResizeOptions { mode, antialias, align_corners }, shape) =
            (options.clone(), Listed(self.shape()));
        let &[ref outer @ .., height @ (1..), width @ (1..)] = self.shape() else {
            bail!(InvalidArgument, "resize needs shape [..., h, w] with some height and width, not {shape}.");
        };
        let (from, most, is_nearest) = ([height, width], Resize::MOST_SIDE, mode == ResizeMode::Nearest);
        if is_nearest && (antialias || align_corners) {
            bail!(InvalidArgument, "antialias and alignCorners need the mode \"bilinear\" or \"bicubic\".");
        } else if [from, to].as_flattened().iter().any(|side| *side > most) {
            bail!(Limit, "resize takes sides of at most {most}, not shape {shape} to {}.", Listed(&to));
        }
        let dtype = if is_nearest { self.dtype() } else { F32 };
        if from == to {
            return self.cast(dtype);
        }
        let kernel = Resize { mode, antialias, align_corners, planes: shape::count(outer), from, to };
        if autograd::follows(self) {
            return Step::Resize(kernel).run(&[self], &[]);
        }
        match (!to.contains(&0)).then(|| kernel.earlier()).flatten() {
            Some(first) => self.resampled(&first, first.to, dtype)?.resize(to, options),
            None => self.resampled(&kernel, to, dtype),
        }
    }

    /// Runs a kernel that gives its last two axes new `sides`, and that writes whole words.
    pub fn resampled(&self, kernel: &dyn Kernel, sides: [u32; 2], dtype: DType) -> Result<Self> {
        let (shape, wide) = ([&self.shape()[..self.shape().len() - 2], &sides].concat(), dtype.summed());
        Launch::new(kernel, &[self.read_as(wide)], &[])?.make(self.gpu(), &shape, wide)?.cast(dtype)
    }
}
