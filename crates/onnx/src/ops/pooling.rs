//! Pooling. What our kernels do not take, such as a volume, is done an axis at a time by views.

use super::convolution::Window;
use super::{Call, several};
use crate::bridge::Arg;
use crate::error::Result;
use crate::shape;
use crate::types::Type::{F32, I64};
use crate::value::Value;

operators! { OPERATORS:
    "MaxPool" "1>2 auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations kernel_shape pads storage_order strides" max_pool;
    "AveragePool" "1 auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode count_include_pad dilations kernel_shape pads strides"
        |n| average_pool(n, n.x()?);
    "LpPool" "1 auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations kernel_shape p pads strides"
        |n| by_powers(n, &|x| Pool::of(n)?.fold(x, "add", 0.0));
    "GlobalAveragePool" "1" |n| global(n.x()?, "mean");
    "GlobalMaxPool" "1" |n| global(n.x()?, "max");
    "GlobalLpPool" "1 p" |n| by_powers(n, &|x| global(x, "sum"));
    "MaxUnpool" "2-3 kernel_shape pads strides" unpool;
}

pub fn global(x: &Value, name: &'static str) -> Result<Value> {
    x.reduce(name, &shape::range(x.axis(2)?, x.rank()), true)
}

fn by_powers(n: &Call<'_>, sum: &dyn Fn(&Value) -> Result<Value>) -> Result<Value> {
    let power = n.float("p", 2.0);
    sum(&n.x()?.unary("abs")?.with("pow", power)?)?.with("pow", 1.0 / power)
}

struct Pool {
    windows: Vec<Window>,
    partly: bool,
}

impl Pool {
    fn of(n: &Call<'_>) -> Result<Self> {
        let windows = Window::all_of(n, n.x()?, n.ints("kernel_shape").unwrap_or_default())?;
        Ok(Self { windows, partly: n.flag("ceil_mode") && matches!(n.text("auto_pad"), "" | "NOTSET") })
    }

    /// By one of our kernels, if they take it. Only the mean has `counts_pads`.
    fn by_kernel(&self, x: &Value, counts_pads: Option<bool>) -> Result<Option<Value>> {
        let (down, across) = match &self.windows[..] {
            [across] => (&Window::POINT, across),
            [down, across] => (down, across),
            _ => return Ok(None),
        };
        let fits = |window: &Window| {
            let [before, after] = window.pads;
            before + after <= window.reach()
                && before.max(after) < window.reach()
                && (counts_pads.is_none() || window.dilation == 1)
        };
        if !fits(down) || !fits(across) {
            return Ok(None);
        }
        let image = if x.rank() == 3 { x.unsqueeze(2)? } else { x.clone() };
        let (ends, dilations) =
            ([Arg::Ints(&down.pads), Arg::Ints(&across.pads)], [down.dilation, across.dilation]);
        let (method, own) = match counts_pads {
            Some(counts) => ("avgPool2d", ("countIncludePad", Arg::Flag(counts))),
            None => ("maxPool2d", ("dilation", Arg::Ints(&dilations))),
        };
        let (sizes, strides) = ([down.size, across.size], [down.stride, across.stride]);
        let options = [
            ("stride", Arg::Ints(&strides)),
            ("padding", Arg::List(&ends)),
            ("ceilMode", self.partly.into()),
            own,
        ];
        let pooled = image.moved(args![&image, method, &sizes[..], Arg::Object(&options)])?;
        Ok(Some(if x.rank() == 3 { pooled.splice(2, &[])? } else { pooled }))
    }

    /// What each tap of the windows sees along one axis. `fills` are for the padding, and for what lies beyond it.
    fn taps(&self, x: &Value, at: usize, fills: [f64; 2]) -> Result<Vec<Value>> {
        let (window, axis) = (&self.windows[at], at as i64 + 2);
        let (count, padded) =
            (window.count(x.side(axis)?, self.partly), x.pad_axis(axis, window.pads, fills[0])?);
        let beyond = ((count - 1) * window.stride + window.reach() - padded.side(axis)?).max(0);
        let padded = padded.pad_axis(axis, [0, beyond], fills[1])?.realized()?;
        (0..window.size)
            .map(|tap| padded.stepped(axis, tap * window.dilation, count, window.stride))
            .collect()
    }

    fn fold(&self, x: &Value, name: &'static str, neutral: f64) -> Result<Value> {
        let mut x = x.clone();
        for at in 0..self.windows.len() {
            x = combined(&self.taps(&x, at, [neutral; 2])?, name)?;
        }
        Ok(x)
    }
}

fn combined(taps: &[Value], name: &'static str) -> Result<Value> {
    taps[1..].iter().try_fold(taps[0].clone(), |result, tap| result.with(name, tap))
}

pub fn average_pool(n: &Call<'_>, x: &Value) -> Result<Value> {
    let (pool, counts_pads) = (Pool::of(n)?, n.flag("count_include_pad"));
    if let Some(pooled) = pool.by_kernel(x, Some(counts_pads))? {
        return Ok(pooled);
    }
    let mut means = pool.fold(x, "add", 0.0)?;
    for (axis, window) in (2..).zip(&pool.windows) {
        let line = Pool { windows: vec![*window], partly: pool.partly };
        let taps =
            line.taps(&Value::full(F32, &[1, 1, x.side(axis)?], 1.0)?, 0, [counts_pads.into(), 0.0])?;
        means = means.div(&combined(&taps, "add")?.along(axis, x)?)?;
    }
    Ok(means)
}

fn max_pool(n: &Call<'_>) -> Result<Value> {
    let (x, pool) = (n.x()?, Pool::of(n)?);
    let least = if x.ty.is_float() { f64::NEG_INFINITY } else { x.ty.range()[0] as f64 };
    if !n.gives(1) {
        return pool.by_kernel(x, None)?.map_or_else(|| pool.fold(x, "maximum", least), Ok);
    }
    let mut order = shape::range(0, x.rank());
    if n.flag("storage_order") {
        order[2..].reverse();
    }
    let stored: Vec<i64> = order.iter().map(|axis| x.shape[*axis as usize]).collect();
    let (mut best, mut places) = (x.clone(), Value::places(&stored)?.transpose(&order)?);
    // The last axis goes first, so that the first of equal elements wins.
    for at in (0..pool.windows.len()).rev() {
        let (values, indices) = (pool.taps(&best, at, [least; 2])?, pool.taps(&places, at, [-1.0; 2])?);
        (best, places) = (values[0].clone(), indices[0].clone());
        for (value, index) in values.iter().zip(&indices).skip(1) {
            places = value.greater(&best)?.or(&places.less(0.0)?)?.choose(index, &places)?;
            best = best.maximum(value)?;
        }
    }
    several(&[&best, &places.cast(I64)?])
}

fn unpool(n: &Call<'_>) -> Result<Value> {
    let (x, pool) = (n.x()?, Pool::of(n)?);
    let mut shape = x.shape.clone();
    for (side, window) in shape[2..].iter_mut().zip(&pool.windows) {
        *side = (*side - 1) * window.stride + window.size - window.pads[0] - window.pads[1];
    }
    let shape = n.list("", 2)?.unwrap_or(shape);
    let zeros = Value::full(x.ty, &[shape::checked_count(&shape)?], 0.0)?;
    zeros.scatter("put", [&n.input(1)?.reshape(&[-1])?, &x.reshape(&[-1])?], 0, false)?.reshape(&shape)
}
