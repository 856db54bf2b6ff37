//! Fourier transforms and their windows.

use std::f64::consts::TAU;

use super::Call;
use crate::error::Result;
use crate::types::Type::F32;
use crate::value::Value;

operators! { OPERATORS:
    "DFT" "1-3 axis inverse onesided" transform;
    "STFT" "2-4 onesided" short_time;
    "HannWindow" "1 output_datatype=type periodic" |n| window(n, &[0.5, -0.5]);
    "HammingWindow" "1 alpha beta output_datatype=type periodic" hamming;
    "BlackmanWindow" "1 output_datatype=type periodic" |n| window(n, &[0.42, -0.5, 0.08]);
}

/// Along the axis before the last, which has the real part and perhaps the imaginary.
fn fourier(x: &Value, length: Option<f64>, is_inverse: bool, is_onesided: bool) -> Result<Value> {
    let is_real = x.side(-1)? == 1;
    if is_real && is_onesided && !is_inverse {
        return Value::call(x.ty, args![&x.at(-1, 0)?, "rfft", length]);
    }
    let complex = x.pad_axis(-1, [0, is_real.into()], 0.0)?;
    if is_inverse && is_onesided {
        return Value::call(x.ty, args![&complex, "irfft", length])?.unsqueeze(-1);
    }
    let all = Value::call(x.ty, args![&complex, if is_inverse { "ifft" } else { "fft" }, length])?;
    if is_onesided { all.part(-2, 0, all.side(-2)? / 2 + 1) } else { Ok(all) }
}

fn transform(n: &Call<'_>) -> Result<Value> {
    let axis = n.int_input(2, n.int("axis", if n.opset < 20 { 1 } else { -2 }))?;
    let length = n.optional(1).map(Value::read_number).transpose()?;
    fourier(&n.x()?.swap(axis, -2)?, length, n.flag("inverse"), n.flag("onesided"))?.swap(axis, -2)
}

fn short_time(n: &Call<'_>) -> Result<Value> {
    let x = if n.x()?.rank() == 2 { n.x()?.unsqueeze(-1)? } else { n.x()?.clone() };
    let ([_, samples, parts], step, window) = (x.sides()?, n.input(1)?.read_int()?, n.optional(2));
    let (length, is_onesided) =
        (n.int_input(3, window.map_or(samples, Value::count))?, n.int("onesided", 1) != 0);
    if step < 1 || !(1..=samples).contains(&length) {
        bail!(InvalidArgument, "{samples} samples have no frames of {length} by steps of {step}.");
    } else if parts == 1 && is_onesided {
        let options = [("hopLength", step.into()), ("window", window.into()), ("center", false.into())];
        return Value::call(
            x.ty,
            args![&x.at(-1, 0)?, "stft", length, crate::bridge::Arg::Object(&options)],
        )?
        .swap(1, 2);
    }
    let starts = Value::places(&[(samples - length) / step + 1, 1])?.mul(step.min(samples) as f64)?;
    let mut frames = x.take(&starts.add(&Value::places(&[length])?)?, 1)?;
    if let Some(window) = window {
        frames = frames.mul(&window.unsqueeze(-1)?)?;
    }
    fourier(&frames, None, false, is_onesided)
}

fn hamming(n: &Call<'_>) -> Result<Value> {
    let alpha = if n.opset < 29 { 25.0 / 46.0 } else { 0.54 };
    window(n, &[n.float("alpha", alpha), -n.float("beta", 1.0 - alpha)])
}

/// A sum of cosines with those weights.
fn window(n: &Call<'_>, weights: &[f64]) -> Result<Value> {
    const MOST_SAMPLES: i64 = 1 << 24;
    let size = n.x()?.read_int()?;
    if !(0..=MOST_SAMPLES).contains(&size) {
        bail!(Limit, "a window may have from 0 to {MOST_SAMPLES} samples, not {size}.");
    }
    let step = TAU / (size - i64::from(n.int("periodic", 1) == 0)) as f64;
    let sample =
        |at: i64| (0..).zip(weights).map(|(turns, weight)| weight * (step * (at * turns) as f64).cos()).sum();
    Value::floats(&[size], &(0..size).map(sample).collect::<Vec<f64>>()).cast(n.ty("output_datatype", F32)?)
}
