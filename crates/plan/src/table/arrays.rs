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
            /// The same elements, in row-major order, in another shape. One side may be -1.
            reshape(shape: sides) -> Tensor;
            /// Axis `i` of the result is `axes[i]` of this. Without axes, it reverses their order.
            transpose(axes: [order]) -> Tensor;
            /// Repeats it along axes of size 1, and along new ones in front.
            broadcast_to(shape: shape) -> Tensor;
            /// From `start` towards `end` by `step`, as NumPy's `start:end:step` on each axis. Axes that are left
            /// out are whole, and negative bounds count from the end.
            slice(start: places, end: [places], step: [places]) -> Tensor;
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
            /// Joins tensors whose shapes differ only along `axis`.
            concat(tensors: tensors, axis: axis = 0) -> Tensor;
            /// `a` where the condition is not zero, and `b` elsewhere. All three broadcast.
            r#where(condition: tensor, a: operand, b: operand) -> Tensor;
        }
        options {}
    }};
}
