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
