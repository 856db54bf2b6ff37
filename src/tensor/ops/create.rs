//! Values made from nothing: constants, ranges and random numbers. All are lazy, and so fuse.

use alloc::rc::Rc;

use super::elementwise::apply;
use crate::runtime::Gpu;
use crate::tensor::DType::{self, F32, I32, U32};
use crate::tensor::op::Op;
use crate::tensor::program::Scalar;
use crate::tensor::serial::serial;
use crate::tensor::shape::{MOST_ELEMENTS, check_rank};
use crate::tensor::value::Value;
use crate::tensor::version::Origin;
use crate::tensor::{Program, RandomOptions};
#[allow(unused_imports, reason = "with std, f64 has these methods itself")]
use sluice_base::prelude::*;
use sluice_error::{Result, bail};
use sluice_wgsl::show_number;

/// SplitMix64's output function, so that neighbouring seeds give unrelated keys.
fn scrambled(seed: u64) -> u64 {
    let mut bits = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Where random numbers come from. Each depends only on this, its stream and its place.
struct Generator {
    seed: u64,
    /// In a sequence with no seed: a word on the GPU that each submit moves on.
    turn: Option<Value>,
}

impl Generator {
    fn new(gpu: &Rc<Gpu>, options: &RandomOptions) -> Result<Self> {
        let seed = options.seed.unwrap_or_else(|| (js_sys::Math::random() * (1u64 << 53) as f64) as u64);
        if options.seed.is_some() || !gpu.is_recording() || gpu.is_rehearsing() {
            return Ok(Self { seed, turn: None });
        }
        let word = gpu.unrecorded(|| gpu.zeros(4, None))?;
        word.mark_arbitrary();
        let turn = Value::stored(word, &[], U32);
        // An odd step comes back to its start only after 2^32 submits.
        turn.assign((&turn.with(Op::Add, f64::from(0x9e37_79b9_u32))?).into(), None)?;
        Ok(Self { seed, turn: Some(turn) })
    }

    /// In [0, 1).
    fn uniform(&self, gpu: &Rc<Gpu>, shape: &[u32], stream: u64) -> Result<Value> {
        let key = scrambled(self.seed ^ stream);
        let word = |word: u64| Value::full(gpu, &[], (word as u32).into(), U32);
        let low = self.turn.iter().try_fold(word(key)?, |low, turn| low.with(Op::Add, turn))?;
        apply(
            Op::Random,
            F32,
            &[(&Value::places(gpu, shape, U32)?, U32), (&low, U32), (&word(key >> 32)?, U32)],
        )
    }
}

impl Value {
    pub fn zeros(gpu: &Rc<Gpu>, shape: &[u32], dtype: DType) -> Result<Self> {
        Self::full(gpu, shape, 0.0, dtype)
    }

    pub fn ones(gpu: &Rc<Gpu>, shape: &[u32], dtype: DType) -> Result<Self> {
        Self::full(gpu, shape, 1.0, dtype)
    }

    /// Floats round, and overflow to infinity. Integers must fit.
    pub fn full(gpu: &Rc<Gpu>, shape: &[u32], mut value: f64, dtype: DType) -> Result<Self> {
        check_rank(shape.len())?;
        if dtype == DType::Bool {
            value = (value != 0.0).into();
        } else if !dtype.is_float() && value.fract() != 0.0 {
            bail!(InvalidArgument, "{} is not a whole number, as {dtype} needs.", show_number(value));
        } else if !dtype.is_float() && !dtype.holds(value) {
            bail!(
                OutOfRange,
                "{} does not fit {dtype}. cast() the tensor to a wider dtype.",
                show_number(value)
            );
        }
        Self::lazy(
            gpu,
            shape,
            Program::of_scalar(Scalar { id: serial(), bits: dtype.register_bits(value) }, dtype),
        )
    }

    /// Each element is its own flat index.
    pub fn places(gpu: &Rc<Gpu>, shape: &[u32], dtype: DType) -> Result<Self> {
        check_rank(shape.len())?;
        Self::reading(gpu, Origin::Index, dtype, shape)
    }

    pub fn arange(
        gpu: &Rc<Gpu>,
        start: f64,
        stop: Option<f64>,
        step: f64,
        dtype: Option<DType>,
    ) -> Result<Self> {
        let (start, stop) = stop.map_or((0.0, start), |stop| (start, stop));
        if ![start, stop, step].iter().all(|number| number.is_finite()) || step == 0.0 {
            bail!(InvalidArgument, "arange needs finite numbers, and a step that is not 0.");
        }
        let count = ((stop - start) / step).ceil().max(0.0);
        if count > MOST_ELEMENTS as f64 {
            bail!(Limit, "the range is too long: a tensor has at most {MOST_ELEMENTS} elements.");
        }
        let whole = [start, stop, step].iter().all(|number| number.fract() == 0.0);
        let dtype = dtype.unwrap_or(if whole { I32 } else { F32 });
        // As in NumPy, integers step from the first to the second, each truncated.
        let (start, step) = if dtype.is_float() {
            (start, step)
        } else {
            (start.trunc(), (start + step).trunc() - start.trunc())
        };
        let fits =
            |dtype: DType| count == 0.0 || (dtype.holds(start) && dtype.holds(start + step * (count - 1.0)));
        if !dtype.is_float() && !fits(dtype) {
            bail!(OutOfRange, "the range does not fit {dtype}.");
        }
        let exact = !dtype.is_float() || (whole && fits(I32));
        // The product may wrap, and the sum then wraps back.
        let wrapped = |number: f64| if exact { f64::from(number as i64 as i32) } else { number };
        let places = Self::places(gpu, &[count as u32], if exact { I32 } else { F32 })?;
        places.with(Op::Mul, wrapped(step))?.with(Op::Add, wrapped(start))?.cast(dtype)
    }

    /// Each half counts from its own end, so that both ends are exact.
    pub fn linspace(gpu: &Rc<Gpu>, start: f64, stop: f64, count: u32, endpoint: bool) -> Result<Self> {
        let steps = f64::from(count.saturating_sub(endpoint.into()).max(1));
        let step = (stop - start) / steps;
        if ![start, stop, step].iter().all(|number| (*number as f32).is_finite()) {
            bail!(InvalidArgument, "linspace needs ends and a step that are finite as float32.");
        }
        let places = Self::places(gpu, &[count], I32)?;
        let from = |place: f64, value: f64| {
            places.with(Op::Sub, place)?.cast(F32)?.with(Op::Mul, step)?.with(Op::Add, value)
        };
        Self::r#where(
            gpu,
            &places.with(Op::Less, steps / 2.0)?,
            (&from(0.0, start)?).into(),
            (&from(steps, stop)?).into(),
        )
    }

    pub fn rand(gpu: &Rc<Gpu>, shape: &[u32], options: &RandomOptions) -> Result<Self> {
        Generator::new(gpu, options)?.uniform(gpu, shape, 0)
    }

    /// By the Box–Muller transform.
    pub fn randn(gpu: &Rc<Gpu>, shape: &[u32], options: &RandomOptions) -> Result<Self> {
        let generator = Generator::new(gpu, options)?;
        let above_zero = generator.uniform(gpu, shape, 1 << 62)?.unary(Op::Neg)?.with(Op::Add, 1.0)?;
        let radius = above_zero.unary(Op::Log)?.with(Op::Mul, -2.0)?.unary(Op::Sqrt)?;
        let angle = generator.uniform(gpu, shape, 1 << 61)?.with(Op::Mul, core::f64::consts::TAU)?;
        radius.with(Op::Mul, &angle.unary(Op::Cos)?)
    }
}
