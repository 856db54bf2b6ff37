//! Convolutions, and the windows that they share with pooling.

use super::elementwise::activate;
use super::{Call, several};
use crate::bridge::Arg;
use crate::error::Result;
use crate::shape::{self, Listed};
use crate::types::Type;
use crate::value::Value;

operators! { OPERATORS:
    "Conv" "2-3 auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides"
        |n| convolution(n, n.x()?, n.input(1)?, n.optional(2));
    "ConvTranspose" "2-3 auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape output_padding output_shape pads strides"
        transposed;
    "CausalConvWithState" "2-4>2 activation=none|silu|swish dilation" causal;
    "com.microsoft.FusedConv" "2-4 auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides activation=Relu|Tanh|Sigmoid|LeakyRelu|HardSigmoid|HardSwish|Clip activation_params"
        fused;
}

/// How a window moves along one axis.
#[derive(Clone, Copy)]
pub struct Window {
    pub size: i64,
    pub stride: i64,
    pub dilation: i64,
    pub pads: [i64; 2],
}

/// Larger sizes, strides and pads could overflow the arithmetic on them.
const MOST_STEP: i64 = 1 << 24;

impl Window {
    /// That of an axis which a signal lacks.
    pub const POINT: Self = Self { size: 1, stride: 1, dilation: 1, pads: [0; 2] };

    pub fn reach(&self) -> i64 {
        (self.size - 1) * self.dilation + 1
    }

    /// One for each axis of `x` after the channels. Automatic padding is that of a convolution that is not transposed.
    pub fn all_of(n: &Call<'_>, x: &Value, sizes: &[i64]) -> Result<Vec<Self>> {
        let (rank, mut windows) = (sizes.len(), Vec::new());
        if rank == 0 || x.rank() != rank + 2 {
            bail!(
                InvalidArgument,
                "a window of {} does not go with shape {}.",
                Listed(sizes),
                Listed(&x.shape)
            );
        }
        for (axis, side) in x.shape[2..].iter().enumerate() {
            let given = |name, at: usize, default: i64| {
                n.ints(name).and_then(|list| list.get(at)).map_or(default, |it| *it)
            };
            let (size, stride, dilation) =
                (sizes[axis], given("strides", axis, 1), given("dilations", axis, 1));
            let mut window =
                Self { size, stride, dilation, pads: [axis, axis + rank].map(|at| given("pads", at, 0)) };
            if [size, stride, dilation, window.pads[0].saturating_add(1), window.pads[1].saturating_add(1)]
                .iter()
                .any(|it| !(1..=MOST_STEP).contains(it))
            {
                bail!(
                    InvalidArgument,
                    "a window's size, stride and dilation must be from 1, and its pads from 0, to {MOST_STEP}."
                );
            } else if n.text("auto_pad").starts_with("SAME") {
                window.pads = halves(n, (window.reach() - 1 - (side - 1).rem_euclid(stride)).max(0));
            } else if n.text("auto_pad") == "VALID" {
                window.pads = [0; 2];
            }
            windows.push(window);
        }
        Ok(windows)
    }

    /// How many fit a side. With `partly`, a last one counts if it starts before the side ends.
    pub fn count(&self, side: i64, partly: bool) -> i64 {
        let room = side + self.pads[0] + self.pads[1] - self.reach();
        if partly {
            shape::ceil_div(room, self.stride).min((side + self.pads[0] - 1).div_euclid(self.stride)) + 1
        } else {
            room.div_euclid(self.stride) + 1
        }
    }
}

fn halves(n: &Call<'_>, total: i64) -> [i64; 2] {
    let less = total.div_euclid(2);
    if n.text("auto_pad") == "SAME_UPPER" { [less, total - less] } else { [total - less, less] }
}

fn weighted_windows(n: &Call<'_>, x: &Value, weight: &Value) -> Result<Vec<Window>> {
    Window::all_of(n, x, weight.shape.get(2..).unwrap_or_default())
}

pub fn convolution(n: &Call<'_>, x: &Value, weight: &Value, bias: Option<&Value>) -> Result<Value> {
    convolve([x, weight], bias, &weighted_windows(n, x, weight)?, n.int("group", 1), None)
}

/// With `more`, which is the output padding, it is transposed. The result is of floats, also for integers.
fn convolve(
    [x, weight]: [&Value; 2],
    bias: Option<&Value>,
    windows: &[Window],
    groups: i64,
    more: Option<&[i64]>,
) -> Result<Value> {
    let ty = if x.ty.is_float() { x.ty } else { Type::F32 };
    let (down, across) = match windows {
        [across] => (across, across),
        [down, across] => (down, across),
        _ => return by_layers([x, weight], bias, windows, groups),
    };
    let (strides, dilations) = ([down.stride, across.stride], [down.dilation, across.dilation]);
    let (ends, is_signal) = ([Arg::Ints(&down.pads), Arg::Ints(&across.pads)], windows.len() == 1);
    let pair =
        |pair| if is_signal { Arg::from(<[i64]>::first(pair).map(|it| *it as f64)) } else { Arg::Ints(pair) };
    let options = [
        ("stride", pair(&strides)),
        ("dilation", pair(&dilations)),
        ("padding", if is_signal { ends[0] } else { Arg::List(&ends) }),
        ("groups", groups.into()),
        ("outputPadding", pair(more.unwrap_or_default())),
    ];
    let method = [["conv2d", "conv1d"], ["convTranspose2d", "convTranspose1d"]][usize::from(more.is_some())];
    let options = Arg::Object(&options[..4 + usize::from(more.is_some())]);
    Value::call(ty, args![x, method[usize::from(is_signal)], weight, bias, options])
}

/// A convolution of a volume is a sum of those of its layers, which join the batch.
fn by_layers(
    [x, weight]: [&Value; 2],
    bias: Option<&Value>,
    windows: &[Window],
    groups: i64,
) -> Result<Value> {
    let (window, images) = (windows[0], x.shape[0]);
    let (layers, padded) = (window.count(x.shape[2], false), x.pad_axis(2, window.pads, 0.0)?);
    let mut sum = None;
    for tap in 0..window.size {
        let seen = padded.stepped(2, tap * window.dilation, layers, window.stride)?.swap(1, 2)?;
        let batch = seen.reshape(&[&[images * layers], &seen.shape[2..]].concat())?;
        let term =
            convolve([&batch, &weight.at(2, tap)?], bias.filter(|_| tap == 0), &windows[1..], groups, None)?;
        sum = Some(term.plus(sum.as_ref())?);
    }
    sum.unwrap_or(padded).splice(0, &[images, layers])?.swap(1, 2)
}

fn transposed(n: &Call<'_>) -> Result<Value> {
    let (x, weight, groups) = (n.x()?, n.input(1)?, n.int("group", 1));
    let (mut windows, mut more) = (weighted_windows(n, x, weight)?, Vec::new());
    let (rank, wanted) = (windows.len(), n.ints("output_shape").unwrap_or_default());
    for (axis, (window, side)) in windows.iter_mut().zip(&x.shape[2..]).enumerate() {
        let extra = n.ints("output_padding").and_then(|list| list.get(axis)).map_or(0, |extra| *extra);
        let whole = ((side - 1) * window.stride + window.reach()).saturating_add(extra);
        if let Some(skipped) = wanted.len().checked_sub(rank) {
            let total = whole.saturating_sub(wanted[skipped + axis]);
            window.pads = if total < 0 { [0, total] } else { halves(n, total) };
        } else if n.text("auto_pad").starts_with("SAME") {
            window.pads = halves(n, whole.saturating_sub(side * window.stride).max(0));
        }
        // What is cut from the end, or if negative added to it.
        window.pads[1] = window.pads[1].saturating_sub(extra);
        more.push(window.pads[1].min(0).saturating_neg());
    }
    if rank <= 2 && windows.iter().zip(&more).all(|(window, more)| *more < window.stride.max(window.dilation))
    {
        windows.iter_mut().for_each(|window| window.pads[1] = window.pads[1].max(0));
        return convolve([x, weight], n.optional(2), &windows, groups, Some(&more));
    }
    // Any other is a convolution by the reversed weights, with zeros between the elements.
    let (mut spread, mut reversed, mut widths) = (x.clone(), weight.clone(), vec![[0; 2]; 2]);
    for (axis, window) in (2..).zip(&mut windows) {
        let (stride, margin) = (window.stride, window.reach() - 1);
        let gapped = spread.unsqueeze(axis + 1)?.pad_axis(axis + 1, [0, stride - 1], 0.0)?;
        spread =
            gapped.reshape(&shape::spliced(&spread.shape, axis as usize, &[spread.side(axis)? * stride]))?;
        reversed = reversed.flip(axis)?;
        widths.push([margin - window.pads[0], (margin - (stride - 1)).saturating_sub(window.pads[1])]);
        (window.stride, window.pads) = (1, [0; 2]);
    }
    let depth = shape::share(weight.shape[0], groups)?;
    let filters = reversed.splice(0, &[groups, depth])?.swap(1, 2)?;
    let filters = filters.reshape(&[&[groups * weight.shape[1], depth], &weight.shape[2..]].concat())?;
    convolve([&spread.pad(&widths, "constant", 0.0)?, &filters], n.optional(2), &windows, groups, None)
}

/// A convolution of each channel by itself, which carries the end of its signal to the next call.
fn causal(n: &Call<'_>) -> Result<Value> {
    let ([batch, channels, length], [_, _, size]) = (n.x()?.sides()?, n.input(1)?.sides()?);
    let window = Window { size, dilation: n.int("dilation", 1).clamp(0, MOST_STEP), ..Window::POINT };
    let past = n
        .optional(3)
        .cloned()
        .map_or_else(|| Value::full(n.x()?.ty, &[batch, channels, window.reach() - 1], 0.0), Ok)?;
    let whole = Value::concat(&[past, n.x()?.clone()], 2)?;
    if length == 0 {
        return several(&[n.x()?, &whole]);
    }
    let result = convolve([&whole, n.input(1)?], n.optional(2), &[window], channels, None)?;
    let result = if n.text("activation").starts_with('s') { result.unary("silu")? } else { result };
    several(&[&result, &whole.part(2, length, window.reach() - 1)?])
}

fn fused(n: &Call<'_>) -> Result<Value> {
    let sum = convolution(n, n.x()?, n.input(1)?, n.optional(2))?.plus(n.optional(3))?;
    let parameter = |at: usize| n.floats("activation_params").get(at).copied();
    match n.text("activation") {
        "" => Ok(sum),
        name => activate(&sum, name, [parameter(0), parameter(1)]),
    }
}
