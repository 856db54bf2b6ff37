"""Tensor: an array on the GPU."""

from __future__ import annotations

import json
import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Self, TypeAlias

from . import _create, _indexing, _reading
from ._data import DTypeName, dtype_name
from ._errors import SluiceError, failure
from ._host import Handle, Pending, attempt, call, describe, flatten, js, make

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._create import Data, Shape

Axes: TypeAlias = int | Sequence[int] | None
Pair: TypeAlias = int | Sequence[int]


class TopK(NamedTuple):
    values: Tensor
    indices: Tensor


class Tensor(Handle):
    """An array on the GPU, with NumPy's rules for shapes and PyTorch's for the network operations.

    Every result, a slice included, behaves as a copy taken at the call. Wherever a tensor is wanted, whatever
    `tensor()` takes will do.
    """

    # With this, NumPy's operators leave `array + tensor` to the reflected ones here.
    __array_ufunc__ = None

    def _op(self, method: str, *arguments: object) -> Tensor:
        return Tensor._own(make(self._id, method, *arguments))

    def _pair(self, method: str, *arguments: object) -> TopK:
        values: list[object] = []
        ids = json.loads(attempt(js.pair, self._id, method, flatten(arguments, values), *values))
        return TopK(*map(Tensor._own, ids))

    def _left(self, other: Data) -> Tensor:
        """The left operand of a reflected operator, with the dtype that it would have on the right."""
        left = _create.operand(other, self)
        if isinstance(left, Tensor):
            return left
        if isinstance(left, float) or "float" in self.dtype:
            return _create.full((), left)
        return _create.full((), left, "int32" if self.dtype == "bool" else self.dtype)

    def _incoming(self, value: Data) -> Tensor:
        """What is to be written here. Lists and integers skip float32, which would round the large ones."""
        exact = "int" in self.dtype and isinstance(value, list | tuple | range | int)
        return _create.tensor(value, self.dtype) if exact else _create.as_tensor(value)

    def _update(self, operation: Callable[[Data], Tensor], other: Data) -> Self:
        # The result keeps this dtype, so that of a NumPy integer does not count.
        result = operation(int(other) if isinstance(other, Integral) and hasattr(other, "dtype") else other)
        if _rank_of(result.dtype) > _rank_of(self.dtype):
            raise TypeError(f"The result is {result.dtype}, and cannot be stored in place in {self.dtype}.")
        self.assign(result)
        return self

    def _logical(self, method: str, other: Data) -> Tensor:
        other = _create.as_tensor(other)
        if self.dtype != "bool" or other.dtype != "bool":
            raise TypeError(f"The operators &, |, ^ and ~ take bool, not {self.dtype} and {other.dtype}.")
        return self._op(method, other)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(describe(self._id, "shape"))

    @cached_property
    def dtype(self) -> str:
        """float32, float16, bfloat16, int32, uint32, uint8 or bool. It equals NumPy's dtype of that name."""
        return DTypeName(describe(self._id, "dtype"))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> Tensor:
        return self._op("transpose")

    def numpy(self) -> Pending[NDArray[Any]]:
        """Its elements as they are at this call. bfloat16 arrives as float32."""
        return _reading.to_numpy(self)

    def data(self) -> Pending[array[Any]]:
        """Its elements, flat, without NumPy. Half types arrive as float32, and bool as bytes."""
        return _reading.to_array(self, lambda flat: flat)

    def tolist(self) -> Pending[Any]:
        """Its elements as nested lists, or a number for shape ()."""
        return _reading.to_lists(self, self.shape)

    def item(self) -> Pending[Any]:
        """Its only element."""
        return _reading.to_item(self)

    def realize(self) -> Self:
        """Adds to the batch now what fusion has put off."""
        call(self._id, "realize")
        return self

    def write(self, data: Data) -> None:
        """Replaces its elements, in place, with data that is flat or of its shape."""
        source = _create.tensor(data, self.dtype)
        if source.shape != self.shape and (source.ndim > 1 or source.size != self.size):
            message = f"data of shape {source.shape} cannot be written to a tensor of shape {self.shape}."
            raise failure("invalid-argument", message)
        self.assign(source.reshape(self.shape))

    def pow(self, other: Data) -> Tensor:
        """This to the power `other`. Integers stay integers."""
        # As in NumPy, a square is a product, which is cheaper and correctly rounded.
        if type(other) is int and other == 2 and self.dtype != "bool":
            return self._op("mul", self)
        return self._op("pow", _create.operand(other, self))

    def clamp(self, min: Data = None, max: Data = None) -> Tensor:
        """`maximum(min)`, and then `minimum(max)`. None is no bound."""
        low = -math.inf if min is None else _create.operand(min, self)
        return self._op("clamp", low, math.inf if max is None else _create.operand(max, self))

    def cumsum(self, axis: int | None = None) -> Tensor:
        """Running totals along an axis, or without one, over the flattened elements."""
        return self.reshape(self.size).cumsum(0) if axis is None else self._op("cumsum", axis)

    # From the table of operations, by `npm run docs`:

    def add(self, other: Data) -> Tensor:
        """The sum, element by element. Like every operation on two operands, it broadcasts."""
        return self._op("add", _create.operand(other, self))

    def sub(self, other: Data) -> Tensor:
        """This minus `other`."""
        return self._op("sub", _create.operand(other, self))

    def mul(self, other: Data) -> Tensor:
        """The product, element by element."""
        return self._op("mul", _create.operand(other, self))

    def div(self, other: Data) -> Tensor:
        """This divided by `other`. It gives float32, also of integers."""
        return self._op("div", _create.operand(other, self))

    def maximum(self, other: Data) -> Tensor:
        """The larger of each pair. NaN wins, as in NumPy."""
        return self._op("maximum", _create.operand(other, self))

    def minimum(self, other: Data) -> Tensor:
        """The smaller of each pair. NaN wins, as in NumPy."""
        return self._op("minimum", _create.operand(other, self))

    def equal(self, other: Data) -> Tensor:
        """Bool: true where this equals `other`. NaN equals nothing."""
        return self._op("equal", _create.operand(other, None))

    def less(self, other: Data) -> Tensor:
        """Bool: true where this is less than `other`."""
        return self._op("less", _create.operand(other, None))

    def greater(self, other: Data) -> Tensor:
        """Bool: true where this is greater than `other`."""
        return self._op("greater", _create.operand(other, None))

    def neg(self) -> Tensor:
        """−x. It is refused for bool."""
        return self._op("neg")

    def abs(self) -> Tensor:
        """The absolute value."""
        return self._op("abs")

    def exp(self) -> Tensor:
        """e to the power x."""
        return self._op("exp")

    def log(self) -> Tensor:
        """The natural logarithm: −Infinity at 0, and NaN below."""
        return self._op("log")

    def sqrt(self) -> Tensor:
        """The square root, and NaN below 0."""
        return self._op("sqrt")

    def rsqrt(self) -> Tensor:
        """1 / √x."""
        return self._op("rsqrt")

    def sin(self) -> Tensor:
        """The sine, of radians."""
        return self._op("sin")

    def cos(self) -> Tensor:
        """The cosine, of radians."""
        return self._op("cos")

    def tanh(self) -> Tensor:
        """The hyperbolic tangent."""
        return self._op("tanh")

    def erf(self) -> Tensor:
        """The Gauss error function."""
        return self._op("erf")

    def floor(self) -> Tensor:
        """Rounds down. Floats stay floats."""
        return self._op("floor")

    def ceil(self) -> Tensor:
        """Rounds up. Floats stay floats."""
        return self._op("ceil")

    def relu(self) -> Tensor:
        """max(x, 0). NaN stays NaN."""
        return self._op("relu")

    def sigmoid(self) -> Tensor:
        """1 / (1 + exp(−x))."""
        return self._op("sigmoid")

    def silu(self) -> Tensor:
        """x · sigmoid(x), also called swish."""
        return self._op("silu")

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

    astype = cast
    __add__ = __radd__ = add
    __sub__ = sub
    __mul__ = __rmul__ = mul
    __truediv__ = div
    __pow__ = pow
    __matmul__ = matmul
    __neg__ = neg
    __abs__ = abs
    __lt__ = less
    __gt__ = greater

    def __rsub__(self, other: Data) -> Tensor:
        return self._left(other).sub(self)

    def __rtruediv__(self, other: Data) -> Tensor:
        return _create.as_tensor(other).div(self)

    def __rpow__(self, other: Data) -> Tensor:
        return self._left(other).pow(self)

    def __rmatmul__(self, other: Data) -> Tensor:
        return _create.as_tensor(other).matmul(self)

    # mypy would have these take `other` by name too, as the aliases above do.
    def __iadd__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.add, other)

    def __isub__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.sub, other)

    def __imul__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.mul, other)

    def __itruediv__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.div, other)

    def __ipow__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.pow, other)

    def __eq__(self, other: object) -> Tensor:  # type: ignore[override]
        return self.equal(other) if _is_data(other) else NotImplemented

    def __ne__(self, other: object) -> Tensor:  # type: ignore[override]
        return ~self.equal(other) if _is_data(other) else NotImplemented

    def __le__(self, other: Data) -> Tensor:
        # Not the opposite of `>`, which would be true of NaN.
        return self.less(other) | self.equal(other)

    def __ge__(self, other: Data) -> Tensor:
        return self.greater(other) | self.equal(other)

    def __and__(self, other: Data) -> Tensor:
        return self._logical("minimum", other)

    def __or__(self, other: Data) -> Tensor:
        return self._logical("maximum", other)

    def __xor__(self, other: Data) -> Tensor:
        return ~self._logical("equal", other)

    __rand__ = __and__
    __ror__ = __or__
    __rxor__ = __xor__

    def __invert__(self) -> Tensor:
        return self._logical("equal", _create.zeros((), "bool"))

    def __copy__(self) -> Tensor:
        return self.reshape(self.shape)

    __pos__ = __copy__

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.__copy__()

    def __getitem__(self, key: object) -> Tensor:
        return _indexing.get(self, key)

    def __setitem__(self, key: object, value: Data) -> None:
        _indexing.put(self, key, self._incoming(value))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("A tensor of shape () has no length.")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise TypeError("A tensor's value is on the GPU. Get it with `await tensor.item()`.")

    __float__ = __int__ = __bool__

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("A tensor's elements are on the GPU. Get them with `await tensor.numpy()`.")

    def __repr__(self) -> str:
        try:
            return f"Tensor(shape={tuple(describe(self._id, 'shape'))}, dtype={self.dtype})"
        except SluiceError as error:
            return f"Tensor({error.code})"


def _lengths(data: Data) -> Tensor:
    return data if isinstance(data, Tensor) else _create.tensor(data, "int32")


def _gathered(numbers: tuple[Any, ...]) -> object:
    return _create.sides(numbers[0]) if len(numbers) == 1 else numbers


def _is_data(value: object) -> bool:
    return isinstance(value, Real | list | tuple | range | array | memoryview) or hasattr(value, "__array__")


def _rank_of(dtype: str) -> int:
    """NumPy's order of kinds, up which nothing is stored in place."""
    return next(rank for rank, kind in enumerate(["bool", "uint", "int", "float"]) if kind in dtype)
