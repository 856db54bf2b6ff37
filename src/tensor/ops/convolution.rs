//! Convolutions and their transposes, over signals and NCHW images.

use crate::tensor::DType::F32;
use crate::tensor::autograd::{self, Step};
use crate::tensor::kernels::{Overlap, Padding, Window, Windows};
use crate::tensor::launch::Launch;
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed};
use crate::tensor::value::{Value, most_bytes};
use crate::tensor::{Conv1dOptions, Conv2dOptions, ConvTranspose1dOptions, ConvTranspose2dOptions, Strided};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// Up to this many channels in a group, storing a transposed convolution's products costs more than a matmul saves.
const FEW_CHANNELS: u32 = 4;
/// More of those products would not stay in the pool.
const MOST_PRODUCT_BYTES: u64 = 256 << 20;

/// What all four kinds are given. Each pair is for height and width.
#[derive(Clone, Copy)]
struct Settings {
    /// Of the operands: 3 for signals, and 4 for images.
    rank: usize,
    stride: [u32; 2],
    padding: Padding,
    dilation: [u32; 2],
    groups: u32,
    /// The output padding, if it is transposed.
    more: Option<[u32; 2]>,
}

impl Settings {
    /// A signal is an image of one row.
    fn of_signal(stride: u32, padding: Padding, dilation: u32, groups: u32, more: Option<[u32; 2]>) -> Self {
        Self { rank: 3, stride: [1, stride], padding, dilation: [1, dilation], groups, more }
    }
}

impl Value {
    pub fn conv1d(&self, weight: &Self, bias: Option<&Self>, options: &Conv1dOptions) -> Result<Self> {
        let Conv1dOptions { stride, padding, dilation, groups } = *options;
        self.convolve(weight, bias, &Settings::of_signal(stride, padding, dilation, groups, None))
    }

    pub fn conv2d(&self, weight: &Self, bias: Option<&Self>, options: &Conv2dOptions) -> Result<Self> {
        let Conv2dOptions { stride, padding, dilation, groups } = *options;
        self.convolve(weight, bias, &Settings { rank: 4, stride, padding, dilation, groups, more: None })
    }

    pub fn conv_transpose1d(
        &self,
        weight: &Self,
        bias: Option<&Self>,
        options: &ConvTranspose1dOptions,
    ) -> Result<Self> {
        let ConvTranspose1dOptions { stride, padding, output_padding, dilation, groups } = *options;
        self.convolve(
            weight,
            bias,
            &Settings::of_signal(stride, padding, dilation, groups, Some([0, output_padding])),
        )
    }

    pub fn conv_transpose2d(
        &self,
        weight: &Self,
        bias: Option<&Self>,
        options: &ConvTranspose2dOptions,
    ) -> Result<Self> {
        let ConvTranspose2dOptions { stride, padding, output_padding, dilation, groups } = *options;
        self.convolve(
            weight,
            bias,
            &Settings { rank: 4, stride, padding, dilation, groups, more: Some(output_padding) },
        )
    }

    fn convolve(&self, weight: &Self, bias: Option<&Self>, settings: &Settings) -> Result<Self> {
        let Settings { rank, stride, mut padding, dilation, groups, more } = *settings;
        if let (3, Padding::Ends([down, across])) = (rank, &mut padding)
            && ![[0; 2], *across].contains(&core::mem::take(down))
        {
            bail!(InvalidArgument, "a signal's padding is the second pair.");
        }
        let (kind, leading) = match more {
            None => ("conv", "out, c / groups"),
            Some(_) => ("convTranspose", "c, out / groups"),
        };
        let misfit = || {
            let (shape, weights) = (Listed(self.shape()), Listed(weight.shape()));
            format!("{kind}{}d of shape {shape} with weights {weights} and {groups} groups", rank - 2)
        };
        if [self.shape().len(), weight.shape().len()] != [rank; 2] {
            let (count, sides) = if rank == 3 { ("three", "length") } else { ("four", "h, w") };
            bail!(
                InvalidArgument,
                "{}: both need {count} axes, [n, c, {sides}] and [{leading}, {sides}].",
                misfit()
            );
        }
        let of_image =
            |shape: &[u32]| [shape[0], shape[1], if rank == 3 { 1 } else { shape[2] }, shape[rank - 1]];
        let (image, weights @ [whole, each, size_y, size_x]) =
            (of_image(self.shape()), of_image(weight.shape()));
        let grouped = each.saturating_mul(groups);
        let (filters, channels) = if more.is_some() { (grouped, whole) } else { (whole, grouped) };
        if groups == 0 || !whole.is_multiple_of(groups) || channels != image[1] {
            bail!(InvalidArgument, "{}: the channels do not fit.", misfit());
        } else if let Some(bias) = bias.filter(|bias| bias.shape() != [filters]) {
            bail!(
                InvalidArgument,
                "{}: the bias must have shape [{filters}], not {}.",
                misfit(),
                Listed(bias.shape())
            );
        }
        let window = Window { size: [size_y, size_x], stride, padding, dilation };
        let windows =
            more.map_or_else(|| window.over(image, false), |more| window.spread_from(image, more))?;
        let shape = [image[0], filters, windows.outputs[0], windows.outputs[1]];
        let result = if shape::checked_count(&shape)? == 0 || self.count() == 0 {
            Self::zeros(self.gpu(), &shape, F32)?.plus(bias)?
        } else {
            // They are computed before they are reshaped, so that other readers share the results.
            self.strided().and(weight.strided())?;
            let (x, weight) = (self.shaped(&image)?, weight.shaped(&weights)?);
            match more {
                None if autograd::is_on() => {
                    Step::Convolution(2, windows.padded(), groups).run(&[&x, &weight], &shape)?.plus(bias)?
                }
                Some(_) if autograd::is_on() => {
                    Step::Convolution(0, windows.padded(), groups).run(&[&weight, &x], &shape)?.plus(bias)?
                }
                None => x.gather_windows(&weight, bias, windows, groups)?,
                Some(_) => x.spread_windows(&weight, bias, windows, groups)?,
            }
        };
        if rank == 3 { result.shaped(&[shape[0], filters, shape[3]]) } else { Ok(result) }
    }

    /// Of a convolution's image, weights and result, gives the one numbered `wanted` from the other two: the result
    /// itself, or one of its gradients. The window's padding is worked out.
    pub fn convolve_for(
        wanted: usize,
        [first, second]: [&Self; 2],
        window: Window,
        groups: u32,
        shape: &[u32],
    ) -> Result<Self> {
        match wanted {
            0 => second.spread_windows(first, None, window.between(second.shape(), shape), groups),
            1 => first.correlate(second, window, groups, shape),
            // The result of a transposed convolution may have room for more windows than it was made of.
            _ => first
                .gather_windows(second, None, window.over(first.sides(), false)?, groups)?
                .part(2, 0, shape[2])?
                .part(3, 0, shape[3]),
        }
    }

    /// The gradient of the weights, which is a convolution too: the result's gradient is its window, and images and
    /// channels trade places, as do stride and dilation.
    fn correlate(&self, slope: &Self, window: Window, groups: u32, shape: &[u32]) -> Result<Self> {
        let ([images, _, height, width], [_, filters, down, across]) = (self.sides(), slope.sides());
        let rows = slope.swapped(0, 1)?.strided_as(&[groups, filters / groups, images * down * across])?;
        self.strided()?;
        let image = self.swapped(0, 1)?.strided_as(&[groups, shape[1], images, height, width])?;
        let window =
            Window { size: [down, across], stride: window.dilation, dilation: window.stride, ..window };
        let mut patches = window.between(self.shape(), shape);
        patches.images = shape[1];
        Self::of_product([rows, image], Some(patches), F32, shape)
    }

    fn plus(self, bias: Option<&Self>) -> Result<Self> {
        let Some(bias) = bias else { return Ok(self) };
        self.with(Op::Add, &bias.shaped(&[bias.count(), 1, 1])?)
    }

    /// The sides of an image or of weights.
    fn sides(&self) -> [u32; 4] {
        self.shape().try_into().unwrap_or_default()
    }

    /// A matmul of the weights with the image's patches, which are never stored. So its bias and
    /// what follows join it, as they do any matmul.
    fn gather_windows(
        &self,
        weight: &Self,
        bias: Option<&Self>,
        mut patches: Windows,
        groups: u32,
    ) -> Result<Self> {
        let ([images, channels, height, width], [filters, depth, size_y, size_x]) =
            (self.sides(), weight.sides());
        let Windows { window, ends: [down, across], outputs, .. } = patches;
        if (height, size_y, down) == (1, 1, [0; 2]) && width > 1 && filters / groups <= 4 {
            // The kernel for few filters shares its loads down a column, so a signal is stood on end.
            let [size, stride, dilation] = [window.size, window.stride, window.dilation].map(|[y, x]| [x, y]);
            let turned = Window { size, stride, dilation, padding: Padding::Ends([across, down]) };
            let patches = turned.over([images, channels, width, 1], false)?;
            return self
                .swapped(2, 3)?
                .gather_windows(&weight.swapped(2, 3)?, bias, patches, groups)?
                .swapped(2, 3);
        }
        let pixels = outputs[0] * outputs[1];
        if (2..32).contains(&pixels) && images * pixels >= 256 && filters / groups >= 32 {
            // One image's windows would not fill a tile, so those of all are the columns of one product.
            let rows = weight.strided_as(&[groups, filters / groups, depth * size_y * size_x])?;
            let image = self.shaped(&[images, groups, depth, height, width])?.swapped(0, 1)?.strided()?;
            let shape = [filters, images, outputs[0], outputs[1]];
            patches.images = images;
            return Self::of_product([rows, image], Some(patches), F32, &shape)?.swapped(0, 1)?.plus(bias);
        }
        let rows = weight.strided_as(&[1, groups, filters / groups, depth * size_y * size_x])?;
        let image = self.strided_as(&[images, groups, depth, height, width])?;
        // Windows of one pixel that leave none out are the image itself, which loads faster as a matrix.
        let pointwise = [window.size, window.stride, down, across] == [[1; 2], [1; 2], [0; 2], [0; 2]];
        let matrix =
            image.viewed(View::Reshape(&[images, groups, depth, height * width])).filter(|_| pointwise);
        let patches = Some(patches).filter(|_| matrix.is_none());
        let operands = [rows.batched(&[images, groups], 2), matrix.unwrap_or(image)];
        Self::of_product(operands, patches, F32, &[images, filters, outputs[0], outputs[1]])?.plus(bias)
    }

    /// A matmul gives each pixel's window, and another kernel adds them up. So nothing is multiplied by the zeros
    /// that a stride puts between the pixels.
    fn spread_windows(
        &self,
        weight: &Self,
        bias: Option<&Self>,
        windows: Windows,
        groups: u32,
    ) -> Result<Self> {
        let (image @ [images, channels, height, width], [_, each, size_y, size_x]) =
            (self.sides(), weight.sides());
        let (gpu, Windows { window, ends, outputs, .. }) = (self.gpu(), windows);
        let (depth, filters, pixels, taps) =
            (channels / groups, each * groups, height * width, size_y * size_x);

        // With no stride it is a convolution by the reversed weights, and that is better unless it is mostly padding.
        let margins = [0, 1].map(|axis| {
            let before = window.reach(axis) - 1 - i64::from(ends[axis][0]);
            let after = i64::from(outputs[axis]) - i64::from(image[2 + axis]) + i64::from(ends[axis][0]);
            Some([before.try_into().ok()?, after.try_into().ok()?])
        });
        if let ([1, 1], [Some(down), Some(across)]) = (window.stride, margins)
            && shape::count(&outputs) / 2 <= pixels
        {
            let reversed = weight.flip(Some(&[2, 3]))?.shaped(&[groups, depth, each, taps])?.swapped(1, 2)?;
            let patches = Window { padding: Padding::Ends([down, across]), ..window }.over(image, false)?;
            return self.gather_windows(
                &reversed.shaped(&[filters, depth, size_y, size_x])?,
                bias,
                patches,
                groups,
            );
        }

        let bytes = (u64::from(images * filters) * 4).saturating_mul(u64::from(taps) * u64::from(pixels));
        let parts =
            if depth > FEW_CHANNELS { bytes.div_ceil(most_bytes(gpu).min(MOST_PRODUCT_BYTES)) } else { 0 };
        let (axis, length) = if images > 1 || groups > 1 { (0, images) } else { (1, filters) };
        if parts > 1 && length > 1 {
            let (step, mut results) = ((u64::from(length) / parts).max(1) as u32, Vec::new());
            for start in (0..length).step_by(step as usize) {
                let part = |value: &Self, at: usize| value.part(at, start, step.min(length - start));
                results.push(match axis {
                    0 => part(self, 0)?.spread_windows(weight, bias, windows, groups)?,
                    _ => {
                        let bias = bias.map(|bias| part(bias, 0)).transpose()?;
                        self.spread_windows(&part(weight, 1)?, bias.as_ref(), windows, groups)?
                    }
                });
            }
            return Self::concat(gpu, &results.iter().collect::<Vec<_>>(), axis);
        }

        let mut first = self.clone();
        if parts == 1 {
            let floats = if weight.dtype().is_float() { weight.clone() } else { weight.cast(F32)? };
            let rows = floats.shaped(&[groups, depth, each * taps])?.swapped(1, 2)?;
            first = if pixels < 256 {
                // Small images would leave most of a tile empty, so they go side by side.
                let columns = self.swapped(0, 1)?.shaped(&[groups, depth, images * pixels])?;
                rows.matmul(&columns)?.shaped(&[filters * taps, images, pixels])?.swapped(0, 1)?
            } else {
                rows.matmul(&self.shaped(&[images, groups, depth, pixels])?)?
            };
        }
        let bias = bias.map_or_else(|| Self::zeros(gpu, &[], F32), |bias| Ok(bias.clone()))?;
        let planes = [View::Broadcast(&[images, filters])];
        let reads = [first.read_as(F32), bias.read_as(F32).under(&planes), weight.read_as(F32)];
        let kernel = Overlap { images, filters, group: [depth, each], windows };
        let launch = Launch::new(&kernel, &reads[..if parts == 1 { 2 } else { 3 }], &[])?;
        launch.make(gpu, &[images, filters, outputs[0], outputs[1]], F32)
    }

    /// It is computed before it is reshaped, so that other readers share the result.
    fn strided_as(&self, shape: &[u32]) -> Result<Strided> {
        self.strided()?.viewed(View::Reshape(shape)).map_or_else(|| self.shaped(shape)?.strided(), Ok)
    }
}
