"""Tensor: an array on the GPU."""

from __future__ import annotations

import math
import sys
from array import array
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, Self

from . import _create, _functions, _indexing, _packed, _reading
from ._data import DEVICE, can_store, check_device, dtype_name
from ._errors import SluiceError, failure
from ._host import Pending, attempt, call, can_run_sync, describe, js, make, waited
from ._methods import Methods

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._base import Axes
    from ._create import Data
    from ._deferred import Coordinates

# The modules that build on Tensor are reached through the package, once that is whole.
_package: Any = sys.modules[__name__.rpartition(".")[0]]

Operator = Callable[["Tensor", "Data"], "Tensor"]


def _operators(method: str, on_bits: bool = False) -> tuple[Operator, Operator, Operator]:
    """An operator, its reflection, and its form in place. Lists of integers stay integers."""

    def operand(self: Tensor, other: Data) -> Data:
        other = other if isinstance(other, Real) else _create.asarray(other)
        if on_bits and ("float" in self.dtype or "float" in str(getattr(other, "dtype", type(other)))):
            raise TypeError("The operators &, |, ^, << and >> take integers and bool, not floats.")
        return other

    def forward(self: Tensor, other: Data) -> Tensor:
        result: Tensor = getattr(self, method)(operand(self, other))
        return result

    return (
        forward,
        lambda self, other: self._reflected(method, operand(self, other)),
        lambda self, other: self._update(lambda other: forward(self, other), other),
    )


def _function(name: str) -> Callable[..., Any]:
    """The module's function of that name, as a method."""

    def method(self: Tensor, *arguments: Any, **options: Any) -> Any:
        return getattr(_package, name)(self, *arguments, **options)

    method.__name__, method.__doc__ = name, f"`sluice_gpu.{name}` of this tensor."
    return method


class Tensor(Methods):
    """An array on the GPU, with NumPy's rules for shapes and PyTorch's for the network operations.

    Every result, a slice included, behaves as a copy taken at the call. Wherever a tensor is wanted, whatever
    `tensor()` takes will do.
    """

    _is_plain = True
    """It is one tensor of the runtime, from the start."""

    def _left(self, other: Data) -> Tensor:
        """The left operand of a reflected operator, with the dtype that it would have on the right."""
        left = _create.operand(other, self)
        if isinstance(left, Tensor):
            return left
        if isinstance(left, float) or "float" in self.dtype:
            return _functions.full((), left)
        return _functions.full((), left, "int32" if self.dtype == "bool" else self.dtype)

    def _reflected(self, method: str, other: Data) -> Tensor:
        # These two work in floats, so that an integer need not fit this dtype.
        in_floats = method in ("div", "atan2") and isinstance(other, Real)
        left = _create.tensor(other, "float32") if in_floats else self._left(other)
        result: Tensor = getattr(left, method)(self)
        return result

    def _update(self, operation: Callable[[Data], Tensor], other: Data) -> Self:
        # The result keeps this dtype, so that of a NumPy integer does not count.
        result = operation(int(other) if isinstance(other, Integral) and hasattr(other, "dtype") else other)
        if not can_store(result.dtype, self.dtype):
            raise TypeError(f"The result is {result.dtype}, and cannot be stored in place in {self.dtype}.")
        self._store(result)
        is_scalar = self._is_result and type(self) is Tensor and not self.shape
        return _package._aliases.heir_of(self) if is_scalar else self

    def _written(self) -> None:
        """Ends each of NumPy's ways to write in place."""
        if self._whole and type(self) is Tensor and self.shape:
            self.__class__ = _package._aliases.Unread

    def _store(self, result: Tensor) -> None:
        self.assign(result)
        self._written()

    def _alias(self, dtype: str) -> Tensor:
        """A tensor of one axis that shares this one's storage."""
        return Tensor._own(attempt(js.flatAlias, self._id, str(dtype)))

    def _select(self, mask: Tensor) -> Tensor:
        selection: Tensor = _package._deferred.Selection.of(self, mask)
        return selection

    def _source_for(self, mask: object, effects: int, rank: int) -> Tensor | None:
        """What this selects from, if that has `rank` axes, and its mask is `mask` as it was then."""
        return None

    def numpy(self) -> Pending[NDArray[Any]]:
        """Its elements as they are at this call. bfloat16 arrives as float32."""
        return _reading.to_numpy(self)

    def data(self) -> Pending[array[Any]]:
        """Its elements, flat, without NumPy. Half types arrive as float32, and bool as bytes."""
        return _reading.to_array(self, lambda flat: flat)

    def tolist(self) -> Pending[Any]:
        """Its elements as nested lists, or a number for shape ()."""
        return _reading.to_lists(self, self.shape)

    def item(self) -> Pending[Any]:
        """Its only element."""
        return _reading.to_item(self)

    def format(self) -> Pending[str]:
        """Its elements as NumPy prints them. Of over 1,000, it reads and shows only the ends of long axes."""
        return _reading.to_text(self)

    def quantize(self, format: Literal["Q4_0", "Q8_0"]) -> _packed.PackedMatrix:
        """Packs a matrix whose rows are a multiple of 32 long. It rounds as llama.cpp does."""
        return _packed.PackedMatrix._own(make(self._id, "quantize", format))

    def realize(self) -> Self:
        """Adds to the batch now what fusion has put off."""
        call(self._id, "realize")
        return self

    def write(self, data: Data) -> None:
        """Replaces its elements, in place, with data that is flat or of its shape."""
        source = _create.tensor(data, self.dtype)
        if source.shape != self.shape and (source.ndim > 1 or source.size != self.size):
            message = f"data of shape {source.shape} cannot be written to a tensor of shape {self.shape}."
            raise failure("invalid-argument", message)
        self.assign(source.reshape(self.shape))

    # The table's operations that take Python's or NumPy's arguments.

    def pow(self, other: Data) -> Tensor:
        """This to the power `other`. Integers stay integers."""
        # As in NumPy, a square is a product, which is cheaper and correctly rounded.
        if type(other) is int and other == 2 and self.dtype != "bool":
            return self._op("square")
        return self._op("pow", _create.operand(other, self))

    def clamp(self, min: Data = None, max: Data = None) -> Tensor:
        """`maximum(min)`, and then `minimum(max)`. None is no bound."""
        low = -math.inf if min is None else _create.operand(min, self)
        return self._op("clamp", low, math.inf if max is None else _create.operand(max, self))

    def round(self, decimals: int = 0) -> Tensor:
        """Rounds to so many decimals, and a half to the even neighbour. Floats stay floats."""
        if decimals == 0 or decimals > 0 and "float" not in self.dtype:
            return self._op("round")
        unit: int = 10 ** abs(int(decimals))
        if "float" in self.dtype:
            return (self * unit).round() / unit if decimals > 0 else (self / unit).round() * unit
        whole = self if self.dtype == "uint32" else self.cast("int32")
        units, twice = whole // unit, whole % unit * 2
        return ((units + (twice + units % 2 > unit)) * unit).cast(self.dtype)

    def sum(self, axis: Axes = None, keepdims: bool = False, *, dtype: object = None) -> Tensor:
        """The sum along `axis`, or of everything. `keepdims` leaves the reduced axes in place, with size 1."""
        if dtype is None:
            return self._op("sum", axis, keepdims)
        return self.cast(dtype).sum(axis, keepdims).cast(dtype)

    def mean(self, axis: Axes = None, keepdims: bool = False, *, dtype: object = None) -> Tensor:
        """The mean as float32, with the arguments of `sum`."""
        if dtype is None:
            return self._op("mean", axis, keepdims)
        return self.cast(dtype).mean(axis, keepdims).cast(dtype)

    def cumsum(
        self, axis: int | None = None, dtype: object = None, *, exclusive: bool = False, reverse: bool = False
    ) -> Tensor:
        """Running totals along an axis, or without one, over the flattened elements."""
        if dtype is not None:
            return self.cast(dtype).cumsum(axis, exclusive=exclusive, reverse=reverse).cast(dtype)
        along = self.flatten() if axis is None else self
        return along._op("cumsum", 0 if axis is None else axis, {"exclusive": exclusive, "reverse": reverse})

    def sort(self, axis: int = -1, kind: str | None = None, *, descending: bool = False) -> None:
        """Sorts in place, as NumPy's method does. `sluice_gpu.sort` gives a sorted copy."""
        self._store(_package.sort(self, int(axis), kind, descending=descending))

    def argsort(self, axis: int | None = -1, kind: str | None = None, *, descending: bool = False) -> Tensor:
        """The int32 indices that sort an axis, or the flattened elements. Equals keep their order."""
        indices: Tensor = _package.argsort(self, axis, kind, descending=descending)
        return indices

    def nonzero(self) -> Coordinates:
        """For each axis, the int32 indices of the elements that are not zero. The tuple can be awaited."""
        found: Coordinates = _package._deferred.coordinates(self)
        return found

    def repeat(self, repeats: Data, axis: int | None = None) -> Tensor:
        """Repeats each slice along `axis`, or each of the flattened elements."""
        repeated: Tensor = _package.repeat(self, repeats, axis)
        return repeated

    # The rest of NumPy's attributes and methods.

    @property
    def T(self) -> Tensor:
        return self._op("transpose")

    @property
    def mT(self) -> Tensor:
        """With its last two axes swapped."""
        return self.swapaxes(-1, -2)

    @property
    def real(self) -> Tensor:
        return self._view(self.copy())

    @property
    def imag(self) -> Tensor:
        return _functions.zeros(self.shape, self.dtype)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def device(self) -> str:
        return DEVICE

    def to_device(self, device: object, /, *, stream: None = None) -> Self:
        """There is one device, `"webgpu"`."""
        check_device(device)
        if stream is not None:
            raise ValueError("sluice_gpu has no streams.")
        return self

    def astype(self, dtype: object, *, copy: bool = True) -> Tensor:
        """`cast`, by NumPy's name."""
        return self.cast(dtype) if copy or self.dtype != dtype_name(dtype) else self

    def copy(self) -> Tensor:
        """A tensor of its own with the same elements."""
        return self._op("clone")

    def conj(self) -> Tensor:
        """The complex conjugate, which of real numbers is a copy."""
        return self.copy()

    def fill(self, value: Data) -> None:
        """Sets every element."""
        self._store(self._incoming(value).reshape(()))

    def swapaxes(self, axis1: int, axis2: int) -> Tensor:
        """With two axes swapped."""
        order = list(range(self.ndim))
        first, second = self._axis(axis1), self._axis(axis2)
        order[first], order[second] = second, first
        return self.transpose(order)

    def ravel(self) -> Tensor:
        """The same as `flatten`: a write to it does not reach this tensor."""
        return self.reshape(self.size)

    clip = _function("clip")
    cumprod = _function("cumprod")
    diagonal = _function("diagonal")
    dot = _function("dot")
    searchsorted = _function("searchsorted")
    trace = _function("trace")
    var = _function("var")

    # Operators.

    __add__ = __radd__ = Methods.add
    __sub__ = Methods.sub
    __mul__ = __rmul__ = Methods.mul
    __truediv__ = Methods.div
    __pow__ = pow
    __matmul__ = Methods.matmul
    __neg__ = Methods.neg
    __abs__ = Methods.abs
    __lt__ = Methods.less
    __le__ = Methods.less_equal
    __gt__ = Methods.greater
    __ge__ = Methods.greater_equal
    __pos__ = __copy__ = copy
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_div")
    __mod__, __rmod__, __imod__ = _operators("mod")
    __and__, __rand__, __iand__ = _operators("bitwise_and", on_bits=True)
    __or__, __ror__, __ior__ = _operators("bitwise_or", on_bits=True)
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor", on_bits=True)
    __lshift__, __rlshift__, __ilshift__ = _operators("shift_left", on_bits=True)
    __rshift__, __rrshift__, __irshift__ = _operators("shift_right", on_bits=True)

    def __rsub__(self, other: Data) -> Tensor:
        return self._reflected("sub", other)

    def __rtruediv__(self, other: Data) -> Tensor:
        return self._reflected("div", other)

    def __rpow__(self, other: Data) -> Tensor:
        return self._reflected("pow", other)

    def __rmatmul__(self, other: Data) -> Tensor:
        return _create.as_tensor(other).matmul(self)

    def __divmod__(self, other: Data) -> tuple[Tensor, Tensor]:
        return self // other, self % other

    def __rdivmod__(self, other: Data) -> tuple[Tensor, Tensor]:
        return self.__rfloordiv__(other), self.__rmod__(other)

    # mypy would have these take `other` by name too, as the aliases above do.
    def __iadd__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.add, other)

    def __isub__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.sub, other)

    def __imul__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.mul, other)

    def __itruediv__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.div, other)

    def __ipow__(self, other: Data) -> Self:  # type: ignore[misc]
        return self._update(self.pow, other)

    def __eq__(self, other: object) -> Tensor:  # type: ignore[override]
        return self.equal(other) if _is_data(other) else NotImplemented

    def __ne__(self, other: object) -> Tensor:  # type: ignore[override]
        return self.not_equal(other) if _is_data(other) else NotImplemented

    def __invert__(self) -> Tensor:
        if "float" in self.dtype:
            raise TypeError(f"The operator ~ takes integers and bool, not {self.dtype}.")
        return self.bitwise_not()

    def __round__(self, ndigits: int | None = None) -> Any:
        return int(self.round()) if ndigits is None else self.round(ndigits)

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.copy()

    def __getitem__(self, key: object) -> Tensor:
        return _indexing.get(self, key)

    def __setitem__(self, key: object, value: Data) -> None:
        _indexing.put(self, key, self._incoming(value))
        self._written()

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("A tensor of shape () has no length.")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __contains__(self, value: Data) -> bool:
        return bool(self.equal(value).any())

    # What reads, where Pyodide can suspend.

    def _number(self, kind: type[Exception] = TypeError) -> Any:
        if self.size != 1:
            raise kind(f"A tensor of shape {self.shape} is not one value. Reduce it, as with any() or max().")
        return waited(self.item, "Write `await tensor.item()`.")

    def __bool__(self) -> bool:
        return bool(self._number(ValueError))

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.ndim or "int" not in self.dtype:
            raise TypeError(f"An index is an integer tensor of shape (), not {self!r}.")
        return int(self)

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("A tensor is on the GPU, so NumPy cannot have its elements without a copy.")
        elements = waited(self.numpy, "Write `await tensor.numpy()`.")
        return elements if dtype is None else elements.astype(dtype, copy=False)

    def __format__(self, spec: str) -> str:
        return format(self._number(), spec) if spec else str(self)

    def __str__(self) -> str:
        if not can_run_sync():
            return f"{self!r}, whose values need `await tensor.format()`"
        try:
            return waited(self.format, "")
        except SluiceError as error:
            if error.code != "disposed":
                raise
            return repr(self)

    def __repr__(self) -> str:
        try:
            return f"Tensor(shape={tuple(describe(self._id, 'shape'))}, dtype={self.dtype})"
        except SluiceError as error:
            return f"Tensor({error.code})"

    # NumPy's protocols, and the array API standard's.

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return _package._dispatch.call_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return _package._dispatch.call_function(function, arguments, options)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version is not None and api_version not in _package._dtypes.API_VERSIONS:
            raise ValueError(f"sluice_gpu does not follow version {api_version!r} of the array API standard.")
        return _package

    def __dlpack__(self, **_: object) -> Any:
        raise BufferError("WebGPU's memory has no address to share. Read it with `await tensor.numpy()`.")

    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's number for WebGPU, and the device's."""
        return 15, 0


def _is_data(value: object) -> bool:
    return isinstance(value, Real | list | tuple | range | array | memoryview) or hasattr(value, "__array__")
