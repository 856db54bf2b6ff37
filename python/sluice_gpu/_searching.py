"""NumPy's functions that sort, search and select."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _create, _functions, _indexing
from ._create import Data, Shape, asarray
from ._deferred import Coordinates, coordinates
from ._shapes import along, listed
from ._tensor import Tensor
from ._ufuncs import operands

__all__ = [
    "argpartition", "argsort", "argwhere", "compress", "digitize", "extract", "flatnonzero", "isin", "nonzero",
    "partition", "searchsorted", "select", "sort", "unique", "unique_all", "unique_counts", "unique_inverse",
    "unique_values", "unravel_index", "where",
]  # fmt: skip


def _ordered(method: str, a: Data, axis: int | None, kind: str | None, descending: bool) -> Tensor:
    if kind not in (None, "quicksort", "mergesort", "heapsort", "stable"):
        raise ValueError(f"{kind!r} is no kind of sort.")
    x, axis = along(a, axis)
    return x._op(method, axis, {"descending": bool(descending)})


def sort(
    a: Data,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Tensor:
    """A sorted copy. Every kind is stable, and NaN comes last."""
    return _ordered("sort", a, axis, kind, descending)


def argsort(
    a: Data,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Tensor:
    return _ordered("argsort", a, axis, kind, descending)


def _partitioned(method: str, a: Data, kth: Any, axis: int | None) -> Tensor:
    x, axis = along(a, axis)
    if not all(-x.shape[axis] <= each < x.shape[axis] for each in listed(kth)):
        raise ValueError(f"kth {kth} is out of range for axis {axis} of shape {x.shape}.")
    return _ordered(method, x, axis, None, False)


def partition(a: Data, kth: Any, axis: int | None = -1) -> Tensor:
    """It sorts, which puts every element in its place."""
    return _partitioned("sort", a, kth, axis)


def argpartition(a: Data, kth: Any, axis: int | None = -1) -> Tensor:
    return _partitioned("argsort", a, kth, axis)


def searchsorted(a: Data, v: Data, side: str = "left", sorter: Data = None) -> Tensor:
    x = asarray(a)
    if x.ndim != 1 or side not in ("left", "right"):
        raise ValueError(f'searchsorted() takes a vector and "left" or "right", not {x.shape} and {side!r}.')
    values = asarray(v, x.dtype if x.dtype == "uint32" and isinstance(v, int) and v >= 0 else None)
    return (x if sorter is None else x.take(sorter)).search_sorted(values, right=side == "right")


def digitize(x: Data, bins: Data, right: bool = False) -> Tensor:
    """The bin of each element. The edges may rise or fall."""
    edges = asarray(bins)
    numbers = [] if isinstance(bins, Tensor) else _create.numbers(bins, "")
    if sorted(numbers) not in (numbers, numbers[::-1]):
        raise ValueError("The edges of bins must rise or fall.")
    rising = (edges[:1] <= edges[-1:]).all()
    found = searchsorted(_create.where(rising, edges, edges[::-1]), x, "left" if right else "right")
    return _create.where(rising, found, len(edges) - found)


def isin(element: Data, test_elements: Data, assume_unique: bool = False, invert: bool = False) -> Tensor:
    x, known = asarray(element), sort(test_elements, None)
    if not known.size:
        return _functions.full(x.shape, invert, "bool")
    found = known.take(known.search_sorted(x).minimum(known.size - 1))
    return found != x if invert else found == x


def nonzero(a: Data) -> Coordinates:
    return coordinates(asarray(a))


def flatnonzero(a: Data) -> Tensor:
    return coordinates(asarray(a).flatten())[0]


def argwhere(a: Data) -> Tensor:
    x = asarray(a)
    if not x.ndim:
        return _functions.zeros(0, "int32")[x.cast("bool")]
    return _functions.stack(_indexing.unravel(_create.arange(x.size), x.shape), 1)[x.cast("bool").flatten()]


def unravel_index(indices: Data, shape: Shape) -> tuple[Tensor, ...]:
    return tuple(_indexing.unravel(asarray(indices, copy=True), listed(shape)))


def where(condition: Data, a: Data = None, b: Data = None) -> Any:
    """`a` where the condition is not zero, and `b` elsewhere. Without them, `nonzero` of the condition."""
    if (a is None) != (b is None):
        raise ValueError("where() takes both of its choices, or neither.")
    return nonzero(condition) if a is None else _create.where(condition, a, b)


def where_inferred(condition: Data, x: Data = None, y: Data = None, /) -> Any:
    return where(condition, x, y) if x is None or y is None else where(condition, *operands((x, y)))


def select(condlist: Sequence[Data], choicelist: Sequence[Data], default: Data = 0) -> Tensor:
    """For each element, the choice of the first condition that holds."""
    cases = reversed(list(zip(condlist, choicelist, strict=True)))
    return asarray(
        functools.reduce(lambda rest, case: where_inferred(case[0], case[1], rest), cases, default)
    )


def compress(condition: Data, a: Data, axis: int | None = None) -> Tensor:
    x, axis = along(a, axis)
    mask = asarray(condition, "bool")
    whole = [slice(None)] * axis
    return x[(*whole, slice(len(mask)))][(*whole, mask)]


def extract(condition: Data, arr: Data) -> Tensor:
    return compress(asarray(condition).flatten(), arr)


class UniqueAll(NamedTuple):
    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCounts(NamedTuple):
    values: Tensor
    counts: Tensor


class UniqueInverse(NamedTuple):
    values: Tensor
    inverse_indices: Tensor


def unique(
    ar: Data,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> Any:
    """The distinct elements, in order."""
    x = asarray(ar)
    flat = x.flatten()
    order = argsort(flat) if return_index or return_inverse else None
    ordered = sort(flat) if order is None else flat.take(order)
    # NaN sorts last, so all that follows one is NaN.
    differs = (ordered[1:] != ordered[:-1]) & ~(ordered[:-1].is_nan() & bool(equal_nan))
    starts = _functions.concat([_functions.ones(min(flat.size, 1), "bool"), differs]).realize()
    found = [ordered[starts]]
    groups = starts.cumsum() - 1 if return_inverse or return_counts else starts
    if order is not None and return_index:
        found.append(order[starts])
    if order is not None and return_inverse:
        inverse = _functions.zeros(flat.size, "int32")
        inverse.put(order, groups)
        found.append(inverse.reshape(x.shape))
    if return_counts:
        found.append(groups.bincount(flat.size).take(groups)[starts])
    return tuple(found) if len(found) > 1 else found[0]


def unique_values(x: Data, /) -> Tensor:
    values: Tensor = unique(x, equal_nan=False)
    return values


def unique_counts(x: Data, /) -> UniqueCounts:
    return UniqueCounts(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: Data, /) -> UniqueInverse:
    return UniqueInverse(*unique(x, return_inverse=True, equal_nan=False))


def unique_all(x: Data, /) -> UniqueAll:
    return UniqueAll(*unique(x, True, True, True, equal_nan=False))
