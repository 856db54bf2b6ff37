"""The table's other methods."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from . import _create, _indexing, _packed, _tensor
from ._base import Axes, Pair, TopK
from ._data import dtype_name
from ._elementwise import ElementWise
from ._host import call

if TYPE_CHECKING:
    from ._create import Data, Shape
    from ._tensor import Tensor


class Methods(ElementWise):
    # From the table of operations, by `npm run docs`:

    def assign(self, source: Data, start: Sequence[int] | None = None) -> None:
        """Writes `source` in place: at `start`, or else broadcast over the whole."""
        call(self._id, "assign", self._incoming(source), start)

    def cast(self, dtype: object) -> Tensor:
        """Converts by value. Floats become int32 and uint32 by truncation, and saturate; NaN becomes 0.
        Integers wrap.
        """
        return self._op("cast", dtype_name(dtype))

    def clone(self) -> Tensor:
        """A new tensor with the same elements. They are copied only when one of the two is written or
        bound.
        """
        return self._op("clone")

    def max(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The largest element, with the arguments of `sum`. NaN wins, and an empty axis is refused."""
        return self._op("max", axis, keepdims)

    def min(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The smallest element, with the arguments of `sum`. NaN wins, and an empty axis is refused."""
        return self._op("min", axis, keepdims)

    def argmax(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The int32 index of the first largest element. Over several axes, it is the flat index within
        them.
        """
        return self._op("argmax", axis, keepdims)

    def argmin(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The int32 index of the first smallest element. Over several axes, it is the flat index within
        them.
        """
        return self._op("argmin", axis, keepdims)

    def prod(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The product of the elements, with the arguments and the dtype of `sum`."""
        return self._op("prod", axis, keepdims)

    def any(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """Bool: true if some element is not zero. It has the arguments of `sum`."""
        return self._op("any", axis, keepdims)

    def all(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """Bool: true if no element is zero. It has the arguments of `sum`."""
        return self._op("all", axis, keepdims)

    def log_sum_exp(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """log(sum(exp(x))), which does not overflow. It has the arguments of `sum`."""
        return self._op("logSumExp", axis, keepdims)

    def norm(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The square root of the sum of squares, with the arguments of `sum`."""
        return self._op("norm", axis, keepdims)

    def variance(self, axis: Axes = None, keepdims: bool = False, ddof: float = 0) -> Tensor:
        """The sum of the squared distances from the mean, over the number of elements less `ddof`."""
        return self._op("variance", axis, keepdims, ddof)

    def std(self, axis: Axes = None, keepdims: bool = False, ddof: float = 0) -> Tensor:
        """The square root of `variance`."""
        return self._op("std", axis, keepdims, ddof)

    def reshape(self, *shape: Shape) -> Tensor:
        """The same elements, in row-major order, in another shape. One side may be -1."""
        return self._op("reshape", _gathered(shape))

    def transpose(self, *axes: Axes) -> Tensor:
        """Axis `i` of the result is `axes[i]` of this. Without axes, it reverses their order."""
        return self._op("transpose", _gathered(axes) if axes else None)

    def broadcast_to(self, shape: Shape) -> Tensor:
        """Repeats it along axes of size 1, and along new ones in front."""
        return self._op("broadcastTo", _create.sides(shape))

    def slice(
        self,
        start: Sequence[int],
        end: Sequence[int] | None = None,
        step: Sequence[int] | None = None,
    ) -> Tensor:
        """From `start` towards `end` by `step`, as NumPy's `start:end:step` on each axis. Axes that are
        left out are whole, and negative bounds count from the end.
        """
        return self._op("slice", start, end, step)

    def flip(self, axis: Axes = None) -> Tensor:
        """Reverses `axis`, or every axis."""
        return self._op("flip", axis)

    def roll(self, shift: Axes, axis: Axes = None) -> Tensor:
        """Moves the elements on by `shift` along `axis`, or in row-major order. Those that leave at one
        end come in at the other. With several axes, there is one shift for all or one for each.
        """
        return self._op("roll", shift, axis)

    def tile(self, reps: Axes) -> Tensor:
        """Lays copies of the whole side by side: `reps` of them along the last axes, or along new ones in
        front.
        """
        return self._op("tile", reps)

    def squeeze(self, axis: Axes = None) -> Tensor:
        """Removes `axis`, which must have size 1, or else every axis of size 1."""
        return self._op("squeeze", axis)

    def unsqueeze(self, axis: Axes) -> Tensor:
        """Adds an axis of size 1, which is `axis` of the result."""
        return self._op("unsqueeze", axis)

    def flatten(self, start: int = 0, end: int = -1) -> Tensor:
        """Joins the axes from `start` to `end`, both included, into one."""
        return self._op("flatten", start, end)

    def split(self, sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
        """Cuts an axis into that many equal parts, or before each of a list of places."""
        return self._list("split", sections, axis)

    def tril(self, k: int = 0) -> Tensor:
        """Zeros above a diagonal of the last two axes: the main one, or the one `k` above that."""
        return self._op("tril", k)

    def triu(self, k: int = 0) -> Tensor:
        """Zeros below a diagonal of the last two axes: the main one, or the one `k` above that."""
        return self._op("triu", k)

    def pad(self, widths: Sequence[Sequence[int]], *, mode: str = "constant", value: float = 0) -> Tensor:
        """Adds elements at both ends: `widths` has a `[before, after]` for each axis, or one for all."""
        options = {"mode": mode, "value": value}
        return self._op("pad", widths, options)

    def matmul(self, other: Data) -> Tensor:
        """The matrix product, as NumPy's `@`: leading axes broadcast, and either side may be a vector."""
        return self._op("matmul", _create.as_tensor(other))

    def put(self, indices: Data, source: Data, axis: int = 0, *, accumulate: bool = False) -> None:
        """Writes the slices of `source` at `indices` along `axis`, in place. One out of range is skipped."""
        options = {"accumulate": accumulate}
        call(self._id, "put", _indexing.along(self, indices, axis), self._incoming(source), axis, options)

    def put_along_axis(
        self,
        indices: Data,
        source: Data,
        axis: int = -1,
        *,
        accumulate: bool = False,
    ) -> None:
        """Writes each element of `source`, in place, where `takeAlongAxis` would find it. One out of range
        is skipped.
        """
        options = {"accumulate": accumulate}
        call(
            self._id,
            "putAlongAxis",
            _indexing.along(self, indices, axis),
            self._incoming(source),
            axis,
            options,
        )

    def topk(self, k: int, axis: int = -1) -> TopK:
        """The `k` largest along an axis and their places, descending, with the lowest index first among
        equals.
        """
        return self._pair("topk", k, axis)

    def search_sorted(self, values: Data, *, right: bool = False) -> Tensor:
        """For each of `values`, the int32 count of smaller elements in this, whose last axis ascends. With
        more axes, each row is searched for the same row of `values`.
        """
        options = {"right": right}
        return self._op("searchSorted", _create.as_tensor(values), options)

    def multinomial(self, count: int, *, seed: int | None = None) -> Tensor:
        """`count` int32 indices into the last axis for each row, drawn with replacement in proportion to
        these weights. It never draws a weight of zero or less.
        """
        options = {"seed": seed}
        return self._op("multinomial", count, options)

    def take(self, indices: Data, axis: int = 0) -> Tensor:
        """The slices at `indices` along `axis`. One out of range is NaN, or 0 in a dtype without it."""
        return self._op("take", _indexing.along(self, indices, axis), axis)

    def take_along_axis(self, indices: Data, axis: int = -1) -> Tensor:
        """For each of `indices`, the element at that index along `axis`, and at the same place on the
        other axes, which broadcast. One out of range is NaN, or 0 in a dtype without it.
        """
        return self._op("takeAlongAxis", _indexing.along(self, indices, axis), axis)

    def bincount(self, length: int, weights: Data = None) -> Tensor:
        """How often each of 0 to `length - 1` occurs among these integers, as int32, or the sum of its
        `weights`. Other integers are skipped, negative ones too.
        """
        return self._op("bincount", length, None if weights is None else _create.as_tensor(weights))

    def fft(self, n: int | None = None) -> Tensor:
        """The Fourier transform of complex signals of shape `[..., length, 2]`. With `n`, they are first
        cut or padded with zeros to that length.
        """
        return self._op("fft", n)

    def ifft(self, n: int | None = None) -> Tensor:
        """The inverse of `fft`, which divides by the length."""
        return self._op("ifft", n)

    def rfft(self, n: int | None = None) -> Tensor:
        """The first `n / 2 + 1` terms of the `fft` of real signals, which lie along the last axis."""
        return self._op("rfft", n)

    def irfft(self, n: int | None = None) -> Tensor:
        """The real signals of length `n` whose `rfft` this is. Without `n`, the length is even."""
        return self._op("irfft", n)

    def stft(
        self,
        n_fft: int,
        *,
        hop_length: int | None = None,
        window: Data = None,
        center: bool = True,
    ) -> Tensor:
        """The `rfft` of overlapping frames along the last axis, with shape `[..., nFft / 2 + 1, frames,
        2]`.
        """
        options = {
            "hopLength": hop_length,
            "window": None if window is None else _create.as_tensor(window),
            "center": center,
        }
        return self._op("stft", n_fft, options)

    def gelu(self, approximate: Literal["tanh"] | None = None) -> Tensor:
        """x · Φ(x) by the error function, or with `'tanh'` by the usual approximation."""
        return self._op("gelu", approximate)

    def leaky_relu(self, slope: float = 1e-2) -> Tensor:
        """x where it is not negative, and `slope` · x elsewhere."""
        return self._op("leakyRelu", slope)

    def elu(self, alpha: float = 1) -> Tensor:
        """x where it is positive, and `alpha` · (exp(x) − 1) elsewhere."""
        return self._op("elu", alpha)

    def linear(self, weight: Data, bias: Data = None) -> Tensor:
        """x · weightᵀ + bias, where `weight` has shape `[out, in]`."""
        return self._op("linear", _packed.weight(weight), None if bias is None else _create.as_tensor(bias))

    def softmax(self, axis: int = -1) -> Tensor:
        """exp(x) over its sum along an axis. Large values do not overflow."""
        return self._op("softmax", axis)

    def log_softmax(self, axis: int = -1) -> Tensor:
        """The logarithm of `softmax`, which stays finite where that is too small for a float."""
        return self._op("logSoftmax", axis)

    def layer_norm(self, weight: Data = None, bias: Data = None, eps: float = 1e-5) -> Tensor:
        """Gives the last axis mean 0 and variance 1, then applies `weight` and `bias`."""
        return self._op(
            "layerNorm",
            None if weight is None else _create.as_tensor(weight),
            None if bias is None else _create.as_tensor(bias),
            eps,
        )

    def rms_norm(self, weight: Data = None, eps: float = 1e-6) -> Tensor:
        """Divides the last axis by its root mean square, then multiplies by `weight`."""
        return self._op("rmsNorm", None if weight is None else _create.as_tensor(weight), eps)

    def group_norm(self, groups: int, weight: Data = None, bias: Data = None, eps: float = 1e-5) -> Tensor:
        """Gives each of `groups` sets of channels of `[n, c, ...]` mean 0 and variance 1, then applies a
        `weight` and a `bias` for each channel.
        """
        return self._op(
            "groupNorm",
            groups,
            None if weight is None else _create.as_tensor(weight),
            None if bias is None else _create.as_tensor(bias),
            eps,
        )

    def batch_norm(
        self,
        mean: Data,
        variance: Data,
        weight: Data = None,
        bias: Data = None,
        eps: float = 1e-5,
    ) -> Tensor:
        """Normalises each channel of `[n, c, ...]` by a known `mean` and `variance`, then applies `weight`
        and `bias`.
        """
        return self._op(
            "batchNorm",
            _create.as_tensor(mean),
            _create.as_tensor(variance),
            None if weight is None else _create.as_tensor(weight),
            None if bias is None else _create.as_tensor(bias),
            eps,
        )

    def conv1d(
        self,
        weight: Data,
        bias: Data = None,
        *,
        stride: int = 1,
        padding: Pair | str = 0,
        dilation: int = 1,
        groups: int = 1,
    ) -> Tensor:
        """PyTorch's convolution of `[n, c, length]` by weights `[out, c / groups, size]`, padded with
        zeros.
        """
        options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        return self._op(
            "conv1d",
            _create.as_tensor(weight),
            None if bias is None else _create.as_tensor(bias),
            options,
        )

    def conv2d(
        self,
        weight: Data,
        bias: Data = None,
        *,
        stride: Pair = 1,
        padding: Pair | Sequence[Pair] | str = 0,
        dilation: Pair = 1,
        groups: int = 1,
    ) -> Tensor:
        """PyTorch's convolution of `[n, c, h, w]` by weights `[out, c / groups, h, w]`, padded with zeros."""
        options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        return self._op(
            "conv2d",
            _create.as_tensor(weight),
            None if bias is None else _create.as_tensor(bias),
            options,
        )

    def conv_transpose1d(
        self,
        weight: Data,
        bias: Data = None,
        *,
        stride: int = 1,
        padding: Pair | str = 0,
        output_padding: int = 0,
        dilation: int = 1,
        groups: int = 1,
    ) -> Tensor:
        """The transpose of `conv1d`, with weights `[c, out / groups, size]`."""
        options = {
            "stride": stride,
            "padding": padding,
            "outputPadding": output_padding,
            "dilation": dilation,
            "groups": groups,
        }
        return self._op(
            "convTranspose1d",
            _create.as_tensor(weight),
            None if bias is None else _create.as_tensor(bias),
            options,
        )

    def conv_transpose2d(
        self,
        weight: Data,
        bias: Data = None,
        *,
        stride: Pair = 1,
        padding: Pair | Sequence[Pair] | str = 0,
        output_padding: Pair = 0,
        dilation: Pair = 1,
        groups: int = 1,
    ) -> Tensor:
        """The transpose of `conv2d`, with weights `[c, out / groups, h, w]`. Each pixel adds a window to
        the result.
        """
        options = {
            "stride": stride,
            "padding": padding,
            "outputPadding": output_padding,
            "dilation": dilation,
            "groups": groups,
        }
        return self._op(
            "convTranspose2d",
            _create.as_tensor(weight),
            None if bias is None else _create.as_tensor(bias),
            options,
        )

    def max_pool2d(
        self,
        size: Pair,
        *,
        stride: Pair | None = None,
        padding: Pair | Sequence[Pair] | str = 0,
        ceil_mode: bool = False,
        dilation: Pair = 1,
    ) -> Tensor:
        """The largest element in each window of `[n, c, h, w]`."""
        options = {"stride": stride, "padding": padding, "ceilMode": ceil_mode, "dilation": dilation}
        return self._op("maxPool2d", size, options)

    def avg_pool2d(
        self,
        size: Pair,
        *,
        stride: Pair | None = None,
        padding: Pair | Sequence[Pair] | str = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> Tensor:
        """The mean of each window of `[n, c, h, w]`, as float32."""
        options = {
            "stride": stride,
            "padding": padding,
            "ceilMode": ceil_mode,
            "countIncludePad": count_include_pad,
        }
        return self._op("avgPool2d", size, options)

    def resize(
        self,
        size: Pair,
        *,
        mode: str = "nearest",
        antialias: bool = False,
        align_corners: bool = False,
    ) -> Tensor:
        """Scales the last two axes to `size`, as PyTorch's `interpolate` does."""
        options = {"mode": mode, "antialias": antialias, "alignCorners": align_corners}
        return self._op("resize", size, options)

    def detach(self) -> Tensor:
        """The same elements, through which no gradient passes."""
        return self._op("detach")

    def cross_entropy(self, labels: Data) -> Tensor:
        """The mean loss of these logits, whose last axis has the classes. `labels` has an integer for each
        row, of which −100 leaves the row out and any other that is no class gives NaN; or a probability
        for each logit.
        """
        return self._op("crossEntropy", _create.as_tensor(labels))

    def dropout(self, rate: float, *, seed: int | None = None) -> Tensor:
        """Makes each element 0 with the chance `rate`, and divides the others by 1 − `rate`."""
        options = {"seed": seed}
        return self._op("dropout", rate, options)

    def rope(self, positions: Data, inverse_frequencies: Data, *, interleaved: bool = False) -> Tensor:
        """Rotary embedding of shape `[..., length, dim]`, by `dim / 2` inverse frequencies. It rotates
        halves, as Llama does.
        """
        options = {"interleaved": interleaved}
        return self._op("rope", _create.as_tensor(positions), _create.as_tensor(inverse_frequencies), options)

    def attention(
        self,
        k: Data,
        v: Data,
        *,
        mask: Data = None,
        causal: bool = False,
        key_length: Data = None,
        scale: float | None = None,
        window: int | None = None,
        softcap: float | None = None,
    ) -> Tensor:
        """Scaled dot-product attention, with this as the query. All are `[batch, heads, length, dim]`, and
        `k` and `v` may have fewer heads. A query that sees no key gives zeros.
        """
        options = {
            "mask": None if mask is None else _create.as_tensor(mask),
            "causal": causal,
            "keyLength": None if key_length is None else _lengths(key_length),
            "scale": scale,
            "window": window,
            "softcap": softcap,
        }
        return self._op("attention", _create.as_tensor(k), _create.as_tensor(v), options)

    # End of the table.


def _lengths(data: Data) -> Tensor:
    return data if isinstance(data, _tensor.Tensor) else _create.tensor(data, "int32")


def _gathered(numbers: tuple[Any, ...]) -> object:
    return _create.sides(numbers[0]) if len(numbers) == 1 else numbers
