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
            linear(weight: tensor, bias: [tensor]) -> Tensor;
            /// exp(x) over its sum along an axis. Large values do not overflow.
            softmax(axis: axis = -1) -> Tensor;
            /// The logarithm of `softmax`, which stays finite where that is too small for a float.
            log_softmax(axis: axis = -1) -> Tensor;
            /// Gives the last axis mean 0 and variance 1, then applies `weight` and `bias`.
            layer_norm(weight: [tensor], bias: [tensor], eps: number = 1e-5) -> Tensor;
            /// Divides the last axis by its root mean square, then multiplies by `weight`.
            rms_norm(weight: [tensor], eps: number = 1e-6) -> Tensor;
            /// PyTorch's convolution of `[n, c, h, w]` by weights `[out, c / groups, h, w]`, padded with zeros.
            conv2d(weight: tensor, bias: [tensor], options: (Conv2dOptions)) -> Tensor;
            /// The largest element in each window of `[n, c, h, w]`.
            max_pool2d(size: pair, options: (Pool2dOptions)) -> Tensor;
        }
        functions {}
        options {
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
        }
    }};
}
