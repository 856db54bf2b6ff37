//! Scalar and vector constants, with WGSL's conversions and operators.
//!
//! Overflow and division by zero give some value instead of failing: the browser reports them.

use core::cmp::Ordering;

use super::layout::Scalar;
use super::scanner::Operator;
use crate::rounding::to_f16;
#[allow(unused_imports, reason = "with std, f64 has these methods itself")]
use sluice_base::prelude::*;

/// A scalar (one lane) or a vector.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    pub scalar: Scalar,
    count: u8,
    /// An integer, or the bits of an `f64`, by `scalar`.
    bits: [i64; 4],
}

impl Lanes {
    /// An integer or a bool, wrapped to its type.
    pub fn integer(scalar: Scalar, value: i64) -> Self {
        let value = match scalar {
            Scalar::Bool => (value != 0).into(),
            Scalar::I32 => (value as i32).into(),
            Scalar::U32 => (value as u32).into(),
            _ => value,
        };
        Self { scalar, count: 1, bits: [value; 4] }
    }

    /// A float converted to any type.
    pub fn float(scalar: Scalar, value: f64) -> Self {
        let bits = match scalar {
            Scalar::AbstractFloat => value.to_bits() as i64,
            Scalar::F32 => f64::from(value as f32).to_bits() as i64,
            Scalar::F16 => to_f16(value).to_f64().to_bits() as i64,
            Scalar::Bool => (value != 0.0).into(),
            Scalar::I32 => (value as i32).into(),
            Scalar::U32 => (value as u32).into(),
            Scalar::AbstractInt => value as i64,
        };
        Self::integer(scalar, bits)
    }

    pub fn boolean(value: bool) -> Self {
        Self::integer(Scalar::Bool, value.into())
    }

    /// A vector of up to four scalars of one type.
    pub fn build(count: usize, lane: &mut dyn FnMut(usize) -> Option<Self>) -> Option<Self> {
        let mut built = lane(0)?;
        for index in 1..count {
            *built.bits.get_mut(index)? = lane(index)?.as_integer();
        }
        built.count = count as u8;
        Some(built)
    }

    pub fn count(&self) -> usize {
        self.count.into()
    }

    /// One component. A scalar gives itself for every index, as it does beside a vector.
    pub fn lane(&self, index: usize) -> Self {
        let index = if self.count == 1 { 0 } else { index % 4 };
        Self::integer(self.scalar, self.bits[index])
    }

    /// The first lane of an integer or a bool.
    pub fn as_integer(&self) -> i64 {
        self.bits[0]
    }

    /// The first lane, of any type.
    pub fn as_float(&self) -> f64 {
        if self.scalar.is_float() { f64::from_bits(self.bits[0] as u64) } else { self.bits[0] as f64 }
    }

    pub fn convert(&self, scalar: Scalar) -> Self {
        let mut converted = Self { scalar, ..*self };
        for (index, bits) in converted.bits.iter_mut().enumerate() {
            let lane = self.lane(index);
            *bits = if self.scalar.is_float() || scalar.is_float() {
                Self::float(scalar, lane.as_float()).as_integer()
            } else {
                Self::integer(scalar, lane.as_integer()).as_integer()
            };
        }
        converted
    }

    /// `!` of a bool, or `~` of an integer.
    pub fn not(&self) -> Option<Self> {
        self.apply(Operator::Xor, &Self::integer(self.scalar, -1))
    }

    pub fn negate(&self) -> Option<Self> {
        self.apply(Operator::Multiply, &Self::integer(Scalar::AbstractInt, -1))
    }

    pub fn apply(&self, operator: Operator, right: &Self) -> Option<Self> {
        let scalar = match operator {
            Operator::ShiftLeft | Operator::ShiftRight => self.scalar,
            _ => self.scalar.max(right.scalar),
        };
        let (left, right) = (self.convert(scalar), right.convert(scalar));
        Self::build(left.count().max(right.count()), &mut |index| {
            left.lane(index).apply_to_scalar(operator, &right.lane(index))
        })
    }

    /// Orders two scalars of one type.
    pub fn compare(&self, right: &Self) -> Ordering {
        if self.scalar.is_float() {
            let order = self.as_float().partial_cmp(&right.as_float());
            order.unwrap_or(Ordering::Equal)
        } else {
            self.as_integer().cmp(&right.as_integer())
        }
    }

    fn apply_to_scalar(&self, operator: Operator, right: &Self) -> Option<Self> {
        use Operator::*;
        let order = self.compare(right);
        Some(Self::boolean(match operator {
            Equal => order.is_eq(),
            NotEqual => order.is_ne(),
            Less => order.is_lt(),
            LessEqual => order.is_le(),
            Greater => order.is_gt(),
            GreaterEqual => order.is_ge(),
            _ if self.scalar.is_float() => {
                let value = float_arithmetic(operator, self.as_float(), right.as_float())?;
                return Some(Self::float(self.scalar, value));
            }
            _ => {
                let value = integer_arithmetic(operator, self.as_integer(), right.as_integer())?;
                return Some(Self::integer(self.scalar, value));
            }
        }))
    }
}

fn float_arithmetic(operator: Operator, a: f64, b: f64) -> Option<f64> {
    Some(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::Remainder => a - b * (a / b).trunc(),
        _ => return None,
    })
}

fn integer_arithmetic(operator: Operator, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        Operator::Or | Operator::OrElse => a | b,
        Operator::And | Operator::AndThen => a & b,
        Operator::Xor => a ^ b,
        Operator::ShiftLeft => a.unbounded_shl(b as u32),
        Operator::ShiftRight => a.unbounded_shr(b as u32),
        Operator::Add => a.wrapping_add(b),
        Operator::Subtract => a.wrapping_sub(b),
        Operator::Multiply => a.wrapping_mul(b),
        Operator::Divide => a.checked_div(b).unwrap_or(a),
        Operator::Remainder => a.checked_rem(b).unwrap_or(0),
        _ => return None,
    })
}
