"""Tensor: an array on the GPU."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

from . import _create, _functions, _indexing, _reading
from ._errors import SluiceError, failure
from ._host import Pending, adopt, attempt, call, can_run_sync, describe, js, waited
from ._methods import Methods

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._create import Data


class Tensor(Methods):
    """An array on the GPU, with NumPy's rules for shapes and PyTorch's for the network operations.

    Every result, a slice included, behaves as a copy taken at the call. Wherever a tensor is wanted, whatever
    `tensor()` takes will do.
    """

    # With this, NumPy's operators leave `array + tensor` to the reflected ones here.
    __array_ufunc__ = None

    def _left(self, other: Data) -> Tensor:
        """The left operand of a reflected operator, with the dtype that it would have on the right."""
        left = _create.operand(other, self)
        if isinstance(left, Tensor):
            return left
        if isinstance(left, float) or "float" in self.dtype:
            return _functions.full((), left)
        return _functions.full((), left, "int32" if self.dtype == "bool" else self.dtype)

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

    def format(self) -> Pending[str]:
        """Its elements as NumPy prints them. Of over 1,000, it reads and shows only the ends of long axes."""
        return _reading.to_text(self)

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

    def nonzero(self) -> Pending[tuple[Tensor, ...]]:
        """For each axis, the int32 indices of the elements that are not zero. It reads how many they are."""
        return adopt(attempt(js.nonzero, self._id), lambda ids: tuple(map(Tensor._own, ids)))

    def cumsum(self, axis: int | None = None, *, exclusive: bool = False, reverse: bool = False) -> Tensor:
        """Running totals along an axis, or without one, over the flattened elements."""
        along = self.reshape(self.size) if axis is None else self
        return along._op("cumsum", 0 if axis is None else axis, {"exclusive": exclusive, "reverse": reverse})

    astype = Methods.cast
    __add__ = __radd__ = Methods.add
    __sub__ = Methods.sub
    __mul__ = __rmul__ = Methods.mul
    __truediv__ = Methods.div
    __pow__ = pow
    __matmul__ = Methods.matmul
    __neg__ = Methods.neg
    __abs__ = Methods.abs
    __lt__ = Methods.less
    __gt__ = Methods.greater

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
        return self._logical("equal", _functions.zeros((), "bool"))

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

    def _number(self, kind: type[Exception] = TypeError) -> Any:
        if self.size != 1:
            raise kind(f"A tensor of shape {self.shape} is not one value. Reduce it, as with any() or max().")
        return waited(self.item, "Write `await tensor.item()`.")

    def __bool__(self) -> bool:
        return bool(self._number(ValueError))

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.ndim or "int" not in self.dtype:
            raise TypeError(f"An index is an integer tensor of shape (), not {self!r}.")
        return int(self)

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("A tensor is on the GPU, so NumPy cannot have its elements without a copy.")
        elements = waited(self.numpy, "Write `await tensor.numpy()`.")
        return elements if dtype is None else elements.astype(dtype, copy=False)

    def __format__(self, spec: str) -> str:
        return format(self._number(), spec) if spec else str(self)

    def __str__(self) -> str:
        if not can_run_sync():
            return f"{self!r}, whose values need `await tensor.format()`"
        try:
            return waited(self.format, "")
        except SluiceError as error:
            if error.code != "disposed":
                raise
            return repr(self)

    def __repr__(self) -> str:
        try:
            return f"Tensor(shape={tuple(describe(self._id, 'shape'))}, dtype={self.dtype})"
        except SluiceError as error:
            return f"Tensor({error.code})"


def _is_data(value: object) -> bool:
    return isinstance(value, Real | list | tuple | range | array | memoryview) or hasattr(value, "__array__")


def _rank_of(dtype: str) -> int:
    """NumPy's order of kinds, up which nothing is stored in place."""
    return next(rank for rank, kind in enumerate(["bool", "uint", "int", "float"]) if kind in dtype)
