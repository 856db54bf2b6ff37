"""Complex: what a Fourier transform gives, as two real tensors."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, Self

from . import _functions, _math
from ._create import Data, asarray
from ._data import DTypeName, dtype_name
from ._host import Pending
from ._tensor import Tensor

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The runtime's operations that work on each part by itself.
_LINEAR = {
    "broadcastTo", "clone", "cumsum", "flatten", "flip", "mean", "neg", "repeat", "reshape", "roll", "slice", "squeeze", "sum",
    "take", "tile", "transpose", "unsqueeze",
}  # fmt: skip
_ARITHMETIC = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "div"}


def is_complex(data: Data) -> bool:
    return isinstance(data, complex) or getattr(getattr(data, "dtype", None), "kind", None) == "c"


def parts(data: Data) -> tuple[Tensor, Tensor]:
    if not is_complex(data):
        data = asarray(data)
    return asarray(data.real, "float32"), asarray(data.imag, "float32")


def _arithmetic(method: str, left: Data, right: Data) -> Complex:
    (a, b), (c, d) = parts(left), parts(right)
    if method in ("add", "sub") or not is_complex(right):
        return Complex(getattr(a, method)(c), getattr(b, method)(d if method in ("add", "sub") else c))
    if method == "div":
        size = _math.hypot(c, d)
        a, b, c, d = a / size, b / size, c / size, -d / size
    return Complex(a * c - b * d, a * d + b * c)


def _operators(method: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return lambda self, other: _arithmetic(method, self, other), lambda self, other: _arithmetic(
        method, other, self
    )


class Complex(Tensor):
    """complex64. It has `+ - * /`, `abs`, `conj`, sums, indexing and movement, and raises for the rest."""

    _is_plain = False
    _dtype = DTypeName("complex64")

    def __init__(self, real: Tensor, imag: Tensor) -> None:
        self._real, self._imag = real, imag

    @classmethod
    def of(cls, pairs: Tensor) -> Self:
        return cls(pairs[..., 0], pairs[..., 1])

    def __getattr__(self, name: str) -> NoReturn:
        if name == "_id":
            self._refuse("This operation")
        raise AttributeError(f"'Tensor' object has no attribute {name!r}", name=name, obj=self)

    def _refuse(self, what: str) -> NoReturn:
        raise TypeError(
            f"{what} is not available on a complex tensor. Take its real, imag, abs() or angle()."
        )

    def _op(self, method: str, *arguments: Any) -> Tensor:
        if method == "abs":
            size: Tensor = _math.hypot(self._real, self._imag)
            return size
        if method == "square":
            return _arithmetic("mul", self, self)
        if method == "cast" and dtype_name(arguments[0]) in ("complex", "complex64", "complex128"):
            return self.copy()
        if method not in _LINEAR:
            self._refuse(f"{method}()")
        return Complex(self._real._op(method, *arguments), self._imag._op(method, *arguments))

    def _reflected(self, method: str, other: Data) -> Tensor:
        return (
            _arithmetic(method, other, self)
            if method in _ARITHMETIC.values()
            else self._refuse(f"{method}()")
        )

    def _store(self, result: Tensor) -> None:
        self[...] = result

    @property
    def shape(self) -> tuple[int, ...]:
        return self._real.shape

    @property
    def real(self) -> Tensor:
        return self._view(self._real.copy())

    @property
    def imag(self) -> Tensor:
        return self._view(self._imag.copy())

    def conj(self) -> Tensor:
        return Complex(self._real.copy(), -self._imag)

    add, __radd__ = _operators("add")
    sub, __rsub__ = _operators("sub")
    mul, __rmul__ = _operators("mul")
    div, __rtruediv__ = _operators("div")
    __add__, __sub__, __mul__, __truediv__ = add, sub, mul, div

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc.__name__ in _ARITHMETIC and method == "__call__" and not options:
            return _arithmetic(_ARITHMETIC[ufunc.__name__], *inputs)
        return super().__array_ufunc__(ufunc, method, *inputs, **options)

    def __getitem__(self, key: object) -> Tensor:
        return Complex(self._real[key], self._imag[key])

    def __setitem__(self, key: object, value: Data) -> None:
        self._real[key], self._imag[key] = parts(value)

    def numpy(self) -> Pending[NDArray[Any]]:
        async def joined(reading: Pending[NDArray[Any]]) -> NDArray[Any]:
            return (await reading).view("complex64")[..., 0]

        return joined(_functions.stack([self._real, self._imag], -1).numpy())

    def tolist(self) -> Pending[Any]:
        def join(real: Any, imag: Any) -> Any:
            return list(map(join, real, imag)) if isinstance(real, list) else complex(real, imag)

        async def joined(real: Pending[Any], imag: Pending[Any]) -> Any:
            return join(*await asyncio.gather(real, imag))

        return joined(self._real.tolist(), self._imag.tolist())

    def item(self) -> Pending[Any]:
        return self.reshape(()).tolist()

    def format(self) -> Pending[str]:
        async def text(reading: Pending[NDArray[Any]]) -> str:
            return str(await reading)

        return text(self.numpy())

    def realize(self) -> Self:
        self._real.realize()
        self._imag.realize()
        return self

    def dispose(self) -> None:
        self._real.dispose()
        self._imag.dispose()

    def __del__(self) -> None:
        """Its parts free themselves."""

    def __repr__(self) -> str:
        return repr(self._real).replace("float32", self.dtype)
