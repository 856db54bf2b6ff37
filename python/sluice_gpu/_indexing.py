"""NumPy's indexing, made of the runtime's `slice`, `take`, `assign` and `put`."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

from . import _create, _functions, _tensor
from ._data import elements_of
from ._errors import failure
from ._host import attempt, js

if TYPE_CHECKING:
    from ._base import Base
    from ._tensor import Tensor


class _Selection:
    """A key taken apart: a box to cut out, and the axes of that box to pick from."""

    def __init__(self, key: object, shape: Sequence[int]) -> None:
        self.start: list[int] = []
        self.box: list[int] = []
        # The box's shape without the axes that integers named, and with those that None added.
        self.shape: list[int] = []
        self.steps: dict[int, range] = {}
        self.picks: dict[int, Tensor] = {}

        items = list(key) if isinstance(key, tuple) else [key]
        chosen = [at for at, item in enumerate(items) if not (item is None or item is ... or _is_slice(item))]
        # NumPy puts the picked axes first if anything stands between the arrays and integers of a key.
        self.picks_first = bool(chosen) and chosen[-1] - chosen[0] >= len(chosen)
        for item in _spelled_out(items, len(shape)):
            if item is None:
                self.shape.append(1)
            else:
                self._add(item, shape[len(self.start)])

    def _add(self, item: Any, side: int) -> None:
        axis, kept = len(self.start), len(self.shape)
        if not _is_slice(item) and isinstance(item, int | Integral) and not isinstance(item, bool):
            _check_index(operator.index(item), axis, side)
            self.start.append(operator.index(item) % side)
            self.box.append(1)
            return
        start, size = 0, side
        if not _is_slice(item):
            self.picks[kept] = _indices(item, axis, side)
        elif (places := range(side)[item]).step == 1 or len(places) < 2:
            start, size = max(places.start, 0), len(places)
        else:
            self.steps[kept] = places
        self.start.append(start)
        self.box.append(size)
        self.shape.append(size)

    def apply(self, tensor: Tensor) -> Tensor:
        end = [start + size for start, size in zip(self.start, self.box, strict=True)]
        tensor = tensor.slice(self.start, end)
        if self.shape != self.box:
            tensor = tensor.reshape(self.shape)
        for axis, places in self.steps.items():
            tensor = tensor.take(_create.arange(places.start, places.stop, places.step), axis)
        return self._pick(tensor) if self.picks else tensor

    def _pick(self, tensor: Tensor) -> Tensor:
        axes, sides = list(self.picks), [self.shape[axis] for axis in self.picks]
        first = 0 if self.picks_first else axes[0]
        if self.picks_first:
            tensor = tensor.transpose(axes + [axis for axis in range(tensor.ndim) if axis not in axes])
        if len(axes) == 1:
            return tensor.take(self.picks[axes[0]], first)
        count = math.prod(sides)
        flat, inside = _functions.zeros((), "int32"), _functions.ones((), "bool")
        for index, side in zip(self.picks.values(), sides, strict=True):
            index = index.cast("int32")
            index = _create.where(index < 0, index + side, index)
            flat, inside = flat * side + index, inside & (index >= 0) & (index < side)
        merged = tensor.reshape(*tensor.shape[:first], count, *tensor.shape[first + len(axes) :])
        # An index past its own axis must not land in the next row.
        return merged.take(_create.where(inside, flat, count), first)


def _is_slice(item: object) -> bool:
    return isinstance(item, slice)


def _spelled_out(items: list[Any], rank: int) -> list[Any]:
    """The items with one for each axis, besides those that are None."""
    ellipses = [at for at, item in enumerate(items) if item is ...]
    named = sum(item is not None for item in items) - len(ellipses)
    if len(ellipses) > 1:
        raise IndexError("An index can have only one ellipsis.")
    if named > rank:
        raise IndexError(f"The index names {named} axes, and the tensor has {rank}.")
    at = ellipses[0] if ellipses else len(items)
    return [*items[:at], *[slice(None)] * (rank - named), *items[at + 1 :]]


def _check_index(index: int, axis: int, side: int) -> None:
    if not -side <= index < side:
        raise IndexError(f"Index {index} is out of bounds for axis {axis}, of size {side}.")


def _element_of(item: Any) -> str:
    if isinstance(item, _tensor.Tensor):
        return item.dtype
    if isinstance(item, str | float):
        return type(item).__name__
    element = elements_of(item).element
    # Nested numbers all come as float64, and the upload refuses those that are not whole.
    return "int" if element == "float64" and isinstance(item, list | tuple | range | int) else element


def _indices(item: Any, axis: int, side: int) -> Tensor:
    """A tensor of indices. Those that Python holds are checked; those on the GPU cannot be."""
    element = _element_of(item)
    if element == "bool":
        raise IndexError("The size of what a mask selects is known only on the GPU. Use where().")
    if "int" not in element:
        raise IndexError(f"An index is an integer, a slice, None, ... or integer arrays, not {element}.")
    if isinstance(item, _tensor.Tensor):
        return item
    if numbers := elements_of(item).numbers():
        _check_index(int(min(numbers)), axis, side)
        _check_index(int(max(numbers)), axis, side)
    return _create.tensor(item, "int32")


def along(tensor: Base, item: Any, axis: int) -> Tensor:
    """Indices for `take` or `put`."""
    if isinstance(item, _tensor.Tensor):
        return item
    if not -tensor.ndim <= axis < tensor.ndim:
        raise failure("out-of-range", f"axis {axis} is out of range for shape {tensor.shape}.")
    return _indices(item, axis, tensor.shape[axis])


def get(tensor: Tensor, key: object) -> Tensor:
    return _Selection(key, tensor.shape).apply(tensor)


def put(tensor: Tensor, key: Any, value: Tensor) -> None:
    is_array = not isinstance(key, tuple) and (isinstance(key, list) or getattr(key, "ndim", 0) > 0)
    if is_array and _element_of(key) == "bool":
        return _put_where(tensor, _create.as_tensor(key), value)
    selection = _Selection(key, tensor.shape)
    if not selection.steps and not selection.picks:
        return tensor.assign(_fitted(value, selection.shape).reshape(selection.box), selection.start)
    # Counting up to 0 turns the 0 that `take` gives for a stray index into a place that `put` skips.
    places = selection.apply(_create.arange(-tensor.size, 0).reshape(tensor.shape)) + tensor.size
    tensor._own(attempt(js.flatAlias, tensor._id, str(tensor.dtype))).put(
        places, _fitted(value, places.shape)
    )


def _put_where(tensor: Tensor, mask: Tensor, value: Tensor) -> None:
    if mask.shape != tensor.shape[: mask.ndim]:
        raise IndexError(f"A mask of shape {mask.shape} does not fit a tensor of shape {tensor.shape}.")
    rest = tensor.shape[mask.ndim :]
    mask = mask.reshape(mask.shape + (1,) * len(rest))
    tensor.assign(_create.where(mask, _fitted(value, rest).cast(tensor.dtype), tensor))


def _fitted(value: Tensor, shape: Sequence[int]) -> Tensor:
    """As in NumPy, a value may have more axes than its place if those in front have size 1."""
    extra = max(value.ndim - len(shape), 0)
    if extra and math.prod(value.shape[:extra]) == 1:
        value = value.reshape(value.shape[extra:])
    return value.broadcast_to(shape)
