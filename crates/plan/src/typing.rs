//! The types in which an element-wise operation works and answers, given its tensors and numbers.

use super::DType::{self, Bool, F32, I32};
#[allow(unused_imports, reason = "with std, f64 has these methods itself")]
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

/// What an operation does to its operands' common type. Half types always become float32.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    /// Integers stay integers.
    Keeps,
    /// As `Keeps`, but bool is refused with this message.
    NotBool(&'static str),
    /// As `Keeps`, but bool becomes int32.
    Counts,
    /// Everything becomes float32.
    Floats,
    /// It gives bool.
    Compares(Rounding),
    /// It gives bool, of one operand.
    Tests,
    /// Everything becomes bool.
    Logic,
    /// As `Keeps`, but floats are refused.
    Bits,
    /// As `Counts`, but floats are refused.
    Shifts,
}

/// Which whole number an integer can be compared with, in place of a fraction, for the same answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Up,
    Down,
    /// None: no integer equals a fraction.
    Exact,
}

/// An operand, as far as types go. A number takes its type from what it meets.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Term {
    Tensor(DType),
    Number(f64),
}

impl Term {
    fn beside(self, other: Self) -> DType {
        match (self, other) {
            (Self::Tensor(dtype), _) => dtype,
            (Self::Number(number), Self::Tensor(Bool)) if number.fract() == 0.0 => I32,
            (Self::Number(number), Self::Tensor(dtype)) if dtype.is_float() || number.fract() == 0.0 => dtype,
            _ => F32,
        }
    }

    /// The type that holds both.
    pub fn common(self, other: Self) -> Result<DType> {
        self.beside(other).common(other.beside(self))
    }
}

impl Typing {
    /// The type that the operands are cast to, and that of the result. An operation of one operand gives it
    /// twice. A number may be replaced by one that the type holds, and that gives the same answers.
    pub fn types(self, first: DType, second: &mut Term) -> Result<[DType; 2]> {
        if self == Self::Logic {
            return Ok([Bool; 2]);
        } else if let (Self::Compares(rounding), Term::Number(number)) = (self, &mut *second)
            && !first.is_float()
            && number.trunc() != *number
        {
            *number = match rounding {
                Rounding::Up => number.ceil(),
                Rounding::Down => number.floor(),
                Rounding::Exact => f64::NAN,
            };
        }
        let common = Term::Tensor(first).common(*second)?.widened();
        Ok(match (self, second) {
            (Self::Floats, _) => [F32; 2],
            (Self::Bits | Self::Shifts, _) if common == F32 => {
                bail!(InvalidArgument, "operations on bits take integers and bool, not floats. cast() first.")
            }
            (Self::Counts | Self::Shifts, _) if common == Bool => [I32; 2],
            (Self::NotBool(refusal), _) if common == Bool => bail!(InvalidArgument, "{refusal}"),
            // A number beyond an integer type compares as an infinity does.
            (Self::Compares(_), Term::Number(number)) if !common.is_float() && !common.holds(*number) => {
                *number *= f64::INFINITY;
                [F32, Bool]
            }
            (Self::Compares(_) | Self::Tests, _) => [common, Bool],
            _ => [common; 2],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DType::{F16, U8};
    use crate::op::Op;

    fn with_number(op: Op, dtype: DType, number: f64) -> ([DType; 2], Term) {
        let mut term = Term::Number(number);
        (op.typing().types(dtype, &mut term).unwrap(), term)
    }

    #[test]
    fn a_whole_number_takes_the_tensors_type_and_a_fraction_makes_floats() {
        assert_eq!(with_number(Op::Add, U8, 3.0).0, [U8; 2]);
        assert_eq!(with_number(Op::Add, U8, 0.5).0, [F32; 2]);
        assert_eq!(with_number(Op::Add, Bool, 1.0).0, [I32; 2]);
        assert_eq!(with_number(Op::Add, F16, 1.0).0, [F32; 2]);
    }

    #[test]
    fn integers_are_compared_as_integers_with_any_number() {
        assert_eq!(with_number(Op::Less, I32, 2.5), ([I32, Bool], Term::Number(3.0)));
        assert_eq!(with_number(Op::Greater, I32, 2.5), ([I32, Bool], Term::Number(2.0)));
        assert_eq!(with_number(Op::Less, U8, 300.0), ([F32, Bool], Term::Number(f64::INFINITY)));
    }

    #[test]
    fn bool_is_refused_or_widened_where_its_row_says_so() {
        let types = |op: Op| op.typing().types(Bool, &mut Term::Tensor(Bool));
        assert_eq!((types(Op::Add), types(Op::Pow)), (Ok([Bool; 2]), Ok([I32; 2])));
        assert!(types(Op::Neg).unwrap_err().message().contains("negated"));
    }
}
