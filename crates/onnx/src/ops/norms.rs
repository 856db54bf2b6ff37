//! Softmax and the norms.

use super::{Call, several};
use crate::error::Result;
use crate::shape;
use crate::types::Type::{F32, I32};
use crate::value::Value;

operators! { OPERATORS:
    "Softmax" "1 axis" |n| along_rows(n, &|x, axis| softmax(x, axis));
    "LogSoftmax" "1 axis" |n| along_rows(n, &|x, axis| Value::call(x.ty, args![x, "logSoftmax", axis]));
    "Hardmax" "1 axis" |n| along_rows(n, &hardmax);
    "LayerNormalization" "2-3>3 axis epsilon stash_type" |n| layer_norm(n, true);
    "RMSNormalization" "2 axis epsilon stash_type" |n| layer_norm(n, false);
    "SimplifiedLayerNormalization" "2>2 axis epsilon stash_type" |n| layer_norm(n, false);
    "com.microsoft.SkipLayerNormalization" "3-5>4 epsilon" |n| skip_norm(n, true);
    "com.microsoft.SkipSimplifiedLayerNormalization" "3-4>4 epsilon" |n| skip_norm(n, false);
    "com.microsoft.EmbedLayerNormalization" "1-9>3 epsilon mask_index_type" embed_norm;
    "BatchNormalization" "5 epsilon momentum spatial=1 training_mode=0" batch_norm;
    "InstanceNormalization" "3 epsilon" |n| group_norm(n, n.x()?.side(1)?);
    "GroupNormalization" "3 epsilon num_groups stash_type" |n| group_norm(n, n.int("num_groups", 0));
    "LpNormalization" "1 axis p=1|2" lp_norm;
    "MeanVarianceNormalization" "1 axes epsilon" standardize;
    "LRN" "1 alpha beta bias size" local_response;
}

operators! { OWN:
    "Norm" "3 axis epsilon centres" spelled_norm;
}

pub fn softmax(x: &Value, axis: i64) -> Result<Value> {
    Value::call(x.ty, args![x, "softmax", axis])
}

fn hardmax(x: &Value, axis: i64) -> Result<Value> {
    if x.count() == 0 {
        return Ok(x.clone());
    }
    let places = Value::places(&[x.side(axis)?])?.along(axis, x)?;
    x.reduce("argmax", &[axis], true)?.cast(I32)?.equal(&places)?.cast(x.ty)
}

/// Before opset 13, a row is all the axes from `axis` on.
pub fn by_rows(
    x: &Value,
    axis: i64,
    flattens: bool,
    apply: &dyn Fn(&Value, i64) -> Result<Value>,
) -> Result<Value> {
    if flattens { apply(&x.flatten(x.axis(axis)?)?, -1)?.reshape(&x.shape) } else { apply(x, axis) }
}

fn along_rows(n: &Call<'_>, apply: &dyn Fn(&Value, i64) -> Result<Value>) -> Result<Value> {
    by_rows(n.x()?, n.int("axis", if n.opset < 13 { 1 } else { -1 }), n.opset < 13, apply)
}

struct Norm {
    /// It is a layer norm, and not one by the root mean square.
    centres: bool,
    epsilon: f64,
}

impl Norm {
    /// Over the axes from `first` on. A weight and a bias that have just those axes join the kernel.
    fn of(&self, x: &Value, first: usize, affine: [Option<&Value>; 2]) -> Result<Value> {
        let row = &x.shape[first..];
        let fits = affine.iter().flatten().all(|given| given.shape == row);
        let flat =
            |given: Option<&Value>| given.filter(|_| fits).map(|given| given.reshape(&[-1])).transpose();
        let (rows, weight, bias) = (
            x.reshape(&[&x.shape[..first], &[shape::count(row)]].concat())?,
            flat(affine[0])?,
            flat(affine[1])?,
        );
        let mut result = match self.centres {
            true => {
                Value::call(x.ty, args![&rows, "layerNorm", weight.as_ref(), bias.as_ref(), self.epsilon])?
            }
            false => Value::call(x.ty, args![&rows, "rmsNorm", weight.as_ref(), self.epsilon])?
                .plus(bias.as_ref())?,
        };
        result = result.reshape(&x.shape)?;
        match affine[0] {
            _ if fits => Ok(result),
            Some(weight) => result.mul(weight)?.plus(affine[1]),
            None => result.plus(affine[1]),
        }
    }

    /// The mean and the inverse deviation, if they are `wanted`.
    fn statistics(&self, x: &Value, first: usize, wanted: bool) -> Result<[Value; 2]> {
        let (axes, zero) = (shape::range(first, x.rank()), Value::scalar(F32, 0.0));
        if !wanted {
            return Ok([zero.clone(), zero]);
        }
        let mean = if self.centres { x.cast(F32)?.reduce("mean", &axes, true)? } else { zero };
        let squares = x.cast(F32)?.sub(&mean)?.unary("square")?.reduce("mean", &axes, true)?;
        Ok([mean, squares.add(self.epsilon)?.unary("rsqrt")?])
    }
}

fn layer_norm(n: &Call<'_>, centres: bool) -> Result<Value> {
    let (x, norm) = (n.x()?, Norm { centres, epsilon: n.float("epsilon", 1e-5) });
    let first = x.axis(n.int("axis", -1))?;
    let result = norm.of(x, first, [n.optional(1), n.optional(2)])?;
    let [mean, inverse] = norm.statistics(x, first, n.gives(1) || n.gives(2))?;
    several(&[&result, if centres { &mean } else { &inverse }, &inverse])
}

fn skip_norm(n: &Call<'_>, centres: bool) -> Result<Value> {
    let norm = Norm { centres, epsilon: n.float("epsilon", 1e-12) };
    let mut sum = n.x()?.add(n.input(1)?)?.plus(n.optional(3 + usize::from(centres)))?;
    if n.gives(3) {
        // Otherwise each later layer would add up all the earlier ones again.
        sum = sum.realized()?;
    }
    let last = sum.axis(-1)?;
    let result = norm.of(&sum, last, [n.optional(2), n.optional(3).filter(|_| centres)])?;
    let [mean, inverse] = norm.statistics(&sum, last, n.gives(1) || n.gives(2))?;
    several(&[&result, &mean, &inverse, &sum])
}

fn embed_norm(n: &Call<'_>) -> Result<Value> {
    let [batch, length] = n.x()?.sides()?;
    let positions = n.optional(8).cloned().map_or_else(|| Value::places(&[length]), Ok)?;
    let mut sum = n.input(2)?.take(n.x()?, 0)?.add(&n.input(3)?.take(&positions, 0)?)?;
    if let Some(segments) = n.optional(1) {
        sum = sum.add(&n.input(4)?.take(segments, 0)?)?;
    }
    let norm = Norm { centres: true, epsilon: n.float("epsilon", 1e-12) };
    let lengths = n
        .optional(7)
        .map_or_else(|| Value::full(I32, &[batch], 0.0), |mask| mask.reduce("sum", &[1], false))?;
    several(&[&norm.of(&sum, sum.axis(2)?, [n.optional(5), n.optional(6)])?, &lengths, &sum])
}

/// Over any one axis, with a weight and a bias that broadcast as they would in `Mul` and `Add`.
fn spelled_norm(n: &Call<'_>) -> Result<Value> {
    let (x, axis) = (n.x()?, n.int("axis", -1));
    let (norm, last) = (Norm { centres: n.flag("centres"), epsilon: n.float("epsilon", 0.0) }, x.axis(-1)?);
    let affine @ [weight, bias] = [n.optional(1), n.optional(2)];
    // A cast may have come between the norm and those.
    let ty = bias.or(weight).filter(|given| given.ty.is_float()).unwrap_or(x).ty;
    if x.axis(axis)? == last {
        return Ok(norm.of(x, last, affine)?.retyped(ty, x.bound));
    }
    let plain = norm.of(&x.swap(axis, -1)?, last, [None; 2])?.swap(axis, -1)?;
    Ok(weight.map_or(Ok(plain.clone()), |weight| plain.mul(weight))?.plus(bias)?.retyped(ty, x.bound))
}

fn batch_norm(n: &Call<'_>) -> Result<Value> {
    let x = if n.x()?.rank() == 1 { n.x()?.unsqueeze(1)? } else { n.x()?.clone() };
    let [weight, bias, mean, variance] = [1, 2, 3, 4].map(|at| n.optional(at));
    let epsilon = n.float("epsilon", 1e-5);
    Value::call(x.ty, args![&x, "batchNorm", mean, variance, weight, bias, epsilon])?.reshape(&n.x()?.shape)
}

fn group_norm(n: &Call<'_>, groups: i64) -> Result<Value> {
    let x = n.x()?;
    // In opset 18 they have an element for each group, and since then one for each channel.
    let spread = |given: &Value| given.repeat(0, shape::share(x.side(1)?, given.count())?);
    let (weight, bias) = (spread(n.input(1)?)?, spread(n.input(2)?)?);
    Value::call(x.ty, args![x, "groupNorm", groups, &weight, &bias, n.float("epsilon", 1e-5)])
}

fn lp_norm(n: &Call<'_>) -> Result<Value> {
    let (x, name) = (n.x()?, if n.int("p", 2) == 1 { "sum" } else { "norm" });
    let norm = x.unary("abs")?.reduce(name, &[n.int("axis", -1)], true)?;
    norm.equal(0.0)?.choose(&norm, &x.div(&norm)?)
}

fn standardize(n: &Call<'_>) -> Result<Value> {
    let (x, axes) = (n.x()?, n.ints("axes").unwrap_or(&[0, 2, 3]));
    x.sub(&x.reduce("mean", axes, true)?)?.div(&x.reduce("std", axes, true)?.add(n.float("epsilon", 1e-9))?)
}

fn local_response(n: &Call<'_>) -> Result<Value> {
    let (x, size) = (n.x()?, n.int("size", 1).max(1));
    let channels = x.side(1)?;
    let [before, after] = [(size - 1) / 2, size / 2].map(|reach| reach.min(channels));
    let squares = x.unary("square")?.pad_axis(1, [before, after], 0.0)?;
    let mut sum = squares.part(1, 0, channels)?;
    for start in 1..=before + after {
        sum = sum.add(&squares.part(1, start, channels)?)?;
    }
    let base = sum.mul(n.float("alpha", 1e-4) / size as f64)?.add(n.float("bias", 1.0))?;
    x.div(&base.with("pow", n.float("beta", 0.75))?)
}
