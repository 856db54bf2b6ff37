//! Tensors made from nothing: constants, ranges and random numbers. All are lazy, and so fuse.

use std::rc::Rc;

use crate::runtime::Buffer;
use crate::tensor::DType::{self, F32, I32, U8, U32};
use crate::tensor::Engine;
use crate::tensor::Program;
use crate::tensor::layout::{Strides, View};
use crate::tensor::lazy::Tensor;
use crate::tensor::op::Op;
use crate::tensor::program::Scalar;
use crate::tensor::serial::serial;
use crate::tensor::shape::MOST_ELEMENTS;
use crate::tensor::version::Origin;
use sluice_error::{Result, bail};

/// SplitMix64's output function, so that neighbouring seeds give unrelated keys.
fn scrambled(seed: u64) -> u64 {
    let mut bits = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

impl Engine {
    /// Floats round, and overflow to infinity. Integers must fit.
    pub fn full(self: &Rc<Self>, shape: &[u32], mut value: f64, dtype: DType) -> Result<Tensor> {
        if dtype == DType::Bool {
            value = (value != 0.0).into();
        } else if !dtype.is_float() && value.fract() != 0.0 {
            bail!(
                InvalidArgument,
                "{} is not a whole number, as {dtype} needs.",
                sluice_wgsl::show_number(value)
            );
        } else if !dtype.is_float() && !dtype.holds(value) {
            bail!(
                OutOfRange,
                "{} does not fit {dtype}. cast() the tensor to a wider dtype.",
                sluice_wgsl::show_number(value)
            );
        }
        self.lazy(shape, Program::of_scalar(Scalar { id: serial(), bits: dtype.register_bits(value) }, dtype))
    }

    /// Each element is its own flat index.
    pub(super) fn places(self: &Rc<Self>, shape: &[u32], dtype: DType) -> Result<Tensor> {
        self.reading(Origin::Index, dtype, Strides::contiguous(shape))
    }

    pub fn arange(self: &Rc<Self>, start: f64, stop: f64, step: f64) -> Result<Tensor> {
        if ![start, stop, step].iter().all(|number| number.is_finite()) || step == 0.0 {
            bail!(InvalidArgument, "arange needs finite numbers, and a step that is not 0.");
        }
        let count = ((stop - start) / step).ceil().max(0.0);
        if count > MOST_ELEMENTS as f64 {
            bail!(Limit, "the range is too long: a tensor has at most {MOST_ELEMENTS} elements.");
        }
        let whole = [start, stop, step].iter().all(|number| number.fract() == 0.0);
        if whole && count > 0.0 && !(I32.holds(start) && I32.holds(start + step * (count - 1.0))) {
            bail!(OutOfRange, "the range does not fit int32.");
        }
        // The product may wrap, and the sum then wraps back.
        let wrapped = |number: f64| if whole { f64::from(number as i64 as i32) } else { number };
        let places = self.places(&[count as u32], if whole { I32 } else { F32 })?;
        places.with_number(Op::Mul, wrapped(step))?.with_number(Op::Add, wrapped(start))
    }

    /// Uniform in [0, 1). Each element depends only on the seed and its place.
    pub fn rand(self: &Rc<Self>, shape: &[u32], seed: u64) -> Result<Tensor> {
        let key = scrambled(seed);
        let word = |word: u64| self.full(&[], (word as u32).into(), U32);
        self.apply(
            Op::Random,
            F32,
            &[(&self.places(shape, U32)?, U32), (&word(key)?, U32), (&word(key >> 32)?, U32)],
        )
    }

    /// Standard normal, by the Box–Muller transform.
    pub fn randn(self: &Rc<Self>, shape: &[u32], seed: u64) -> Result<Tensor> {
        let above_zero = self.rand(shape, seed ^ (1 << 62))?.unary(Op::Neg)?.with_number(Op::Add, 1.0)?;
        let radius = above_zero.unary(Op::Log)?.with_number(Op::Mul, -2.0)?.unary(Op::Sqrt)?;
        let angle = self.rand(shape, seed ^ (1 << 61))?.with_number(Op::Mul, std::f64::consts::TAU)?;
        radius.with(Op::Mul, &angle.unary(Op::Cos)?)
    }

    /// An image from rows of RGBA8 that may be padded.
    pub fn image(self: &Rc<Self>, rows: Buffer, width: u32, height: u32, row_bytes: u32) -> Result<Tensor> {
        let padded = self.stored(rows, &[height, row_bytes / 4, 4], U8)?;
        if row_bytes == 4 * width {
            return Ok(padded);
        }
        padded.view(View::Slice { axis: 1, start: 0, size: width, step: 1 })
    }
}
