//! Reductions and running totals.

use super::{Call, several};
use crate::bridge::send;
use crate::error::Result;
use crate::types::Type::{F32, I64};
use crate::value::Value;

operators! { OPERATORS:
    "ReduceSum" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, n.x()?, "sum");
    "ReduceProd" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, n.x()?, "prod");
    "ReduceMean" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, n.x()?, "mean");
    "ReduceMax" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, n.x()?, "max");
    "ReduceMin" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, n.x()?, "min");
    "ReduceL1" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, &n.x()?.unary("abs")?, "sum");
    "ReduceL2" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, &n.x()?.unary("abs")?, "norm");
    "ReduceSumSquare" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, &n.x()?.unary("square")?, "sum");
    "ReduceLogSum" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, n.x()?, "sum")?.unary("log");
    "ReduceLogSumExp" "1-2 axes keepdims noop_with_empty_axes" |n| reduce(n, n.x()?, "logSumExp");
    "ArgMax" "1 axis keepdims select_last_index" |n| place_of(n, "argmax");
    "ArgMin" "1 axis keepdims select_last_index" |n| place_of(n, "argmin");
    "TopK" "1-2>2 axis k largest sorted" top;
    "CumSum" "2 exclusive reverse" cumulative_sum;
    "CumProd" "2 exclusive reverse" cumulative_product;
}

fn reduce(n: &Call<'_>, x: &Value, name: &'static str) -> Result<Value> {
    let axes = n.list("axes", 1)?.unwrap_or_default();
    if axes.is_empty() && n.flag("noop_with_empty_axes") {
        return Ok(x.clone());
    }
    x.reduce(name, &axes, n.int("keepdims", 1) != 0)
}

fn place_of(n: &Call<'_>, name: &'static str) -> Result<Value> {
    let (x, axis, keepdims) = (n.x()?, n.int("axis", 0), n.int("keepdims", 1) != 0);
    if !n.flag("select_last_index") {
        return x.reduce(name, &[axis], keepdims);
    }
    Value::scalar(I64, x.side(axis)? as f64 - 1.0).sub(&x.flip(axis)?.reduce(name, &[axis], keepdims)?)
}

fn top(n: &Call<'_>) -> Result<Value> {
    let (x, axis, count) = (n.x()?, n.int("axis", -1), n.int_input(1, n.int("k", 0))?);
    let is_largest = n.int("largest", 1) != 0;
    let turned = |x: &Value| match x.ty.is_float() {
        _ if is_largest => Ok(x.clone()),
        true => x.unary("neg"),
        false => Value::call(x.ty, args![x, "bitwiseNot"]),
    };
    let mut found = send(args![&turned(x)?, "topk", count, axis])?;
    let indices = Value::device(I64, found.swap_remove(1)).within(x.side(axis)? as f64);
    several(&[&turned(&Value::device(x.ty, found.swap_remove(0)))?.within(x.bound), &indices])
}

fn cumulative_sum(n: &Call<'_>) -> Result<Value> {
    let (x, axis, exclusive, reverse) =
        (n.x()?, n.input(1)?.read_int()?, n.flag("exclusive"), n.flag("reverse"));
    let totals = |x: &Value| {
        Value::call(x.ty, args![x, "cumsum", axis, object! { exclusive: exclusive, reverse: reverse }])
    };
    totals(x)?.checked(x.bound * x.side(axis)? as f64, &|| totals(&x.cast(F32)?))
}

/// Each round takes in twice as many earlier elements.
fn cumulative_product(n: &Call<'_>) -> Result<Value> {
    let axis = n.input(1)?.read_int()?;
    let shifted =
        |x: &Value, by: i64| x.pad_axis(axis, if n.flag("reverse") { [-by, by] } else { [by, -by] }, 1.0);
    let (mut x, mut reach) = (n.x()?.clone(), 1);
    if n.flag("exclusive") && x.count() > 0 {
        x = shifted(&x, 1)?;
    }
    while reach < x.side(axis)? {
        x = x.mul(&shifted(&x, reach)?)?.realized()?;
        reach *= 2;
    }
    Ok(x)
}
