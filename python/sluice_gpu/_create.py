"""Functions that make tensors."""

from __future__ import annotations

import json
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

from . import _functions, _tensor
from ._data import Elements, HoldsTensors, check_device, dtype_name, elements_of
from ._host import CONTEXT, attempt, flatten, js, make, waited

Shape: TypeAlias = int | Sequence[int]
Data: TypeAlias = Any
"""A tensor, a NumPy array, another buffer, nested lists, or a number."""

_upload = js.upload


def sides(shape: Shape) -> object:
    return [shape] if isinstance(shape, int | Integral) else shape


def made(method: str, *arguments: object) -> _tensor.Tensor:
    return _tensor.Tensor._own(make(CONTEXT, method, *arguments))


def several(id: int, method: str, *arguments: object) -> list[_tensor.Tensor]:
    values: list[object] = []
    ids = json.loads(attempt(js.pair, id, method, flatten(arguments, values), *values))
    return list(map(_tensor.Tensor._own, ids))


class Compacted(NamedTuple):
    values: _tensor.Tensor
    count: _tensor.Tensor  # type: ignore[assignment]


def compact(values: Data, mask: Data) -> Compacted:
    """The slices of `values` where `mask`, which covers its first axes, is not zero, and their int32 count.
    Zeros follow them, so that there is a slice for each element of the mask, and nothing need be read.
    """
    return Compacted(*several(CONTEXT, "compact", as_tensor(values), as_tensor(mask)))


def tensor(data: Data, dtype: object = None) -> _tensor.Tensor:
    """A copy of `data` on the GPU. Lists of numbers give float32, and arrays keep the nearest dtype."""
    if isinstance(data, _tensor.Tensor):
        return data.cast(data.dtype if dtype is None else dtype)
    try:
        elements = elements_of(data)
    except HoldsTensors:
        return _functions.stack([tensor(each, dtype) for each in data])
    return _uploaded(elements, elements.dtype if dtype is None else dtype_name(dtype))


def asarray(
    a: Data, dtype: object = None, *, device: object = None, copy: bool | None = None
) -> _tensor.Tensor:
    """`a` if that is such a tensor, and else a copy on the GPU. Unlike `tensor`, it gives int32 for whole numbers."""
    check_device(device)
    if isinstance(a, _tensor.Tensor) and (dtype is None or a.dtype == dtype_name(dtype)):
        return a.copy() if copy else a
    if copy is False:
        raise ValueError("The data must be uploaded or converted, so copy=False cannot be met.")
    if isinstance(a, _tensor.Tensor):
        return a.cast(dtype)
    try:
        elements = elements_of(a)
    except HoldsTensors:
        return _functions.stack([asarray(each, dtype) for each in a])
    inferred = "int32" if elements.are_integers else elements.dtype
    wanted = inferred if dtype is None else dtype_name(dtype)
    if elements.element == "float64" and "int" in wanted and not elements.are_integers:
        # As in NumPy, fractions are cut off. float32 would also round large numbers.
        elements = elements.truncated()
    elif wanted == "bool" or "float" in inferred and "float" not in wanted:
        return _uploaded(elements, inferred).cast(wanted)
    return _uploaded(elements, wanted)


def numbers(data: Data, advice: str) -> list[Any]:
    """The elements, flat, for an argument that decides what work is done. A tensor is read."""
    if isinstance(data, _tensor.Tensor):
        return list(waited(data.flatten().tolist, advice))
    data = data.tolist() if hasattr(data, "tolist") else data
    if isinstance(data, list | tuple | range):
        return [number for each in data for number in numbers(each, advice)]
    return [data]


def _uploaded(elements: Elements, wanted: str) -> _tensor.Tensor:
    # Not every JavaScript engine has an array of half floats to convert from.
    stored = "float16" if elements.element == "float16" else wanted
    uploaded = _tensor.Tensor._own(
        attempt(_upload, elements.data, elements.element, str(list(elements.shape)), stored)
    )
    return uploaded if stored == wanted else uploaded.cast(wanted)


def as_tensor(data: Data) -> _tensor.Tensor:
    return data if isinstance(data, _tensor.Tensor) else tensor(data)


def operand(data: Data, beside: object) -> _tensor.Tensor | float:
    """What the runtime takes for `data` in an operation with `beside`. A number takes the other's dtype."""
    if isinstance(data, _tensor.Tensor):
        return data
    if isinstance(data, bool):
        return _functions.full((), data, "bool")
    if isinstance(data, int):
        return int(data)
    if isinstance(data, Integral):
        # A NumPy integer has a width of its own, which matters beside the narrow integer dtypes.
        widens = (
            isinstance(beside, _tensor.Tensor)
            and beside.dtype in ("uint8", "int8")
            and hasattr(data, "dtype")
        )
        return _functions.full((), int(data), elements_of(data).dtype) if widens else int(data)
    if not isinstance(data, float | Real):
        return tensor(data)
    number = float(data)
    # JavaScript cannot tell 2.0 from 2, and with integers only the second keeps them integers.
    if number.is_integer() and isinstance(beside, _tensor.Tensor) and "float" not in beside.dtype:
        return _functions.full((), number)
    return number


def arange(
    start: Any, stop: Any = None, step: Any = 1, dtype: object = None, *, device: object = None
) -> _tensor.Tensor:
    """int32 if all the numbers are integers, and float32 otherwise."""
    check_device(device)
    start, stop, step = (
        each._number() if isinstance(each, _tensor.Tensor) else each for each in (start, stop, step)
    )
    if dtype is None:
        dtype = (
            "int32" if all(isinstance(each, Integral | None) for each in (start, stop, step)) else "float32"
        )
    name = dtype_name(dtype)
    if name in ("uint8", "bool"):
        # NumPy's bytes wrap round, where the runtime refuses a range that does not fit.
        return made("arange", start, stop, step, "int32" if name == "uint8" else None).cast(name)
    return made("arange", start, stop, step, name)


def where(condition: Data, a: Data, b: Data) -> _tensor.Tensor:
    """`a` where the condition is not zero, and `b` elsewhere."""
    a, b = (each if isinstance(each, Real) else as_tensor(each) for each in (a, b))
    chosen = made("where", as_tensor(condition), operand(a, b), operand(b, a))
    chosen._is_result = True
    return chosen


def from_pixels(source: object, *, flip_y: bool = False) -> _tensor.Tensor:
    """sRGB as uint8 of shape (h, w, 4), from JavaScript's image, bitmap, canvas, video or `ImageData`."""
    return made("fromPixels", source, {"flipY": flip_y})
