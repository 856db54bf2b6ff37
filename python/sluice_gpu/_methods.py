"""The table's other methods."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from . import _create, _indexing, _tensor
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

    def sum(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The sum along `axis`, or of everything. `keepdims` leaves the reduced axes in place, with size
        1.
        """
        return self._op("sum", axis, keepdims)

    def mean(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The mean as float32, with the arguments of `sum`."""
        return self._op("mean", axis, keepdims)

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

    def matmul(self, other: Data) -> Tensor:
        """The matrix product, as NumPy's `@`: leading axes broadcast, and either side may be a vector."""
        return self._op("matmul", _create.as_tensor(other))

    def put(self, indices: Data, source: Data, axis: int = 0) -> None:
        """Writes the slices of `source` at `indices` along `axis`, in place. One out of range is skipped."""
        call(self._id, "put", _indexing.along(self, indices, axis), self._incoming(source), axis)

    def topk(self, k: int, axis: int = -1) -> TopK:
        """The `k` largest along an axis and their places, descending, with the lowest index first among
        equals.
        """
        return self._pair("topk", k, axis)

    def take(self, indices: Data, axis: int = 0) -> Tensor:
        """The slices at `indices` along `axis`. One out of range is NaN, or 0 in a dtype without it."""
        return self._op("take", _indexing.along(self, indices, axis), axis)

    def gelu(self, approximate: Literal["tanh"] | None = None) -> Tensor:
        """x · Φ(x) by the error function, or with `'tanh'` by the usual approximation."""
        return self._op("gelu", approximate)

    def linear(self, weight: Data, bias: Data = None) -> Tensor:
        """x · weightᵀ + bias, where `weight` has shape `[out, in]`."""
        return self._op(
            "linear",
            _create.as_tensor(weight),
            None if bias is None else _create.as_tensor(bias),
        )

    def softmax(self, axis: int = -1) -> Tensor:
        """exp(x) over its sum along an axis. Large values do not overflow."""
        return self._op("softmax", axis)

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

    def conv2d(
        self,
        weight: Data,
        bias: Data = None,
        *,
        stride: Pair = 1,
        padding: Pair = 0,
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

    def max_pool2d(self, size: Pair, *, stride: Pair | None = None, padding: Pair = 0) -> Tensor:
        """The largest element in each window of `[n, c, h, w]`."""
        options = {"stride": stride, "padding": padding}
        return self._op("maxPool2d", size, options)

    def rope(self, positions: Data, inverse_frequencies: Data) -> Tensor:
        """Rotary embedding of shape `[..., length, dim]`, by `dim / 2` inverse frequencies. It rotates
        halves, as Llama does.
        """
        return self._op("rope", _create.as_tensor(positions), _create.as_tensor(inverse_frequencies))

    def attention(
        self,
        k: Data,
        v: Data,
        *,
        mask: Data = None,
        causal: bool = False,
        key_length: Data = None,
        scale: float | None = None,
    ) -> Tensor:
        """Scaled dot-product attention, with this as the query. All are `[batch, heads, length, dim]`, and
        `k` and `v` may have fewer heads. A query that sees no key gives zeros.
        """
        options = {
            "mask": None if mask is None else _create.as_tensor(mask),
            "causal": causal,
            "keyLength": None if key_length is None else _lengths(key_length),
            "scale": scale,
        }
        return self._op("attention", _create.as_tensor(k), _create.as_tensor(v), options)

    # End of the table.


def _lengths(data: Data) -> Tensor:
    return data if isinstance(data, _tensor.Tensor) else _create.tensor(data, "int32")


def _gathered(numbers: tuple[Any, ...]) -> object:
    return _create.sides(numbers[0]) if len(numbers) == 1 else numbers
