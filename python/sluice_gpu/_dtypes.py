"""The dtypes by name, and what NumPy and the array API standard let one ask of them."""

from __future__ import annotations

import builtins
import math
from typing import Any, NamedTuple

from ._create import Data, asarray
from ._data import DEVICE, DTypeName, check_device, dtype_name
from ._tensor import Tensor

__all__ = [
    "astype", "bfloat16", "bool", "bool_", "can_cast", "e", "finfo", "float16", "float32", "float64", "iinfo",
    "inf", "int8", "int32", "int64", "iscomplexobj", "isdtype", "isrealobj", "nan", "newaxis", "pi",
    "result_type", "uint8", "uint32", "uint64",
]  # fmt: skip

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

e, inf, nan, pi, newaxis = math.e, math.inf, math.nan, math.pi, None
bool = bool_ = DTypeName("bool")
int8, uint8 = DTypeName("int8"), DTypeName("uint8")
float16, bfloat16 = DTypeName("float16"), DTypeName("bfloat16")
int32 = int64 = DTypeName("int32")
uint32 = uint64 = DTypeName("uint32")
float32 = float64 = DTypeName("float32")

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
# The bits after the point, and the largest exponent.
_FLOATS = {"float32": (23, 127), "float16": (10, 15), "bfloat16": (7, 127)}


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    tiny: float
    dtype: str


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: str


def _of(value: Any) -> DTypeName:
    """The dtype that it is, or that it has."""
    return DTypeName(dtype_name(value if isinstance(value, type) else getattr(value, "dtype", value)))


def finfo(dtype: object, /) -> FloatInfo:
    """The limits of a float dtype, or of a tensor's."""
    dtype = _of(dtype)
    if dtype not in _FLOATS:
        raise ValueError(f"finfo() takes a float dtype, not {dtype}.")
    digits, exponent = _FLOATS[dtype]
    largest, smallest = (2 - 2.0**-digits) * 2.0**exponent, 2.0 ** (1 - exponent)
    return FloatInfo(8 * dtype.itemsize, 2.0**-digits, largest, -largest, smallest, smallest, dtype)


def iinfo(dtype: object, /) -> IntegerInfo:
    """The limits of an integer dtype, or of a tensor's."""
    dtype = _of(dtype)
    if dtype not in (int8, uint8, int32, uint32):
        raise ValueError(f"iinfo() takes an integer dtype, not {dtype}.")
    bits = 8 * dtype.itemsize
    lowest = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
    return IntegerInfo(bits, lowest + 2**bits - 1, lowest, dtype)


def isdtype(dtype: object, kind: object) -> builtins.bool:
    """Whether a dtype is of a kind, such as `"integral"`, or is another dtype, or either for any of a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if type(kind) is not str:
        return _of(dtype) == _of(kind)
    if kind not in _KINDS:
        raise ValueError(f"{kind!r} is no kind of dtype. The kinds are {', '.join(_KINDS)}.")
    return _of(dtype).kind in _KINDS[kind]


def result_type(*arrays_and_dtypes: Any) -> DTypeName:
    """The dtype that holds them all, as `concat` and `where` give it. Python's numbers count only by their kind."""
    numbers = [each for each in arrays_and_dtypes if type(each) in (builtins.bool, int, float)]
    dtypes = {_of(each) for each in arrays_and_dtypes if type(each) not in (builtins.bool, int, float)}
    if not arrays_and_dtypes:
        raise ValueError("result_type() needs a tensor, a dtype or a number.")
    result = asarray(False)
    for dtype in dtypes - {bool}:
        result = asarray([result, asarray(False, dtype)])[0]
    if result.dtype.kind != "f" and float in map(type, numbers):
        return float32
    return int32 if result.dtype == bool and int in map(type, numbers) else result.dtype


def can_cast(from_: object, to: object) -> builtins.bool:
    """Whether every value of the one dtype is a value of the other."""
    source, target = _of(from_), _of(to)
    if source == target or source == bool:
        return True
    widens = source.itemsize < target.itemsize
    return widens and source.kind + target.kind in ("uu", "ui", "ii", "uf", "if", "ff")


def astype(x: Data, dtype: object, /, *, copy: builtins.bool = True, device: object = None) -> Tensor:
    check_device(device)
    return asarray(x).astype(dtype, copy=copy)


def iscomplexobj(x: Data) -> builtins.bool:
    return asarray(x).dtype.kind == "c"


def isrealobj(x: Data) -> builtins.bool:
    return not iscomplexobj(x)


class Info:
    """What `__array_namespace_info__()` gives."""

    def capabilities(self) -> dict[str, object]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 8}

    def default_device(self) -> str:
        return DEVICE

    def devices(self) -> tuple[str]:
        return (DEVICE,)

    def default_dtypes(self, *, device: object = None) -> dict[str, str]:
        check_device(device)
        complex64 = DTypeName("complex64")
        return {"real floating": float32, "complex floating": complex64, "integral": int32, "indexing": int32}

    def dtypes(self, *, device: object = None, kind: object = None) -> dict[str, str]:
        check_device(device)
        standard = [bool, int8, int32, uint8, uint32, float32]
        return {each.name: each for each in standard if kind is None or isdtype(each, kind)}
