//! The built-in functions that sizes are computed with. Trigonometry, matrix functions and data
//! packing are left out: they are large, and have no place in a size.

use core::f64::consts::{E, LN_2};

// JavaScript's own cost the download nothing.
#[cfg(target_arch = "wasm32")]
use js_sys::Math::{log2, pow};

use super::constant::Lanes;
use super::layout::Scalar;
use super::scanner::Operator;
#[allow(unused_imports, reason = "with std, f64 has these methods itself")]
use sluice_base::prelude::*;

/// The result of a call; `None` if the function is not one of ours.
pub(super) fn call(name: &str, arguments: &[Lanes]) -> Option<Lanes> {
    let first = arguments.first()?;
    let (second, third) = (arguments.get(1), arguments.get(2));
    match name {
        "all" => return reduce(Operator::And, first),
        "any" => return reduce(Operator::Or, first),
        "dot" => return reduce(Operator::Add, &first.apply(Operator::Multiply, second?)?),
        "length" => return call("sqrt", &[call("dot", &[*first, *first])?]),
        _ => {}
    }
    // The condition of `select` has no say in the type of the result.
    let alike = if name == "select" { 2 } else { 3 };
    let scalar = arguments.iter().take(alike).map(|a| a.scalar).max()?;
    let count = arguments.iter().map(Lanes::count).max()?;
    let (second, third) = (second.unwrap_or(first), third.unwrap_or(first));
    Lanes::build(count, &mut |index| {
        let [a, b, c] = [first, second, third].map(|lanes| lanes.lane(index).convert(scalar));
        let min = |a: Lanes, b: Lanes| if b.compare(&a).is_lt() { b } else { a };
        let max = |a: Lanes, b: Lanes| if b.compare(&a).is_gt() { b } else { a };
        Some(match name {
            "select" if third.lane(index).as_integer() != 0 => b,
            "select" => a,
            "min" => min(a, b),
            "max" => max(a, b),
            "clamp" => min(max(a, b), c),
            "abs" if a.as_float() < 0.0 => a.negate()?,
            "abs" => a,
            "sign" if a.as_float() == 0.0 => a,
            "sign" => Lanes::float(scalar, 1_f64.copysign(a.as_float())),
            _ => match of_floats(name, a.as_float(), b.as_float(), c.as_float()) {
                Some(value) => Lanes::float(scalar.max(Scalar::AbstractFloat), value),
                None => Lanes::integer(scalar.concrete(), of_bits(name, a.as_integer())?),
            },
        })
    })
}

/// `bitcast` between 32-bit types.
pub(super) fn bitcast(value: &Lanes, target: Scalar) -> Option<Lanes> {
    Lanes::build(value.count(), &mut |index| {
        let lane = value.lane(index);
        let bits = match lane.scalar {
            Scalar::F16 => return None,
            Scalar::F32 | Scalar::AbstractFloat => (lane.as_float() as f32).to_bits(),
            _ => lane.as_integer() as u32,
        };
        match target {
            Scalar::F16 => None,
            Scalar::F32 => Some(Lanes::float(target, f32::from_bits(bits).into())),
            _ => Some(Lanes::integer(target, bits.into())),
        }
    })
}

fn reduce(operator: Operator, vector: &Lanes) -> Option<Lanes> {
    (1..vector.count()).try_fold(vector.lane(0), |total, index| total.apply(operator, &vector.lane(index)))
}

fn of_floats(name: &str, a: f64, b: f64, c: f64) -> Option<f64> {
    Some(match name {
        "ceil" => a.ceil(),
        "floor" => a.floor(),
        "round" => a.round_ties_even(),
        "trunc" => a.trunc(),
        "fract" => a - a.floor(),
        "saturate" => a.clamp(0.0, 1.0),
        "step" => u8::from(a <= b).into(),
        "fma" => a * b + c,
        "mix" => a * (1.0 - c) + b * c,
        "sqrt" => a.sqrt(),
        "inverseSqrt" => 1.0 / a.sqrt(),
        "pow" => pow(a, b),
        "exp" => pow(E, a),
        "exp2" => pow(2.0, a),
        "log" => log2(a) * LN_2,
        "log2" => log2(a),
        _ => return None,
    })
}

#[cfg(not(target_arch = "wasm32"))]
fn pow(base: f64, exponent: f64) -> f64 {
    base.powf(exponent)
}

#[cfg(not(target_arch = "wasm32"))]
fn log2(number: f64) -> f64 {
    number.log2()
}

/// `a` is sign-extended if its type is signed.
fn of_bits(name: &str, a: i64) -> Option<i64> {
    let word = a as u32;
    Some(match name {
        "countOneBits" => word.count_ones().into(),
        "countLeadingZeros" => word.leading_zeros().into(),
        "countTrailingZeros" => word.trailing_zeros().into(),
        "reverseBits" => word.reverse_bits().into(),
        "firstLeadingBit" => 63 - i64::from(a.max(!a).leading_zeros()),
        "firstTrailingBit" if word == 0 => -1,
        "firstTrailingBit" => word.trailing_zeros().into(),
        _ => return None,
    })
}
