//! The table of operations. Each row gives an operation to Rust, JavaScript and Python, and to the
//! reference: `npm run docs` writes the last three from it.
//!
//! Each macro here hands its rows to another, which makes of them what it needs.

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

/// The other methods of a tensor: `name(parameter: kind = default) -> result`. Each is the method of that
/// name in `src/tensor/ops`.
///
/// A kind says what each language takes (`scripts/operations/kinds.js` lists them), and one in brackets may
/// be left out. Rust has no defaults.
#[macro_export]
macro_rules! tensor_methods {
    ($consumer:ident) => {
        $consumer! {
            /// Writes `source` in place: at `start`, or else broadcast over the whole.
            assign(source: incoming, start: [places]) -> ();
            /// Writes the slices of `source` at `indices` along `axis`, in place. One out of range is skipped.
            put(indices: indices, source: incoming, axis: axis = 0) -> ();
            /// x · Φ(x) by the error function, or with `"tanh"` by the usual approximation.
            gelu(approximate: [approximation]) -> Tensor;
            /// `maximum(min)`, and then `minimum(max)`. An infinite bound is no bound.
            clamp(min: operand, max: operand) -> Tensor;
            /// Converts by value. Floats become int32 and uint32 by truncation, and saturate; NaN becomes 0.
            /// Integers wrap.
            cast(dtype: dtype) -> Tensor;
            /// The sum along `axis`, or of everything. `keepdims` leaves the reduced axes in place, with size 1.
            sum(axis: [axes], keepdims: flag = false) -> Tensor;
            /// The mean as float32, with the arguments of `sum`.
            mean(axis: [axes], keepdims: flag = false) -> Tensor;
            /// The largest element, with the arguments of `sum`. NaN wins, and an empty axis is refused.
            max(axis: [axes], keepdims: flag = false) -> Tensor;
            /// The smallest element, with the arguments of `sum`. NaN wins, and an empty axis is refused.
            min(axis: [axes], keepdims: flag = false) -> Tensor;
            /// The int32 index of the first largest element. Over several axes, it is the flat index within them.
            argmax(axis: [axes], keepdims: flag = false) -> Tensor;
            /// The int32 index of the first smallest element. Over several axes, it is the flat index within them.
            argmin(axis: [axes], keepdims: flag = false) -> Tensor;
            /// Running totals along an axis, each with its own element.
            cumsum(axis: axis_or_last) -> Tensor;
            /// The `k` largest along an axis and their places, descending, with the lowest index first among equals.
            topk(k: count, axis: axis = -1) -> (values, indices);
            /// The same elements, in row-major order, in another shape. One side may be -1.
            reshape(shape: sides) -> Tensor;
            /// Axis `i` of the result is `axes[i]` of this. Without axes, it reverses their order.
            transpose(axes: [order]) -> Tensor;
            /// Repeats it along axes of size 1, and along new ones in front.
            broadcast_to(shape: shape) -> Tensor;
            /// The slices at `indices` along `axis`. One out of range is NaN, or 0 in a dtype without it.
            take(indices: indices, axis: axis = 0) -> Tensor;
            /// From `start` towards `end` by `step`, as NumPy's `start:end:step` on each axis. Axes that are left
            /// out are whole, and negative bounds count from the end.
            slice(start: places, end: [places], step: [places]) -> Tensor;
            /// The matrix product, as NumPy's `@`: leading axes broadcast, and either side may be a vector.
            matmul(other: tensor) -> Tensor;
            /// x · weightᵀ + bias, where `weight` has shape `[out, in]`.
            linear(weight: tensor, bias: [tensor]) -> Tensor;
            /// exp(x) over its sum along an axis. Large values do not overflow.
            softmax(axis: axis = -1) -> Tensor;
            /// Gives the last axis mean 0 and variance 1, then applies `weight` and `bias`.
            layer_norm(weight: [tensor], bias: [tensor], eps: number = 1e-5) -> Tensor;
            /// Divides the last axis by its root mean square, then multiplies by `weight`.
            rms_norm(weight: [tensor], eps: number = 1e-6) -> Tensor;
            /// Rotary embedding of shape `[..., length, dim]`, by `dim / 2` inverse frequencies. It rotates halves, as
            /// Llama does.
            rope(positions: tensor, inverse_frequencies: tensor) -> Tensor;
            /// Scaled dot-product attention, with this as the query. All are `[batch, heads, length, dim]`, and `k` and
            /// `v` may have fewer heads. A query that sees no key gives zeros.
            attention(k: tensor, v: tensor, options: (AttentionOptions)) -> Tensor;
            /// PyTorch's convolution of `[n, c, h, w]` by weights `[out, c / groups, h, w]`, padded with zeros.
            conv2d(weight: tensor, bias: [tensor], options: (Conv2dOptions)) -> Tensor;
            /// The largest element in each window of `[n, c, h, w]`.
            max_pool2d(size: pair, options: (Pool2dOptions)) -> Tensor;
        }
    };
}

/// The context's functions that make tensors, written as the methods are.
#[macro_export]
macro_rules! tensor_functions {
    ($consumer:ident) => {
        $consumer! {
            /// A tensor of zeros.
            zeros(shape: shape, dtype: dtype = "float32") -> Tensor;
            /// A tensor of ones.
            ones(shape: shape, dtype: dtype = "float32") -> Tensor;
            /// A tensor with `value` in every element.
            full(shape: shape, value: element, dtype: dtype = "float32") -> Tensor;
            /// From `start` towards `stop`, which is left out; or without `stop`, from 0 up to `start`. Without a
            /// dtype it is int32 if all the numbers are whole, and float32 otherwise.
            arange(start: number, stop: [number], step: number = 1.0, dtype: [dtype]) -> Tensor;
            /// float32, uniform in [0, 1).
            rand(shape: shape, options: (RandomOptions)) -> Tensor;
            /// float32, with mean 0 and variance 1.
            randn(shape: shape, options: (RandomOptions)) -> Tensor;
            /// Joins tensors whose shapes differ only along `axis`.
            concat(tensors: tensors, axis: axis = 0) -> Tensor;
            /// `a` where the condition is not zero, and `b` elsewhere. All three broadcast.
            r#where(condition: tensor, a: operand, b: operand) -> Tensor;
        }
    };
}

/// The options that operations take last: an object in JavaScript, and keywords in Python.
#[macro_export]
macro_rules! operation_options {
    ($consumer:ident) => {
        $consumer! {
            /// The options of `attention`.
            AttentionOptions {
                /// Bool, true where a query attends. It broadcasts to `[batch, heads, queries, keys]`.
                mask: [tensor],
                /// Aligns the last query with the last key.
                causal: flag = false,
                /// Int32, read on the GPU: how many keys count, for all the batch or for each entry.
                key_length: [lengths],
                /// What the scores are multiplied by. The default is 1 / √dim.
                scale: [number],
            }
            /// The options of `conv2d`.
            Conv2dOptions {
                /// The step from one window to the next.
                stride: pair = 1,
                /// Zeros before and after each side.
                padding: pair = 0,
                /// The step from one element of a window to the next.
                dilation: pair = 1,
                /// Into how many groups the channels and the filters are split.
                groups: side = 1,
            }
            /// The options of pooling.
            Pool2dOptions {
                /// The step from one window to the next. The default is the window's size.
                stride: [pair],
                /// How far windows may reach over each edge: at most half their size.
                padding: pair = 0,
            }
            /// The options of `rand` and `randn`.
            RandomOptions {
                /// Equal seeds give equal numbers. Without one they are new each time, also in a replay.
                seed: [count],
            }
        }
    };
}
