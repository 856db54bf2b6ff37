//! Resizing. What our kernel does not take is done an axis at a time, by tables of places and weights.

use super::Call;
use crate::error::Result;
use crate::shape::{self, Listed};
use crate::types::Type::{F32, I32};
use crate::value::Value;

operators! { OPERATORS:
    "Resize" "1-4 antialias axes coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize cubic_coeff_a exclude_outside extrapolation_value keep_aspect_ratio_policy=stretch|not_larger|not_smaller mode=nearest|linear|cubic nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil"
        resize;
    "Upsample" "1-2 mode=nearest|linear|bilinear scales" resize;
}

/// The tables are made on the host.
const MOST_TAPS: i64 = 1 << 24;

/// Coordinates are float32, as in ONNX Runtime, since the nearest pixel may turn on their last bit.
#[derive(Clone, Copy)]
struct Axis {
    from: i64,
    to: i64,
    scale: f32,
    crop: [f32; 2],
}

fn is_old(n: &Call<'_>) -> bool {
    n.opset < 11 || n.operator.name == "Upsample"
}

fn transformation<'a>(n: &'a Call<'_>) -> &'a str {
    if is_old(n) { "asymmetric" } else { n.text("coordinate_transformation_mode") }
}

fn axes_of(n: &Call<'_>) -> Result<Vec<Axis>> {
    let (x, all) = (n.x()?, shape::range(0, n.x()?.rank()));
    let numbers = |input: usize| n.optional(input).map_or(Ok(Vec::new()), Value::read_numbers);
    let mut scales = numbers(if is_old(n) { 1 } else { 2 })?;
    scales.extend(n.floats("scales"));
    let (chosen, sizes) = (n.ints("axes").unwrap_or(&all), numbers(3)?);
    let crop = if transformation(n) == "tf_crop_and_resize" { numbers(1)? } else { Vec::new() };
    if chosen.len() != if sizes.is_empty() { scales.len() } else { sizes.len() } {
        bail!(InvalidArgument, "it needs a scale or a size for each of the axes {}.", Listed(chosen));
    }
    let mut axes: Vec<_> =
        x.shape.iter().map(|side| Axis { from: *side, to: *side, scale: 1.0, crop: [0.0, 1.0] }).collect();
    let (policy, mut common) = (n.text("keep_aspect_ratio_policy"), f32::NAN);
    for (axis, size) in chosen.iter().zip(&sizes) {
        let scale = *size as f32 / x.side(*axis)? as f32;
        common = if policy == "not_larger" { common.min(scale) } else { common.max(scale) };
    }
    for (at, axis) in chosen.iter().enumerate() {
        let axis = &mut axes[x.axis(*axis)?];
        let from = axis.from as f32;
        (axis.scale, axis.to) = match sizes.get(at) {
            None => (scales[at] as f32, (from * scales[at] as f32) as i64),
            Some(_) if policy.starts_with("not") => (common, (from * common).round() as i64),
            Some(size) => (*size as f32 / from, *size as i64),
        };
        if crop.len() == 2 * chosen.len() {
            axis.crop = [crop[at] as f32, crop[at + chosen.len()] as f32];
        }
        if !(0..=MOST_TAPS).contains(&axis.to) || axis.to > 0 && axis.from == 0 {
            bail!(Limit, "a side of {} cannot become {}; the most is {MOST_TAPS}.", axis.from, axis.to);
        }
    }
    Ok(axes)
}

impl Axis {
    fn is_kept(&self) -> bool {
        self.from == self.to && (self.scale == 1.0 || self.to == 0) && self.crop == [0.0, 1.0]
    }

    /// Where each element of the result lies in the original.
    fn places(&self, transformation: &str) -> Vec<f32> {
        let (from, to, scale, [start, end]) = (self.from as f32, self.to as f32, self.scale, self.crop);
        let place = |x: f32| match transformation {
            "asymmetric" => x / scale,
            "tf_half_pixel_for_nn" => (x + 0.5) / scale,
            "align_corners" | "pytorch_half_pixel" if self.to == 1 => 0.0,
            "align_corners" => x * (from - 1.0) / (to - 1.0),
            "half_pixel_symmetric" => from / 2.0 * (1.0 - to / (scale * from)) + (x + 0.5) / scale - 0.5,
            "tf_crop_and_resize" if self.to == 1 => 0.5 * (start + end) * (from - 1.0),
            "tf_crop_and_resize" => start * (from - 1.0) + x * (end - start) * (from - 1.0) / (to - 1.0),
            _ => (x + 0.5) / scale - 0.5,
        };
        (0..self.to).map(|x| place(x as f32)).collect()
    }
}

fn resize(n: &Call<'_>) -> Result<Value> {
    let (mut x, axes, transformation) = (n.x()?.clone(), axes_of(n)?, transformation(n));
    let (is_nearest, mut is_outside) = (matches!(n.text("mode"), "" | "nearest"), None);
    if let Some(resized) = by_kernel(n, &axes)? {
        return Ok(resized);
    }
    for (at, axis) in (0..).zip(&axes).filter(|(_, axis)| !axis.is_kept()) {
        let places = axis.places(transformation);
        x = if is_nearest { nearest(n, &x, at, axis, &places)? } else { mixed(n, &x, at, axis, &places)? };
        if transformation == "tf_crop_and_resize" {
            let outside =
                Value::floats(&[axis.to], &places.iter().map(|it| (*it).into()).collect::<Vec<_>>())
                    .along(at, &x)?;
            let outside = outside.less(0.0)?.or(&outside.greater(axis.from as f64 - 1.0)?)?;
            is_outside = Some(outside.or(is_outside.as_ref().unwrap_or(&outside))?);
        }
    }
    if let Some(is_outside) = is_outside {
        x = is_outside.choose(&Value::scalar(x.ty, n.float("extrapolation_value", 0.0)), &x)?;
    }
    x.nearest(n.x()?.ty)
}

/// Our kernel has PyTorch's meanings, for the last two axes.
fn by_kernel(n: &Call<'_>, axes: &[Axis]) -> Result<Option<Value>> {
    let (x, is_cubic, transformation) = (n.x()?, n.text("mode") == "cubic", transformation(n));
    let [outer @ .., down, across] = axes else { return Ok(None) };
    let fits = |axis: &Axis| match transformation {
        "align_corners" => true,
        "pytorch_half_pixel" if axis.to == 1 => axis.from == 1,
        "" | "half_pixel" | "pytorch_half_pixel" => axis.scale == axis.to as f32 / axis.from as f32,
        _ => false,
    };
    let is_plain =
        !n.flag("antialias") && !n.flag("exclude_outside") && n.float("cubic_coeff_a", -0.75) == -0.75;
    let is_smooth = is_cubic || n.text("mode") == "linear";
    if !(is_smooth
        && is_plain
        && x.ty.is_float()
        && outer.iter().all(Axis::is_kept)
        && fits(down)
        && fits(across))
    {
        return Ok(None);
    }
    let (mode, aligns) = (if is_cubic { "bicubic" } else { "bilinear" }, transformation == "align_corners");
    Value::call(
        x.ty,
        args![x, "resize", &[down.to, across.to][..], object! { mode: mode, alignCorners: aligns }],
    )
    .map(Some)
}

fn nearest(n: &Call<'_>, x: &Value, at: i64, axis: &Axis, places: &[f32]) -> Result<Value> {
    let round: fn(f32) -> f32 = match n.text("nearest_mode") {
        _ if is_old(n) && axis.scale < 1.0 => f32::ceil,
        _ if is_old(n) => f32::floor,
        "floor" => f32::floor,
        "ceil" => f32::ceil,
        "round_prefer_ceil" => |place| (place + 0.5).floor(),
        _ => |place| (place - 0.5).ceil(),
    };
    let picks: Vec<i64> = places.iter().map(|place| (round(*place) as i64).clamp(0, axis.from - 1)).collect();
    let times = axis.to / axis.from.max(1);
    if times > 0 && axis.to % axis.from == 0 && picks.iter().zip(0..).all(|(pick, at)| *pick == at / times) {
        return x.repeat(at, times);
    }
    x.take(&Value::host(I32, &[axis.to], picks), at)
}

/// The weight of an element at that distance, by Keys's kernel.
fn cubic(distance: f64, a: f64) -> f64 {
    match distance {
        ..=1.0 => ((a + 2.0) * distance - (a + 3.0)) * distance * distance + 1.0,
        ..2.0 => ((a * distance - 5.0 * a) * distance + 8.0 * a) * distance - 4.0 * a,
        _ => 0.0,
    }
}

fn mixed(n: &Call<'_>, x: &Value, at: i64, axis: &Axis, places: &[f32]) -> Result<Value> {
    let (is_cubic, a, excludes) =
        (n.text("mode") == "cubic", n.float("cubic_coeff_a", -0.75), n.flag("exclude_outside"));
    let narrowing = if n.flag("antialias") { f64::from(axis.scale).min(1.0) } else { 1.0 };
    let reach = (if is_cubic { 2.0 } else { 1.0 } / narrowing).ceil().clamp(1.0, MOST_TAPS as f64) as i64;
    if 2 * reach * axis.to > MOST_TAPS {
        bail!(Limit, "resizing a side of {} to {} needs over {MOST_TAPS} weights.", axis.from, axis.to);
    }
    let (mut picks, mut weights) = (Vec::new(), Vec::new());
    for place in places {
        let (first, place) = (weights.len(), f64::from(*place));
        for tap in 1 - reach..=reach {
            let pick = (place.floor() as i64).saturating_add(tap);
            let distance = (pick as f64 - place).abs() * narrowing;
            let weight = if is_cubic { cubic(distance, a) } else { (1.0 - distance).max(0.0) };
            weights.push(if excludes && !(0..axis.from).contains(&pick) { 0.0 } else { weight });
            picks.push(pick.clamp(0, axis.from - 1));
        }
        let sum: f64 = weights[first..].iter().sum();
        weights[first..].iter_mut().for_each(|weight| *weight /= if sum == 0.0 { 1.0 } else { sum });
    }
    let table = [axis.to, 2 * reach];
    let seen = x.take(&Value::host(I32, &table, picks), at)?;
    let weights = Value::floats(&shape::spliced(&vec![1; x.rank()], at as usize, &table), &weights);
    seen.cast(F32)?.mul(&weights)?.reduce("sum", &[at + 1], false)
}
