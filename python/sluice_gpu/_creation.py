"""NumPy's functions that make arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

from . import _create, _functions
from ._create import Data, Shape, asarray
from ._data import check_device, dtype_name
from ._tensor import Tensor

__all__ = [
    "array", "asanyarray", "asarray", "ascontiguousarray", "copy", "empty", "empty_like", "eye", "from_dlpack",
    "full", "full_like", "identity", "indices",
    "linspace", "logspace", "meshgrid", "ones", "ones_like", "tri", "zeros",
    "zeros_like",
]  # fmt: skip

asanyarray = ascontiguousarray = asarray


def array(object: Data, dtype: Any = None, *, copy: bool | None = True, ndmin: int = 0) -> Tensor:
    """A copy on the GPU. Unlike `tensor`, it gives int32 for whole numbers."""
    made = asarray(object, dtype, copy=copy)
    return made.reshape((1,) * (ndmin - made.ndim) + made.shape) if ndmin and ndmin > made.ndim else made


def copy(a: Data) -> Tensor:
    return array(a)


def from_dlpack(x: Data, /, *, device: object = None, copy: bool | None = None) -> Tensor:
    """Takes a tensor, or an array in Python's memory, which it uploads."""
    return asarray(x, device=device, copy=copy)


def zeros(shape: Shape, dtype: object = "float32", *, device: object = None) -> Tensor:
    check_device(device)
    return _functions.zeros(shape, dtype)


def ones(shape: Shape, dtype: object = "float32", *, device: object = None) -> Tensor:
    check_device(device)
    return _functions.ones(shape, dtype)


empty = zeros


def full(
    shape: Shape,
    value: Data = None,
    dtype: object = "float32",
    *,
    fill_value: Data = None,
    device: object = None,
) -> Tensor:
    """A tensor with `value`, which may also be called `fill_value`, in every element."""
    check_device(device)
    if (value is None) == (fill_value is None):
        raise TypeError("full() takes one value to fill with.")
    value = fill_value if value is None else value
    if isinstance(value, Real):
        return _functions.full(shape, value, dtype)  # type: ignore[arg-type]
    return asarray(value, dtype or "float32").broadcast_to(shape)


def full_inferred(shape: Shape, fill_value: Data, dtype: object = None, *, device: object = None) -> Tensor:
    return asarray(fill_value, dtype, device=device).broadcast_to(shape)


def full_like(
    a: Data, fill_value: Data, dtype: object = None, *, shape: Shape | None = None, device: object = None
) -> Tensor:
    a = asarray(a)
    dtype = a.dtype if dtype is None else dtype
    return full_inferred(a.shape if shape is None else shape, fill_value, dtype, device=device)


def zeros_like(a: Data, dtype: object = None, *, shape: Shape | None = None, device: object = None) -> Tensor:
    a = asarray(a)
    return zeros(a.shape if shape is None else shape, a.dtype if dtype is None else dtype, device=device)


def ones_like(a: Data, dtype: object = None, *, shape: Shape | None = None, device: object = None) -> Tensor:
    a = asarray(a)
    return ones(a.shape if shape is None else shape, a.dtype if dtype is None else dtype, device=device)


empty_like = zeros_like


def eye(N: int, M: int | None = None, k: int = 0, dtype: object = None, *, device: object = None) -> Tensor:
    """Ones on diagonal `k`, and zeros elsewhere."""
    check_device(device)
    return _functions.eye(N, M, k, dtype)


def identity(n: int, dtype: object = None) -> Tensor:
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: object = None) -> Tensor:
    """Ones on diagonal `k` and below it."""
    return ones((N, N if M is None else M), dtype).tril(k)


def linspace(
    start: Data,
    stop: Data,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: object = None,
    *,
    device: object = None,
) -> Any:
    """`num` evenly spaced numbers. The ends may be tensors, which are not read."""
    check_device(device)
    if num < 0:
        raise ValueError(f"linspace() cannot make {num} numbers.")
    name, steps = "float32" if dtype is None else dtype_name(dtype), num - bool(endpoint)
    on_host = isinstance(start, Real) and isinstance(stop, Real)
    start, stop = (float(each) if on_host else asarray(each, "float32") for each in (start, stop))
    step = (stop - start) / max(steps, 1)
    if not on_host:
        places = _create.arange(num).reshape(num, *[1] * step.ndim)
        points = _create.where((places == steps) & (places > 0), stop, start + places * step)
        points = points.floor() if "int" in name else points
    elif "int" in name:
        # Here, since on the GPU a whole number may come out just below itself.
        points = asarray(
            [math.floor(stop if at == steps > 0 else at * step + start) for at in range(num)], name
        )
    else:
        points = _functions.linspace(start, stop, num, bool(endpoint))
    return (points.cast(name), step if steps > 0 else step * math.nan) if retstep else points.cast(name)


def logspace(
    start: Data, stop: Data, num: int = 50, endpoint: bool = True, base: float = 10.0, dtype: object = None
) -> Tensor:
    return asarray(float(base) ** linspace(start, stop, num, endpoint), dtype)


def indices(dimensions: Sequence[int], dtype: object = "int32") -> Tensor:
    """For each axis, each element's index along it."""
    return _functions.stack(meshgrid(*map(_create.arange, dimensions), indexing="ij")).cast(dtype)


def meshgrid(*xi: Data, sparse: bool = False, indexing: str = "xy") -> tuple[Tensor, ...]:
    """For each vector, its elements along one axis of a grid."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f'indexing is "xy" or "ij", not {indexing!r}.')
    axes = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else list(range(len(xi)))
    vectors = [asarray(each) for each in xi]
    shape = [vectors[axis].size for axis in axes]
    lines = [
        each.reshape([side if at == axis else 1 for at, side in enumerate(shape)])
        for each, axis in zip(vectors, axes, strict=True)
    ]
    return tuple(lines if sparse else [each.broadcast_to(shape) for each in lines])
