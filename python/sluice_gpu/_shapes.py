"""NumPy's functions that move, join, split and pick elements."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from . import _create, _functions, _indexing
from ._base import Axes
from ._create import Data, Shape, asarray
from ._data import can_store
from ._tensor import Tensor
from ._ufuncs import target

__all__ = [
    "append", "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_shapes",
    "broadcast_to", "column_stack", "concat", "concatenate", "copyto", "delete", "diag", "diagonal", "dstack",
    "expand_dims", "fill_diagonal", "flip", "fliplr", "flipud", "hsplit", "hstack",
    "insert", "matrix_transpose",
    "moveaxis", "ndim", "pad", "permute_dims", "put", "put_along_axis", "ravel", "repeat", "reshape", "roll",
    "rot90", "shape", "size", "split", "squeeze", "stack", "swapaxes", "take", "take_along_axis", "tile",
    "transpose", "tril", "triu", "unstack", "vsplit", "vstack",
]  # fmt: skip


def listed(numbers: Any) -> list[Any]:
    """One number or several, as a list."""
    return (
        list(numbers) if isinstance(numbers, Iterable) and getattr(numbers, "ndim", None) != 0 else [numbers]
    )


def axes_of(x: Tensor, axis: Axes) -> list[int]:
    """From 0 up, with None for all."""
    axes = list(range(x.ndim)) if axis is None else [x._axis(each) for each in listed(axis)]
    if len(set(axes)) < len(axes):
        raise ValueError(f"The axes {axis} name one axis twice.")
    return axes


def along(a: Data, axis: int | None) -> tuple[Tensor, int]:
    """A tensor and one of its axes, where None means the flattened elements."""
    x = asarray(a)
    return (x.flatten(), 0) if axis is None else (x, x._axis(axis))


def cut(x: Tensor, axis: int, start: int | None, stop: int | None = None) -> Tensor:
    return x[(*[slice(None)] * x._axis(axis), slice(start, stop))]


def shape(a: Data) -> tuple[int, ...]:
    return asarray(a).shape


def ndim(a: Data) -> int:
    return asarray(a).ndim


def size(a: Data, axis: Axes = None) -> int:
    x = asarray(a)
    return math.prod(x.shape[each] for each in axes_of(x, axis))


def reshape(a: Data, /, shape: Shape, *, copy: bool | None = None) -> Tensor:
    if copy is False:
        raise ValueError("reshape() of a tensor is never a view, so copy=False cannot be met.")
    return asarray(a).reshape(shape)


def ravel(a: Data) -> Tensor:
    return asarray(a).ravel()


def transpose(a: Data, axes: Axes = None) -> Tensor:
    return asarray(a).transpose(axes)


permute_dims = transpose


def matrix_transpose(x: Data, /) -> Tensor:
    return asarray(x).mT


def swapaxes(a: Data, axis1: int, axis2: int) -> Tensor:
    return asarray(a).swapaxes(axis1, axis2)


def moveaxis(a: Data, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    x = asarray(a)
    moved = dict(zip(axes_of(x, destination), axes_of(x, source), strict=True))
    others = (axis for axis in range(x.ndim) if axis not in moved.values())
    return x.transpose([moved[axis] if axis in moved else next(others) for axis in range(x.ndim)])


def squeeze(a: Data, axis: Axes = None) -> Tensor:
    return asarray(a).squeeze(axis)


def expand_dims(a: Data, axis: int | Sequence[int] = 0) -> Tensor:
    return asarray(a).unsqueeze(axis)


def _at_least(arrays: Sequence[Data], shapes: Sequence[Sequence[int]]) -> Any:
    """`shapes` has, for each rank that is too low, the ones that go in front and behind."""
    tensors = [
        x.reshape((1,) * shapes[x.ndim][0] + x.shape + (1,) * shapes[x.ndim][1])
        if x.ndim < len(shapes)
        else x
        for x in map(asarray, arrays)
    ]
    return tensors[0] if len(tensors) == 1 else tuple(tensors)


def atleast_1d(*arys: Data) -> Any:
    return _at_least(arys, [(1, 0)])


def atleast_2d(*arys: Data) -> Any:
    return _at_least(arys, [(2, 0), (1, 0)])


def atleast_3d(*arys: Data) -> Any:
    return _at_least(arys, [(3, 0), (1, 1), (0, 1)])


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    columns = [
        set(each) - {1} for each in itertools.zip_longest(*(listed(s)[::-1] for s in shapes), fillvalue=1)
    ]
    if any(len(sides) > 1 for sides in columns):
        raise ValueError(f"The shapes {', '.join(map(str, shapes))} do not broadcast together.")
    return tuple(min(sides, default=1) for sides in reversed(columns))


def broadcast_to(array: Data, shape: Shape) -> Tensor:
    return asarray(array).broadcast_to(shape)


def broadcast_arrays(*args: Data) -> tuple[Tensor, ...]:
    tensors = [asarray(each) for each in args]
    common = broadcast_shapes(*(each.shape for each in tensors))
    return tuple(each.broadcast_to(common) for each in tensors)


def concat(tensors: Iterable[Data], axis: int | None = 0) -> Tensor:
    """Joins tensors whose shapes differ only along `axis`, or for None their flattened elements."""
    if axis is None:
        return _functions.concat([_create.as_tensor(each).flatten() for each in tensors])
    return _functions.concat(tensors, axis)


def concatenate(arrays: Iterable[Data], /, axis: int | None = 0, *, dtype: object = None) -> Tensor:
    return concat([asarray(each, dtype) for each in arrays], axis)


def stack(arrays: Iterable[Data], axis: int = 0, *, dtype: object = None) -> Tensor:
    return _functions.stack([asarray(each, dtype) for each in arrays], axis)


def vstack(tup: Iterable[Data], *, dtype: object = None) -> Tensor:
    return concatenate(map(atleast_2d, tup), dtype=dtype)


def hstack(tup: Iterable[Data], *, dtype: object = None) -> Tensor:
    tensors = list(map(atleast_1d, tup))
    return concatenate(tensors, 0 if tensors and tensors[0].ndim == 1 else 1, dtype=dtype)


def dstack(tup: Iterable[Data]) -> Tensor:
    return concatenate(map(atleast_3d, tup), 2)


def column_stack(tup: Iterable[Data]) -> Tensor:
    return concatenate((_at_least([each], [(2, 0), (0, 1)]) for each in tup), 1)


def append(arr: Data, values: Data, axis: int | None = None) -> Tensor:
    return concatenate([arr, values], axis)


def unstack(x: Data, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    return tuple(moveaxis(x, axis, 0))


def _count(parts: Any) -> int | None:
    """How many parts are asked for, unless these are the places to cut at."""
    return int(parts) if isinstance(parts, Integral) or getattr(parts, "ndim", None) == 0 else None


def array_split(ary: Data, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    """Cuts at these places, or into so many parts, of which the first may be longer by one."""
    x, parts = asarray(ary), indices_or_sections
    if (count := _count(parts)) is not None and count > 0:
        length, longer = divmod(x.shape[x._axis(axis)], count)
        parts = [part * length + min(part, longer) for part in range(1, count)]
    return split(x, parts, axis)


def split(ary: Data, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    """Cuts at these places, or into so many equal parts."""
    if (count := _count(indices_or_sections)) is not None:
        return asarray(ary).split(count, axis)
    return asarray(ary).split(
        _create.numbers(indices_or_sections, "Give them as `await places.tolist()`."), axis
    )


def vsplit(ary: Data, indices_or_sections: Any) -> list[Tensor]:
    return split(ary, indices_or_sections)


def hsplit(ary: Data, indices_or_sections: Any) -> list[Tensor]:
    x = asarray(ary)
    return split(x, indices_or_sections, 1 if x.ndim > 1 else 0)


def tile(A: Data, reps: Shape) -> Tensor:
    return asarray(A).tile(listed(reps))


def repeat(a: Data, repeats: Data, axis: int | None = None) -> Tensor:
    """Repeats each slice along `axis`. Counts that are on the GPU are read."""
    x, axis = along(a, axis)
    if isinstance(repeats, Integral):
        return x._op("repeat", repeats, axis)
    counts = asarray(repeats).broadcast_to(x.shape[axis])
    numbers = _create.numbers(repeats, "Give repeat() the counts as `await counts.tolist()`.")
    if numbers and ("float" in counts.dtype or min(numbers) < 0):
        raise ValueError("repeat() takes whole counts that are not negative.")
    total = int(sum(numbers)) * (x.shape[axis] if len(numbers) == 1 else 1)
    return x.take(counts.cast("int32").cumsum().search_sorted(_create.arange(total), right=True), axis)


def flip(m: Data, axis: Axes = None) -> Tensor:
    return asarray(m).flip(axis)


def flipud(m: Data) -> Tensor:
    return flip(m, 0)


def fliplr(m: Data) -> Tensor:
    return flip(m, 1)


def rot90(m: Data, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    x = asarray(m)
    first, second = axes_of(x, axes)
    x = x.flip([[], [second], [first, second], [first]][k % 4])
    return x.swapaxes(first, second) if k % 2 else x


def roll(a: Data, shift: int | Sequence[int], axis: Axes = None) -> Tensor:
    return asarray(a).roll(shift, axis)


def _pairs(values: Any, rank: int) -> list[list[Any]]:
    """One value, one pair, or either for each axis, as a pair for each axis."""
    rows = [listed(each) for each in listed(values)]
    if not any(isinstance(each, Iterable) for each in listed(values)):
        rows = [listed(values)]
    if len(rows) not in (1, rank) or any(len(row) not in (1, 2) for row in rows):
        raise ValueError(f"{values} is not a value, a pair, or a pair for each of {rank} axes.")
    return [[row[0], row[-1]] for row in (rows * rank)[:rank]]


def pad(array: Data, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Tensor:
    """`mode` is "constant", "edge", "reflect", "symmetric" or "wrap"."""
    x = asarray(array)
    widths, values = _pairs(pad_width, x.ndim), _pairs(constant_values, x.ndim)
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise TypeError(f"pad on tensors does not have the mode {mode!r}.")
    if any(width < 0 for pair in widths for width in pair):
        raise ValueError(f"pad() takes no negative width, and got {pad_width}.")
    if mode != "constant" and constant_values != 0:
        raise ValueError(f"The mode {mode!r} takes no constant_values.")
    if (
        mode not in ("constant", "symmetric")
        or mode == "constant"
        and isinstance(constant_values, int | float)
    ):
        whole = constant_values if "float" in x.dtype else int(constant_values)
        return x.pad(widths, mode=mode, value=whole)
    for axis, (before, after) in enumerate(widths):
        side = x.shape[axis]
        if mode == "constant":
            ends = [
                asarray(value, x.dtype).broadcast_to((*x.shape[:axis], width, *x.shape[axis + 1 :]))
                for value, width in zip(values[axis], (before, after), strict=True)
            ]
            x = _functions.concat([ends[0], x, ends[1]], axis)
        elif side:
            places = _create.arange(-before, side + after) % (2 * side)
            x = x.take(places.minimum(2 * side - 1 - places), axis)
        elif before or after:
            raise ValueError(f"Axis {axis} is empty, and can be padded only with a constant.")
    return x


def tril(m: Data, k: int = 0) -> Tensor:
    x = asarray(m)
    return (x.broadcast_to(x.shape * 2) if x.ndim == 1 else x).tril(k)


def triu(m: Data, k: int = 0) -> Tensor:
    x = asarray(m)
    return (x.broadcast_to(x.shape * 2) if x.ndim == 1 else x).triu(k)


def diagonal(a: Data, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    x = moveaxis(a, (axis1, axis2), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    *rest, rows, columns = x.shape
    return x.reshape(*rest, rows * columns)[..., :: columns + 1][..., : min(rows, columns)]


def diag(v: Data, k: int = 0) -> Tensor:
    """A matrix's diagonal `k`, or a matrix with a vector on that diagonal."""
    x = asarray(v)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag() takes a vector or a matrix, not shape {x.shape}.")
    places = _create.arange(len(x) + abs(k))
    return _create.where(places - places[:, None] == k, pad(x, (max(k, 0), max(-k, 0))), False)


def fill_diagonal(a: Tensor, val: Data) -> None:
    """Writes a value, or one for each element, to a matrix's diagonal."""
    if target("fill_diagonal", a).ndim != 2:
        raise ValueError(f"fill_diagonal on tensors takes a matrix, not shape {a.shape}.")
    places = _create.arange(min(a.shape))
    a[places, places] = val


def _in_mode(indices: Data, side: int, mode: str) -> Data:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f'mode is "raise", "wrap" or "clip", not {mode!r}.')
    if mode == "raise":
        return indices
    return asarray(indices) % side if mode == "wrap" else asarray(indices).clamp(0, side - 1)


def take(a: Data, indices: Data, axis: int | None = None, *, mode: str = "raise") -> Tensor:
    """Without an axis it takes from the flattened elements, where the method takes from axis 0."""
    x, axis = along(a, axis)
    return x.take(_in_mode(indices, x.shape[axis], mode), axis)


def put(a: Tensor, ind: Data, v: Data, mode: str = "raise") -> None:
    """Writes to places among the flattened elements. The values repeat if they are too few."""
    flat = target("put", a)._alias(a.dtype)
    places, values = _indexing.along(flat, _in_mode(ind, a.size, mode), 0).flatten(), a._incoming(v).flatten()
    if values.size:
        flat.put(places, values.take(_create.arange(places.size) % values.size))
        a._written()


def take_along_axis(arr: Data, indices: Data, axis: int | None = -1) -> Tensor:
    x, axis = along(arr, axis)
    return x.take_along_axis(indices, axis)


def put_along_axis(arr: Tensor, indices: Data, values: Data, axis: int | None) -> None:
    x = target("put_along_axis", arr)
    (x._alias(x.dtype) if axis is None else x).put_along_axis(indices, values, axis or 0)
    x._written()


def copyto(dst: Tensor, src: Data, casting: str = "same_kind", where: Data = True) -> None:
    dst = target("copyto", dst)
    value = dst._left(src) if isinstance(src, int | float) else asarray(src)
    if casting != "unsafe" and (casting != "same_kind" or not can_store(value.dtype, dst.dtype)):
        raise TypeError(
            f"copyto on tensors cannot store {value.dtype} in {dst.dtype} with casting={casting!r}."
        )
    dst._store(value if where is True else _create.where(where, value.cast(dst.dtype), dst))


def insert(arr: Data, obj: int, values: Data, axis: int | None = None) -> Tensor:
    """With `values` before one index along `axis`."""
    x, axis = along(arr, axis)
    if not isinstance(obj, int | Integral):
        raise TypeError(f"insert on tensors takes one integer as `obj`, not {type(obj).__name__}.")
    if abs(obj) > x.shape[axis]:
        raise IndexError(f"Index {obj} is out of bounds for axis {axis}, of size {x.shape[axis]}.")
    new = asarray(values, x.dtype)
    new = moveaxis(new.reshape((1,) * (x.ndim - new.ndim) + new.shape), 0, axis)
    new = new.broadcast_to((*x.shape[:axis], new.shape[axis], *x.shape[axis + 1 :]))
    return _functions.concat([cut(x, axis, 0, obj), new, cut(x, axis, obj)], axis)


def delete(arr: Data, obj: Any, axis: int | None = None) -> Tensor:
    """Without the slices that `obj` indexes. If that is a tensor or a mask, their count is read."""
    x, axis = along(arr, axis)
    side, kept = x.shape[axis], _functions.ones(x.shape[axis], "bool")
    kept[obj] = False
    whole = [slice(None)] * axis
    places = range(side)[obj] if isinstance(obj, slice) else obj
    if isinstance(obj, Tensor) or asarray(places).dtype == "bool":
        return x[(*whole, kept)]
    gone = {place % side for place in _create.numbers(places, "")}
    return x.take(_create.compact(_create.arange(side), kept).values[: side - len(gone)], axis)
