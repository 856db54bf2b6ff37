//! Operators whose results have a size that depends on data, and which therefore read.

use super::{Call, several};
use crate::bridge::Arg;
use crate::error::Result;
use crate::shape;
use crate::types::Type::{Bool, I32, I64};
use crate::value::Value;

operators! { OPERATORS:
    "NonZero" "1" coordinates;
    "Compress" "2 axis" compress;
    "Unique" "1>4 axis sorted" unique;
    "NonMaxSuppression" "2-5 center_point_box" suppress;
}

/// The flat indices of what is not zero. Only their count is read, so a recording serves other data with that count.
fn set_places(x: &Value) -> Result<Value> {
    let mask = x.cast(Bool)?.reshape(&[-1])?;
    if let Some(flags) = mask.words() {
        return Value::ints(&(0..mask.count()).filter(|at| flags[*at as usize] != 0).collect::<Vec<_>>())
            .cast(I32);
    }
    let (count, places) =
        (mask.cast(I32)?.reduce("sum", &[], false)?.read_int()?, Value::places(&mask.shape)?);
    if count == 0 || count == mask.count() {
        return places.part(0, 0, count);
    }
    places.moved(args![Arg::Gpu, "compact", &places, &mask])?.part(0, 0, count)
}

fn coordinates(n: &Call<'_>) -> Result<Value> {
    let (shape, flat) = (&n.x()?.shape, set_places(n.x()?)?);
    let column = |numbers: &[i64]| Value::host(I32, &[numbers.len() as i64, 1], numbers.into());
    flat.with("floorDiv", &column(&shape::strides(shape)))?.with("mod", &column(shape))?.cast(I64)
}

/// The tensor and the axis that an operator works along, which without `axis` is the flattened tensor's.
fn lined_up(n: &Call<'_>) -> Result<(Value, i64)> {
    let x = if n.attribute("axis").is_some() { n.x()?.clone() } else { n.x()?.reshape(&[-1])? };
    Ok((x, n.int("axis", 0)))
}

fn compress(n: &Call<'_>) -> Result<Value> {
    let ((x, axis), mask) = (lined_up(n)?, n.input(1)?);
    x.take(&set_places(&mask.part(0, 0, mask.count().min(x.side(axis)?))?)?, axis)
}

/// From 0 up to `count`, in a stable order.
fn ordered(count: usize, compare: &dyn Fn(usize, usize) -> std::cmp::Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_unstable_by(|a, b| compare(*a, *b).then(a.cmp(b)));
    order
}

fn unique(n: &Call<'_>) -> Result<Value> {
    let (x, axis) = lined_up(n)?;
    let (count, slices) = (x.side(axis)? as usize, x.read()?);
    let mut order = shape::range(0, x.rank());
    order[..=x.axis(axis)?].rotate_right(1);
    let slices = slices.transpose(&order)?.read()?;
    let words = slices.words().unwrap_or_default();
    let slice = |at: usize| words[at * (words.len() / count)..][..words.len() / count].iter();
    // Adding zero makes −0 the same as 0.
    let float = |word: &i64| x.ty.number(*word) + 0.0;
    let compare = |a: usize, b: usize| {
        let mut orders = slice(a)
            .zip(slice(b))
            .map(|(a, b)| if x.ty.is_float() { float(a).total_cmp(&float(b)) } else { a.cmp(b) });
        orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
    };
    let sorted = ordered(count, &compare);
    let groups: Vec<&[usize]> = sorted.chunk_by(|a, b| compare(*a, *b).is_eq()).collect();
    let key = |group: usize| if n.int("sorted", 1) == 0 { groups[group][0] } else { group };
    let (mut firsts, mut inverse, mut counts) = (Vec::new(), vec![0; count], Vec::new());
    for group in ordered(groups.len(), &|a, b| key(a).cmp(&key(b))) {
        groups[group].iter().for_each(|at| inverse[*at] = firsts.len() as i64);
        firsts.push(groups[group][0] as i64);
        counts.push(groups[group].len() as i64);
    }
    let firsts = Value::ints(&firsts);
    several(&[&x.take(&firsts, axis)?, &firsts, &Value::ints(&inverse), &Value::ints(&counts)])
}

/// The intersection of two boxes over their union.
fn overlap(a: &[f64], b: &[f64], is_centred: bool) -> f32 {
    let ends = |it: &[f64], axis: usize| match [it[axis] as f32, it[axis + 2] as f32] {
        [centre, size] if is_centred => [centre - size / 2.0, centre + size / 2.0],
        [one, other] => [one.min(other), one.max(other)],
    };
    let (mut shared, mut areas) = (1.0, [1.0; 2]);
    for axis in 0..2 {
        let (a, b) = (ends(a, axis), ends(b, axis));
        shared *= (a[1].min(b[1]) - a[0].max(b[0])).max(0.0);
        areas = [areas[0] * (a[1] - a[0]), areas[1] * (b[1] - b[0])];
    }
    shared / (areas[0] + areas[1] - shared)
}

fn suppress(n: &Call<'_>) -> Result<Value> {
    let [images, classes, count] = n.input(1)?.sides()?;
    let (boxes, scores) = (n.x()?.reshape(&[images, count, 4])?.read_numbers()?, n.input(1)?.read_numbers()?);
    let number = |input, default| {
        n.optional(input).filter(|it| it.count() > 0).map_or(Ok(default), Value::read_number)
    };
    let (most, most_overlap, least_score) =
        (number(2, 0.0)?, number(3, 0.0)? as f32, number(4, f64::NEG_INFINITY)?);
    let (is_centred, mut picked) = (n.flag("center_point_box"), Vec::new());
    for (row, scores) in (0..).zip(scores.chunks(count.max(1) as usize)) {
        let corners = |at: usize| &boxes[4 * ((row / classes * count) as usize + at)..];
        let candidates: Vec<usize> = (0..scores.len()).filter(|at| scores[*at] > least_score).collect();
        let mut kept: Vec<usize> = Vec::new();
        for at in ordered(candidates.len(), &|a, b| scores[candidates[b]].total_cmp(&scores[candidates[a]])) {
            let at = candidates[at];
            if (kept.len() as f64) < most
                && !kept.iter().any(|other| overlap(corners(at), corners(*other), is_centred) > most_overlap)
            {
                kept.push(at);
                picked.extend([row / classes, row % classes, at as i64]);
            }
        }
    }
    Ok(Value::host(I64, &[picked.len() as i64 / 3, 3], picked))
}
