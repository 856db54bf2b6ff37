"""What the table's methods need of a tensor."""

from __future__ import annotations

import math
import operator
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from . import _create, _tensor
from ._data import DTypeName
from ._errors import failure
from ._host import Handle, describe, make

if TYPE_CHECKING:
    from ._create import Data
    from ._tensor import Tensor

Axes: TypeAlias = int | Sequence[int] | None
Pair: TypeAlias = int | Sequence[int]

# The operations that in NumPy give views, and those that keep an array of shape () from becoming a scalar.
_VIEWS = {"flip", "reshape", "slice", "split", "squeeze", "transpose", "unsqueeze"}
_COPIES = {"broadcastTo", "clone"}


class TopK(NamedTuple):
    values: Tensor
    indices: Tensor


class Base(Handle):
    _shape: tuple[int, ...] | None = None
    _dtype: DTypeName | None = None
    _whole: weakref.ref[Base] | None = None
    """What this would be a view of in NumPy."""
    _is_result = False
    """With shape (), it would be a scalar in NumPy."""

    def _op(self, method: str, *arguments: object) -> Tensor:
        result = _tensor.Tensor._own(make(self._id, method, *arguments))
        result._is_result = self._is_result if method == "cast" else method not in _COPIES
        return self._view(result) if method in _VIEWS else result

    def _view(self, part: Tensor) -> Tensor:
        """Marks `part` as what would be a view of this in NumPy."""
        part._whole = self._whole if self._whole and self._whole() is not None else weakref.ref(self)
        return part

    def _list(self, method: str, *arguments: object) -> list[Tensor]:
        parts = _create.several(self._id, method, *arguments)
        return list(map(self._view, parts)) if method in _VIEWS else parts

    def _pair(self, method: str, *arguments: object) -> TopK:
        return TopK(*self._list(method, *arguments))

    def _incoming(self, value: Data) -> Tensor:
        """What is to be written here. It skips float32 and int32 where they would round or refuse it."""
        if "int" in self.dtype and isinstance(value, list | tuple | range | int):
            return _create.tensor(value, self.dtype)
        if isinstance(value, float) or getattr(value, "itemsize", 0) == 8 and not isinstance(value, Base):
            # What does not fit is left to a cast, which wraps or saturates.
            with suppress(ValueError, OverflowError):
                return _create.asarray(value, self.dtype if self.dtype.itemsize == 4 else None)
        return _create.as_tensor(value)

    def _axis(self, axis: int) -> int:
        """An axis, counted from 0."""
        if not -self.ndim <= axis < self.ndim:
            raise failure("out-of-range", f"axis {axis} is out of range for shape {self.shape}.")
        return operator.index(axis) % self.ndim

    @property
    def shape(self) -> tuple[int, ...]:
        if self._shape is None:
            self._shape = tuple(describe(self._id, "shape"))
        return self._shape

    @property
    def dtype(self) -> DTypeName:
        """float32, float16, bfloat16, int32, uint32, int8, uint8 or bool. It equals NumPy's of that name."""
        if self._dtype is None:
            self._dtype = DTypeName(describe(self._id, "dtype"))
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)
