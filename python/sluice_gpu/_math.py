"""NumPy's ufuncs, by NumPy's names and by those of the array API standard."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from . import _host
from ._create import Data, asarray, where
from ._tensor import Tensor
from ._ufuncs import Ufunc

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2",
    "arctanh", "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_invert", "bitwise_left_shift",
    "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "cbrt", "ceil", "conj", "conjugate",
    "copysign", "cos", "cosh", "deg2rad", "degrees", "divide", "divmod", "equal", "exp", "exp2", "expm1", "fabs",
    "floor", "floor_divide", "fmax", "fmin", "fmod", "greater", "greater_equal", "heaviside", "hypot", "invert",
    "isfinite", "isinf", "isnan", "left_shift", "less", "less_equal", "log", "log1p", "log2", "log10",
    "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor", "maximum", "minimum", "mod", "modf",
    "multiply", "negative", "nextafter", "not_equal", "positive", "pow", "power", "rad2deg", "radians",
    "reciprocal", "remainder", "right_shift", "rint", "sign", "signbit", "sin", "sinh", "sqrt", "square",
    "subtract", "tan", "tanh", "true_divide", "trunc",
]  # fmt: skip


def _unary(name: str, method: str = "") -> Ufunc:
    return Ufunc(name, 1, operator.methodcaller(method or name))


def _binary(name: str, method: str = "") -> Ufunc:
    method = method or name
    return Ufunc(
        name, 2, lambda a, b: getattr(a, method)(b) if isinstance(a, Tensor) else b._reflected(method, a)
    )


def _comparison(name: str, mirrored: str) -> Ufunc:
    def compare(a: Data, b: Data) -> Any:
        return getattr(a, name)(b) if isinstance(a, Tensor) else getattr(b, mirrored)(a)

    return Ufunc(name, 2, compare)


def _composed(nin: int, dtype: str | None = "float32") -> Callable[[Callable[..., Any]], Ufunc]:
    """Makes a ufunc of a function of tensors, which have `dtype`, or for None the one that holds both."""

    def make(function: Callable[..., Any]) -> Ufunc:
        def kernel(*given: Data) -> Any:
            if dtype:
                return function(*(asarray(each, dtype) for each in given))
            beside = next(each for each in given if isinstance(each, Tensor))
            return function(*map(beside._left, given))

        return Ufunc(function.__name__, nin, kernel)

    return make


add = _binary("add")
subtract = _binary("subtract", "sub")
multiply = _binary("multiply", "mul")
divide = true_divide = _binary("divide", "div")
floor_divide = _binary("floor_divide", "floor_div")
remainder = mod = _binary("remainder", "mod")
power = pow = _binary("power", "pow")
maximum = _binary("maximum")
minimum = _binary("minimum")
arctan2 = atan2 = _binary("arctan2", "atan2")
logical_and = _comparison("logical_and", "logical_and")
logical_or = _comparison("logical_or", "logical_or")
logical_xor = _comparison("logical_xor", "logical_xor")
bitwise_and = _binary("bitwise_and")
bitwise_or = _binary("bitwise_or")
bitwise_xor = _binary("bitwise_xor")
left_shift = bitwise_left_shift = _binary("left_shift", "shift_left")
right_shift = bitwise_right_shift = _binary("right_shift", "shift_right")
equal = _comparison("equal", "equal")
not_equal = _comparison("not_equal", "not_equal")
less = _comparison("less", "greater")
less_equal = _comparison("less_equal", "greater_equal")
greater = _comparison("greater", "less")
greater_equal = _comparison("greater_equal", "less_equal")

absolute = abs = _unary("absolute", "abs")
negative = _unary("negative", "neg")
positive = _unary("positive", "copy")
conjugate = conj = _unary("conjugate", "conj")
invert = bitwise_not = bitwise_invert = _unary("invert", "bitwise_not")
logical_not = _unary("logical_not")
isnan = _unary("isnan", "is_nan")
isfinite = _unary("isfinite", "is_finite")
arcsin = asin = _unary("arcsin", "asin")
arccos = acos = _unary("arccos", "acos")
arctan = atan = _unary("arctan", "atan")
sign, square, sqrt, floor, ceil, trunc = map(_unary, ["sign", "square", "sqrt", "floor", "ceil", "trunc"])
exp, expm1, log, log1p, log2, log10 = map(_unary, ["exp", "expm1", "log", "log1p", "log2", "log10"])
sin, cos, tan, sinh, cosh, tanh = map(_unary, ["sin", "cos", "tan", "sinh", "cosh", "tanh"])

isinf = Ufunc("isinf", 1, lambda x: ~(x.is_finite() | x.is_nan()))
fabs = Ufunc("fabs", 1, lambda x: x.cast("float32").abs())
rint = Ufunc("rint", 1, lambda x: x.cast("float32").round())
exp2 = Ufunc("exp2", 1, lambda x: 2.0**x)
deg2rad = radians = Ufunc("deg2rad", 1, lambda x: x * (math.pi / 180))
rad2deg = degrees = Ufunc("rad2deg", 1, lambda x: x * (180 / math.pi))
divmod = Ufunc("divmod", 2, lambda a, b: (floor_divide(a, b), remainder(a, b)))


def _bits(x: Tensor) -> Tensor:
    return x.copy()._alias("int32").reshape(x.shape)


def _of_bits(bits: Tensor) -> Tensor:
    return bits._alias("float32").reshape(bits.shape)


def _like(exact: Tensor, formula: Callable[[], Tensor]) -> Tensor:
    """`exact`, with the gradient of `formula`. Arithmetic would spoil zeros, subnormals and infinities."""
    if not _host.gradients:
        return exact
    slope = formula()
    is_normal = exact.is_finite() & slope.is_finite() & (exact.abs() >= 2.0**-126)
    return where(is_normal, exact + (slope - slope.detach()), exact)


def root(squares: Tensor) -> Tensor:
    """The square root, with a gradient of 0 at 0, as a norm has."""
    return (where(squares == 0, squares.detach(), squares) if _host.gradients else squares).sqrt()


def _odd(x: Tensor, magnitude: Tensor) -> Tensor:
    """The value of an odd function, from its value at |x|."""
    return where(x < 0, -magnitude, where(x == 0, x, magnitude))


@_composed(1, None)
def reciprocal(x: Tensor) -> Tensor:
    return x.reciprocal() if "float" in x.dtype else where(x.abs() == 1, x, False)


@_composed(1)
def signbit(x: Tensor) -> Tensor:
    return _bits(x) < 0


@_composed(2)
def copysign(a: Tensor, b: Tensor) -> Tensor:
    exact = _of_bits(_bits(a) & 0x7FFFFFFF | _bits(b) & -0x80000000)
    return _like(exact, lambda: a.abs() * exact.sign())


@_composed(2)
def nextafter(a: Tensor, b: Tensor) -> Tensor:
    # As integers, so that subnormals, which arithmetic may take as zero, count too.
    start, goal = (where(bits < 0, -(bits & 0x7FFFFFFF), bits) for bits in (_bits(a), _bits(b)))
    moved = start + where(goal > start, asarray(1), -1)
    bits = where((moved < 0) | (start < 0), -moved | -0x80000000, moved)
    bits = where(a.is_nan() | b.is_nan(), 0x7FC00000, where(start == goal, _bits(b), bits))
    return _like(_of_bits(bits), lambda: a)


@_composed(1)
def cbrt(x: Tensor) -> Tensor:
    return _odd(x, x.abs() ** (1 / 3))


@_composed(1)
def arcsinh(x: Tensor) -> Tensor:
    a = x.abs()
    # The formula that is not chosen gets a harmless operand, or its gradient would be NaN.
    large, small = where(a > 4096, a, 1), where(a > 4096, 1, a)
    near = (small + small * small / (1 + (1 + small * small).sqrt())).log1p()
    return _odd(x, where(a > 4096, large.log() + math.log(2), near))


@_composed(1)
def arccosh(x: Tensor) -> Tensor:
    return where(x > 4096, x.log() + math.log(2), (x - 1 + (x - 1).sqrt() * (x + 1).sqrt()).log1p())


@_composed(1)
def arctanh(x: Tensor) -> Tensor:
    return (x.log1p() - (-x).log1p()) * 0.5


@_composed(2)
def hypot(a: Tensor, b: Tensor) -> Tensor:
    a, b = a.abs(), b.abs()
    # By a power of two, so that the squares neither overflow nor vanish.
    scale = where(a.maximum(b) > 2.0**50, 2.0**-70, where(a.maximum(b) < 2.0**-50, 2.0**70, 1.0))
    length = root((a * scale) ** 2 + (b * scale) ** 2) / scale
    return where((a == math.inf) | (b == math.inf), math.inf, length)


@_composed(2)
def logaddexp(a: Tensor, b: Tensor) -> Tensor:
    high, low = where(a > b, a, b), where(a > b, b, a)
    # Equal infinities have no difference.
    return high + where((a == b) & ~a.is_finite(), 0, low - high).exp().log1p()


@_composed(2)
def heaviside(x: Tensor, at_zero: Tensor) -> Tensor:
    return where(x == 0, at_zero, x.sign().maximum(0))


@_composed(1)
def modf(x: Tensor) -> tuple[Tensor, Tensor]:
    return where(isinf(x), 0.0, x - x.trunc()), x.trunc()


@_composed(2, None)
def fmod(a: Tensor, b: Tensor) -> Tensor:
    # Not abs(), which leaves the lowest integer negative. Operands of one sign have the remainder that is wanted.
    flipped = ((a < 0) != (b < 0)) & (b != 0)
    return a % (where(flipped, -b.cast((a + b).dtype), b) if {a.dtype, b.dtype} - _UNSIGNED else b)


@_composed(2, None)
def fmax(a: Tensor, b: Tensor) -> Tensor:
    return where(a.is_nan(), b, where(b.is_nan(), a, a.maximum(b)))


@_composed(2, None)
def fmin(a: Tensor, b: Tensor) -> Tensor:
    return where(a.is_nan(), b, where(b.is_nan(), a, a.minimum(b)))


_UNSIGNED = {"bool", "uint8", "uint32"}
asinh, acosh, atanh = arcsinh, arccosh, arctanh
