//! The element-wise operations: their names, result types and WGSL.

use super::DType;

/// What an operation does to its operands' type.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    /// Integers stay integers.
    Keeps,
    /// Everything becomes float32.
    Floats,
    /// It gives bool.
    Compares,
    /// It is not public, and its caller names the types.
    Internal,
}

macro_rules! ops {
    ($($op:ident $name:literal $typing:ident $float:literal $integer:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Op { $($op,)* }

        const OPS: &[(Op, Typing)] = &[$((Op::$op, Typing::$typing),)*];
        /// For each: its name, and its WGSL on floats and on integers, of operands `$A`, `$B`, `$C`.
        const TEXTS: &str = concat!($($name, "\t", $float, "\t", $integer, "\n",)*);
    };
}

ops! {
    Add "add" Keeps "$A + $B" "$A + $B",
    Sub "sub" Keeps "$A - $B" "$A - $B",
    Mul "mul" Keeps "$A * $B" "$A * $B",
    Div "div" Floats "$A / $B" "",
    Pow "pow" Keeps "power($A, $B)" "$T(whole_power(u32($A), u32($B), $B < 0))",
    Maximum "maximum" Keeps "maximum($A, $B)" "max($A, $B)",
    Minimum "minimum" Keeps "minimum($A, $B)" "min($A, $B)",
    Equal "equal" Compares "u32(ordered($A, $B) & ($A == $B))" "u32($A == $B)",
    Less "less" Compares "u32(ordered($A, $B) & ($A < $B))" "u32($A < $B)",
    Greater "greater" Compares "u32(ordered($A, $B) & ($A > $B))" "u32($A > $B)",
    Neg "neg" Keeps "-$A" "0 - $A",
    Abs "abs" Keeps "abs($A)" "abs($A)",
    Exp "exp" Floats "exponential($A)" "",
    Log "log" Floats "logarithm($A)" "",
    Sqrt "sqrt" Floats "root($A)" "",
    Rsqrt "rsqrt" Floats "inverse_root($A)" "",
    Sin "sin" Floats "sine($A, 0)" "",
    Cos "cos" Floats "sine($A, 1)" "",
    Tanh "tanh" Floats "hyperbolic_tangent($A)" "",
    Erf "erf" Floats "erf($A)" "",
    Floor "floor" Keeps "floor($A)" "$A",
    Ceil "ceil" Keeps "ceil($A)" "$A",
    Relu "relu" Keeps "maximum($A, 0)" "max($A, 0)",
    Sigmoid "sigmoid" Floats "sigmoid($A)" "",
    Silu "silu" Floats "$A * sigmoid($A)" "",
    Gelu "gelu" Floats "gelu($A)" "",
    GeluTanh "geluTanh" Floats "gelu_tanh($A)" "",
    Input "" Internal "" "",
    Scalar "" Internal "" "",
    Cast "" Internal "" "",
    Where "" Internal "" "select($C, $B, $A != 0)",
    // Keys sort as their values do, with NaN on top and one zero.
    Key "" Internal "float_key($A)" "u32($A) ^ $SIGN",
    Random "" Internal "" "random($A, $B, $C)",
}

impl Op {
    /// The public operation at `index` of [`Self::public_names`].
    pub fn public(index: usize) -> Option<Self> {
        OPS.get(index).filter(|(_, typing)| *typing != Typing::Internal).map(|(op, _)| *op)
    }

    pub fn public_names() -> impl Iterator<Item = &'static str> {
        OPS.iter().map(|(op, _)| op.name()).filter(|name| !name.is_empty())
    }

    fn text(self, column: usize) -> &'static str {
        TEXTS.split('\n').nth(self as usize).and_then(|row| row.split('\t').nth(column)).unwrap_or("")
    }

    pub fn name(self) -> &'static str {
        self.text(0)
    }

    /// Whether its code is long, so that a kernel should not hold many copies of it.
    pub fn is_long(self) -> bool {
        matches!(self, Self::Pow | Self::Sin | Self::Cos)
    }

    pub fn is_binary(self) -> bool {
        self as u8 <= Self::Greater as u8
    }

    pub fn typing(self) -> Typing {
        OPS[self as usize].1
    }

    /// Its WGSL, where the first operand has the type `operand` and the result has `result`.
    pub fn wgsl(self, operand: DType, result: DType) -> &'static str {
        if self != Self::Cast {
            return self.text(if operand.is_float() { 1 } else { 2 });
        }
        match (operand.is_float(), result) {
            (_, DType::F32) => "f32($A)",
            (_, DType::F16) => "from_f16(to_f16(f32($A)))",
            (_, DType::BF16) => "from_bf16(to_bf16(f32($A)))",
            (true, DType::I32) => "to_i32($A)",
            (true, DType::U32) => "to_u32($A)",
            (true, DType::U8) => "u32(to_i32($A))",
            (true, DType::Bool) => "bitcast<u32>($A) << 1",
            (false, DType::I32) => "i32($A)",
            (false, _) => "u32($A)",
        }
    }
}
