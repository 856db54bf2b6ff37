"""NumPy's products."""

from __future__ import annotations

import math
from numbers import Integral
from typing import Any

from . import _functions
from ._create import Data, asarray
from ._shapes import axes_of, moveaxis
from ._tensor import Tensor

__all__ = ["cross", "dot", "einsum", "inner", "kron", "matmul", "outer", "tensordot", "vdot", "vecdot"]


def matmul(x1: Data, x2: Data, /) -> Tensor:
    return asarray(x1).matmul(asarray(x2))


def einsum(subscripts: str, /, *operands: Data, optimize: object = False) -> Tensor:
    """Sums of products, by a string of subscripts. `optimize` changes nothing."""
    if not isinstance(subscripts, str):
        raise TypeError("einsum on tensors takes its subscripts as one string.")
    return _functions.einsum(subscripts, *map(asarray, operands))


def tensordot(a: Data, b: Data, axes: Any = 2) -> Tensor:
    x, y = asarray(a), asarray(b)
    left, right = (range(-int(axes), 0), range(int(axes))) if isinstance(axes, Integral) else axes
    left, right = axes_of(x, left), axes_of(y, right)
    summed = [x.shape[axis] for axis in left]
    if summed != [y.shape[axis] for axis in right]:
        raise ValueError(f"Axes {left} of shape {x.shape} do not match axes {right} of shape {y.shape}.")
    x, y = moveaxis(x, left, range(-len(left), 0)), moveaxis(y, right, range(len(right)))
    rows, columns, count = x.shape[: x.ndim - len(left)], y.shape[len(right) :], math.prod(summed)
    return (x.reshape(math.prod(rows), count) @ y.reshape(count, math.prod(columns))).reshape(rows + columns)


def dot(a: Data, b: Data) -> Tensor:
    x, y = asarray(a), asarray(b)
    if not x.ndim or not y.ndim:
        return x * y
    return x @ y if y.ndim <= 2 else tensordot(x, y, (-1, -2))


def inner(a: Data, b: Data, /) -> Tensor:
    a, b = asarray(a), asarray(b)
    return tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


def vdot(a: Data, b: Data, /) -> Tensor:
    return asarray(a).flatten() @ asarray(b).flatten()


def vecdot(x1: Data, x2: Data, /, *, axis: int = -1) -> Tensor:
    a, b = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot() needs vectors of one length, not {a.shape[-1]} and {b.shape[-1]}.")
    products = (a.conj() if a.dtype.kind == "c" else a) * b
    return products.sum(-1, dtype=products.dtype) if products.dtype != "bool" else products.any(-1)


def outer(a: Data, b: Data) -> Tensor:
    return asarray(a).flatten()[:, None] * asarray(b).flatten()


def kron(a: Data, b: Data) -> Tensor:
    x, y = asarray(a), asarray(b)
    sides = list(zip((1,) * (y.ndim - x.ndim) + x.shape, (1,) * (x.ndim - y.ndim) + y.shape, strict=True))
    x = x.reshape([side for first, _ in sides for side in (first, 1)])
    y = y.reshape([side for _, second in sides for side in (1, second)])
    return (x * y).reshape([first * second for first, second in sides])


def cross(a: Data, b: Data, *, axis: int | None = None) -> Tensor:
    """The cross product of vectors of three elements."""
    axis = -1 if axis is None else axis
    a, b = moveaxis(a, axis, -1), moveaxis(b, axis, -1)
    if (a.shape[-1], b.shape[-1]) != (3, 3):
        raise ValueError(
            f"cross on tensors takes vectors of 3 elements, not {a.shape[-1]} and {b.shape[-1]}."
        )
    return moveaxis(a.roll(-1, -1) * b.roll(1, -1) - a.roll(1, -1) * b.roll(-1, -1), -1, axis)
