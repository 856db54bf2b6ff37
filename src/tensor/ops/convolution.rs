//! Convolution and pooling: windows that slide over NCHW images.

use crate::tensor::DType::{F32, I32};
use crate::tensor::kernels::{MaxPool, Window};
use crate::tensor::launch::Launch;
use crate::tensor::layout::View;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed};
use crate::tensor::value::Value;
use crate::tensor::{Conv2dOptions, Pool2dOptions, Strided};
use sluice_error::{Result, bail};

impl Value {
    /// A matmul of the weights with the image's patches, which are never stored. So its bias and
    /// what follows join it, as they do any matmul.
    pub fn conv2d(&self, weight: &Self, bias: Option<&Self>, options: &Conv2dOptions) -> Result<Self> {
        let Conv2dOptions { stride, padding, dilation, groups } = *options;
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
        let window = Window { size: [size_y, size_x], stride, padding, dilation };
        let patches = window.over([images, channels, height, width])?;
        if (height, size_y, padding[0]) == (1, 1, 0) && width > 1 && filters / groups <= 4 {
            // The kernel for few filters shares its loads down a column, so a signal is stood on end.
            let [stride, padding, dilation] = [stride, padding, dilation].map(|[y, x]| [x, y]);
            let options = Conv2dOptions { stride, padding, dilation, groups };
            return self.swapped(2, 3)?.conv2d(&weight.swapped(2, 3)?, bias, &options)?.swapped(2, 3);
        }
        let shape = [images, filters, patches.outputs[0], patches.outputs[1]];
        let result = if shape::checked_count(&shape)? == 0 || self.count() == 0 {
            Self::zeros(self.gpu(), &shape, F32)?
        } else {
            let rows = weight.strided_as(&[1, groups, filters / groups, depth * size_y * size_x])?;
            let image = self.strided_as(&[images, groups, depth, height, width])?;
            // Windows of one pixel that leave none out are the image itself, which loads faster as a matrix.
            let pointwise = ([size_y, size_x], stride, padding) == ([1, 1], [1, 1], [0, 0]);
            let matrix =
                image.viewed(View::Reshape(&[images, groups, depth, height * width])).filter(|_| pointwise);
            let patches = Some(patches).filter(|_| matrix.is_none());
            Self::of_product(
                [rows.batched(&[images, groups], 2), matrix.unwrap_or(image)],
                patches,
                F32,
                &shape,
            )?
        };
        bias.map_or(Ok(result.clone()), |bias| result.with(Op::Add, &bias.shaped(&[filters, 1, 1])?))
    }

    pub fn max_pool2d(&self, size: [u32; 2], options: &Pool2dOptions) -> Result<Self> {
        let window = Window {
            size,
            stride: options.stride.unwrap_or(size),
            padding: options.padding,
            dilation: [1, 1],
        };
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
        let (windows, dtype) = (window.over([images, channels, height, width])?, self.dtype().widened());
        let (shape, wide) = (
            [images, channels, windows.outputs[0], windows.outputs[1]],
            if dtype.bytes() < 4 { I32 } else { dtype },
        );
        let kernel = MaxPool { planes: images * channels, windows };
        Launch::new(&kernel, &[self.read_as(wide)], &[])?.make(self.gpu(), &shape, wide)?.cast(dtype)
    }

    /// It is computed before it is reshaped, so that other readers share the result.
    fn strided_as(&self, shape: &[u32]) -> Result<Strided> {
        self.strided()?.viewed(View::Reshape(shape)).map_or_else(|| self.shaped(shape)?.strided(), Ok)
    }
}
