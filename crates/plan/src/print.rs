//! Elements as text, the way NumPy 2.3 and later print an array by default.

use core::fmt::Write;

use crate::DType;
use crate::shape::count;
use sluice_base::prelude::*;
use sluice_wgsl::rounding::to_f16;

/// Of an array with more elements than this, only the ends of long axes are shown.
const THRESHOLD: u32 = 1000;
const EDGE: u32 = 3;
const LINE_WIDTH: usize = 75;
/// The most digits after the point.
const PRECISION: i32 = 8;

/// The places that are shown along an axis of `shape`, unless that is all of them.
pub fn shown_places(shape: &[u32], axis: usize) -> Option<Vec<u32>> {
    let side = shape[axis];
    (count(shape) > THRESHOLD && side > 2 * EDGE).then(|| (0..EDGE).chain(side - EDGE..side).collect())
}

/// `shown` are the elements at [`shown_places`], in row-major order. bfloat16 prints as float32 does.
pub fn print(shown: &[f64], shape: &[u32], dtype: DType) -> String {
    if shown.is_empty() {
        return "[]".into();
    }
    let words = match dtype {
        DType::Bool => shown.iter().map(|flag| if *flag == 0.0 { "False" } else { " True" }.into()).collect(),
        _ if dtype.is_float() => floats(shown, dtype, shape.is_empty()),
        _ => {
            let words: Vec<_> = shown.iter().map(|number| (*number as i64).to_string()).collect();
            let width = words.iter().map(String::len).max().unwrap_or(0);
            words.iter().map(|word| format!("{word:>width$}")).collect()
        }
    };
    if shape.is_empty() {
        return words[0].trim().into();
    }
    let mut text = String::new();
    write_axis(&mut text, &mut words.iter(), shape, 0);
    text
}

fn write_axis(text: &mut String, words: &mut core::slice::Iter<'_, String>, shape: &[u32], axis: usize) {
    let elided = shown_places(shape, axis).is_some();
    let (inner, indent) = (shape.len() - 1 - axis, " ".repeat(axis + 1));
    let mut column = indent.len();
    text.push('[');
    for place in 0..if elided { 2 * EDGE + 1 } else { shape[axis] } {
        let is_gap = elided && place == EDGE;
        let word =
            if is_gap { Some("...") } else { (inner == 0).then(|| words.next().map_or("", |word| word)) };
        let width = word.map_or(0, str::len);
        if place > 0 && (inner > 0 || column + 1 + width > LINE_WIDTH - shape.len()) {
            text.truncate(text.trim_end().len());
            let _ = write!(text, "{}{indent}", "\n".repeat(inner.max(1)));
            column = indent.len();
        } else if place > 0 {
            text.push(' ');
            column += 1;
        }
        column += width;
        match word {
            Some(word) => text.push_str(word),
            None => write_axis(text, words, shape, axis + 1),
        }
    }
    text.push(']');
}

/// `digits` × 10 ^ `power`, with no zeros at the end of the digits.
#[derive(Clone, Copy)]
struct Decimal {
    digits: u64,
    power: i32,
}

/// `number` × 10 ^ `power`. A float64 has seven digits to spare over any that are printed, and Rust's own
/// formatting of floats would add more to the download than all of this file.
fn scaled(number: f64, power: i32) -> f64 {
    let scale = (0..power.abs()).fold(1.0, |scale, _| scale * 10.0);
    if power < 0 { number / scale } else { number * scale }
}

/// The power of ten of the first digit.
fn magnitude(size: f64) -> i32 {
    if size == 0.0 { 0 } else { (-45..39).rfind(|power| scaled(size, -power) >= 1.0).unwrap_or(-45) }
}

impl Decimal {
    fn new(digits: f64, mut power: i32) -> Self {
        let mut digits = digits as u64;
        while digits > 0 && digits.is_multiple_of(10) {
            (digits, power) = (digits / 10, power + 1);
        }
        Self { digits, power: if digits == 0 { 0 } else { power } }
    }

    fn rounded(size: f64, power: i32) -> Self {
        Self::new(scaled(size, -power).round_ties_even(), power)
    }

    /// The fewest digits that tell `size` from its neighbours in `dtype`, and none below `10 ^ lowest`.
    fn shortest(size: f64, dtype: DType, lowest: i32) -> Self {
        let mut powers = (lowest..=magnitude(size)).rev();
        let found = powers.find_map(|power| {
            let exact = scaled(size, -power);
            // Above a power of two the neighbour is further away, so rounding up may do where rounding does not.
            let mut candidates = [exact.round_ties_even(), exact.ceil()].into_iter();
            let digits = candidates.find(|digits| narrowed(scaled(*digits, power), dtype) == size)?;
            Some(Self::new(digits, power))
        });
        found.unwrap_or_else(|| Self::rounded(size, lowest))
    }

    fn exponent(self) -> i32 {
        self.power + self.digits.checked_ilog10().unwrap_or(0) as i32
    }

    /// The digits before and after the point, once it is divided by 10 ^ `exponent`.
    fn split(self, exponent: i32) -> (String, String) {
        let power = self.power - exponent;
        let (after, zeros) = ((-power).max(0) as usize, "0".repeat(power.max(0) as usize));
        let mut whole = format!("{:01$}{zeros}", self.digits, after + 1);
        let fraction = whole.split_off(whole.len() - after);
        (whole, fraction)
    }
}

fn narrowed(number: f64, dtype: DType) -> f64 {
    if dtype == DType::F16 { to_f16(number).to_f64() } else { f64::from(number as f32) }
}

/// Words of one width, with their points in line. A number that stands `alone` has rules of its own.
fn floats(numbers: &[f64], dtype: DType, alone: bool) -> Vec<String> {
    let sizes = numbers.iter().map(|number| number.abs()).filter(|size| size.is_finite() && *size > 0.0);
    let (least, most) =
        sizes.fold((f64::INFINITY, 0f64), |(least, most), size| (least.min(size), most.max(size)));
    let tiny = if alone { 1e-4 } else { narrowed(1e-4, dtype) };
    let huge = if dtype == DType::F16 { 1e3 } else { 1e6 };
    let scientific = most >= huge || least < tiny || narrowed(most / least, dtype) > 1000.0;

    let shortest = |size: f64| {
        let lowest = if scientific || alone { magnitude(size) - PRECISION } else { -PRECISION };
        Decimal::shortest(size, dtype, lowest)
    };
    let parts = |number: f64, decimal: Decimal| {
        let (whole, fraction) = decimal.split(if scientific { decimal.exponent() } else { 0 });
        (format!("{}{whole}", if number.is_sign_negative() { "-" } else { "" }), fraction)
    };
    let (mut before, mut after) = (0, 0);
    for &number in numbers.iter().filter(|number| number.is_finite()) {
        let (whole, fraction) = parts(number, shortest(number.abs()));
        (before, after) = (before.max(whole.len()), after.max(fraction.len()));
    }

    let word = |&number: &f64| {
        if !number.is_finite() {
            return String::from(if number.is_nan() {
                "nan"
            } else if number > 0.0 {
                "inf"
            } else {
                "-inf"
            });
        }
        let (size, mut decimal) = (number.abs(), shortest(number.abs()));
        if !scientific {
            let (whole, fraction) = parts(number, decimal);
            return format!("{whole}.{fraction:after$}{}", if alone && after == 0 { "0" } else { "" });
        }
        // All get as many digits as the longest, and those are true ones rather than zeros.
        if decimal.exponent() - decimal.power < after as i32 {
            decimal = Decimal::rounded(size, magnitude(size) - after as i32);
        }
        let (whole, fraction) = parts(number, decimal);
        let point = if alone && after == 0 { "" } else { "." };
        format!("{whole}{point}{fraction:0<after$}e{:+03}", decimal.exponent())
    };
    let words: Vec<String> = numbers.iter().map(word).collect();
    let width = words.iter().map(String::len).fold(before + 1 + after, usize::max);
    words.iter().map(|word| format!("{word:>width$}")).collect()
}
