//! Sampling images at places that are data.

use super::Call;
use crate::error::Result;
use crate::shape::{self, Listed};
use crate::types::Type::{F32, I32};
use crate::value::Value;

operators! { OPERATORS:
    "GridSample" "2 align_corners mode=linear|bilinear|nearest|cubic|bicubic padding_mode=zeros|border|reflection" grid_sample;
    "AffineGrid" "2 align_corners" affine_grid;
    "RoiAlign" "3 coordinate_transformation_mode=half_pixel|output_half_pixel mode=avg output_height output_width sampling_ratio spatial_scale"
        align_regions;
}

/// A place along a side, brought into it as the padding asks.
fn brought_in(n: &Call<'_>, place: &Value, side: f64) -> Result<Value> {
    let (least, span) = if n.flag("align_corners") { (0.0, side - 1.0) } else { (-0.5, side) };
    if n.text("padding_mode") != "reflection" || span == 0.0 {
        return place.clamp(0.0, side - 1.0);
    }
    let turned = place.sub(least)?.with("mod", 2.0 * span)?.sub(span)?.unary("abs")?;
    turned.unary("neg")?.add(span + least)?.clamp(0.0, side - 1.0)
}

/// The index and the weight of each element that is mixed along one axis.
fn taps(n: &Call<'_>, coordinate: &Value, side: f64) -> Result<Vec<[Value; 2]>> {
    let span = if n.flag("align_corners") { side - 1.0 } else { side };
    let (mut place, is_zeroed) = (
        coordinate.mul(span / 2.0)?.add((side - 1.0) / 2.0)?,
        matches!(n.text("padding_mode"), "" | "zeros"),
    );
    let offsets: &[f64] = match n.text("mode") {
        "nearest" => &[0.0],
        "cubic" | "bicubic" => &[-1.0, 0.0, 1.0, 2.0],
        _ => &[0.0, 1.0],
    };
    if !is_zeroed && offsets.len() < 4 {
        place = brought_in(n, &place, side)?;
    }
    let place = place.realized()?;
    let (base, mut taps) = (place.unary(if offsets.len() == 1 { "round" } else { "floor" })?, Vec::new());
    for offset in offsets {
        let pick = base.add(*offset)?;
        let distance = pick.sub(&place)?.unary("abs")?;
        let polynomial = |terms: &[f64]| {
            terms.iter().try_fold(Value::scalar(F32, 0.0), |sum, term| distance.mul(&sum)?.add(*term))
        };
        let mut weight = polynomial(match (offsets.len(), offset) {
            (1, _) => &[1.0],
            (2, _) => &[-1.0, 1.0],
            (_, 0.0 | 1.0) => &[1.25, -2.25, 0.0, 1.0],
            _ => &[-0.75, 3.75, -6.0, 3.0],
        })?;
        let inside = brought_in(n, &pick, side)?;
        if is_zeroed {
            weight = inside.equal(&pick)?.choose(&weight, &Value::scalar(F32, 0.0))?;
        }
        taps.push([inside.cast(I32)?.realized()?, weight.realized()?]);
    }
    Ok(taps)
}

fn grid_sample(n: &Call<'_>) -> Result<Value> {
    let (x, grid) = (n.x()?, n.input(1)?.cast(F32)?);
    let rank = grid.side(-1)? as usize;
    if !(1..=3).contains(&rank) || x.rank() != rank + 2 || grid.rank() != x.rank() {
        bail!(
            InvalidArgument,
            "a grid of shape {} does not go with shape {}.",
            Listed(&grid.shape),
            Listed(&x.shape)
        );
    }
    let (sides, result) = (&x.shape[2..], [&x.shape[..2], &grid.shape[1..=rank]].concat());
    let points = grid.reshape(&[grid.shape[0], 1, shape::count(&result[2..]), rank as i64])?;
    let mut corners = vec![[Value::scalar(I32, 0.0), Value::scalar(F32, 1.0)]];
    for (axis, side) in sides.iter().enumerate() {
        let (taps, mut finer) =
            (taps(n, &points.at(-1, (rank - 1 - axis) as i64)?, *side as f64)?, Vec::new());
        for [flat, share] in &corners {
            for [index, weight] in &taps {
                finer.push([index.add(&flat.mul(*side as f64)?)?, weight.mul(share)?]);
            }
        }
        corners = finer;
    }
    let (planes, mut sum) =
        (x.reshape(&[x.shape[0], x.shape[1], shape::count(sides)])?, Value::scalar(F32, 0.0));
    for [flat, weight] in &corners {
        // The pixel that stands in for one of the padding may be infinite.
        let share = planes.take_along(flat, 2)?.mul(weight)?;
        sum = weight.equal(0.0)?.choose(&sum, &share.add(&sum)?)?;
    }
    sum.reshape(&result)?.nearest(x.ty)
}

fn affine_grid(n: &Call<'_>) -> Result<Value> {
    let (theta, size) = (n.x()?, n.input(1)?.read_ints()?);
    let ([images, rank, _], sides) = (theta.sides()?, size.get(2..).unwrap_or_default());
    let column =
        |at: i64| theta.at(2, at)?.reshape(&[&[images], &vec![1; sides.len()][..], &[rank]].concat());
    let mut grid = column(rank)?;
    for (axis, side) in (1..).zip(sides) {
        let span = if n.flag("align_corners") { side.saturating_sub(1).max(1) } else { *side } as f64;
        let places = Value::places(&[*side])?.cast(F32)?.mul(2.0 / span)?;
        let places = places.add(if n.flag("align_corners") { -1.0 } else { 1.0 / span - 1.0 })?;
        grid = column(rank - axis)?.mul(&places.along(axis, &grid)?)?.add(&grid)?;
    }
    Ok(grid)
}

/// A matrix that averages `bins` parts of the stretch from `start` to `end`, and the first element that it weighs.
fn bin_weights(n: &Call<'_>, [start, end]: [f64; 2], bins: i64, side: i64) -> Result<(i64, Value)> {
    const MOST_SAMPLES: f64 = 16_777_216.0;
    let is_centred = n.opset >= 16 && n.text("coordinate_transformation_mode") != "output_half_pixel";
    let scale = n.float("spatial_scale", 1.0);
    let (start, length) = (start * scale - if is_centred { 0.5 } else { 0.0 }, (end - start) * scale);
    let step = if is_centred { length } else { length.max(1.0) } / bins as f64;
    let samples = if n.int("sampling_ratio", 0) > 0 { n.float("sampling_ratio", 0.0) } else { step.ceil() };
    if bins < 1 || side < 1 || bins as f64 * samples.max(side as f64) > MOST_SAMPLES {
        bail!(Limit, "a region needs from 1 to {} samples along a side.", MOST_SAMPLES as i64);
    }
    let (mut weights, mut used) = (vec![0.0; (bins * side) as usize], [side - 1, 0]);
    for sample in 0..bins * samples as i64 {
        let place = start + (sample as f64 + 0.5) * step / samples;
        if (-1.0..=side as f64).contains(&place) {
            let (place, row) = (place.clamp(0.0, side as f64 - 1.0), sample / samples as i64 * side);
            let (low, high, share) = (place as i64, place.ceil() as i64, place.fract());
            weights[(row + low) as usize] += (1.0 - share) / samples;
            weights[(row + high) as usize] += share / samples;
            used = [used[0].min(low), used[1].max(high)];
        }
    }
    Ok((used[0], Value::floats(&[bins, side], &weights).part(1, used[0], (used[1] - used[0]).max(0) + 1)?))
}

fn align_regions(n: &Call<'_>) -> Result<Value> {
    let (x, [_, channels, height, width]) = (n.x()?, n.x()?.sides()?);
    let (rows, columns) = (n.int("output_height", 1), n.int("output_width", 1));
    let mut regions = vec![Value::full(x.ty, &[0, channels, rows, columns], 0.0)?];
    for (corners, image) in n.input(1)?.read_numbers()?.chunks_exact(4).zip(n.input(2)?.read_ints()?) {
        let (top, down) = bin_weights(n, [corners[1], corners[3]], rows, height)?;
        let (left, across) = bin_weights(n, [corners[0], corners[2]], columns, width)?;
        let seen = x.part(0, image, 1)?.part(2, top, down.side(1)?)?.part(3, left, across.side(1)?)?;
        regions.push(down.matmul(&seen)?.matmul(&across.swap(0, 1)?)?.cast(x.ty)?);
    }
    Value::concat(&regions, 0)
}
