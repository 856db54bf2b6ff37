//! Gathering and scattering.

use super::Call;
use crate::error::Result;
use crate::shape::{self, Listed};
use crate::types::Type::I32;
use crate::value::Value;

operators! { OPERATORS:
    "Gather" "2 axis" |n| n.x()?.take(n.input(1)?, n.int("axis", 0));
    "GatherElements" "2 axis" gather_elements;
    "GatherND" "2 batch_dims" gather_slices;
    "Scatter" "3 axis" scatter_elements;
    "ScatterElements" "3 axis reduction=none|add" scatter_elements;
    "ScatterND" "3 reduction=none|add" scatter_slices;
    "TensorScatter" "2-3 axis mode=linear|circular" write_cache;
    "ReverseSequence" "2 batch_axis time_axis" reverse_starts;
}

operators! { OWN:
    "Dense" "3" dense;
}

/// `x`, cut to the sides of `indices` on all axes but one.
fn cropped(x: &Value, indices: &Value, axis: i64) -> Result<Value> {
    let (mut cropped, own) = (x.clone(), x.axis(axis)?);
    for (at, side) in indices.shape.iter().enumerate().filter(|(at, _)| *at != own) {
        cropped = cropped.part(at as i64, 0, *side)?;
    }
    Ok(cropped)
}

fn gather_elements(n: &Call<'_>) -> Result<Value> {
    let (indices, axis) = (n.input(1)?, n.int("axis", 0));
    cropped(n.x()?, indices, axis)?.take_along(indices, axis)
}

/// The flat index among `sides` of each row of `indices`. One that is out of range on any axis stays so.
fn flat_indices(indices: &Value, sides: &[i64]) -> Result<Value> {
    if let [_] = sides {
        return indices.at(-1, 0);
    }
    let mut flat = Value::full(I32, &indices.shape[..indices.axis(-1)?], 0.0)?;
    let mut is_inside = flat.equal(0.0)?;
    for (at, side) in sides.iter().enumerate() {
        let (given, side) = (indices.at(-1, at as i64)?.check_indices(*side)?.cast(I32)?, *side as f64);
        is_inside =
            is_inside.and(&given.with("floorDiv", side)?.add(1.0)?.with("shiftRight", 1.0)?.equal(0.0)?)?;
        flat = flat.mul(side)?.add(&given.with("mod", side)?)?;
    }
    is_inside.choose(&flat, &Value::scalar(I32, shape::count(sides) as f64))
}

/// `x` as batches of rows, of which each row of `indices` picks one; the flat indices; and the shape of a row.
fn rows_of<'a>(x: &'a Value, indices: &Value, batch_axes: usize) -> Result<(Value, Value, &'a [i64])> {
    let end = batch_axes.saturating_add(indices.side(-1)? as usize);
    if end > x.rank() || batch_axes >= indices.rank() {
        bail!(
            InvalidArgument,
            "indices of shape {} do not fit shape {}.",
            Listed(&indices.shape),
            Listed(&x.shape)
        );
    }
    let [batch, picked, row] = [&x.shape[..batch_axes], &x.shape[batch_axes..end], &x.shape[end..]];
    Ok((x.reshape(&[batch, picked, row].map(shape::count))?, flat_indices(indices, picked)?, row))
}

fn gather_slices(n: &Call<'_>) -> Result<Value> {
    let batch_axes = n.int("batch_dims", 0) as usize;
    let (rows, flat, row) = rows_of(n.x()?, n.input(1)?, batch_axes)?;
    let picked = match batch_axes {
        0 => rows.take(&flat.reshape(&[-1])?, 1)?,
        _ => rows.take_along(&flat.flatten(batch_axes)?.unsqueeze(-1)?, 1)?,
    };
    picked.reshape(&[&flat.shape[..], row].concat())
}

fn scatter_slices(n: &Call<'_>) -> Result<Value> {
    let (rows, flat, _) = rows_of(n.x()?, n.input(1)?, 0)?;
    let updates = n.input(2)?.reshape(&[1, flat.count(), rows.side(2)?])?;
    rows.scatter("put", [&flat.reshape(&[-1])?, &updates], 1, n.text("reduction") == "add")?
        .reshape(&n.x()?.shape)
}

fn scatter_elements(n: &Call<'_>) -> Result<Value> {
    let (x, indices, updates, axis) = (n.x()?, n.input(1)?, n.input(2)?, n.int("axis", 0));
    let (own, adds) = (x.axis(axis)?, n.text("reduction") == "add");
    if indices.shape == shape::spliced(&x.shape, own, &[indices.side(axis)?]) {
        return x.scatter("putAlongAxis", [indices, updates], axis, adds);
    }
    // The indices cover only a corner. The rest of their room is filled with one that is skipped.
    let mut widths = vec![[0; 2]; x.rank()];
    for (at, width) in widths.iter_mut().enumerate().filter(|(at, _)| *at != own) {
        width[1] = x.shape[at] - indices.side(at as i64)?;
    }
    let indices = indices.check_indices(x.shape[own])?.pad(&widths, "constant", x.shape[own] as f64)?;
    x.scatter("putAlongAxis", [&indices, &updates.pad(&widths, "constant", 0.0)?], axis, adds)
}

/// `cache` with `more` zeros along an axis, and there `update` from `starts`, of which each batch entry has one.
pub fn written(
    cache: &Value,
    more: i64,
    update: &Value,
    starts: &Value,
    axis: i64,
    wraps: bool,
) -> Result<Value> {
    let steps = Value::places(&[update.side(axis)?])?.along(axis, cache)?;
    let mut places = starts.cast(I32)?.along(0, cache)?.add(&steps)?;
    if wraps {
        places = places.with("mod", cache.side(axis)? as f64)?;
    }
    let own =
        if more > 0 { cache.clone().stored()?.pad_axis(axis, [0, more], 0.0)? } else { cache.copied()? };
    own.put("putAlongAxis", [&places, update], axis, false)
}

fn write_cache(n: &Call<'_>) -> Result<Value> {
    let starts = n.optional(2).cloned().unwrap_or_else(|| Value::ints(&[0]));
    written(n.x()?, 0, n.input(1)?, &starts, n.int("axis", -2), n.text("mode") == "circular")
}

fn reverse_starts(n: &Call<'_>) -> Result<Value> {
    let (x, time) = (n.x()?, n.int("time_axis", 0));
    let lengths = n.input(1)?.cast(I32)?.along(n.int("batch_axis", 1), x)?;
    let places = Value::places(&[x.side(time)?])?.along(time, x)?;
    x.take_along(&places.less(&lengths)?.choose(&lengths.sub(&places)?.sub(1.0)?, &places)?, time)
}

/// A sparse tensor: its values, their flat indices or coordinates, and its shape.
fn dense(n: &Call<'_>) -> Result<Value> {
    let (values, indices, shape) = (n.x()?, n.input(1)?, n.input(2)?.read_ints()?);
    let flat = if indices.rank() == 2 { flat_indices(indices, &shape)? } else { indices.clone() };
    let zeros = Value::full(values.ty, &[shape::checked_count(&shape)?], 0.0)?;
    zeros.scatter("put", [&flat, values], 0, false)?.reshape(&shape)
}
