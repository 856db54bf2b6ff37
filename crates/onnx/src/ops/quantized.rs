//! Quantised operators. Products of 8-bit integers are exact, and read their weights as they are stored.

use super::Call;
use super::convolution::convolution;
use super::norms::{by_rows, softmax};
use super::pooling::{average_pool, global};
use crate::error::Result;
use crate::shape;
use crate::types::Type::{self, F32, I32, U8};
use crate::value::Value;

operators! { OPERATORS:
    "QuantizeLinear" "2-3 axis block_size output_dtype=type precision saturate" quantize_linear;
    "DequantizeLinear" "2-3 axis block_size output_dtype=type" dequantize_linear;
    "com.microsoft.QuantizeLinear" "2-3 axis" quantize_linear;
    "com.microsoft.DequantizeLinear" "2-3 axis" dequantize_linear;
    "DynamicQuantizeLinear" "1>3" |n| dynamic(n.x()?).map(|all| Value::list(all.into()));
    "MatMulInteger" "2-4" |n| integer_product([n.x()?, n.input(1)?], [n.optional(2), n.optional(3)]);
    "QLinearMatMul" "8" |n| requantized(n, 6, &scaled_product(n, [0, 3], [1, 4], [2, 5])?);
    "com.microsoft.MatMulIntegerToFloat" "4-7" |n| scaled_product(n, [0, 1], [2, 3], [4, 5])?.plus(n.optional(6));
    "com.microsoft.DynamicQuantizeMatMul" "3-5" dynamic_product;
    "com.microsoft.QGemm" "6-9 alpha transA transB" general_product;
    "ConvInteger" "2-4 auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides" exact_convolution;
    "QLinearConv" "8-9 auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides" scaled_convolution;
    "com.microsoft.QLinearAdd" "2-8" |n| requantized(n, 6, &dequantized(n, 0)?.add(&dequantized(n, 3)?)?);
    "com.microsoft.QLinearMul" "2-8" |n| requantized(n, 6, &dequantized(n, 0)?.mul(&dequantized(n, 3)?)?);
    "com.microsoft.QLinearSigmoid" "2-5" |n| requantized(n, 3, &dequantized(n, 0)?.unary("sigmoid")?);
    "com.microsoft.QLinearLeakyRelu" "2-5 alpha" |n| requantized(n, 3, &dequantized(n, 0)?.with("leakyRelu", n.float("alpha", 0.01))?);
    "com.microsoft.QLinearConcat" "5+ axis" joined;
    "com.microsoft.QLinearAveragePool" "2-5 auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode channels_last=0 count_include_pad kernel_shape pads strides"
        |n| requantized(n, 3, &average_pool(n, &dequantized(n, 0)?)?);
    "com.microsoft.QLinearSoftmax" "2-5 axis opset"
        |n| requantized(n, 3, &by_rows(&dequantized(n, 0)?, n.int("axis", -1), n.int("opset", 13) < 13, &softmax)?);
    "com.microsoft.QLinearGlobalAveragePool" "5 channels_last=0" |n| requantized(n, 3, &global(&dequantized(n, 0)?, "mean")?);
}

operators! { OWN:
    "CentredRows" "2" |n| centred_rows(n.x()?, n.optional(1));
    "ConvIntegerToFloat" "2-4" |n| float_convolution(n, [0, 1], [2, 3], None);
}

/// A scale or a zero point in a shape that broadcasts to `x`: one for all, or one for each place or block along an axis.
pub fn spread(given: &Value, x: &Value, axis: i64, block: i64) -> Result<Value> {
    match block {
        _ if given.count() == 1 => given.reshape(&[]),
        ..=0 => given.along(axis, x),
        _ => given.repeat(axis, block.min(x.side(axis)?))?.part(axis, 0, x.side(axis)?),
    }
}

fn spread_input(n: &Call<'_>, input: usize) -> Result<Option<Value>> {
    n.optional(input).map(|given| spread(given, n.x()?, n.int("axis", 1), n.int("block_size", 0))).transpose()
}

/// `x` less its zero point, as `ty`. Where that is known to be 0, it is `x` as it is stored.
fn centred(x: &Value, zero: Option<&Value>, ty: Type) -> Result<Value> {
    zero.filter(|zero| zero.bound > 0.0).map_or(Ok(x.clone()), |zero| x.cast(ty)?.sub(&zero.cast(ty)?))
}

fn dequantize(x: &Value, scale: &Value, zero: Option<&Value>) -> Result<Value> {
    centred(x, zero, I32)?.cast(F32)?.mul(scale)
}

fn quantize(x: &Value, scale: &Value, zero: Option<&Value>, ty: Type) -> Result<Value> {
    let ([least, most], zero) = (ty.range(), zero.map(|zero| zero.cast(F32)).transpose()?);
    x.cast(F32)?.div(scale)?.unary("round")?.plus(zero.as_ref())?.clamp(least as f64, most as f64)?.cast(ty)
}

fn quantize_linear(n: &Call<'_>) -> Result<Value> {
    let (scale, zero) = (spread_input(n, 1)?, spread_input(n, 2)?);
    let ty = n.ty("output_dtype", zero.as_ref().map_or(U8, |zero| zero.ty))?;
    quantize(n.x()?, scale.as_ref().unwrap_or(n.input(1)?), zero.as_ref(), ty)
}

fn dequantize_linear(n: &Call<'_>) -> Result<Value> {
    let (scale, ty) = (spread_input(n, 1)?, n.ty("output_dtype", n.input(1)?.ty)?);
    dequantize(n.x()?, scale.as_ref().unwrap_or(n.input(1)?), spread_input(n, 2)?.as_ref())?.cast(ty)
}

/// An input that is followed by its scale and its zero point.
fn dequantized(n: &Call<'_>, input: usize) -> Result<Value> {
    dequantize(n.input(input)?, n.input(input + 1)?, n.optional(input + 2))
}

/// By the scale in that input and the zero point after it.
fn requantized(n: &Call<'_>, scale: usize, x: &Value) -> Result<Value> {
    let zero = n.optional(scale + 1);
    quantize(x, n.input(scale)?, zero, zero.unwrap_or(n.x()?).ty)
}

fn joined(n: &Call<'_>) -> Result<Value> {
    let parts: Result<Vec<_>> = (2..n.inputs.len()).step_by(3).map(|input| dequantized(n, input)).collect();
    requantized(n, 0, &Value::concat(&parts?, n.int("axis", 1))?)
}

/// Matrices `[count, rows, columns]`, with a scale and a zero point for each matrix or for each of its columns.
pub fn dequantized_columns(x: &Value, scale: &Value, zero: Option<&Value>) -> Result<Value> {
    let shaped = |given: &Value| given.reshape(&[x.side(0)?, 1, -1]);
    dequantize(x, &shaped(scale)?, zero.map(shaped).transpose()?.as_ref())
}

/// `x` as uint8 over its own range, with the scale and the zero point.
fn dynamic(x: &Value) -> Result<[Value; 3]> {
    let x = &x.clone().realized()?;
    // One reduction finds both ends.
    let signs = Value::places(&[2, 1])?.on_device()?.mul(-2.0)?.add(1.0)?;
    let ends = x.reshape(&[1, -1])?.mul(&signs)?.reduce("max", &[1], false)?.maximum(0.0)?;
    let (most, least) = (ends.at(0, 0)?, ends.at(0, 1)?.unary("neg")?);
    let scale = most.equal(&least)?.choose(&Value::scalar(F32, 1.0), &most.sub(&least)?.div(255.0)?)?;
    let zero = quantize(&least.unary("neg")?, &scale, None, U8)?;
    Ok([quantize(x, &scale, Some(&zero), U8)?, scale, zero])
}

/// A scale or a zero point of the left side, which as a vector has an element for each row.
fn for_rows(given: &Value) -> Result<Value> {
    if given.rank() == 1 && given.count() > 1 { given.unsqueeze(1) } else { Ok(given.clone()) }
}

fn centred_rows(x: &Value, zero: Option<&Value>) -> Result<Value> {
    centred(x, zero.map(for_rows).transpose()?.as_ref(), I32)?.cast(I32)
}

/// The right side's zero point is taken from the sums, so that no copy is made of the weights.
fn integer_product([a, b]: [&Value; 2], zeros: [Option<&Value>; 2]) -> Result<Value> {
    let a = centred_rows(a, zeros[0])?;
    match zeros[1].filter(|zero| zero.bound > 0.0) {
        Some(zero) if b.rank() > 1 => {
            let excess = a.clone().realized()?.reduce("sum", &[-1], true)?.mul(&zero.cast(I32)?)?;
            a.matmul(b)?.sub(&excess)
        }
        zero => a.matmul(&centred(b, zero, I32)?),
    }
}

/// Each pair has the numbers of two inputs.
pub fn scaled_product(
    n: &Call<'_>,
    [a, b]: [usize; 2],
    scales: [usize; 2],
    zeros: [usize; 2],
) -> Result<Value> {
    let product = integer_product([n.input(a)?, n.input(b)?], zeros.map(|zero| n.optional(zero)))?;
    product.cast(F32)?.mul(&for_rows(n.input(scales[0])?)?.mul(n.input(scales[1])?)?)
}

fn dynamic_product(n: &Call<'_>) -> Result<Value> {
    let [a, scale, zero] = dynamic(n.x()?)?;
    let product = integer_product([&a, n.input(1)?], [Some(&zero), n.optional(3)])?;
    product.cast(F32)?.mul(&scale.mul(n.input(2)?)?)?.plus(n.optional(4))
}

fn general_product(n: &Call<'_>) -> Result<Value> {
    let operand = |at, name| if n.flag(name) { n.input(at)?.swap(0, 1) } else { n.input(at).cloned() };
    let sums =
        integer_product([&operand(0, "transA")?, &operand(3, "transB")?], [n.optional(2), n.optional(5)])?;
    let scale = n.input(1)?.mul(n.input(4)?)?.mul(n.float("alpha", 1.0))?;
    let result = sums.plus(n.optional(6))?.cast(F32)?.mul(&scale)?;
    if n.optional(7).is_some() { requantized(n, 7, &result) } else { Ok(result) }
}

fn centred_operands(n: &Call<'_>, operands: [usize; 2], zeros: [usize; 2]) -> Result<[Value; 2]> {
    let operand = |at: usize| {
        let x = n.input(operands[at])?;
        centred(
            x,
            n.optional(zeros[at]).map(|zero| spread(zero, x, 1 - at as i64, 0)).transpose()?.as_ref(),
            F32,
        )
    };
    Ok([operand(0)?, operand(1)?])
}

/// Its sums are float32, and so are rounded past 2^24.
fn float_convolution(
    n: &Call<'_>,
    operands: [usize; 2],
    zeros: [usize; 2],
    bias: Option<&Value>,
) -> Result<Value> {
    let [x, weight] = centred_operands(n, operands, zeros)?;
    convolution(n, &x, &weight, bias)
}

fn scaled_convolution(n: &Call<'_>) -> Result<Value> {
    let sums = float_convolution(n, [0, 3], [2, 5], n.optional(8))?;
    requantized(n, 6, &sums.mul(&spread(&n.input(4)?.mul(n.input(1)?)?, &sums, 1, 0)?)?)
}

/// The image goes through in digits, each so small that float32 sums of it are exact.
fn exact_convolution(n: &Call<'_>) -> Result<Value> {
    const MOST_TERMS: i64 = (1 << 24) / 255;
    let [x, weight] = centred_operands(n, [0, 1], [2, 3])?;
    let terms = shape::count(weight.shape.get(1..).unwrap_or_default()).max(1);
    if terms > MOST_TERMS / 2 {
        bail!(Limit, "exact sums may have {} terms, not {terms}.", MOST_TERMS / 2);
    }
    let (base, mut rest, mut unit) = ((MOST_TERMS / terms) as f64, x.cast(I32)?, 1.0);
    let mut sum = Value::scalar(I32, 0.0);
    loop {
        let is_last = unit * base >= 256.0;
        let digits = if is_last { rest.clone() } else { rest.with("mod", base)? };
        sum = convolution(n, &digits.cast(F32)?, &weight, None)?.cast(I32)?.mul(unit)?.add(&sum)?;
        if is_last {
            return Ok(sum);
        }
        (rest, unit) = (rest.with("floorDiv", base)?, unit * base);
    }
}
