"""Tensors whose size depends on values on the GPU. Each reads its size when something first needs that."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

from . import _create, _host
from ._data import DTypeName, dtype_name
from ._elementwise import ElementWise
from ._errors import failure
from ._host import Pending, waited
from ._tensor import Tensor

if TYPE_CHECKING:
    from array import array

    from numpy.typing import NDArray

    from ._create import Data

T = TypeVar("T")

_ADVICE = (
    "A result's size depends on them, so await that result, as in `await x[mask]` or "
    "`x[:, await sg.flatnonzero(mask)]`, or keep the shape with where()."
)
# The runtime's names, in lower case.
_ELEMENTWISE = {name.replace("_", "") for name in vars(ElementWise)} | {
    "cast",
    "clamp",
    "clone",
    "pow",
    "round",
}


class UnknownSize(TypeError, IndexError):
    """The `TypeError` of every read that needs an `await`, from what is most often an index."""


class Deferred(Tensor):
    """Awaiting it gives a plain tensor, also where Python cannot suspend."""

    _is_plain = False
    _start: Callable[[], Pending[Tensor]] | None

    def __init__(
        self, start: Callable[[], Pending[Tensor]], dtype: object, rest: tuple[int, ...] = ()
    ) -> None:
        self._start, self._rest = start, rest
        self._is_sized = False
        self._dtype = DTypeName(dtype_name(dtype))

    def __getattr__(self, name: str) -> int:
        if name != "_id":
            raise AttributeError(f"'Tensor' object has no attribute {name!r}", name=name, obj=self)
        if not self._start:
            raise failure("disposed", "the tensor has been disposed of.")
        sized = waited(self._start, _ADVICE, UnknownSize)
        # Another task may have got here first.
        if not self._is_sized:
            self._id, sized._id, self._is_sized = sized._id, _host.CONTEXT, True
            self._forget()
        return self._id

    def _forget(self) -> None:
        self._start = None

    def _sized(self) -> Pending[Tensor]:
        if self._start:
            return self._start()

        async def ready(copy: Tensor) -> Tensor:
            return copy

        return ready(self.copy())

    def _then(self, read: Callable[[Tensor], Pending[T]]) -> Pending[T]:
        async def finish(sized: Pending[Tensor]) -> T:
            return await read(await sized)

        return finish(self._sized()) if self._start else read(self)

    def __await__(self) -> Generator[Any, Any, Tensor]:
        return self._sized().__await__()

    @property
    def ndim(self) -> int:
        return 1 + len(self._rest)

    def numpy(self) -> Pending[NDArray[Any]]:
        return self._then(Tensor.numpy)

    def data(self) -> Pending[array[Any]]:
        return self._then(Tensor.data)

    def tolist(self) -> Pending[Any]:
        return self._then(Tensor.tolist)

    def item(self) -> Pending[Any]:
        return self._then(Tensor.item)

    def format(self) -> Pending[str]:
        return self._then(Tensor.format)

    def dispose(self) -> None:
        self._forget()
        if self._is_sized:
            super().dispose()

    __del__ = dispose

    def __repr__(self) -> str:
        if not self._start:
            return super().__repr__()
        return f"Tensor(shape={str((None, *self._rest)).replace('None', '?')}, dtype={self.dtype})"


class Selection(Deferred):
    """`source[mask]`. Element-wise work on it, its sum and its mean are done on all of `source`, with no read."""

    def __init__(self, source: Tensor, mask: Tensor, origin: tuple[object, int]) -> None:
        """Nothing else may write to `source` or `mask`. `origin` is the user's mask, and when it was copied."""
        self._parts: tuple[Tensor, Tensor, tuple[object, int]] | None = source, mask, origin
        super().__init__(lambda: gather(source, mask), source.dtype, source.shape[mask.ndim :])

    @classmethod
    def of(cls, source: Tensor, mask: Tensor) -> Selection:
        source, flags = (source.copy(), mask.copy()) if mask.ndim else (source[None], mask[None])
        return cls(_shielded(source, flags, source.ndim), flags, (mask, _host.effects))

    def _forget(self) -> None:
        self._start = self._parts = None

    def _source_for(self, mask: object, effects: int, rank: int) -> Tensor | None:
        if not self._parts:
            return None
        source, _, origin = self._parts
        return source if origin[0] is mask and origin[1] == effects and source.ndim == rank else None

    def _beside(self, operand: object) -> object:
        """What stands for `operand` beside the whole source, or NotImplemented."""
        assert self._parts
        if isinstance(operand, Selection) and operand._parts:
            source = operand._source_for(*self._parts[2], self._parts[0].ndim)
            return NotImplemented if source is None else source
        if not isinstance(operand, Tensor):
            return operand
        whole, mask, _ = self._parts
        return NotImplemented if operand.ndim >= self.ndim else _shielded(operand, mask, whole.ndim)

    def _op(self, method: str, *arguments: Any) -> Tensor:
        if self._parts:
            source, mask, origin = self._parts
            if method in ("sum", "mean") and arguments[0] in (None, 0, -self.ndim):
                return self._total(method, *arguments)
            if method.lower() in _ELEMENTWISE:
                operands = [self._beside(each) for each in arguments]
                if all(each is not NotImplemented for each in operands):
                    return Selection(source._op(method, *operands), mask, origin)
        return super()._op(method, *arguments)

    def _reflected(self, method: str, other: Data) -> Tensor:
        other = other if isinstance(other, Real) else _create.as_tensor(other)
        if self._parts and (left := self._beside(other)) is not NotImplemented:
            source, mask, origin = self._parts
            return Selection(source._reflected(method, left), mask, origin)
        return super()._reflected(method, other)

    def _total(self, method: str, axis: int | None, keepdims: bool) -> Tensor:
        assert self._parts
        source, mask, _ = self._parts
        source = source.cast("float32") if method == "mean" else source
        chosen = _create.where(mask.reshape(mask.shape + (1,) * len(self._rest)), source, False)
        total = chosen.sum(None if axis is None else range(mask.ndim))
        if method == "mean":
            total = total / (mask.sum() * float(math.prod(self._rest) if axis is None else 1))
        return total.reshape((1,) * (self.ndim - total.ndim) + total.shape) if keepdims else total

    def _store(self, result: Tensor) -> None:
        if self._parts and isinstance(result, Selection) and result._rest == self._rest:
            source = self._beside(result)
            if isinstance(source, Tensor):
                Selection.__init__(self, source.cast(self.dtype), *self._parts[1:])
                return
        super()._store(result)


class Coordinates(tuple[Tensor, ...]):
    """What `nonzero` gives: a tensor for each axis. Awaiting it reads their size."""

    def __await__(self) -> Generator[Any, Any, tuple[Tensor, ...]]:
        async def sized(pending: list[Pending[Tensor]]) -> tuple[Tensor, ...]:
            return tuple([await each for each in pending])

        return sized([each._sized() for each in self if isinstance(each, Deferred)]).__await__()


def _shielded(x: Tensor, mask: Tensor, rank: int) -> Tensor:
    """`x`, with no gradient from outside the mask. There a logarithm, say, would send it 0 / 0."""
    if not _host.gradients or "float" not in x.dtype:
        return x
    return _create.where(mask.reshape(mask.shape + (1,) * (rank - mask.ndim)), x, x.detach())


def gather(source: Tensor, mask: Tensor) -> Pending[Tensor]:
    values, count = _create.compact(source, mask)

    async def cut(reading: Pending[int]) -> Tensor:
        # Computed, so that it does not hold on to a slice for every element of the mask.
        return values[: await reading].realize()

    return cut(count.item())


def coordinates(x: Tensor) -> Coordinates:
    if not x.ndim:
        raise ValueError("nonzero() needs at least one axis, and the tensor has shape ().")
    mask = x.cast("bool")
    return Coordinates(
        Selection.of(
            _create.arange(side).reshape(side, *[1] * (x.ndim - axis - 1)).broadcast_to(x.shape), mask
        )
        for axis, side in enumerate(x.shape)
    )
