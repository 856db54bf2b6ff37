//! The rows of the element-wise operations.

/// Element-wise operations: `Variant name(operand) typing [WGSL on floats, on integers if other]`.
///
/// The operands are `$A` and `$B`, of the type `$T`. Functions are in `shader/math.wgsl`. `long` marks
/// code of which a kernel should not hold many copies.
#[macro_export]
macro_rules! elementwise_operations {
    ($consumer:ident) => {
        $consumer! {
            /// The sum, element by element. Like every operation on two operands, it broadcasts.
            Add add(other) (Keeps) ["$A + $B"];
            /// This minus `other`.
            Sub sub(other) (NotBool("bool tensors cannot be subtracted. cast() them first.")) ["$A - $B"];
            /// The product, element by element.
            Mul mul(other) (Keeps) ["$A * $B"];
            /// This divided by `other`. It gives float32, also of integers.
            Div div(other) (Floats) ["$A / $B"];
            /// This to the power `other`. Integers stay integers.
            Pow pow(other) (Counts) ["power($A, $B)", "$T(whole_power(u32($A), u32($B), $B < 0))"] long;
            /// The larger of each pair. NaN wins, as in NumPy.
            Maximum maximum(other) (Keeps) ["maximum($A, $B)", "max($A, $B)"];
            /// The smaller of each pair. NaN wins, as in NumPy.
            Minimum minimum(other) (Keeps) ["minimum($A, $B)", "min($A, $B)"];
            /// Bool: true where this equals `other`. NaN equals nothing.
            Equal equal(other) (Compares(Exact)) ["u32(ordered($A, $B) & ($A == $B))", "u32($A == $B)"];
            /// Bool: true where this is less than `other`.
            Less less(other) (Compares(Up)) ["u32(ordered($A, $B) & ($A < $B))", "u32($A < $B)"];
            /// Bool: true where this is greater than `other`.
            Greater greater(other) (Compares(Down)) ["u32(ordered($A, $B) & ($A > $B))", "u32($A > $B)"];
            /// −x. It is refused for bool.
            Neg neg() (NotBool("a bool tensor cannot be negated. Use equal(0), or cast() it first.")) ["-$A", "0 - $A"];
            /// The absolute value.
            Abs abs() (Keeps) ["abs($A)"];
            /// e to the power x.
            Exp exp() (Floats) ["exponential($A)"];
            /// The natural logarithm: −Infinity at 0, and NaN below.
            Log log() (Floats) ["logarithm($A)"];
            /// The square root, and NaN below 0.
            Sqrt sqrt() (Floats) ["root($A)"];
            /// 1 / √x.
            Rsqrt rsqrt() (Floats) ["inverse_root($A)"];
            /// The sine, of radians.
            Sin sin() (Floats) ["sine($A, 0)"] long;
            /// The cosine, of radians.
            Cos cos() (Floats) ["sine($A, 1)"] long;
            /// The hyperbolic tangent.
            Tanh tanh() (Floats) ["hyperbolic_tangent($A)"];
            /// The Gauss error function.
            Erf erf() (Floats) ["erf($A)"];
            /// Rounds down. Floats stay floats.
            Floor floor() (Keeps) ["floor($A)", "$A"];
            /// Rounds up. Floats stay floats.
            Ceil ceil() (Keeps) ["ceil($A)", "$A"];
            /// max(x, 0). NaN stays NaN.
            Relu relu() (Keeps) ["maximum($A, 0)", "max($A, 0)"];
            /// 1 / (1 + exp(−x)).
            Sigmoid sigmoid() (Floats) ["sigmoid($A)"];
            /// x · sigmoid(x), also called swish.
            Silu silu() (Floats) ["$A * sigmoid($A)"];
        }
    };
}
