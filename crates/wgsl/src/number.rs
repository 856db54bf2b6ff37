//! Numbers to and from text. The standard library's float conversions would double this module's
//! size in wasm, and these need not be right in the last bit.

use super::constant::Lanes;
use super::layout::Scalar;
use sluice_base::prelude::*;

/// The value of a numeric literal.
pub(super) fn parse(text: &str) -> Option<Lanes> {
    let (radix, mut rest) = match text.as_bytes() {
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        rest => (10, rest),
    };
    let mut scalar = Scalar::AbstractInt;
    let mut mantissa = 0_i64;
    // The power of the radix by which the mantissa falls short.
    let mut shift = 0_i32;
    while let [byte, tail @ ..] = rest {
        if *byte == b'.' {
            scalar = Scalar::AbstractFloat;
        } else if let Some(digit) = char::from(*byte).to_digit(radix) {
            let longer = mantissa.checked_mul(radix.into());
            match longer.and_then(|longer| longer.checked_add(digit.into())) {
                Some(longer) => mantissa = longer,
                None => shift += 1,
            }
            shift -= i32::from(scalar == Scalar::AbstractFloat);
        } else {
            break;
        }
        rest = tail;
    }
    let mut exponent = 0;
    if let [b'e' | b'E' | b'p' | b'P', tail @ ..] = rest {
        scalar = Scalar::AbstractFloat;
        let sign;
        (sign, rest) = match tail {
            [b'-', tail @ ..] => (-1, tail),
            [b'+', tail @ ..] | tail => (1, tail),
        };
        while let [digit @ b'0'..=b'9', tail @ ..] = rest {
            exponent = (exponent * 10 + i32::from(digit - b'0')).min(1 << 26);
            rest = tail;
        }
        exponent *= sign;
    }
    scalar = match rest {
        b"" => scalar,
        b"i" => Scalar::I32,
        b"u" => Scalar::U32,
        b"f" => Scalar::F32,
        b"h" => Scalar::F16,
        _ => return None,
    };
    Some(match (scalar.is_float(), radix) {
        (false, _) => Lanes::integer(scalar, mantissa),
        (true, 16) => Lanes::float(scalar, scale(mantissa as f64, 2.0, exponent + 4 * shift)),
        (true, _) => Lanes::float(scalar, scale(mantissa as f64, 10.0, exponent + shift)),
    })
}

/// `value * base^exponent`, in steps whose factors are exact, so that short literals round once.
fn scale(mut value: f64, base: f64, exponent: i32) -> f64 {
    const EXACT_POWERS: u32 = 22;
    let mut left = exponent.unsigned_abs().min(1200);
    while left > 0 {
        let step = left.min(EXACT_POWERS);
        let factor = (0..step).fold(1.0, |factor, _| factor * base);
        value = if exponent < 0 { value / factor } else { value * factor };
        left -= step;
    }
    value
}

/// A number as JavaScript would show it, to 15 significant digits.
pub fn describe(value: f64) -> String {
    let sign = if value < 0.0 { "-" } else { "" };
    let size = value.abs();
    if size.is_nan() {
        return "NaN".into();
    } else if size.is_infinite() {
        return format!("{sign}Infinity");
    } else if size as u64 as f64 == size && size < 1e19 {
        return format!("{sign}{}", size as u64);
    }
    let mut exponent = -324;
    while scale(size, 10.0, -exponent) >= 10.0 {
        exponent += 1;
    }
    let mut digits = (scale(size, 10.0, 14 - exponent) + 0.5) as u64;
    let is_plain = (-6..15).contains(&exponent);
    let mut decimals = if is_plain { 14 - exponent } else { 14 } as u32;
    while decimals > 0 && digits.is_multiple_of(10) {
        digits /= 10;
        decimals -= 1;
    }
    let unit = 10_u64.saturating_pow(decimals);
    let (whole, fraction, width) = (digits / unit, digits % unit, decimals as usize);
    match (is_plain, decimals) {
        // Without the word, a refusal of 1.0000000000000002 would read "expected an integer, got 1".
        (true, 0) => format!("nearly {sign}{whole}"),
        (true, _) => format!("{sign}{whole}.{fraction:0width$}"),
        (false, 0) => format!("{sign}{whole}e{exponent}"),
        (false, _) => format!("{sign}{whole}.{fraction:0width$}e{exponent}"),
    }
}
