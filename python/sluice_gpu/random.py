"""Random tensors, as in `numpy.random`. The numbers are Sluice's own, and not for cryptography."""

from __future__ import annotations

import math
import operator
import random as _stdlib
from numbers import Integral
from typing import Any

from . import _create, _functions
from ._create import Data, Shape, asarray
from ._shapes import broadcast_shapes, listed
from ._tensor import Tensor
from ._ufuncs import target

__all__ = [
    "Generator", "choice", "default_rng", "exponential", "normal", "permutation", "rand", "randint", "randn",
    "random", "seed", "shuffle", "standard_normal", "uniform",
]  # fmt: skip


def _shape(size: Shape | None, *parameters: Tensor) -> tuple[int, ...]:
    shape = broadcast_shapes(() if size is None else size, *(each.shape for each in parameters))
    if size is not None and list(shape) != listed(size):
        raise ValueError(f"The parameters have shape {shape}, which does not fit the size {size}.")
    return shape


class Generator:
    """With a seed its tensors repeat, also from one replay to the next. Without one, each replay has new ones."""

    def __init__(self, seed: int | None = None) -> None:
        self._seeds = None if seed is None else _stdlib.Random(operator.index(seed))

    def _seed(self) -> int | None:
        return self._seeds.getrandbits(32) if self._seeds else None

    def _words(self, shape: Shape) -> Tensor:
        """uint32 with every bit random, where a float has only 24."""
        high, low = ((self.random(shape) * 65536).cast("uint32") for _ in range(2))
        return (high << 16 | low).realize()

    def random(self, size: Shape | None = None, dtype: object = None) -> Tensor:
        """Uniform in [0, 1)."""
        return asarray(_functions.rand(_shape(size), seed=self._seed()), dtype)

    def standard_normal(self, size: Shape | None = None, dtype: object = None) -> Tensor:
        return asarray(_functions.randn(_shape(size), seed=self._seed()), dtype)

    def uniform(self, low: Data = 0.0, high: Data = 1.0, size: Shape | None = None) -> Tensor:
        start, end = asarray(low, float), asarray(high, float)
        return self.random(_shape(size, start, end)) * (end - start) + start

    def normal(self, loc: Data = 0.0, scale: Data = 1.0, size: Shape | None = None) -> Tensor:
        mean, spread = asarray(loc, float), asarray(scale, float)
        return self.standard_normal(_shape(size, mean, spread)) * spread + mean

    def exponential(self, scale: Data = 1.0, size: Shape | None = None) -> Tensor:
        mean = asarray(scale, float)
        return -(-self.random(_shape(size, mean))).log1p() * mean

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: Shape | None = None,
        dtype: object = "int32",
        endpoint: bool = False,
    ) -> Tensor:
        """From `low` up to `high`, which is left out; or from 0 up to `low`."""
        low, high = map(operator.index, (0, low) if high is None else (low, high))
        span, shape = high + bool(endpoint) - low, _shape(size)
        if span < 1:
            raise ValueError(f"There is no integer from {low} up to {high}.")
        # Both ends must fit.
        dtype = asarray([low, low + span - 1], dtype).dtype
        words, spare = self._words(shape), 2**32 % span
        # The lowest words would favour small results. They are drawn again until one in a million is left.
        for _ in range(int(math.log(1e-6, spare / 2**32)) if spare else 0):
            words = _create.where(words < spare, self._words(shape), words).realize()
        return ((words if span == 2**32 else words % span) + low % 2**32).cast(dtype)

    def permutation(self, x: Data, axis: int = 0) -> Tensor:
        """The slices along `axis` in a random order, or the integers below `x`."""
        items = _create.arange(int(x)) if isinstance(x, Integral) else asarray(x)
        return items.take(self._words(items.shape[items._axis(axis)]).argsort(), axis)

    def shuffle(self, x: Tensor, axis: int = 0) -> None:
        target("shuffle", x)._store(self.permutation(x, axis))

    def choice(self, a: Data, size: Shape | None = None, replace: bool = True, p: Data = None) -> Tensor:
        """Rows of `a`, or integers below it, in proportion to `p`."""
        x, shape = _create.arange(int(a)) if isinstance(a, Integral) else asarray(a), _shape(size)
        count, weights = math.prod(shape), None if p is None else asarray(p, float)
        if weights is not None and weights.shape != (len(x),):
            raise ValueError(f"p has shape {weights.shape}, and there are {len(x)} to choose from.")
        if p is not None and not isinstance(p, Tensor):
            chances, needed = _create.numbers(p, ""), 1 if replace else count
            if not all(each >= 0 for each in chances) or sum(each > 0 for each in chances) < needed:
                raise ValueError(
                    f"p needs {needed} or more chances above 0, and none that is negative or NaN."
                )
        if not replace and count > len(x):
            raise ValueError(f"{count} cannot be chosen from {len(x)} without replacement.")
        if weights is None:
            places = self.integers(len(x), size=count) if replace else self.permutation(len(x))[:count]
        elif replace:
            places = weights.multinomial(count, seed=self._seed())
        else:
            # Each waits for a time that is shorter the greater its weight, and the first ones win.
            waits = _create.where(weights > 0, self.exponential(size=len(x)) / weights, math.inf)
            places = waits.argsort()[:count]
        return x.take(places.reshape(shape))


def default_rng(seed: Any = None) -> Generator:
    return seed if isinstance(seed, Generator) else Generator(seed)


_shared = Generator()
random, standard_normal, uniform, normal = (
    _shared.random,
    _shared.standard_normal,
    _shared.uniform,
    _shared.normal,
)
exponential, permutation, shuffle, choice = (
    _shared.exponential,
    _shared.permutation,
    _shared.shuffle,
    _shared.choice,
)


def seed(seed: int | None = None) -> None:
    """Seeds this module's functions."""
    _shared._seeds = Generator(seed)._seeds


def rand(*shape: int) -> Tensor:
    return random(shape)


def randn(*shape: int) -> Tensor:
    return standard_normal(shape)


def randint(low: int, high: int | None = None, size: Shape | None = None, dtype: object = "int32") -> Tensor:
    return _shared.integers(low, high, size, dtype)
