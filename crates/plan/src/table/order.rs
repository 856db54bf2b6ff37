//! Rows that go by order, by indices or by chance, and Fourier transforms.

#[doc(hidden)]
#[macro_export]
macro_rules! order_rows {
    ($($earlier:tt)*) => { $crate::network_rows! { $($earlier)*
        methods {
            /// Writes the slices of `source` at `indices` along `axis`, in place. One out of range is skipped.
            put(indices: indices, source: incoming, axis: axis = 0, options: (PutOptions)) -> ();
            /// Writes each element of `source`, in place, where `takeAlongAxis` would find it. One out of range is
            /// skipped.
            put_along_axis(indices: indices, source: incoming, axis: axis = -1, options: (PutOptions)) -> ();
            /// Running totals along an axis, each with its own element.
            cumsum(axis: axis_or_last, options: (CumsumOptions)) -> Tensor;
            /// The `k` largest along an axis and their places, descending, with the lowest index first among equals.
            topk(k: count, axis: axis = -1) -> (values, indices);
            /// The elements in order along an axis. Equals keep their order, and NaN comes last in both directions.
            sort(axis: axis = -1, options: (SortOptions)) -> Tensor;
            /// The int32 indices that `sort` takes its elements from.
            argsort(axis: axis = -1, options: (SortOptions)) -> Tensor;
            /// For each of `values`, the int32 count of smaller elements in this, whose last axis ascends. With more
            /// axes, each row is searched for the same row of `values`.
            search_sorted(values: tensor, options: (SearchOptions)) -> Tensor;
            /// `count` int32 indices into the last axis for each row, drawn with replacement in proportion to these
            /// weights. It never draws a weight of zero or less.
            multinomial(count: side, options: (RandomOptions)) -> Tensor;
            /// The slices at `indices` along `axis`. One out of range is NaN, or 0 in a dtype without it.
            take(indices: indices, axis: axis = 0) -> Tensor;
            /// For each of `indices`, the element at that index along `axis`, and at the same place on the other axes,
            /// which broadcast. One out of range is NaN, or 0 in a dtype without it.
            take_along_axis(indices: indices, axis: axis = -1) -> Tensor;
            /// How often each of 0 to `length - 1` occurs among these integers, as int32, or the sum of its `weights`.
            /// Other integers are skipped, negative ones too.
            bincount(length: side, weights: [tensor]) -> Tensor;
            /// The Fourier transform of complex signals of shape `[..., length, 2]`. With `n`, they are first cut or
            /// padded with zeros to that length.
            fft(n: [side]) -> Tensor;
            /// The inverse of `fft`, which divides by the length.
            ifft(n: [side]) -> Tensor;
            /// The first `n / 2 + 1` terms of the `fft` of real signals, which lie along the last axis.
            rfft(n: [side]) -> Tensor;
            /// The real signals of length `n` whose `rfft` this is. Without `n`, the length is even.
            irfft(n: [side]) -> Tensor;
            /// The `rfft` of overlapping frames along the last axis, with shape `[..., nFft / 2 + 1, frames, 2]`.
            stft(n_fft: side, options: (StftOptions)) -> Tensor;
        }
        functions {
            /// float32, uniform in [0, 1).
            rand(shape: shape, options: (RandomOptions)) -> Tensor;
            /// float32, with mean 0 and variance 1.
            randn(shape: shape, options: (RandomOptions)) -> Tensor;
            /// The slices of `values` where `mask`, which covers its first axes, is not zero, and their int32 count.
            /// Zeros follow them, so that there is a slice for each element of the mask, and nothing need be read.
            compact(values: tensor, mask: tensor) -> (values, count);
        }
        options {
            /// The options of `rand`, `randn`, `multinomial` and `dropout`.
            RandomOptions {
                /// Equal seeds give equal numbers. Without one they are new each time, also in a replay.
                seed: [count],
            }
            /// The options of `put` and `putAlongAxis`.
            PutOptions {
                /// Adds to what is there, as often as an index comes.
                accumulate: flag = false,
            }
            /// The options of `cumsum`.
            CumsumOptions {
                /// Each total leaves out its own element.
                exclusive: flag = false,
                /// Totals run from the end of the axis.
                reverse: flag = false,
            }
            /// The options of `sort` and `argsort`.
            SortOptions {
                /// The largest comes first.
                descending: flag = false,
            }
            /// The options of `searchSorted`.
            SearchOptions {
                /// Equal elements count too.
                right: flag = false,
            }
            /// The options of `stft`.
            StftOptions {
                /// The step from one frame to the next. The default is a quarter of a frame.
                hop_length: [side],
                /// What each frame is multiplied by. A shorter one lies in the middle, between zeros.
                window: [tensor],
                /// Reflects half a frame of the signal at each end, so that frames are centred on their steps.
                center: flag = true,
            }
        }
    }};
}
