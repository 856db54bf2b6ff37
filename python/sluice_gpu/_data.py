"""Python's data as a tensor's elements: buffers of any layout, nested lists and numbers."""

import math
import sys
from array import array
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from ._errors import failure
from ._host import Handle

DEVICE = "webgpu"
_MOST_AXES = 8
_KINDS = {"bhilqn": "int", "BHILQN": "uint", "efd": "float"}
_CODES = {"float64": "d"} | {
    f"{'u' * code.isupper()}int{8 * array(code).itemsize}": code for code in "bBhHiIqQ"
}
# What an element that the GPU lacks becomes, unless a dtype is asked for.
_NEAREST = {
    "float64": "float32",
    "int8": "int32",
    "int16": "int32",
    "int64": "int32",
    "uint16": "uint32",
    "uint64": "uint32",
}
# Python's types, and those of NumPy's that go by their names in C.
_TYPES = {"float": "float32", "int": "int32", "intc": "int32", "uintc": "uint32"}
# NumPy's short names.
_SHORT = {"?": "bool", "b1": "bool", "half": "float16", "single": "float32", "intp": "int32"} | {
    f"{kind[0]}{size}": f"{kind}{8 * size}" for kind in _KINDS.values() for size in (1, 2, 4, 8)
}
# As names, these stand for the widest dtype of their kind.
_WIDE = {"float64": "float32", "double": "float32", "int64": "int32", "longlong": "int32", "uint64": "uint32"}


class HoldsTensors(TypeError):
    """Nested lists with a tensor in them, which have no elements on the CPU."""


class Elements(NamedTuple):
    data: memoryview
    """In row-major order and the machine's byte order."""
    element: str
    shape: Sequence[int]
    are_integers: bool = False
    """They were Python's integers, which come as float64."""

    @property
    def dtype(self) -> str:
        return _NEAREST.get(self.element, self.element)

    def numbers(self) -> Sequence[float]:
        """Of integers or of float64."""
        numbers = array(_CODES[self.element])
        numbers.frombytes(self.data)
        return numbers

    def truncated(self) -> "Elements":
        """Of float64, without their fractions."""
        numpy, numbers = sys.modules.get("numpy"), self.numbers()
        whole = numpy.trunc(numbers) if numpy else array("d", map(math.trunc, numbers))
        return self._replace(data=memoryview(whole).cast("B")) if numbers else self


class DTypeName(str):
    """A dtype's name, which also equals the other ways to give that dtype, such as `numpy.float32`."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        # Only NumPy's dtypes have a kind.
        is_dtype = isinstance(other, str | type) or hasattr(other, "kind")
        return str.__eq__(self, _exact_name(other) if is_dtype else other)

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    def __call__(self, value: object) -> Any:
        """A tensor of this dtype, as `numpy.float32(value)` makes an array."""
        return sys.modules[__name__.rpartition(".")[0]].array(value, self)

    @property
    def name(self) -> str:
        return str.__str__(self)

    @property
    def kind(self) -> str:
        """NumPy's letter: b, u, i, f or c."""
        return "f" if "float" in self else self[0]

    @property
    def itemsize(self) -> int:
        return int("".join(filter(str.isdigit, self)) or 8) // 8


def check_device(device: object) -> None:
    if device is not None and device != DEVICE:
        raise ValueError(f'The only device is "{DEVICE}", not {device!r}.')


def can_store(source: str, target: str) -> bool:
    """By NumPy's order of kinds, up which nothing is stored in place."""
    return str.__eq__(source, target) or "buifc".index(DTypeName(source).kind) <= "buifc".index(
        DTypeName(target).kind
    )


def dtype_name(dtype: object) -> str:
    """Takes a name, one of Python's three number types, or a dtype or scalar type of NumPy's."""
    name = _exact_name(dtype)
    return _WIDE.get(name) or _TYPES.get(name, name)


def _exact_name(dtype: object) -> str:
    if isinstance(dtype, type):
        return _TYPES.get(dtype.__name__, dtype.__name__)
    name = str(getattr(dtype, "name", dtype))
    return _SHORT.get(name.lstrip("<=|"), name)


def elements_of(data: Any) -> Elements:
    """Makes no copy of a buffer that is contiguous and in the machine's byte order."""
    if isinstance(data, list | tuple | range | int | float):
        return _of_nested(data)
    # Nothing can be a NumPy array unless NumPy has been imported.
    if "numpy" in sys.modules and (hasattr(data, "__array__") or hasattr(data, "__array_interface__")):
        return _of_numpy(data)
    try:
        view = memoryview(data)
    except TypeError:
        raise _not_numbers(f"type {type(data).__name__}") from None
    return _of_buffer(view)


def _not_numbers(what: str) -> TypeError:
    return TypeError(f"A tensor holds real numbers or booleans, not data of {what}.")


def _of_numpy(data: Any) -> Elements:
    numpy = sys.modules["numpy"]
    data = numpy.asarray(data)
    if data.dtype.kind not in "biuf" or data.itemsize > 8:
        raise _not_numbers(f"dtype {data.dtype.name}")
    # NumPy gathers strided elements several times faster than a memoryview does.
    return _of_buffer(memoryview(numpy.asarray(data, data.dtype.newbyteorder("="), order="C")))


def _of_buffer(view: memoryview) -> Elements:
    code, size = view.format.lstrip("@=<>!"), view.itemsize
    kind = next((kind for codes, kind in _KINDS.items() if len(code) == 1 and code in codes), None)
    if kind is None and code != "?":
        raise _not_numbers(f"buffer format {view.format!r}")
    data = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
    if view.format[0] in ">!" and size > 1:
        swapped = array({2: "H", 4: "I", 8: "Q"}[size])
        swapped.frombytes(data)
        swapped.byteswap()
        data = memoryview(swapped).cast("B")
    return Elements(data, f"{kind}{8 * size}" if kind else "bool", view.shape or ())


def _is_row(item: object) -> bool:
    return isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) > 0


def _of_nested(data: Any) -> Elements:
    shape: list[int] = []
    items = [data]
    while items and _is_row(items[0]):
        _refuse_tensors(set(map(type, items)))
        if hasattr(items[0], "__array_interface__"):
            return _of_numpy(data)
        side = len(items[0])
        if not all(_is_row(row) and len(row) == side for row in items):
            raise _ragged(len(shape))
        shape.append(side)
        if len(shape) > _MOST_AXES:
            raise failure("limit", f"the data is cyclic or too deep: a tensor has at most {_MOST_AXES} axes.")
        items = [item for row in items for item in row]
    kinds = set(map(type, items))
    _refuse_tensors(kinds)
    # By name, since NumPy's booleans have a class of their own.
    numbers = {kind for kind in kinds if kind.__name__ != "bool"}
    for kind in numbers:
        if not issubclass(kind, Real):
            raise _ragged(len(shape)) if any(map(_is_row, items)) else _not_numbers(f"type {kind.__name__}")
    if items and not numbers:
        return Elements(memoryview(bytes(map(bool, items))), "bool", shape)
    are_integers = bool(items) and all(issubclass(kind, Integral) for kind in numbers)
    return Elements(memoryview(array("d", items)).cast("B"), "float64", shape, are_integers)


def _refuse_tensors(kinds: set[type]) -> None:
    if any(issubclass(kind, Handle) for kind in kinds):
        raise HoldsTensors("The data holds a tensor or another object that is on the GPU.")


def _ragged(axis: int) -> Exception:
    return failure("invalid-argument", f"the data is ragged: its rows differ in length along axis {axis}.")
