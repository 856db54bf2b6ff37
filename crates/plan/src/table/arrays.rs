//! Rows that make, move, reduce and multiply arrays.

#[doc(hidden)]
#[macro_export]
macro_rules! array_rows {
    ($($earlier:tt)*) => { $crate::order_rows! { $($earlier)*
        methods {
            /// Writes `source` in place: at `start`, or else broadcast over the whole.
            assign(source: incoming, start: [places]) -> ();
            /// `maximum(min)`, and then `minimum(max)`. An infinite bound is no bound.
            clamp(min: operand, max: operand) -> Tensor;
            /// Converts by value. Floats become int32 and uint32 by truncation, and saturate; NaN becomes 0.
            /// Integers wrap.
            cast(dtype: dtype) -> Tensor;
            /// A new tensor with the same elements. They are copied only when one of the two is written or bound.
            copy() -> Tensor;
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
            /// The product of the elements, with the arguments and the dtype of `sum`.
            prod(axis: [axes], keepdims: flag = false) -> Tensor;
            /// Bool: true if some element is not zero. It has the arguments of `sum`.
            any(axis: [axes], keepdims: flag = false) -> Tensor;
            /// Bool: true if no element is zero. It has the arguments of `sum`.
            all(axis: [axes], keepdims: flag = false) -> Tensor;
            /// log(sum(exp(x))), which does not overflow. It has the arguments of `sum`.
            log_sum_exp(axis: [axes], keepdims: flag = false) -> Tensor;
            /// The square root of the sum of squares, with the arguments of `sum`.
            norm(axis: [axes], keepdims: flag = false) -> Tensor;
            /// The sum of the squared distances from the mean, over the number of elements less `ddof`.
            variance(axis: [axes], keepdims: flag = false, ddof: number = 0.0) -> Tensor;
            /// The square root of `variance`.
            std(axis: [axes], keepdims: flag = false, ddof: number = 0.0) -> Tensor;
            /// The same elements, in row-major order, in another shape. One side may be -1.
            reshape(shape: sides) -> Tensor;
            /// Axis `i` of the result is `axes[i]` of this. Without axes, it reverses their order.
            transpose(axes: [order]) -> Tensor;
            /// Repeats it along axes of size 1, and along new ones in front.
            broadcast_to(shape: shape) -> Tensor;
            /// From `start` towards `end` by `step`, as NumPy's `start:end:step` on each axis. Axes that are left
            /// out are whole, and negative bounds count from the end.
            slice(start: places, end: [places], step: [places]) -> Tensor;
            /// Reverses `axis`, or every axis.
            flip(axis: [axes]) -> Tensor;
            /// Moves the elements on by `shift` along `axis`, or in row-major order. Those that leave at one end
            /// come in at the other. With several axes, there is one shift for all or one for each.
            roll(shift: axes, axis: [axes]) -> Tensor;
            /// Lays copies of the whole side by side: `reps` of them along the last axes, or along new ones in front.
            tile(reps: axes) -> Tensor;
            /// Each element `repeats` times in a row: along `axis`, or of the flattened tensor.
            repeat(repeats: side, axis: [axis]) -> Tensor;
            /// Removes `axis`, which must have size 1, or else every axis of size 1.
            squeeze(axis: [axes]) -> Tensor;
            /// Adds an axis of size 1, which is `axis` of the result.
            unsqueeze(axis: axes) -> Tensor;
            /// Joins the axes from `start` to `end`, both included, into one.
            flatten(start: axis = 0, end: axis = -1) -> Tensor;
            /// Cuts an axis into that many equal parts, or before each of a list of places.
            split(sections: sections, axis: axis = 0) -> [Tensor];
            /// Zeros above a diagonal of the last two axes: the main one, or the one `k` above that.
            tril(k: axis = 0) -> Tensor;
            /// Zeros below a diagonal of the last two axes: the main one, or the one `k` above that.
            triu(k: axis = 0) -> Tensor;
            /// Adds elements at both ends: `widths` has a `[before, after]` for each axis, or one for all.
            pad(widths: widths, options: (PadOptions)) -> Tensor;
            /// The matrix product, as NumPy's `@`: leading axes broadcast, and either side may be a vector.
            matmul(other: tensor) -> Tensor;
        }
        functions {
            /// A tensor of zeros.
            zeros(shape: shape, dtype: dtype = "float32") -> Tensor;
            /// A tensor of ones.
            ones(shape: shape, dtype: dtype = "float32") -> Tensor;
            /// A tensor with `value` in every element.
            full(shape: shape, value: element, dtype: dtype = "float32") -> Tensor;
            /// From `start` towards `stop`, which is left out; or without `stop`, from 0 up to `start`. Without a
            /// dtype it is int32 if all the numbers are whole, and float32 otherwise.
            arange(start: number, stop: [number], step: number = 1.0, dtype: [dtype]) -> Tensor;
            /// `count` float32 numbers at even steps from `start` to `stop`. Without `endpoint`, `stop` would be
            /// the next.
            linspace(start: number, stop: number, count: side = 50, endpoint: flag = true) -> Tensor;
            /// A matrix of zeros, square by default, with ones on the diagonal that is `k` above the main one.
            eye(rows: side, columns: [side], k: axis = 0, dtype: dtype = "float32") -> Tensor;
            /// Joins tensors of one shape along a new axis.
            stack(tensors: tensors, axis: axis = 0) -> Tensor;
            /// Multiplies and sums as NumPy's `einsum` does: `"ij,jk->ik"` is the product of two matrices.
            einsum(equation: text, tensors: operands) -> Tensor;
            /// Joins tensors whose shapes differ only along `axis`.
            concat(tensors: tensors, axis: axis = 0) -> Tensor;
            /// `a` where the condition is not zero, and `b` elsewhere. All three broadcast.
            r#where(condition: tensor, a: operand, b: operand) -> Tensor;
        }
        options {
            /// The options of `pad`.
            PadOptions {
                /// What is added: `value`, a mirror image that leaves out the edge, the edge, or the other end.
                mode: pad_mode = "constant",
                /// The constant.
                value: element = 0.0,
            }
        }
    }};
}
