//! Operators that give or change shapes, and that cut, join and pad.

use super::Call;
use crate::error::Result;
use crate::shape::{self, Listed};
use crate::types::Type;
use crate::value::Value;

operators! { OPERATORS:
    "Shape" "1 start end" shape_of;
    "Size" "1" |n| Value::ints(&[n.x()?.count()]).reshape(&[]);
    "Reshape" "2 allowzero" reshape;
    "Flatten" "1 axis" flatten;
    "Squeeze" "1-2 axes" squeeze;
    "Unsqueeze" "1-2 axes" unsqueeze;
    "Transpose" "1 perm" transpose;
    "Expand" "2" |n| n.x()?.broadcast_to(&shape::broadcast(&n.x()?.shape, &n.input(1)?.read_ints()?)?);
    "Tile" "2" tile;
    "Concat" "1+ axis" |n| Value::concat(&n.rest(0)?, n.int("axis", 1));
    "Split" "1-2>+ axis split num_outputs" split;
    "Slice" "1-5 starts ends axes" slice;
    "Pad" "1-4 mode=constant|reflect|edge|wrap pads value" pad;
    "CenterCropPad" "2 axes" crop_or_pad;
    "DepthToSpace" "1 blocksize mode=DCR|CRD" depth_to_space;
    "SpaceToDepth" "1 blocksize mode=DCR|CRD" space_to_depth;
    "Trilu" "1-2 upper" triangle;
}

/// A place that may count from the end, kept within `least` and `most`.
fn place(given: i64, side: i64, least: i64, most: i64) -> i64 {
    if given < 0 { given + side } else { given }.min(most).max(least)
}

fn shape_of(n: &Call<'_>) -> Result<Value> {
    let (shape, rank) = (&n.x()?.shape, n.x()?.rank() as i64);
    let start = place(n.int("start", 0), rank, 0, rank);
    Ok(Value::ints(&shape[start as usize..place(n.int("end", rank), rank, start, rank) as usize]))
}

fn reshape(n: &Call<'_>) -> Result<Value> {
    let (x, mut wanted) = (n.x()?, n.input(1)?.read_ints()?);
    for (axis, side) in wanted.iter_mut().enumerate().filter(|(_, side)| **side == 0 && !n.flag("allowzero"))
    {
        *side = x.side(axis as i64)?;
    }
    if x.count() == 0
        && let Some(free) = wanted.iter().position(|side| *side == -1)
    {
        // An empty tensor still says how long a free side is, by its sides that are not empty.
        let filled =
            |sides: &[i64]| sides.iter().fold(1, |count: i64, side| count.saturating_mul(*side.max(&1)));
        wanted[free] = if wanted.contains(&0) { filled(&x.shape) / filled(&wanted) } else { 0 };
    }
    x.reshape(&wanted)
}

fn flatten(n: &Call<'_>) -> Result<Value> {
    let (x, axis) = (n.x()?, n.int("axis", 1));
    x.flatten(if axis == x.rank() as i64 { x.rank() } else { x.axis(axis)? })
}

fn squeeze(n: &Call<'_>) -> Result<Value> {
    let (x, mut shape) = (n.x()?, Vec::new());
    let chosen = n
        .list("axes", 1)?
        .filter(|axes| !axes.is_empty())
        .map(|axes| shape::chosen(&axes, x.rank()))
        .transpose()?;
    for (axis, side) in x.shape.iter().enumerate() {
        if !chosen.as_ref().map_or(*side == 1, |chosen| chosen[axis]) {
            shape.push(*side);
        } else if *side != 1 {
            bail!(InvalidArgument, "axis {axis} of shape {} cannot be squeezed.", Listed(&x.shape));
        }
    }
    x.reshape(&shape)
}

fn unsqueeze(n: &Call<'_>) -> Result<Value> {
    let (x, axes) = (n.x()?, n.needed_list("axes", 1)?);
    let (chosen, mut sides) = (shape::chosen(&axes, x.rank() + axes.len())?, x.shape.iter());
    x.reshape(
        &chosen
            .iter()
            .map(|is_new| if *is_new { 1 } else { *sides.next().unwrap_or(&1) })
            .collect::<Vec<_>>(),
    )
}

fn transpose(n: &Call<'_>) -> Result<Value> {
    let mut reversed = shape::range(0, n.x()?.rank());
    reversed.reverse();
    n.x()?.transpose(n.ints("perm").unwrap_or(&reversed))
}

fn tile(n: &Call<'_>) -> Result<Value> {
    let (x, times) = (n.x()?, n.input(1)?.read_ints()?);
    if times.len() != x.rank() {
        bail!(InvalidArgument, "shape {} cannot be tiled by {}.", Listed(&x.shape), Listed(&times));
    } else if x.words().is_none() {
        return x.moved(args![x, "tile", &times]);
    }
    let mut tiled = x.clone();
    for (axis, (side, times)) in x.shape.iter().zip(times).enumerate() {
        let wide = tiled.splice(axis as i64, &[1, *side])?.broadcast_to(&shape::spliced(
            &tiled.shape,
            axis,
            &[times, *side],
        ))?;
        tiled = wide.reshape(&shape::spliced(&tiled.shape, axis, &[times * side]))?;
    }
    Ok(tiled)
}

/// Parts of those sizes, which must cover the axis.
pub fn parts(x: &Value, axis: i64, sizes: &[i64]) -> Result<Vec<Value>> {
    let (mut start, mut parts) = (0, Vec::new());
    for size in sizes {
        parts.push(x.part(axis, start, *size)?);
        start += size;
    }
    if start != x.side(axis)? {
        bail!(
            InvalidArgument,
            "parts of {} do not make axis {axis} of shape {}.",
            Listed(sizes),
            Listed(&x.shape)
        );
    }
    Ok(parts)
}

fn split(n: &Call<'_>) -> Result<Value> {
    let (axis, count) = (n.int("axis", 0), n.outputs.len().max(1) as i64);
    let side = n.x()?.side(axis)?;
    let each = shape::ceil_div(side, count);
    let even = || (0..count).map(|part| (side - part * each).clamp(0, each)).collect();
    parts(n.x()?, axis, &n.list("split", 1)?.filter(|sizes| !sizes.is_empty()).unwrap_or_else(even))
        .map(Value::list)
}

fn slice(n: &Call<'_>) -> Result<Value> {
    let (starts, ends) = (n.needed_list("starts", 1)?, n.needed_list("ends", 2)?);
    let axes = n.list("axes", 3)?.unwrap_or_else(|| shape::range(0, starts.len()));
    let steps = n.list("steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    if [ends.len(), axes.len(), steps.len()] != [starts.len(); 3] || steps.contains(&0) {
        bail!(
            InvalidArgument,
            "there is no slice from {} to {} by {}.",
            Listed(&starts),
            Listed(&ends),
            Listed(&steps)
        );
    }
    let mut x = n.x()?.clone();
    for (at, axis) in axes.into_iter().enumerate() {
        let (side, step) = (x.side(axis)?, steps[at].max(-i64::MAX));
        let back = i64::from(step < 0);
        let (start, end) =
            (place(starts[at], side, 0, side - back), place(ends[at], side, -back, side - back));
        let size = shape::ceil_div((end - start) * step.signum(), step.abs()).clamp(0, side);
        x = x.stepped(axis, start, size, step)?;
    }
    Ok(x)
}

fn pad(n: &Call<'_>) -> Result<Value> {
    let (x, pads) = (n.x()?, n.needed_list("pads", 1)?);
    let axes = n.list("axes", 3)?.unwrap_or_else(|| shape::range(0, x.rank()));
    if pads.len() != 2 * axes.len() {
        bail!(InvalidArgument, "pads {} do not go with shape {}.", Listed(&pads), Listed(&x.shape));
    }
    let mut widths = vec![[0; 2]; x.rank()];
    for (at, axis) in axes.iter().enumerate() {
        widths[x.axis(*axis)?] = [pads[at], pads[at + axes.len()]];
    }
    let mode =
        ["reflect", "edge", "wrap"].into_iter().find(|mode| *mode == n.text("mode")).unwrap_or("constant");
    match n.optional(2).filter(|fill| fill.count() > 0 && mode == "constant") {
        None => x.pad(&widths, mode, n.float("value", 0.0)),
        Some(fill) if fill.words().is_some() => x.pad(&widths, mode, fill.read_number()?),
        Some(fill) => {
            let is_inside = Value::full(Type::Bool, &x.shape, 1.0)?.pad(&widths, mode, 0.0)?;
            is_inside.choose(&x.pad(&widths, mode, 0.0)?, &fill.reshape(&[])?)
        }
    }
}

fn crop_or_pad(n: &Call<'_>) -> Result<Value> {
    let (x, all) = (n.x()?, shape::range(0, n.x()?.rank()));
    let mut widths = vec![[0; 2]; x.rank()];
    for (axis, size) in n.ints("axes").unwrap_or(&all).iter().zip(n.input(1)?.read_ints()?) {
        let more = size.saturating_sub(x.side(*axis)?);
        widths[x.axis(*axis)?] = [more / 2, more - more / 2];
    }
    x.pad(&widths, "constant", 0.0)
}

fn depth_to_space(n: &Call<'_>) -> Result<Value> {
    let ([images, channels, height, width], block) = (n.x()?.sides()?, n.int("blocksize", 0));
    let depth = shape::share(shape::share(channels, block)?, block)?;
    let blocks = match n.text("mode") {
        "CRD" => n.x()?.splice(1, &[depth, block, block])?.transpose(&[0, 1, 4, 2, 5, 3])?,
        _ => n.x()?.splice(1, &[block, block, depth])?.transpose(&[0, 3, 4, 1, 5, 2])?,
    };
    blocks.reshape(&[images, depth, height * block, width * block])
}

fn space_to_depth(n: &Call<'_>) -> Result<Value> {
    let ([images, channels, height, width], block) = (n.x()?.sides()?, n.int("blocksize", 0));
    let (down, across) = (shape::share(height, block)?, shape::share(width, block)?);
    let order = if n.text("mode") == "CRD" { [0, 1, 3, 5, 2, 4] } else { [0, 3, 5, 1, 2, 4] };
    let blocks = n.x()?.reshape(&[images, channels, down, block, across, block])?.transpose(&order)?;
    blocks.reshape(&[images, channels * block * block, down, across])
}

fn triangle(n: &Call<'_>) -> Result<Value> {
    let (x, above) = (n.x()?, n.int_input(1, 0)?);
    let above = above.clamp(-x.side(-2)?, x.side(-1)?);
    x.moved(args![x, if n.int("upper", 1) == 0 { "tril" } else { "triu" }, above])
}
