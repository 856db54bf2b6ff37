"""The table's functions that make tensors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _create
from ._data import dtype_name

if TYPE_CHECKING:
    from ._create import Data, Shape
    from ._tensor import Tensor

# From the table of operations, by `npm run docs`:


def zeros(shape: Shape, dtype: object = "float32") -> Tensor:
    """A tensor of zeros."""
    return _create.made("zeros", _create.sides(shape), None if dtype is None else dtype_name(dtype))


def ones(shape: Shape, dtype: object = "float32") -> Tensor:
    """A tensor of ones."""
    return _create.made("ones", _create.sides(shape), None if dtype is None else dtype_name(dtype))


def full(shape: Shape, value: float, dtype: object = "float32") -> Tensor:
    """A tensor with `value` in every element."""
    return _create.made("full", _create.sides(shape), value, None if dtype is None else dtype_name(dtype))


def linspace(start: float, stop: float, count: int = 50, endpoint: bool = True) -> Tensor:
    """`count` float32 numbers at even steps from `start` to `stop`. Without `endpoint`, `stop` would be
    the next.
    """
    return _create.made("linspace", start, stop, count, endpoint)


def eye(rows: int, columns: int | None = None, k: int = 0, dtype: object = "float32") -> Tensor:
    """A matrix of zeros, square by default, with ones on the diagonal that is `k` above the main one."""
    return _create.made("eye", rows, columns, k, None if dtype is None else dtype_name(dtype))


def stack(tensors: Iterable[Data], axis: int = 0) -> Tensor:
    """Joins tensors of one shape along a new axis."""
    return _create.made("stack", [_create.as_tensor(each) for each in tensors], axis)


def einsum(equation: str, *tensors: Data) -> Tensor:
    """Multiplies and sums as NumPy's `einsum` does: `"ij,jk->ik"` is the product of two matrices."""
    return _create.made("einsum", equation, [_create.as_tensor(each) for each in tensors])


def concat(tensors: Iterable[Data], axis: int = 0) -> Tensor:
    """Joins tensors whose shapes differ only along `axis`."""
    return _create.made("concat", [_create.as_tensor(each) for each in tensors], axis)


def rand(shape: Shape, *, seed: int | None = None) -> Tensor:
    """float32, uniform in [0, 1)."""
    options = {"seed": seed}
    return _create.made("rand", _create.sides(shape), options)


def randn(shape: Shape, *, seed: int | None = None) -> Tensor:
    """float32, with mean 0 and variance 1."""
    options = {"seed": seed}
    return _create.made("randn", _create.sides(shape), options)


# End of the table.
