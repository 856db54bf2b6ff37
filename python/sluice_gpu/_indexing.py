"""NumPy's indexing, made of the runtime's `slice`, `take`, `compact`, `assign` and `put`."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

from . import _create, _functions, _host, _tensor
from ._data import HoldsTensors, elements_of

if TYPE_CHECKING:
    from ._base import Base
    from ._tensor import Tensor

_WHOLE = slice(None)
_BASIC = {int, slice, type(None), type(...)}


class _Key:
    """A key with no mask, taken apart: a box to cut out, and the axes of that box to pick from."""

    def __init__(self, items: list[Any], shape: Sequence[int]) -> None:
        self.start: list[int] = []
        self.box: list[int] = []
        # The box's shape without the axes that integers named, and with those that None added.
        self.shape: list[int] = []
        self.steps: dict[int, range] = {}
        self.picks: dict[int, Tensor] = {}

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
        if not _is_slice(item) and _is_integer(item):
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
        if self.steps:
            runs = [self.steps.get(axis, range(side)) for axis, side in enumerate(self.shape)]
            # A stop of -1 would count from the end.
            ends = [
                run.stop if run.stop >= 0 else -side - 1 for run, side in zip(runs, self.shape, strict=True)
            ]
            tensor = tensor.slice([run.start for run in runs], ends, [run.step for run in runs])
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

    def scatter(self, tensor: Tensor, value: Tensor, accumulate: bool) -> None:
        # Counting up to 0 turns the 0 that `take` gives for a stray index into a place that `put` skips.
        places = self.apply(_create.arange(-tensor.size, 0).reshape(tensor.shape)) + tensor.size
        tensor._alias(tensor.dtype).put(places, _fitted(value, places.shape), accumulate=accumulate)


class _MaskedKey:
    """A key of one mask among integers, slices, None and an ellipsis."""

    def __init__(self, items: list[Any], at: int, shape: Sequence[int]) -> None:
        self.mask = _create.as_tensor(items[at])
        [axis] = _first_axes(items, {at: self.mask}, shape)
        after = _spelled_out(items[at + 1 :], len(shape) - axis - self.mask.ndim)
        # The key with whole axes in the mask's place, and how many axes follow those in what it gives.
        self.view = (*items[:at], *[_WHOLE] * self.mask.ndim, *items[at + 1 :])
        self.rest = sum(not _is_integer(item) for item in after)
        self.comes_first = all(map(_is_integer, items[:at]))

    def assign(self, tensor: Tensor, value: Tensor) -> bool:
        """Writes with no count of the mask, if the value needs none."""
        is_whole = all(item is _WHOLE for item in self.view)
        view = tensor if is_whole else tensor[self.view]
        if (
            source := value._source_for(self.mask, _host.effects, view.ndim)
        ) is not None and self.comes_first:
            value = source
        elif value.size == 1 or self.comes_first and math.prod(value.shape[: -self.rest or None]) == 1:
            value = _fitted(value, view.shape[view.ndim - self.rest :])
        else:
            return False
        mask = self.mask.reshape(self.mask.shape + (1,) * self.rest)
        merged = _create.where(mask, value.cast(tensor.dtype), view)
        if is_whole:
            tensor.assign(merged)
        else:
            tensor[self.view] = merged
        return True


def _is_slice(item: object) -> bool:
    return isinstance(item, slice)


def _is_integer(item: object) -> bool:
    return isinstance(item, int | Integral) and not isinstance(item, bool)


def _spelled_out(items: list[Any], rank: int) -> list[Any]:
    """The items with one for each axis, besides those that are None."""
    ellipses = [at for at, item in enumerate(items) if item is ...]
    named = sum(item is not None for item in items) - len(ellipses)
    if len(ellipses) > 1:
        raise IndexError("An index can have only one ellipsis.")
    if named > rank:
        raise IndexError(f"The index names {named} axes, and the tensor has {rank}.")
    at = ellipses[0] if ellipses else len(items)
    return [*items[:at], *[_WHOLE] * (rank - named), *items[at + 1 :]]


def _check_index(index: int, axis: int, side: int) -> None:
    if not -side <= index < side:
        raise IndexError(f"Index {index} is out of bounds for axis {axis}, of size {side}.")


def _element_of(item: Any) -> str:
    if isinstance(item, _tensor.Tensor):
        return item.dtype
    if isinstance(item, str | float):
        return type(item).__name__
    try:
        element = elements_of(item).element
    except HoldsTensors:
        return _create.asarray(item).dtype
    # Nested numbers all come as float64, and the upload refuses those that are not whole.
    return "int" if element == "float64" and isinstance(item, list | tuple | range | int) else element


def _indices(item: Any, axis: int, side: int) -> Tensor:
    """A tensor of indices. Those that Python holds are checked; those on the GPU cannot be."""
    element = _element_of(item)
    if "int" not in element:
        raise IndexError(
            f"An index is an integer, a slice, None, ..., integer arrays or a mask, not {element}."
        )
    if isinstance(item, _tensor.Tensor):
        return item
    try:
        numbers = elements_of(item).numbers()
    except HoldsTensors:
        return _create.asarray(item)
    if numbers:
        _check_index(int(min(numbers)), axis, side)
        _check_index(int(max(numbers)), axis, side)
    return _create.tensor(item, "int32")


def along(tensor: Base, item: Any, axis: int) -> Tensor:
    """Indices for `take` or `put`."""
    if isinstance(item, _tensor.Tensor):
        return item
    return _indices(item, axis, tensor.shape[tensor._axis(axis)])


def _parsed(key: object) -> tuple[list[Any], list[int], bool]:
    """A key's items, which of them are masks, and whether it has one mask and no other array."""
    items = list(key) if isinstance(key, tuple) else [key]
    arrays = [
        at for at, item in enumerate(items) if type(item) not in _BASIC and not isinstance(item, Integral)
    ]
    masks = [at for at in arrays if _element_of(items[at]) == "bool"] if arrays else arrays
    return items, masks, len(masks) == len(arrays) == 1


def _first_axes(items: list[Any], masks: dict[int, Tensor], shape: Sequence[int]) -> list[int]:
    """The axis at which each mask starts. It must have the shape of the axes that it covers."""
    widths = [
        masks[at].ndim if at in masks else item is not None and item is not ...
        for at, item in enumerate(items)
    ]
    spare, axes = max(len(shape) - sum(widths), 0), []
    for at, mask in masks.items():
        axes.append(sum(widths[:at]) + spare * any(item is ... for item in items[:at]))
        if mask.shape != tuple(shape[axes[-1] : axes[-1] + mask.ndim]):
            raise IndexError(f"A mask of shape {mask.shape} does not fit shape {shape} at axis {axes[-1]}.")
    return axes


def _unmasked(items: list[Any], masks: list[int], shape: Sequence[int]) -> _Key:
    """The key with indices in place of its masks."""
    if not masks:
        return _Key(items, shape)
    uploaded = {at: _create.as_tensor(items[at]) for at in masks}
    _first_axes(items, uploaded, shape)
    items = items.copy()
    for at, mask in reversed(uploaded.items()):
        if not mask.ndim:
            raise IndexError("A mask of shape () must be a tensor, and the whole index.")
        places = _create.arange(mask.size).reshape(mask.shape)
        try:
            count = None if mask is items[at] else mask.size - bytes(elements_of(items[at]).data).count(0)
        except HoldsTensors:
            count = None
        places = places._select(mask) if count is None else _create.compact(places, mask).values[:count]
        items[at : at + 1] = unravel(places, mask.shape)
    return _Key(items, shape)


def unravel(places: Tensor, shape: Sequence[int]) -> list[Tensor]:
    """For each axis, the index of the elements at these flat places."""
    rows = [places // math.prod(shape[axis + 1 :]) for axis in range(len(shape) - 1)] + [places]
    return [row % shape[axis] if axis else row for axis, row in enumerate(rows)]


def get(tensor: Tensor, key: object) -> Tensor:
    items, masks, is_lone = _parsed(key)
    if is_lone and isinstance(items[masks[0]], _tensor.Tensor):
        masked = _MaskedKey(items, masks[0], tensor.shape)
        if masked.comes_first:
            return tensor[masked.view]._select(masked.mask)
    return _unmasked(items, masks, tensor.shape).apply(tensor)


def put(tensor: Tensor, key: object, value: Tensor, accumulate: bool = False) -> None:
    items, masks, is_lone = _parsed(key)
    if is_lone and not accumulate and _MaskedKey(items, masks[0], tensor.shape).assign(tensor, value):
        return
    parts = _unmasked(items, masks, tensor.shape)
    if parts.steps or parts.picks or accumulate:
        parts.scatter(tensor, value, accumulate)
    else:
        tensor.assign(_fitted(value, parts.shape).reshape(parts.box), parts.start)


def _fitted(value: Tensor, shape: Sequence[int]) -> Tensor:
    """As in NumPy, a value may have more axes than its place if those in front have size 1."""
    extra = max(value.ndim - len(shape), 0)
    if extra and math.prod(value.shape[:extra]) == 1:
        value = value.reshape(value.shape[extra:])
    return value.broadcast_to(shape)
