//! Convolution and pooling: windows that slide over NCHW images.

use super::matmul::Patches;
use crate::tensor::DType::{F32, I32};
use crate::tensor::launch::{Launch, make_readable};
use crate::tensor::lazy::Tensor;
use crate::tensor::op::Op;
use crate::tensor::shader::wgsl;
use crate::tensor::shape::{self, Listed, MOST_ELEMENTS};
use sluice_error::{Result, bail};

/// Each is for height and width.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub stride: [u32; 2],
    pub padding: [u32; 2],
    pub dilation: [u32; 2],
}

impl Window {
    /// How many windows of `size` fit in an image of shape [n, c, h, w].
    fn outputs(&self, image: &[u32], size: [u32; 2]) -> Result<[u32; 2]> {
        let mut outputs = [0; 2];
        for (axis, output) in outputs.iter_mut().enumerate() {
            if size[axis] == 0 || self.stride[axis] == 0 || self.dilation[axis] == 0 {
                bail!(InvalidArgument, "a window's size, stride and dilation must be at least 1.");
            }
            let padded = u64::from(image[2 + axis]) + 2 * u64::from(self.padding[axis]);
            let reach = u64::from(size[axis] - 1) * u64::from(self.dilation[axis]) + 1;
            if padded > MOST_ELEMENTS {
                bail!(Limit, "a padded side of {padded} passes the limit of {MOST_ELEMENTS}.");
            } else if reach > padded {
                let (size, padding) = (Listed(&size), Listed(&self.padding));
                bail!(
                    InvalidArgument,
                    "a window of {size} does not fit shape {} with padding {padding}.",
                    Listed(image)
                );
            }
            *output = (padded - reach) as u32 / self.stride[axis] + 1;
        }
        Ok(outputs)
    }

    /// Gives a kernel the geometry.
    pub(in crate::tensor) fn add_to(&self, launch: &mut Launch<'_>, image: [u32; 2], outputs: [u32; 2]) {
        launch.values(
            "stride_y stride_x pad_y pad_x dilation_y dilation_x height width out_height out_width",
            [self.stride, self.padding, self.dilation, image, outputs].as_flattened(),
        );
    }
}

impl Tensor {
    /// A matmul of the weights with the image's patches, which are never stored. So its bias and
    /// what follows join it, as they do any matmul.
    pub fn conv2d(&self, weight: &Self, bias: Option<&Self>, window: Window, groups: u32) -> Result<Self> {
        let misfit = || {
            format!(
                "conv2d of shape {} with weights {} and {groups} groups",
                Listed(self.shape()),
                Listed(weight.shape())
            )
        };
        let (&[images, channels, height, width], &[filters, depth, size_y, size_x]) =
            (self.shape(), weight.shape())
        else {
            bail!(
                InvalidArgument,
                "{}: both need four axes, [n, c, h, w] and [out, c / groups, h, w].",
                misfit()
            );
        };
        if groups == 0
            || !filters.is_multiple_of(groups)
            || u64::from(depth) * u64::from(groups) != channels.into()
        {
            bail!(InvalidArgument, "{}: the channels do not fit.", misfit());
        } else if let Some(bias) = bias.filter(|bias| bias.shape() != [filters]) {
            bail!(
                InvalidArgument,
                "{}: the bias must have shape [{filters}], not {}.",
                misfit(),
                Listed(bias.shape())
            );
        }
        let outputs = window.outputs(self.shape(), [size_y, size_x])?;
        let shape = [images, filters, outputs[0], outputs[1]];
        let result = if shape::checked_count(&shape)? == 0 || self.count() == 0 {
            self.engine().full(&shape, 0.0, F32)?
        } else {
            weight.strided()?;
            self.strided()?;
            let rows = weight.shaped(&[1, groups, filters / groups, depth * size_y * size_x])?.strided()?;
            let image = self.shaped(&[images, groups, depth, height, width])?.strided()?;
            let patches = Patches { window, size: [size_y, size_x], outputs };
            self.engine().convolve(rows, image, patches, &shape)?
        };
        bias.map_or(Ok(result.clone()), |bias| result.with(Op::Add, &bias.shaped(&[filters, 1, 1])?))
    }

    pub fn max_pool2d(&self, size: [u32; 2], window: Window) -> Result<Self> {
        let &[images, channels, height @ (1..), width @ (1..)] = self.shape() else {
            bail!(
                InvalidArgument,
                "maxPool2d needs shape [n, c, h, w] with some height and width, not {}.",
                Listed(self.shape())
            );
        };
        if (0..2).any(|axis| window.padding[axis] > size[axis] / 2) {
            bail!(
                InvalidArgument,
                "padding {} is more than half the window {}.",
                Listed(&window.padding),
                Listed(&size)
            );
        }
        let (outputs, dtype) = (window.outputs(self.shape(), size)?, self.dtype().widened());
        self.settle_product()?;
        let x = self.cast(if dtype.bytes() < 4 { I32 } else { dtype })?;
        make_readable(&[&x])?;
        let (result, out) = self.engine().blank(&[images, channels, outputs[0], outputs[1]], x.dtype())?;
        if result.count() > 0 {
            let mut launch = Launch::new(self.engine(), "maxPool2d");
            launch.reads("x", &x.program()?, false)?;
            launch.writes(&out, x.dtype(), false, true);
            launch.word("T", x.dtype().register());
            launch.word("MAX", if dtype == F32 { "maximum" } else { "max" });
            launch.values(
                "size_y size_x lowest",
                &[size[0], size[1], x.dtype().register_bits(f64::NEG_INFINITY)],
            );
            window.add_to(&mut launch, [height, width], outputs);
            launch.run_each(wgsl!("../../../crates/plan/src/kernels/pool.wgsl"), result.count())?;
        }
        result.cast(dtype)
    }
}
