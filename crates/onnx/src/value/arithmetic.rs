//! Element-wise operations, casts and reductions, by the names that `Tensor` has for them.

use super::{Value, all_on_host, pass};
use crate::bridge::Arg;
use crate::error::Result;
use crate::shape;
use crate::types::Type::{self, Bool, F32, I32};

/// A value, or a number that takes the type of what it meets.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Value(&'a Value),
    Number(f64),
}

impl<'a> From<&'a Value> for Operand<'a> {
    fn from(value: &'a Value) -> Self {
        Self::Value(value)
    }
}

impl From<f64> for Operand<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

fn floor_div(a: i64, b: i64) -> i64 {
    let quotient = a.checked_div(b).unwrap_or(0);
    quotient - i64::from(a.checked_rem(b).unwrap_or(0) != 0 && (a < 0) != (b < 0))
}

/// A divisor of 0 gives 0, as on the GPU.
fn on_ints(name: &str) -> Option<fn(i64, i64) -> i64> {
    Some(match name {
        "add" | "sum" => i64::wrapping_add,
        "sub" => i64::wrapping_sub,
        "mul" | "prod" => i64::wrapping_mul,
        "div" => |a, b| a.checked_div(b).unwrap_or(0),
        "floorDiv" => floor_div,
        "mod" => |a, b| if b == 0 { 0 } else { a.wrapping_sub(floor_div(a, b).wrapping_mul(b)) },
        "pow" => |a, b| if b < 0 && a.unsigned_abs() != 1 { 0 } else { a.wrapping_pow(b as u32) },
        "maximum" | "max" | "logicalOr" => i64::max,
        "minimum" | "min" | "logicalAnd" => i64::min,
        "bitwiseAnd" => |a, b| a & b,
        "bitwiseOr" => |a, b| a | b,
        "bitwiseXor" | "logicalXor" => |a, b| a ^ b,
        "shiftLeft" => |a, b| if (0..64).contains(&b) { a << b } else { 0 },
        "shiftRight" => |a, b| if (0..64).contains(&b) { a >> b } else { a >> 63 },
        _ => return None,
    })
}

fn on_floats(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "add" | "sum" => |a, b| a + b,
        "sub" => |a, b| a - b,
        "mul" | "prod" => |a, b| a * b,
        "div" => |a, b| a / b,
        "pow" => f64::powf,
        "maximum" | "max" => |a, b| if a > b || a.is_nan() { a } else { b },
        "minimum" | "min" => |a, b| if a < b || a.is_nan() { a } else { b },
        _ => return None,
    })
}

/// Which of less, equal, greater and unordered make a comparison true, as bits.
fn comparison(name: &str) -> Option<u8> {
    let names = ["less", "equal", "lessEqual", "greater", "notEqual", "greaterEqual"];
    names.iter().position(|known| *known == name).map(|at| [1, 2, 3, 4, 13, 6][at])
}

/// The operation on two words of `ty`, if the host has it.
fn on_words(name: &str, ty: Type) -> Option<Box<dyn Fn(i64, i64) -> i64>> {
    Some(if let Some(outcomes) = comparison(name) {
        Box::new(move |a, b| {
            let is_plain = ty.is_signed();
            let order = if is_plain { Some(a.cmp(&b)) } else { ty.number(a).partial_cmp(&ty.number(b)) };
            (outcomes >> order.map_or(3, |order| order as i8 + 1) & 1).into()
        })
    } else if ty.is_float() {
        let apply = on_floats(name)?;
        Box::new(move |a, b| ty.word_of_float(apply(ty.number(a), ty.number(b))))
    } else {
        let apply = on_ints(name)?;
        Box::new(move |a, b| ty.word_of_int(apply(a, b)))
    })
}

macro_rules! shorthands {
    ($($method:ident $name:literal)*) => {
        $(pub fn $method<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
            self.binary($name, other.into())
        })*
    };
}

impl Value {
    shorthands! {
        add "add" sub "sub" mul "mul" div "div" maximum "maximum" minimum "minimum" equal "equal"
        less "less" greater "greater" and "logicalAnd" or "logicalOr"
    }

    pub fn with<'a>(&self, name: &'static str, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(name, other.into())
    }

    /// Integers divide as in ONNX, towards zero.
    fn binary(&self, name: &'static str, other: Operand<'_>) -> Result<Self> {
        let other = &match other {
            Operand::Value(value) => value.clone(),
            Operand::Number(number) => Self::scalar(self.ty, number),
        };
        let ty = if other.ty.is_float() && !self.ty.is_float() { other.ty } else { self.ty };
        let result = if comparison(name).is_some() { Bool } else { ty };
        let shape = shape::broadcast(&self.shape, &other.shape)?;
        let number = other.known().filter(|_| other.rank() <= self.rank() && ty != Bool);
        if let (Some(number), None, false) = (number, self.words(), ty.is_float()) {
            if name == "minimum" && number >= self.bound || name == "maximum" && number <= -self.bound {
                return Ok(self.clone());
            } else if result == Bool {
                return Self::call(Bool, args![self, name, number]);
            }
        }
        if let Some(apply) = on_words(name, ty)
            && let Some(read) = all_on_host(&[self, other], shape::count(&shape))?
        {
            // An exponent keeps its own type.
            let second = if ty.is_float() { read[1].cast(Type::F64)? } else { read[1].clone() };
            let first = if ty.is_float() { read[0].cast(Type::F64)? } else { read[0].clone() };
            let pairs = first.spread(&shape).into_iter().zip(second.spread(&shape));
            let words: Vec<i64> = pairs.map(|(a, b)| apply(a, b)).collect();
            if result == Type::U64 && words.iter().any(|word| *word < 0) {
                bail!(OutOfRange, "a uint64 result passes 2^63.");
            }
            return Ok(Self::host(result, &shape, words));
        }
        let second = match number {
            Some(number) if ty == self.ty && (ty.is_float() || other.ty == ty) => Arg::Number(number),
            _ => Arg::Tensor(other),
        };
        if result.is_float() || result == Bool {
            return Self::call(result, args![self, name, second]);
        }
        let mut value = Self::call(ty, args![self, if name == "div" { "floorDiv" } else { name }, second])?;
        if name == "div" && ty.is_signed() {
            let is_low = value.less(0.0)?.and(&self.with("mod", other)?.with("notEqual", 0.0)?)?;
            value = Self::call(ty, args![&value, "add", &is_low])?;
        }
        let (a, b) = (self.bound, other.bound);
        let bound = match name {
            "sub" if !ty.is_signed() => f64::INFINITY,
            "add" | "sub" => a + b,
            "mul" => a * b,
            "pow" => a.max(1.0).powf(b),
            "shiftLeft" => a * 2f64.powf(b),
            "div" if number.is_none_or(|number| number == -1.0) => a,
            "div" | "floorDiv" | "shiftRight" => return Ok(value.within(a)),
            "mod" => return Ok(value.within(b)),
            "maximum" | "minimum" => return Ok(value.within(a.max(b))),
            _ => return Ok(value),
        };
        value.checked(bound, &|| match name {
            "shiftLeft" => self.cast(F32)?.mul(&Self::scalar(F32, 2.0).with("pow", &other.minimum(64.0)?)?),
            _ => self.cast(F32)?.with(name, &other.cast(F32)?),
        })
    }

    /// An integer result whose true size is at most `bound`. If 32 bits may not have been enough for an int64, it
    /// is held against the `estimate` in floats, from which a sum or a product that wrapped is far away.
    pub fn checked(self, bound: f64, estimate: &dyn Fn() -> Result<Self>) -> Result<Self> {
        if self.ty.is_float() || self.words().is_some() {
            return Ok(self);
        } else if bound <= self.ty.range()[1] as f64 && (self.ty.is_signed() || self.ty.bits() >= 32) {
            return Ok(self.within(bound));
        } else if self.ty.is_long() {
            pass::forbid(&estimate()?.sub(&self.cast(F32)?)?.unary("abs")?.greater(f64::from(1 << 30))?)?;
        }
        self.wrapped()
    }

    /// Brings it into its type's range, if its dtype is wider.
    fn wrapped(self) -> Result<Self> {
        if !matches!(self.ty.bits(), 2 | 4 | 16) || self.ty.is_float() {
            return Ok(self);
        }
        let [least, most] = self.ty.range();
        let shifted = Self::call(self.ty, args![&self, "sub", least])?;
        let masked = Self::call(self.ty, args![&shifted, "bitwiseAnd", most - least])?;
        Self::call(self.ty, args![&masked, "add", least])
    }

    pub fn unary(&self, name: &'static str) -> Result<Self> {
        let (ty, is_float) = (self.ty, self.ty.is_float());
        let apply: fn(f64) -> f64 = match name {
            "logicalNot" => return self.cast(Bool)?.with("logicalXor", 1.0),
            "isNaN" | "isFinite" => return Self::call(Bool, args![self, name]),
            "bitwiseNot" if ty == Type::U64 => {
                bail!(OutOfRange, "the complement of a uint64 does not fit uint32.")
            }
            "bitwiseNot" => return self.with("bitwiseXor", -1.0),
            "square" => return self.mul(self),
            "neg" if !is_float => return Self::scalar(ty, 0.0).sub(self),
            "abs" if !is_float && !ty.is_signed() => return Ok(self.clone()),
            "abs" if !is_float => return self.less(0.0)?.choose(&self.unary("neg")?, self),
            "relu" if !is_float => return self.maximum(0.0),
            "sign" if !is_float => return self.greater(0.0)?.cast(ty)?.sub(&self.less(0.0)?.cast(ty)?),
            "floor" | "ceil" | "round" if !is_float => return Ok(self.clone()),
            _ if !is_float => return self.cast(F32)?.unary(name)?.cast(ty),
            "neg" => |x| -x,
            "abs" => f64::abs,
            "floor" => f64::floor,
            "ceil" => f64::ceil,
            "round" => f64::round_ties_even,
            "sqrt" => f64::sqrt,
            "reciprocal" => f64::recip,
            _ => return Self::call(ty, args![self, name]),
        };
        let Some(words) = self.words() else { return Self::call(ty, args![self, name]) };
        Ok(Self::host(
            ty,
            &self.shape,
            words.iter().map(|word| ty.word_of_float(apply(ty.number(*word)))).collect(),
        ))
    }

    pub fn clamp(&self, least: f64, most: f64) -> Result<Self> {
        self.maximum(least)?.minimum(most)
    }

    /// `a` where this is true, and `b` elsewhere.
    pub fn choose(&self, a: &Self, b: &Self) -> Result<Self> {
        let shape = shape::broadcast(&shape::broadcast(&self.shape, &a.shape)?, &b.shape)?;
        let b = &b.cast(a.ty)?;
        let Some(read) = all_on_host(&[self, a, b], shape::count(&shape))? else {
            return Ok(Self::call(a.ty, args![Arg::Gpu, "where", self, a, b])?.within(a.bound.max(b.bound)));
        };
        let (flags, a, b) = (read[0].spread(&shape), read[1].spread(&shape), read[2].spread(&shape));
        let words = (0..flags.len()).map(|at| if flags[at] != 0 { a[at] } else { b[at] }).collect();
        Ok(Self::host(read[1].ty, &shape, words))
    }

    /// A mix of elements as their own type. An integer is the nearest that there is.
    pub fn nearest(&self, ty: Type) -> Result<Self> {
        if ty.is_float() || !self.ty.is_float() {
            return self.cast(ty);
        }
        let [least, most] = ty.range();
        self.unary("round")?.clamp(least as f64, most as f64)?.cast(ty)
    }

    pub fn cast(&self, ty: Type) -> Result<Self> {
        let from = self.ty;
        if ty == from {
            return Ok(self.clone());
        } else if from.is_float() && ty.bits() < 8 {
            // The format leaves it open, and its reference gives 0 for what is out of range.
            let (whole, [least, most]) = (self.cast(I32)?, ty.range());
            return whole.clamp(least as f64, most as f64)?.equal(&whole)?.cast(I32)?.mul(&whole)?.cast(ty);
        } else if let Some(words) = self.words() {
            return Ok(Self::host(
                ty,
                &self.shape,
                words.iter().map(|word| ty.converted(*word, from)).collect(),
            ));
        } else if from.is_float() && ty.dtype() == "float32" {
            // Every operation reads half types as they are, so weights need no wider copy.
            return Ok(self.retyped(ty, self.bound));
        }
        let [least, most] = ty.range();
        if ty.is_long() && from.is_float() {
            // No integer is right for an infinity or NaN. T5 casts the logarithm of 0, and then drops it.
            let finite = self.unary("isFinite")?.choose(self, &Self::scalar(from, 0.0))?;
            if from == Type::F64 {
                // It has only float32's digits here, which a whole number this large may have passed.
                pass::forbid(&finite.unary("abs")?.with("greaterEqual", f64::from(1 << 24))?)?;
            }
            pass::forbid(
                &finite.less(least as f64 - 0.5)?.or(&finite.with("greaterEqual", most as f64 + 1.0)?)?,
            )?;
            return Self::call(ty, args![&finite, "cast", ty.dtype()]);
        } else if ty.is_long() && self.bound > most as f64 && !from.is_signed() {
            pass::forbid(&self.greater(most as f64)?)?;
        } else if ty == Type::U64 && from.is_signed() {
            pass::forbid(&self.less(0.0)?)?;
        }

        let cast = Self::call(ty, args![self, "cast", ty.dtype()])?;
        let is_kept = !from.is_float() && (ty.is_signed() || !from.is_signed()) && self.bound <= most as f64;
        if is_kept { Ok(cast.within(self.bound)) } else { cast.wrapped() }
    }

    /// No `axes` mean all of them.
    pub fn reduce(&self, name: &'static str, axes: &[i64], keepdims: bool) -> Result<Self> {
        let (ty, rank) = (self.ty, self.rank());
        let chosen = if axes.is_empty() { vec![true; rank] } else { shape::chosen(axes, rank)? };
        let (mut order, mut axes, mut shape, mut length) = (Vec::new(), Vec::new(), Vec::new(), 1);
        for (axis, side) in self.shape.iter().enumerate() {
            if chosen[axis] { &mut axes } else { &mut order }.push(axis as i64);
            length *= if chosen[axis] { *side } else { 1 };
            if keepdims || !chosen[axis] {
                shape.push(if chosen[axis] { 1 } else { *side });
            }
        }
        if length == 0 && (name == "max" || name == "min") {
            let (sign, end) = if name == "max" { (-1.0, 0) } else { (1.0, 1) };
            let ends = if ty.is_long() { [i64::MIN, i64::MAX] } else { ty.range() };
            let word = if ty.is_float() { ty.word_of_float(sign * f64::INFINITY) } else { ends[end] };
            return Self::host(ty, &[], vec![word]).broadcast_to(&shape);
        } else if let (Some(_), Some(apply), 1..) = (self.words(), on_words(name, ty), length) {
            order.extend(&axes);
            let rows = self.transpose(&order)?;
            let rows = rows.words().unwrap_or_default().chunks(length as usize);
            let words = rows.map(|row| row[1..].iter().fold(row[0], |a, b| apply(a, *b))).collect();
            return Ok(Self::host(ty, &shape, words));
        }
        let reduced = |of: &Self, ty| Self::call(ty, args![of, name, &axes, keepdims]);
        let bound = match name {
            "argmax" | "argmin" => return Ok(reduced(self, Type::I64)?.within(length as f64)),
            "any" => return reduced(self, Bool),
            _ if ty.is_float() => return reduced(self, ty),
            "max" | "min" => return Ok(reduced(self, ty)?.within(self.bound)),
            "sum" | "prod" if ty.bits() < 32 => return reduced(self, I32)?.cast(ty),
            "sum" => self.bound * length as f64,
            "prod" => self.bound.max(1.0).powf(length as f64),
            // The sum must not wrap, since the mean fits.
            "mean" => {
                let long = self.cast(if ty.is_signed() { Type::I64 } else { Type::U64 })?;
                return long.reduce("sum", &axes, keepdims)?.div(length as f64)?.cast(ty);
            }
            _ => return reduced(self, F32)?.cast(ty),
        };
        reduced(self, ty)?.checked(bound, &|| reduced(&self.cast(F32)?, F32))
    }

    pub fn matmul(&self, other: &Self) -> Result<Self> {
        let ty = if self.ty.bits() < 32 && !self.ty.is_float() { I32 } else { self.ty };
        let product = Self::call(ty, args![self, "matmul", other])?;
        let bound = self.bound * other.bound * self.side(-1)? as f64;
        product.checked(bound, &|| self.cast(F32)?.matmul(&other.cast(F32)?))
    }

    /// Itself plus `bias`, if there is one.
    pub fn plus(self, bias: Option<&Self>) -> Result<Self> {
        bias.map_or_else(|| Ok(self.clone()), |bias| self.add(bias))
    }
}
