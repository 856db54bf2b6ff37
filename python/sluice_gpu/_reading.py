"""Brings a tensor's elements into Python's heap, with one copy. Each read starts at its call."""

from __future__ import annotations

import importlib
import math
from array import array
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ._errors import failure
from ._host import Pending, attempt, js, settle

if TYPE_CHECKING:
    from ._tensor import Tensor

T = TypeVar("T")

_CODES = {"float32": "f", "int32": "i", "uint32": "I", "int8": "b", "uint8": "B", "bool": "B"}
_download = js.download


def _read(tensor: Tensor, target: Any, result: Callable[[], T]) -> Pending[T]:
    """`target` is a buffer of one axis."""

    async def finish(promise: Any) -> T:
        await settle(promise)
        return result()

    return finish(attempt(_download, tensor._id, target))


def to_numpy(tensor: Tensor) -> Pending[Any]:
    try:
        numpy = importlib.import_module("numpy")
    except ImportError:
        raise ImportError("Tensor.numpy() needs NumPy. Load it, or use tolist() or data().") from None
    if tensor.dtype == "bfloat16":
        tensor = tensor.cast("float32")
    target = numpy.empty(tensor.shape, tensor.dtype)
    return _read(tensor, target.reshape(-1).view("uint8"), lambda: target)


def to_array(tensor: Tensor, convert: Callable[[array[Any]], T]) -> Pending[T]:
    if tensor.dtype not in _CODES:
        tensor = tensor.cast("float32")
    target = array(_CODES[tensor.dtype], [0]) * tensor.size
    return _read(tensor, target, lambda: convert(target))


def to_lists(tensor: Tensor, shape: Sequence[int]) -> Pending[Any]:
    is_bool = tensor.dtype == "bool"
    return to_array(tensor, lambda flat: _nest(list(map(bool, flat)) if is_bool else flat.tolist(), shape))


def to_item(tensor: Tensor) -> Pending[Any]:
    if tensor.size != 1:
        message = f"item() needs one element, and shape {tensor.shape} has {tensor.size}."
        raise failure("invalid-argument", message)
    return to_lists(tensor, ())


def to_text(tensor: Tensor) -> Pending[str]:
    return settle(attempt(js.format, tensor._id))


def _nest(flat: list[Any], shape: Sequence[int]) -> Any:
    if len(shape) < 2:
        return flat if shape else flat[0]
    step = math.prod(shape[1:])
    return [_nest(flat[row * step : (row + 1) * step], shape[1:]) for row in range(shape[0])]
