//! Tensors from textures and images, and back, with no read.

use super::value::{Value, bytes_of};
use super::{DType, PadOptions, Shape, Tensor};
use crate::runtime::{Buffer, Texture};
use crate::tensor::shape::Listed;
use sluice_error::{Result, bail};

/// The shape and the dtype that hold a texture's texels as they are.
fn tensor_type(texture: &Texture) -> Result<(Shape, DType)> {
    let (format, [width, height, depth]) = (&texture.form.format, texture.size());
    let dtype = match (format.number, format.bits) {
        (b'u', 8) => DType::U8,
        (b's', 8) => DType::I8,
        (b'u', 32) => DType::U32,
        (b's', 32) => DType::I32,
        (b'f', 32) => DType::F32,
        (b'f', 16) => DType::F16,
        _ => bail!(Unsupported, "no dtype holds the texels of {}. A kernel can load them.", format.name),
    };
    Ok((Shape::from(&[depth, height, width, format.channels][usize::from(depth == 1)..]), dtype))
}

impl Tensor {
    /// `shape` ends in a width and channels, and each row lies `row_bytes` after the one before.
    pub(crate) fn of_rows(rows: Buffer, shape: &[u32], dtype: DType, row_bytes: u32) -> Result<Self> {
        let (mut padded, axis) = (Shape::from(shape), shape.len() - 2);
        padded[axis] = row_bytes / dtype.bytes() / shape[axis + 1];
        bytes_of(rows.gpu(), &padded, dtype)?;
        Self::publish(Value::stored(rows, &padded, dtype).part(axis, 0, shape[axis])?)
    }
}

impl Texture {
    /// A copy of its texels as they are stored, of shape `[h, w, channels]`, or with a depth before that.
    pub fn to_tensor(&self) -> Result<Tensor> {
        self.check_copy(false)?;
        let (shape, dtype) = tensor_type(self)?;
        Tensor::of_rows(self.rows()?, &shape, dtype, self.strides()[1])
    }

    /// The reverse. With one channel the tensor may lack the last axis, and with one layer it may have a first.
    pub fn write_tensor(&self, tensor: &Tensor) -> Result<()> {
        self.check_copy(true)?;
        let ((shape, dtype), given) = (tensor_type(self)?, tensor.shape());
        let fits = match (given, &*shape) {
            ([1, rest @ ..], whole @ [_, _, _]) if rest == whole => true,
            (_, [rest @ .., 1]) if given == rest => true,
            (_, whole) => given == whole,
        };
        if !fits || tensor.dtype() != dtype {
            bail!(
                InvalidArgument,
                "{self} takes {dtype} of shape {}, not {} of shape {}.",
                Listed(&shape),
                tensor.dtype(),
                Listed(given)
            );
        }
        let [packed, padded] = self.strides();
        if packed == padded {
            return self.write_rows(&tensor.buffer()?);
        }
        let (length, more) = (packed / dtype.bytes(), (padded - packed) / dtype.bytes());
        let rows = tensor.reshape(&[-1, length.into()])?.pad(&[[0, 0], [0, more]], &PadOptions::default())?;
        self.write_rows(&rows.buffer()?)
    }
}
