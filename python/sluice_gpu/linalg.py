"""Norms and products, as in `numpy.linalg`. There are no decompositions and no solvers."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from . import _creation, _shapes
from ._base import Axes
from ._create import Data, asarray
from ._products import cross, matmul, outer, tensordot, vecdot
from ._shapes import matrix_transpose
from ._tensor import Tensor

__all__ = [
    "cross", "diagonal", "matmul", "matrix_norm", "matrix_power", "matrix_transpose", "multi_dot", "norm",
    "outer", "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip


def vector_norm(x: Data, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Tensor:
    x = asarray(x)
    if isinstance(ord, str):
        raise TypeError(f"A vector's norm takes a number as ord, not {ord!r}.")
    # The sizes of complex numbers are floats already.
    sizes: Tensor = x.abs() if x.dtype.kind == "c" else x.cast("float32").abs()
    if ord == 2:
        return sizes.norm(axis, keepdims)
    if math.isinf(ord):
        return sizes.max(axis, keepdims) if ord > 0 else sizes.min(axis, keepdims)
    if ord in (0, 1):
        return (sizes if ord else (sizes != 0).cast("float32")).sum(axis, keepdims)
    return (sizes**ord).sum(axis, keepdims) ** (1 / ord)


def norm(x: Data, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Along one axis a vector's norm, and along two a matrix's: `"fro"`, ±1 or ±inf."""
    x = asarray(x)
    axes = _shapes.axes_of(x, axis)
    if ord is None and axis is None or len(axes) == 1 or len(axes) == 2 and ord in (None, "fro"):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None or len(axes) != 1 else ord)
    if len(axes) != 2:
        raise ValueError(f"A norm is along one axis or two, and this is along {len(axes)}.")
    if ord not in (1, -1, math.inf, -math.inf):
        raise TypeError(f"linalg.norm on tensors does not have ord={ord!r} for matrices.")
    sums = vector_norm(x, axis=axes[math.isinf(ord)], keepdims=True, ord=1)
    return sums.max(axes, keepdims) if ord > 0 else sums.min(axes, keepdims)


def matrix_norm(x: Data, /, *, keepdims: bool = False, ord: Any = "fro") -> Tensor:
    return norm(x, ord, (-2, -1), keepdims)


def matrix_power(a: Data, n: int) -> Tensor:
    x = asarray(a)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"matrix_power() takes square matrices, not shape {x.shape}.")
    if n < 0:
        raise TypeError("linalg.matrix_power on tensors takes no negative power, which needs an inverse.")
    if n < 2:
        return x.copy() if n else _creation.eye(x.shape[-1], dtype=x.dtype).broadcast_to(x.shape)
    half = matrix_power(x, n // 2)
    return half @ half @ x if n % 2 else half @ half


def multi_dot(arrays: Sequence[Data]) -> Tensor:
    """The product of matrices, from the left."""
    return asarray(functools.reduce(matmul, arrays))


def diagonal(x: Data, /, *, offset: int = 0) -> Tensor:
    """Of the last two axes."""
    return _shapes.diagonal(x, offset, -2, -1)


def trace(x: Data, /, *, offset: int = 0, dtype: object = None) -> Tensor:
    return diagonal(x, offset=offset).sum(-1, dtype=dtype)
