//! The steps of a program: the table's element-wise operations, and those that only Sluice asks for.

use super::DType;
use super::typing::Rounding::{Down, Exact, Up};
use super::typing::Typing::{self, Bits, Compares, Counts, Floats, Keeps, Logic, NotBool, Shifts, Tests};

struct Rule {
    typing: Typing,
    /// On floats, and on integers if that differs.
    wgsl: &'static [&'static str],
    long: bool,
}

macro_rules! define_ops {
    ($($(#[$doc:meta])* $op:ident $name:ident($($other:ident)?) ($typing:expr) [$($wgsl:literal),*] $slopes:tt $($long:ident)?;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Op { $($op,)* }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op,)*];
        }

        const RULES: &[Rule] =
            &[$(Rule { typing: $typing, wgsl: &[$($wgsl),*], long: !stringify!($($long)?).is_empty() },)*];
    };
}

/// Hands `$consumer` the `$public` rows, and those that only Sluice asks for.
#[doc(hidden)]
#[macro_export]
macro_rules! with_internal_ops {
    ($consumer:ident $($public:tt)*) => {
        $consumer! {
            $($public)*
            Gelu gelu() (Floats) ["gelu($A)"] {G * A.gelu_slope()};
            GeluTanh gelu() (Floats) ["gelu_tanh($A)"] {G * A.gelu_tanh_slope()};
            LeakyRelu leaky_relu(other) (Floats) ["select($A * $B, $A, $A >= 0)"]
                {A.greater(0.0).pick(G, G * B)};
            Elu elu(other) (Floats) ["select(exponential_less_one($A) * $B, $A, $A > 0)"]
                {A.greater(0.0).pick(G, G * (Y + B))};
            FiniteOrZero finite_or_zero() (Floats) ["select(0, $A, is_finite($A))"] {};
            // These differ from others only in their gradients, at a bound and at 0, where they follow PyTorch.
            AtLeast clamp(other) (Keeps) ["maximum($A, $B)", "max($A, $B)"]
                {A.less(B).pick(0.0, G), A.less(B).pick(G, 0.0)};
            AtMost clamp(other) (Keeps) ["minimum($A, $B)", "min($A, $B)"]
                {B.less(A).pick(0.0, G), B.less(A).pick(G, 0.0)};
            Length norm() (Floats) ["root($A)"] {Y.pick(G, 0.0) / Y.pick(Y + Y, 1.0)};
            // The callers of the rest name their types.
            Input input() (Keeps) [] {};
            Scalar scalar() (Keeps) [] {};
            Cast cast() (Keeps) [] {G};
            Where select() (Keeps) ["select($C, $B, $A != 0)"] {NONE, A.pick(G, 0.0), A.pick(0.0, G)};
            // A difference as a float, rounded once. The third operand is a zero that the compiler cannot know, so that
            // fast math does not join this to a later subtraction. Its callers' results do not depend on `B`.
            Offset offset() (Keeps) [
                "bitcast<f32>(bitcast<u32>($A - $B) | bitcast<u32>($C))",
                "select(-f32(u32($B - $A)), f32(u32($A - $B)), $A >= $B)"
            ] {G};
            // Keys sort as their values do, or the other way round, with one zero, and NaN on top.
            Key key() (Keeps) ["float_key($A)", "u32($A) ^ $SIGN"] {};
            ReverseKey key() (Keeps) ["float_key(from_bits(bitcast<u32>($A) ^ 0x80000000))", "~u32($A) ^ $SIGN"] {};
            Random random() (Keeps) ["random($A, $B, $C)"] {};
        }
    };
}

macro_rules! all_ops {
    ($($public:tt)*) => { with_internal_ops! { define_ops $($public)* } };
}

crate::elementwise_operations!(all_ops);

impl Op {
    /// Whether its code is long, so that a kernel should not hold many copies of it.
    pub fn is_long(self) -> bool {
        RULES[self as usize].long
    }

    pub fn typing(self) -> Typing {
        RULES[self as usize].typing
    }

    /// Its WGSL, where the first operand has the type `operand` and the result has `result`.
    pub fn wgsl(self, operand: DType, result: DType) -> &'static str {
        if (self, operand) == (Self::BitwiseNot, DType::Bool) {
            return Self::LogicalNot.wgsl(operand, result);
        } else if self != Self::Cast {
            let forms = RULES[self as usize].wgsl;
            return if operand.is_float() { forms.first() } else { forms.last() }.unwrap_or(&"");
        }
        match (operand.is_float(), result) {
            (_, DType::F32) => "f32($A)",
            (_, DType::F16) => "from_f16(to_f16(f32($A)))",
            (_, DType::BF16) => "from_bf16(to_bf16(f32($A)))",
            (true, DType::I32 | DType::I8) => "to_i32($A)",
            (true, DType::U32) => "to_u32($A)",
            (true, DType::U8) => "u32(to_i32($A))",
            (true, DType::Bool) => "bitcast<u32>($A) << 1",
            (false, DType::I32 | DType::I8) => "i32($A)",
            (false, _) => "u32($A)",
        }
    }
}
