//! Rows that go by order, by indices or by chance.

#[doc(hidden)]
#[macro_export]
macro_rules! order_rows {
    ($($earlier:tt)*) => { $crate::network_rows! { $($earlier)*
        methods {
            /// Writes the slices of `source` at `indices` along `axis`, in place. One out of range is skipped.
            put(indices: indices, source: incoming, axis: axis = 0) -> ();
            /// Running totals along an axis, each with its own element.
            cumsum(axis: axis_or_last) -> Tensor;
            /// The `k` largest along an axis and their places, descending, with the lowest index first among equals.
            topk(k: count, axis: axis = -1) -> (values, indices);
            /// The slices at `indices` along `axis`. One out of range is NaN, or 0 in a dtype without it.
            take(indices: indices, axis: axis = 0) -> Tensor;
        }
        functions {
            /// float32, uniform in [0, 1).
            rand(shape: shape, options: (RandomOptions)) -> Tensor;
            /// float32, with mean 0 and variance 1.
            randn(shape: shape, options: (RandomOptions)) -> Tensor;
        }
        options {
            /// The options of `rand` and `randn`.
            RandomOptions {
                /// Equal seeds give equal numbers. Without one they are new each time, also in a replay.
                seed: [count],
            }
        }
    }};
}
