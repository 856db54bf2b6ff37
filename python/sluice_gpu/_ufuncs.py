"""Ufunc: an element-wise function with NumPy's keywords and methods."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from typing import Any

from . import _create, _functions, _indexing
from ._base import Axes
from ._create import Data, asarray
from ._data import can_store, dtype_name
from ._tensor import Tensor

Kernel = Callable[..., Any]

# For each ufunc that reduces: the tensor's method, and what changes no result.
_REDUCTIONS: dict[str, tuple[str, bool | None]] = {
    "add": ("sum", False),
    "multiply": ("prod", True),
    "maximum": ("max", None),
    "minimum": ("min", None),
    "logical_and": ("all", True),
    "logical_or": ("any", False),
    "logaddexp": ("log_sum_exp", None),
}


def target(name: str, out: object) -> Tensor:
    """What a function writes to. An array would be uploaded, and the write lost."""
    if not isinstance(out, Tensor):
        raise TypeError(
            f"{name} on tensors writes only to a tensor, not to {type(out).__name__}. "
            "Write `a = a + t` for `a += t`, or read the tensor first."
        )
    return out


def stored(name: str, result: Any, out: Any, where: Data = True, casting: str = "same_kind") -> Any:
    """The result, or `out` once that holds it."""
    if out is None:
        if where is not True:
            raise TypeError(f"{name} on tensors takes `where` only with `out`, which supplies the rest.")
        return result
    if isinstance(result, tuple):
        return tuple(stored(name, *pair, where, casting) for pair in zip(result, out, strict=True))
    out = target(name, out[0] if isinstance(out, tuple) and len(out) == 1 else out)
    _check_cast(name, result.dtype, out.dtype, casting)
    out._store(result if where is True else _create.where(where, result.cast(out.dtype), out))
    return out


def filled(name: str, result: Tensor, out: Any) -> Any:
    """As `stored`, for a result that must not broadcast."""
    if isinstance(out, Tensor) and out.shape != result.shape:
        raise ValueError(f"{name} gives shape {result.shape}, and `out` has {out.shape}.")
    return stored(name, result, out)


def _check_cast(name: str, source: str, dtype: str, casting: str) -> None:
    if casting not in ("same_kind", "unsafe"):
        raise TypeError(f'{name} on tensors takes casting="same_kind" or "unsafe", not {casting!r}.')
    if casting == "same_kind" and not can_store(source, dtype):
        raise TypeError(f"{name} has {source}, which cannot be stored in place in {dtype}.")


def operands(inputs: tuple[Data, ...]) -> list[Any]:
    """Tensors, and numbers beside them, which take their dtype."""
    found = [each if isinstance(each, Tensor | Real) else asarray(each) for each in inputs]
    return found if any(isinstance(each, Tensor) for each in found) else [asarray(found[0]), *found[1:]]


class Ufunc:
    """An element-wise function. It broadcasts, and takes `out`, `where` and `dtype` as NumPy's do."""

    def __init__(self, name: str, nin: int, kernel: Kernel) -> None:
        self.__name__, self.nin, self._kernel = name, nin, kernel

    def __repr__(self) -> str:
        return f"<sluice_gpu ufunc {self.__name__!r}>"

    def __call__(
        self,
        *inputs: Data,
        out: Any = None,
        where: Data = True,
        dtype: object = None,
        casting: str = "same_kind",
    ) -> Any:
        name = self.__name__
        if len(inputs) == self.nin + 1 and out is None:
            inputs, out = inputs[:-1], inputs[-1]
        if len(inputs) != self.nin:
            raise TypeError(f"{name} takes {self.nin} operands, not {len(inputs)}.")
        if dtype is None:
            return stored(name, self._kernel(*operands(inputs)), out, where, casting)
        wanted, given = dtype_name(dtype), operands(inputs)
        # As NumPy's comparisons do, one that is asked for bool keeps its operands.
        for at, each in enumerate(given if wanted != "bool" else []):
            if isinstance(each, Tensor):
                _check_cast(name, each.dtype, wanted, casting)
                given[at] = each.cast(wanted)
        result = self._kernel(*given)
        _check_cast(name, result.dtype, wanted, casting)
        return stored(name, result.cast(wanted), out, where, casting)

    def _require(self, method: str, is_there: bool) -> None:
        if not is_there:
            raise TypeError(f"{self.__name__}.{method} is not available on tensors.")

    def reduce(
        self,
        array: Data,
        axis: Axes = 0,
        dtype: object = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Data = None,
        where: Data = True,
    ) -> Tensor:
        """Combines the elements along `axis`, or all of them for None."""
        name, x = self.__name__, asarray(array, dtype)
        self._require("reduce", name in _REDUCTIONS)
        method, identity = _REDUCTIONS[name]
        if where is not True:
            if identity is None and initial is None:
                raise ValueError(f"{name}.reduce needs `initial` to go with `where`.")
            spare = asarray(initial if identity is None else identity, x.dtype)
            x = _create.where(asarray(where).broadcast_to(x.shape), x, spare)
        if initial is not None and identity is None and not x.size:
            result = _functions.zeros(x.sum(axis, keepdims).shape, x.dtype) + asarray(initial, x.dtype)
        else:
            result = getattr(x, method)(axis, keepdims)
            if initial is not None:
                result = self._kernel(result, asarray(initial, result.dtype))
        reduced: Tensor = filled(f"{name}.reduce", result if dtype is None else result.cast(dtype), out)
        return reduced

    def accumulate(self, array: Data, axis: int = 0, dtype: object = None, out: Any = None) -> Tensor:
        """The running results along `axis`."""
        name, x = self.__name__, asarray(array, dtype)
        self._require("accumulate", name in _REDUCTIONS)
        if name == "add":
            result = x.cumsum(axis)
        else:
            # Each round doubles the stretch that an element has taken in.
            result = x.cast(getattr(x.reshape(-1)[:1], _REDUCTIONS[name][0])(()).dtype).swapaxes(0, axis)
            for reach in (2**power for power in range(max(len(result) - 1, 0).bit_length())):
                result = _functions.concat([result[:reach], self._kernel(result[:-reach], result[reach:])])
            result = result.swapaxes(0, axis)
        running: Tensor = filled(f"{name}.accumulate", result if dtype is None else result.cast(dtype), out)
        return running

    def outer(self, a: Data, b: Data, /, **options: Any) -> Any:
        """The function of each element of `a` with each of `b`."""
        self._require("outer", self.nin == 2)
        a, b = asarray(a), asarray(b)
        return self(a.reshape(a.shape + (1,) * b.ndim), b, **options)

    def at(self, a: Tensor, indices: object, b: Data = None, /) -> None:
        """Adds to `a[indices]` or subtracts from it, in place, as often as an index comes."""
        name = self.__name__
        self._require("at", name in ("add", "subtract"))
        a, b = target(f"{name}.at", a), asarray(b)
        if not can_store(b.dtype, a.dtype) and "int" not in b.dtype:
            raise TypeError(f"{name}.at has {b.dtype}, which cannot be added in place to {a.dtype}.")
        _indexing.put(a, indices, b if name == "add" else -b.cast(a.dtype), accumulate=True)
        a._written()
