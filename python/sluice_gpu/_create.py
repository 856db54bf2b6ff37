"""Functions that make tensors."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from . import _functions, _tensor
from ._data import dtype_name, elements_of
from ._host import CONTEXT, JsProxy, Pending, adopt, attempt, js, make

Shape: TypeAlias = int | Sequence[int]
Data: TypeAlias = Any
"""A tensor, a NumPy array, another buffer, nested lists, or a number."""

_upload = js.upload


def sides(shape: Shape) -> object:
    return [shape] if isinstance(shape, int | Integral) else shape


def made(method: str, *arguments: object) -> _tensor.Tensor:
    return _tensor.Tensor._own(make(CONTEXT, method, *arguments))


class Compacted(NamedTuple):
    values: _tensor.Tensor
    count: _tensor.Tensor  # type: ignore[assignment]


def compact(values: Data, mask: Data) -> Compacted:
    """The slices of `values` where `mask`, which covers its first axes, is not zero, and their int32 count.
    Zeros follow them, so that there is a slice for each element of the mask, and nothing need be read.
    """
    operands = as_tensor(values), as_tensor(mask)
    ids = json.loads(attempt(js.pair, CONTEXT, "compact", "##", *(each._id for each in operands)))
    return Compacted(*map(_tensor.Tensor._own, ids))


def tensor(data: Data, dtype: object = None) -> _tensor.Tensor:
    """A copy of `data` on the GPU. Lists of numbers give float32, and arrays keep the nearest dtype."""
    if isinstance(data, _tensor.Tensor):
        return data.cast(data.dtype if dtype is None else dtype)
    elements = elements_of(data)
    wanted = elements.dtype if dtype is None else dtype_name(dtype)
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
        # A NumPy integer has a width of its own, which matters beside the one narrow integer dtype.
        widens = isinstance(beside, _tensor.Tensor) and beside.dtype == "uint8" and hasattr(data, "dtype")
        return _functions.full((), int(data), elements_of(data).dtype) if widens else int(data)
    if not isinstance(data, float | Real):
        return tensor(data)
    number = float(data)
    # JavaScript cannot tell 2.0 from 2, and with integers only the second keeps them integers.
    if number.is_integer() and isinstance(beside, _tensor.Tensor) and "float" not in beside.dtype:
        return _functions.full((), number)
    return number


def arange(start: float, stop: float | None = None, step: float = 1, dtype: object = None) -> _tensor.Tensor:
    """int32 if all the numbers are integers, and float32 otherwise."""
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
    return made("where", as_tensor(condition), operand(a, b), operand(b, a))


def from_pixels(source: object, *, flip_y: bool = False) -> _tensor.Tensor:
    """sRGB as uint8 of shape (h, w, 4), from JavaScript's image, bitmap, canvas, video or `ImageData`."""
    return made("fromPixels", source, {"flipY": flip_y})


def load_safetensors(
    source: Any, *, headers: Mapping[str, str] | None = None, filter: Callable[[str], object] | None = None
) -> Pending[dict[str, _tensor.Tensor]]:
    """Loads a URL given as a string, a `Path`, bytes, or JavaScript's `Response`, `Blob` or stream."""
    # JavaScript would take any proxy as true, such as that of a NumPy boolean.
    options = json.dumps(dict(headers or {})), None if filter is None else lambda name: bool(filter(name))
    if isinstance(source, PathLike):
        source = Path(source).read_bytes()
    if isinstance(source, str | JsProxy):
        loading = attempt(js.load, source, *options)
    else:
        loading = attempt(js.loadBytes, memoryview(source).cast("B"), *options)
    return adopt(loading, lambda pairs: {name: _tensor.Tensor._own(id) for name, id in pairs})
