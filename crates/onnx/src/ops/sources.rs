//! Operators that make a tensor from little or nothing: constants, ranges and random numbers.

use super::Call;
use crate::bridge::Arg;
use crate::error::Result;
use crate::shape;
use crate::types::Type::{self, F32, I32, I64};
use crate::value::{MOST_ON_HOST, Value, pass};

operators! { OPERATORS:
    "Constant" "0-1 value sparse_value value_float value_floats value_int value_ints" constant;
    "ConstantOfShape" "1-2 value" filled;
    "Range" "3 stash_type" range;
    "EyeLike" "1 dtype=type k" eye;
    "OneHot" "3 axis" one_hot;
    "RandomUniform" "0 dtype=type high low shape seed" uniform;
    "RandomUniformLike" "1 dtype=type high low seed" uniform;
    "RandomNormal" "0 dtype=type mean scale shape seed" normal;
    "RandomNormalLike" "1 dtype=type mean scale seed" normal;
    "Bernoulli" "1 dtype=type seed" |n| random(n, "rand")?.less(n.x()?)?.cast(n.ty("dtype", n.x()?.ty)?);
    "Multinomial" "1 dtype=type sample_size seed" multinomial;
}

fn constant(n: &Call<'_>) -> Result<Value> {
    let Some(given) = n.attributes.first() else { bail!(Format, "it has no value.") };
    let list = match &given.name[..] {
        "value_int" | "value_ints" => Value::ints(&given.ints),
        "value_float" | "value_floats" => Value::floats(&[given.floats.len() as i64], &given.floats),
        _ => return n.x().cloned(),
    };
    if given.name.ends_with('s') { Ok(list) } else { list.reshape(&[]) }
}

fn filled(n: &Call<'_>) -> Result<Value> {
    let value = n.optional(1).map_or(Ok(Value::scalar(F32, 0.0)), |value| value.reshape(&[]))?;
    value.broadcast_to(&n.x()?.read_ints()?)
}

fn range(n: &Call<'_>) -> Result<Value> {
    let (ty, [start, limit, step]) = (n.x()?.ty, [n.x()?.read()?, n.input(1)?.read()?, n.input(2)?.read()?]);
    if step.read_number()? == 0.0 {
        bail!(InvalidArgument, "a range cannot have a step of 0.");
    }
    let count = if ty.is_float() {
        ((limit.read_number()? - start.read_number()?) / step.read_number()?).ceil() as i64
    } else {
        let (span, step) = (limit.read_int()?.saturating_sub(start.read_int()?), step.read_int()?);
        shape::ceil_div(span.saturating_mul(step.signum()), step.saturating_abs())
    };
    let (count, start, step) = (count.max(0), start.reshape(&[])?, step.reshape(&[])?);
    let places = Value::places(&[count])?;
    if ty != I64 || count <= MOST_ON_HOST {
        return places.cast(if ty.is_float() { F32 } else { ty })?.mul(&step)?.add(&start)?.cast(ty);
    }
    // Its ends show that it fits, so the run need not check it.
    let ends =
        Value::concat(&[start.unsqueeze(0)?, step.mul(count as f64 - 1.0)?.add(&start)?.unsqueeze(0)?], 0)?;
    ends.on_device()?;
    places.mul(&step.cast(I32)?)?.add(&start.cast(I32)?)?.within(ends.bound).cast(ty)
}

fn eye(n: &Call<'_>) -> Result<Value> {
    let [rows, columns] = n.x()?.sides()?;
    let above = Value::places(&[columns])?.sub(&Value::places(&[rows, 1])?)?;
    above.equal(n.int("k", 0).clamp(-rows, columns) as f64)?.cast(n.ty("dtype", n.x()?.ty)?)
}

fn one_hot(n: &Call<'_>) -> Result<Value> {
    let (axis, depth, values) = (n.int("axis", -1), n.input(1)?.read_int()?, n.input(2)?);
    let indices = n.x()?.cast(I64)?.unsqueeze(axis)?;
    let places = Value::places(&[depth])?.along(axis, &indices)?;
    let is_hot =
        indices.equal(&places.cast(I64)?)?.or(&indices.equal(&places.sub(depth as f64)?.cast(I64)?)?)?;
    is_hot.choose(&values.at(0, 1)?, &values.at(0, 0)?)
}

/// A seed gives the same numbers in every run, but others in each turn of a loop.
fn seed(n: &Call<'_>) -> Option<f64> {
    let turns = pass::with(|pass| pass.turns as u32).wrapping_mul(0x9e37_79b9);
    n.floats("seed").first().map(|seed| ((*seed as f32).to_bits() ^ turns).into())
}

fn random(n: &Call<'_>, method: &'static str) -> Result<Value> {
    let shape = n.optional(0).map_or(n.ints("shape").unwrap_or_default(), |like| &like.shape);
    Value::call(F32, args![Arg::Gpu, method, shape, object! { seed: seed(n) }])
}

fn result_type(n: &Call<'_>) -> Result<Type> {
    n.ty("dtype", n.optional(0).map_or(F32, |like| like.ty))
}

fn uniform(n: &Call<'_>) -> Result<Value> {
    let low = n.float("low", 0.0);
    random(n, "rand")?.mul(n.float("high", 1.0) - low)?.add(low)?.cast(result_type(n)?)
}

fn normal(n: &Call<'_>) -> Result<Value> {
    random(n, "randn")?.mul(n.float("scale", 1.0))?.add(n.float("mean", 0.0))?.cast(result_type(n)?)
}

fn multinomial(n: &Call<'_>) -> Result<Value> {
    let (weights, count) = (Value::call(F32, args![n.x()?, "softmax"])?, n.int("sample_size", 1));
    let drawn = Value::call(I32, args![&weights, "multinomial", count, object! { seed: seed(n) }])?;
    drawn.within(weights.side(-1)? as f64).cast(n.ty("dtype", I32)?)
}
