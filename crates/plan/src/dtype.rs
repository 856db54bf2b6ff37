//! Element types, and which one an operation on two of them gives.

use core::fmt;

use sluice_error::{Result, bail};
use sluice_wgsl::rounding::{to_bf16, to_f16};

/// The type of a tensor's elements. Those under four bytes are stored packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// float32.
    F32,
    /// float16.
    F16,
    /// bfloat16.
    BF16,
    /// int32.
    I32,
    /// uint32.
    U32,
    /// uint8.
    U8,
    /// bool, a byte each.
    Bool,
    /// int8.
    I8,
}

use DType::{BF16, Bool, F16, F32, I8, I32, U8, U32};

impl DType {
    /// Its name in JavaScript and Python.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The size of one element.
    pub fn bytes(self) -> u32 {
        match self {
            F32 | I32 | U32 => 4,
            F16 | BF16 => 2,
            U8 | Bool | I8 => 1,
        }
    }
}

/// For sluice-gpu alone, which exports the type.
#[doc(hidden)]
impl DType {
    pub const ALL: [Self; 8] = [F32, F16, BF16, I32, U32, U8, Bool, I8];
    const NAMES: [&str; 8] = ["float32", "float16", "bfloat16", "int32", "uint32", "uint8", "bool", "int8"];

    pub fn named(name: &str) -> Result<Self> {
        match Self::NAMES.iter().position(|known| *known == name) {
            Some(index) => Ok(Self::ALL[index]),
            None => {
                bail!(InvalidArgument, "there is no dtype \"{name}\". There are: {}.", Self::NAMES.join(", "))
            }
        }
    }

    /// The WGSL type in which a kernel holds an element.
    pub(crate) fn register(self) -> &'static str {
        match self {
            F32 | F16 | BF16 => "f32",
            I32 | I8 => "i32",
            U32 | U8 | Bool => "u32",
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, F32 | F16 | BF16)
    }

    /// The type that arithmetic on it gives.
    pub fn widened(self) -> Self {
        if self.is_float() { F32 } else { self }
    }

    /// The type of its sums.
    pub fn summed(self) -> Self {
        if matches!(self, Bool | U8 | I8) { I32 } else { self.widened() }
    }

    /// The type that holds both.
    pub fn common(self, other: Self) -> Result<Self> {
        Ok(match (self, other) {
            _ if self == other => self,
            _ if self.is_float() || other.is_float() => F32,
            (signed @ (I32 | I8), U32) | (U32, signed @ (I32 | I8)) => {
                bail!(InvalidArgument, "{signed} and uint32 have no common dtype. cast() one of them.")
            }
            (Bool, wider) | (wider, Bool) => wider,
            (U32, _) | (_, U32) => U32,
            _ => I32,
        })
    }

    /// Whether `value` is one of its values, or for a float type rounds to a finite one if finite.
    pub fn holds(self, value: f64) -> bool {
        match self {
            F32 | F16 | BF16 => !value.is_finite() || f32::from_bits(self.register_bits(value)).is_finite(),
            I32 => f64::from(value as i32) == value,
            U32 => f64::from(value as u32) == value,
            U8 => f64::from(value as u8) == value,
            I8 => f64::from(value as i8) == value,
            Bool => value == 0.0 || value == 1.0,
        }
    }

    /// `value` as a kernel holds it: floats as `f32`, after rounding to this type.
    pub fn register_bits(self, value: f64) -> u32 {
        match self {
            F32 => (value as f32).to_bits(),
            F16 => to_f16(value).to_f32().to_bits(),
            BF16 => to_bf16(value).to_f32().to_bits(),
            I32 | I8 => value as i32 as u32,
            U32 | U8 | Bool => value as u32,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_common_type_is_the_same_both_ways_and_never_makes_a_float_of_integers() {
        for a in DType::ALL {
            for b in DType::ALL {
                assert_eq!(a.common(b).ok(), b.common(a).ok());
                assert!(a.common(b).ok().is_none_or(|c| c.is_float() == (a.is_float() || b.is_float())));
            }
        }
        assert_eq!((Bool.common(U8), U8.common(I32), F16.common(BF16)), (Ok(U8), Ok(I32), Ok(F32)));
        assert!(U32.common(I32).is_err() && U32.common(I8).is_err());
        assert_eq!((I8.common(U8), Bool.common(I8)), (Ok(I32), Ok(I8)));
    }

    #[test]
    fn a_type_holds_only_its_own_values() {
        assert!(F16.holds(65504.0) && F16.holds(f64::NAN) && !F16.holds(65520.0) && !F32.holds(1e39));
        assert!(I32.holds(-2147483648.0) && !I32.holds(2147483648.0) && !I32.holds(0.5) && !U8.holds(-1.0));
    }
}
