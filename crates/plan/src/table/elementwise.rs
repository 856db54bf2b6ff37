//! The rows of the element-wise operations.

/// Element-wise operations: `Variant name(operand) typing [WGSL on floats, on integers if other] {gradients}`.
///
/// The operands are `$A` and `$B`, of the type `$T`. Functions are in `shader/math.wgsl`. `long` marks
/// code of which a kernel should not hold many copies.
///
/// There is a gradient for each operand `A`, `B` and `C`, given the result `Y` and its gradient `G`, in the terms
/// of `src/tensor/autograd/terms.rs`. Without any, the result is no float, or is constant between its jumps.
#[macro_export]
macro_rules! elementwise_operations {
    ($consumer:ident) => {
        $consumer! {
            /// The sum, element by element. Like every operation on two operands, it broadcasts.
            Add add(other) (Keeps) ["$A + $B"] {G, G};
            /// This minus `other`.
            Sub sub(other) (NotBool("bool tensors cannot be subtracted. cast() them first.")) ["$A - $B"]
                {G, -G};
            /// The product, element by element.
            Mul mul(other) (Keeps) ["$A * $B"] {G * B, G * A};
            /// This divided by `other`. It gives float32, also of integers.
            Div div(other) (Floats) ["$A / $B"] {G / B, -G * (A / B / B)};
            /// This divided by `other`, and rounded down. Integers stay integers, and give 0 for a divisor of 0.
            FloorDiv floor_div(other) (Counts) ["floor_divide($A, $B).x", "$T(whole_divide(u32($A), u32($B), $A < 0, $B < 0).x)"] {} long;
            /// The exact remainder of that division, with the sign of `other`. Integers give 0 for a divisor of 0.
            Mod r#mod(other) (Counts) ["floor_divide($A, $B).y", "$T(whole_divide(u32($A), u32($B), $A < 0, $B < 0).y)"]
                {G, -G * A.floor_div(B)} long;
            /// The angle from −π to π of the point whose y is this and whose x is `other`.
            Atan2 atan2(other) (Floats) ["angle($A, $B)"]
                {G * B / A.squares(B), -G * A / A.squares(B)} long;
            /// This to the power `other`. Integers stay integers.
            Pow pow(other) (Counts) ["power($A, $B)", "$T(whole_power(u32($A), u32($B), $B < 0))"]
                {B.pick(G * B * A.pow(B - 1.0), 0.0), G * Y * A.pick(A, 1.0).log()} long;
            /// The larger of each pair. NaN wins, as in NumPy.
            Maximum maximum(other) (Keeps) ["maximum($A, $B)", "max($A, $B)"]
                {G.share(A, B), G.share(B, A)};
            /// The smaller of each pair. NaN wins, as in NumPy.
            Minimum minimum(other) (Keeps) ["minimum($A, $B)", "min($A, $B)"]
                {G.share(B, A), G.share(A, B)};
            /// Bool: true where this equals `other`. NaN equals nothing.
            Equal equal(other) (Compares(Exact)) ["u32(ordered($A, $B) & ($A == $B))", "u32($A == $B)"] {};
            /// Bool: true where this does not equal `other`, and so wherever either is NaN.
            NotEqual not_equal(other) (Compares(Exact)) ["u32(!ordered($A, $B) | ($A != $B))", "u32($A != $B)"] {};
            /// Bool: true where this is less than `other`.
            Less less(other) (Compares(Up)) ["u32(ordered($A, $B) & ($A < $B))", "u32($A < $B)"] {};
            /// Bool: true where this is at most `other`.
            LessEqual less_equal(other) (Compares(Down)) ["u32(ordered($A, $B) & ($A <= $B))", "u32($A <= $B)"] {};
            /// Bool: true where this is greater than `other`.
            Greater greater(other) (Compares(Down)) ["u32(ordered($A, $B) & ($A > $B))", "u32($A > $B)"] {};
            /// Bool: true where this is at least `other`.
            GreaterEqual greater_equal(other) (Compares(Up)) ["u32(ordered($A, $B) & ($A >= $B))", "u32($A >= $B)"] {};
            /// Bool: true where neither is zero.
            LogicalAnd logical_and(other) (Logic) ["$A & $B"] {};
            /// Bool: true where either is not zero.
            LogicalOr logical_or(other) (Logic) ["$A | $B"] {};
            /// Bool: true where just one of the two is zero.
            LogicalXor logical_xor(other) (Logic) ["$A ^ $B"] {};
            /// The bits that both have. Like every operation on bits, it is refused for floats.
            BitwiseAnd bitwise_and(other) (Bits) ["$A & $B"] {};
            /// The bits that either has.
            BitwiseOr bitwise_or(other) (Bits) ["$A | $B"] {};
            /// The bits that just one of the two has.
            BitwiseXor bitwise_xor(other) (Bits) ["$A ^ $B"] {};
            /// Moves the bits up by `other` places. A count that is negative, or 32 or more, gives 0.
            ShiftLeft shift_left(other) (Shifts) ["select(0, $A << u32($B), u32($B) < 32)"] {};
            /// Moves the bits down, and keeps the sign. A count that is negative, or 32 or more, gives 0 or −1.
            ShiftRight shift_right(other) (Shifts) ["($A >> min(u32($B), 31)) >> u32(u32($B) > 31)"] {};
            /// Bool: true where it is zero.
            LogicalNot logical_not() (Logic) ["$A ^ 1"] {};
            /// Turns every bit over. Of bool it is the logical not.
            BitwiseNot bitwise_not() (Bits) ["~$A"] {};
            /// Bool: true where it is NaN.
            IsNan is_nan() (Tests) ["u32(is_nan($A))", "0u"] {};
            /// Bool: true where it is neither NaN nor infinite.
            IsFinite is_finite() (Tests) ["u32(is_finite($A))", "1u"] {};
            /// −x. It is refused for bool.
            Neg neg() (NotBool("a bool tensor cannot be negated. Use equal(0), or cast() it first.")) ["-$A", "0 - $A"]
                {-G};
            /// The absolute value.
            Abs abs() (Keeps) ["abs($A)"] {G * A.sign()};
            /// −1, 0 or 1, in its own type. NaN stays NaN.
            Sign sign() (Keeps) ["or_nan($A, sign($A))", "$T($A > 0) - $T($A < 0)"] {};
            /// x · x.
            Square square() (Keeps) ["$A * $A"] {G * (A + A)};
            /// 1 / x. It gives float32, also of integers.
            Reciprocal reciprocal() (Floats) ["1 / $A"] {-G * Y * Y};
            /// e to the power x.
            Exp exp() (Floats) ["exponential($A)"] {G * Y};
            /// exp(x) − 1, which keeps its digits near 0.
            Expm1 expm1() (Floats) ["exponential_less_one($A)"] {G * A.exp()};
            /// The natural logarithm: −Infinity at 0, and NaN below.
            Log log() (Floats) ["logarithm($A)"] {G / A};
            /// log(1 + x), which keeps its digits near 0.
            Log1p log1p() (Floats) ["logarithm_past_one($A)"] {G / (A + 1.0)};
            /// The logarithm to base 2. It is exact for powers of 2.
            Log2 log2() (Floats) ["scaled_logarithm($A, 1, 0, 1.442695)"] {G / (A * 0.6931472)};
            /// The logarithm to base 10.
            Log10 log10() (Floats) ["scaled_logarithm($A, 0.30078125, 2.4874566e-4, 0.4342945)"]
                {G / (A * 2.3025851)};
            /// The square root, and NaN below 0.
            Sqrt sqrt() (Floats) ["root($A)"] {G / (Y + Y)};
            /// 1 / √x.
            Rsqrt rsqrt() (Floats) ["inverse_root($A)"] {G * -0.5 * Y * Y * Y};
            /// The sine, of radians.
            Sin sin() (Floats) ["sine($A, 0)"] {G * A.cos()} long;
            /// The cosine, of radians.
            Cos cos() (Floats) ["sine($A, 1)"] {-G * A.sin()} long;
            /// The tangent, of radians.
            Tan tan() (Floats) ["sine($A, 0) / sine($A, 1)"] {G * (Y * Y + 1.0)} long;
            /// The inverse sine, from −π/2 to π/2, and NaN outside −1 to 1.
            Asin asin() (Floats) ["angle($A, root((1 - $A) * (1 + $A)))"]
                {G * (A.rest() * (A + 1.0)).rsqrt()} long;
            /// The inverse cosine, from 0 to π, and NaN outside −1 to 1.
            Acos acos() (Floats) ["angle(root((1 - $A) * (1 + $A)), $A)"]
                {-G * (A.rest() * (A + 1.0)).rsqrt()} long;
            /// The inverse tangent, from −π/2 to π/2.
            Atan atan() (Floats) ["angle($A, 1)"] {G / (A * A + 1.0)} long;
            /// The hyperbolic sine.
            Sinh sinh() (Floats) ["hyperbolic_sine($A)"] {G * A.cosh()};
            /// The hyperbolic cosine.
            Cosh cosh() (Floats) ["hyperbolic($A, 0.5)"] {G * A.sinh()};
            /// The hyperbolic tangent.
            Tanh tanh() (Floats) ["hyperbolic_tangent($A)"] {G * (Y * Y).rest()};
            /// The Gauss error function.
            Erf erf() (Floats) ["erf($A)"] {G * (-A * A).exp() * 1.1283792};
            /// Rounds down. Floats stay floats.
            Floor floor() (Keeps) ["floor($A)", "$A"] {};
            /// Rounds up. Floats stay floats.
            Ceil ceil() (Keeps) ["ceil($A)", "$A"] {};
            /// Rounds to the nearest whole number, and a half to the even one. Floats stay floats.
            Round round() (Keeps) ["round($A)", "$A"] {};
            /// Rounds towards zero. Floats stay floats.
            Trunc trunc() (Keeps) ["trunc($A)", "$A"] {};
            /// max(x, 0). NaN stays NaN.
            Relu relu() (Keeps) ["maximum($A, 0)", "max($A, 0)"] {Y.less_equal(0.0).pick(0.0, G)};
            /// 1 / (1 + exp(−x)).
            Sigmoid sigmoid() (Floats) ["sigmoid($A)"] {G * Y * Y.rest()};
            /// x · sigmoid(x), also called swish.
            Silu silu() (Floats) ["$A * sigmoid($A)"] {G * A.swish(A)};
            /// log(1 + exp(x)), which does not overflow.
            Softplus softplus() (Floats) ["max($A, 0) + logarithm_past_one(exponential(-abs($A)))"]
                {G * A.sigmoid()};
            /// x / 6 + 1/2, kept within 0 and 1.
            HardSigmoid hard_sigmoid() (Floats) ["hard_sigmoid($A)"] {A.abs().less(3.0).pick(G / 6.0, 0.0)};
            /// x times its hard sigmoid.
            HardSwish hard_swish() (Floats) ["$A * hard_sigmoid($A)"]
                {G * A.abs().less(3.0).pick(A / 3.0 + 0.5, A.greater(0.0))};
        }
    };
}
