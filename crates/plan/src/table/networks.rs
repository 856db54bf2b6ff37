//! Rows for the layers of networks.

#[doc(hidden)]
#[macro_export]
macro_rules! network_rows {
    ($($earlier:tt)*) => { $crate::attention_rows! { $($earlier)*
        methods {
            /// x · Φ(x) by the error function, or with `"tanh"` by the usual approximation.
            gelu(approximate: [approximation]) -> Tensor;
            /// x where it is not negative, and `slope` · x elsewhere.
            leaky_relu(slope: number = 0.01) -> Tensor;
            /// x where it is positive, and `alpha` · (exp(x) − 1) elsewhere.
            elu(alpha: number = 1.0) -> Tensor;
            /// x · weightᵀ + bias, where `weight` has shape `[out, in]`.
            linear(weight: weight, bias: [tensor]) -> Tensor;
            /// exp(x) over its sum along an axis. Large values do not overflow.
            softmax(axis: axis = -1) -> Tensor;
            /// The logarithm of `softmax`, which stays finite where that is too small for a float.
            log_softmax(axis: axis = -1) -> Tensor;
            /// Gives the last axis mean 0 and variance 1, then applies `weight` and `bias`.
            layer_norm(weight: [tensor], bias: [tensor], eps: number = 1e-5) -> Tensor;
            /// Divides the last axis by its root mean square, then multiplies by `weight`.
            rms_norm(weight: [tensor], eps: number = 1e-6) -> Tensor;
            /// Gives each of `groups` sets of channels of `[n, c, ...]` mean 0 and variance 1, then applies a `weight`
            /// and a `bias` for each channel.
            group_norm(groups: side, weight: [tensor], bias: [tensor], eps: number = 1e-5) -> Tensor;
            /// Normalises each channel of `[n, c, ...]` by a known `mean` and `variance`, then applies `weight` and `bias`.
            batch_norm(mean: tensor, variance: tensor, weight: [tensor], bias: [tensor], eps: number = 1e-5) -> Tensor;
            /// PyTorch's convolution of `[n, c, length]` by weights `[out, c / groups, size]`, padded with zeros.
            conv1d(weight: tensor, bias: [tensor], options: (Conv1dOptions)) -> Tensor;
            /// PyTorch's convolution of `[n, c, h, w]` by weights `[out, c / groups, h, w]`, padded with zeros.
            conv2d(weight: tensor, bias: [tensor], options: (Conv2dOptions)) -> Tensor;
            /// The transpose of `conv1d`, with weights `[c, out / groups, size]`.
            conv_transpose1d(weight: tensor, bias: [tensor], options: (ConvTranspose1dOptions)) -> Tensor;
            /// The transpose of `conv2d`, with weights `[c, out / groups, h, w]`. Each pixel adds a window to the result.
            conv_transpose2d(weight: tensor, bias: [tensor], options: (ConvTranspose2dOptions)) -> Tensor;
            /// The largest element in each window of `[n, c, h, w]`.
            max_pool2d(size: pair, options: (MaxPool2dOptions)) -> Tensor;
            /// The mean of each window of `[n, c, h, w]`, as float32.
            avg_pool2d(size: pair, options: (AvgPool2dOptions)) -> Tensor;
            /// Scales the last two axes to `size`, as PyTorch's `interpolate` does.
            resize(size: pair, options: (ResizeOptions)) -> Tensor;
            /// The same elements, through which no gradient passes.
            detach() -> Tensor;
            /// The mean loss of these logits, whose last axis has the classes. `labels` has an integer for each row, of
            /// which −100 leaves the row out and any other that is no class gives NaN; or a probability for each logit.
            cross_entropy(labels: tensor) -> Tensor;
            /// Makes each element 0 with the chance `rate`, and divides the others by 1 − `rate`.
            dropout(rate: number, options: (RandomOptions)) -> Tensor;
        }
        functions {}
        options {
            /// The options of `conv1d`.
            Conv1dOptions {
                /// The step from one window to the next.
                stride: side = 1,
                /// Zeros at both ends, or `[before, after]`. With `"same"`, the length is only divided by the stride.
                padding: signal_padding = 0,
                /// The step from one element of a window to the next.
                dilation: side = 1,
                /// Into how many groups the channels and the filters are split.
                groups: side = 1,
            }
            /// The options of `conv2d`.
            Conv2dOptions {
                /// The step from one window to the next.
                stride: pair = 1,
                /// Zeros before and after each side. With `"same"`, the sides are only divided by the stride.
                padding: padding = 0,
                /// The step from one element of a window to the next.
                dilation: pair = 1,
                /// Into how many groups the channels and the filters are split.
                groups: side = 1,
            }
            /// The options of `convTranspose1d`.
            ConvTranspose1dOptions {
                /// The step from one window of the result to the next.
                stride: side = 1,
                /// What is cut from the result's ends. With `"same"`, the length is only multiplied by the stride.
                padding: signal_padding = 0,
                /// How much longer the result is at its end: less than the stride or the dilation.
                output_padding: side = 0,
                /// The step from one element of a window to the next.
                dilation: side = 1,
                /// Into how many groups the channels and the filters are split.
                groups: side = 1,
            }
            /// The options of `convTranspose2d`.
            ConvTranspose2dOptions {
                /// The step from one window of the result to the next.
                stride: pair = 1,
                /// What is cut from the result's edges. With `"same"`, the sides are only multiplied by the stride.
                padding: padding = 0,
                /// More rows at the bottom and columns at the right: fewer than the stride or the dilation.
                output_padding: pair = 0,
                /// The step from one element of a window to the next.
                dilation: pair = 1,
                /// Into how many groups the channels and the filters are split.
                groups: side = 1,
            }
            /// The options of `maxPool2d`.
            MaxPool2dOptions {
                /// The step from one window to the next. The default is the window's size.
                stride: [pair],
                /// How far windows may reach over each edge: on average, at most half their size.
                padding: padding = 0,
                /// Keeps a last window that only partly fits.
                ceil_mode: flag = false,
                /// The step from one element of a window to the next.
                dilation: pair = 1,
            }
            /// The options of `avgPool2d`.
            AvgPool2dOptions {
                /// The step from one window to the next. The default is the window's size.
                stride: [pair],
                /// How far windows may reach over each edge: on average, at most half their size.
                padding: padding = 0,
                /// Keeps a last window that only partly fits.
                ceil_mode: flag = false,
                /// The padding counts in the mean, as zeros.
                count_include_pad: flag = true,
            }
            /// The options of `resize`.
            ResizeOptions {
                /// Only the nearest pixel keeps the dtype. The other modes give float32.
                mode: resize_mode = "nearest",
                /// Averages over all the pixels that a smaller image merges, as Pillow does.
                antialias: flag = false,
                /// Lines up the centres of the corner pixels, and not their outer edges.
                align_corners: flag = false,
            }
        }
    }};
}
