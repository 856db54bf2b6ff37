"""NumPy's functions on elements and their neighbours that are no ufuncs."""

from __future__ import annotations

import functools
import math
from typing import Any

from . import _create, _dtypes, _functions
from ._base import Axes
from ._create import Data, asarray, where
from ._shapes import along, atleast_1d, axes_of, cut, moveaxis, pad
from ._tensor import Tensor

__all__ = [
    "allclose", "angle", "around", "array_equal", "clip", "convolve", "correlate", "diff", "gradient", "imag",
    "interp", "isclose", "nan_to_num", "polyval", "real", "round", "trapezoid",
]  # fmt: skip


def clip(a: Data, a_min: Data = None, a_max: Data = None, *, min: Data = None, max: Data = None) -> Tensor:
    if a_min is not None and min is not None or a_max is not None and max is not None:
        raise ValueError("clip() got a bound twice.")
    x = asarray(a)
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if "int" in x.dtype:
        # As in NumPy, a Python integer past the dtype's end is no bound.
        low = None if type(low) is int and low < _dtypes.iinfo(x).min else low
        high = None if type(high) is int and high > _dtypes.iinfo(x).max else high
    return x.clamp(*(asarray(each) if isinstance(each, list | tuple) else each for each in (low, high)))


def round(a: Data, decimals: int = 0) -> Tensor:
    return asarray(a).round(decimals)


around = round


def real(val: Data) -> Tensor:
    return asarray(val).real


def imag(val: Data) -> Tensor:
    return asarray(val).imag


def angle(z: Data, deg: bool = False) -> Tensor:
    x = asarray(z)
    return x.imag.atan2(x.real) * (180 / math.pi if deg else 1)


def nan_to_num(
    x: Data, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    values = asarray(x)
    if values.dtype.kind in "biu":
        return values.copy()
    finite, limits = values.is_finite(), _dtypes.finfo(values)
    ends = where(
        values > 0, limits.max if posinf is None else posinf, limits.min if neginf is None else neginf
    )
    return where(finite, values, where(values.is_nan(), nan, ends)).cast(values.dtype)


def isclose(a: Data, b: Data, rtol: Data = 1e-5, atol: Data = 1e-8, equal_nan: bool = False) -> Tensor:
    x, y = asarray(a), asarray(b)
    if x.dtype == y.dtype and x.dtype.itemsize == 4 and "int" in x.dtype:
        # Integers that differ may be one float.
        apart = (x.maximum(y) - x.minimum(y)).cast("uint32")
    else:
        x, y = x.cast("float32"), y.cast("float32")
        apart = (x - y).abs()
    near: Tensor = (apart <= y.cast("float32").abs() * rtol + atol) & y.is_finite() | (x == y)
    return near | x.is_nan() & y.is_nan() if equal_nan else near


def allclose(a: Data, b: Data, rtol: Data = 1e-5, atol: Data = 1e-8, equal_nan: bool = False) -> Tensor:
    """A bool tensor of shape (), which `if` reads."""
    return isclose(a, b, rtol, atol, equal_nan).all()


def array_equal(a1: Data, a2: Data, equal_nan: bool = False) -> Tensor:
    """A bool tensor of shape (), which `if` reads."""
    a, b = asarray(a1), asarray(a2)
    if a.shape != b.shape:
        return asarray(False)
    return ((a == b) | a.is_nan() & b.is_nan() if equal_nan else a == b).all()


def diff(a: Data, n: int = 1, axis: int = -1, prepend: Data = None, append: Data = None) -> Tensor:
    x, axis = along(a, int(axis))
    if n < 0:
        raise ValueError(f"diff() cannot be taken {n} times.")
    if n and (prepend is not None or append is not None):
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        parts = [asarray(each) for each in (prepend, x, append) if each is not None]
        x = _functions.concat([each if each.ndim else each.broadcast_to(edge) for each in parts], axis)
    for _ in range(n):
        later, earlier = cut(x, axis, 1), cut(x, axis, 0, -1)
        x = later != earlier if x.dtype == "bool" else later - earlier
    return x if n else x.copy()


def gradient(f: Data, *varargs: Data, axis: Axes = None) -> Any:
    """Central differences, and one-sided ones at the ends. A spacing is a number or the coordinates."""
    x = asarray(f, "float32")
    axes = axes_of(x, axis)
    if len(varargs) not in (0, 1, len(axes)):
        raise TypeError(f"gradient() takes one spacing, or one for each of {len(axes)} axes.")
    found = []
    for each, spacing in zip(axes, (varargs or (1,)) * len(axes), strict=False):
        if x.shape[each] < 2:
            raise ValueError(f"gradient() needs two elements along axis {each} of shape {x.shape}.")
        steps = asarray(spacing, "float32")
        steps = diff(steps) if steps.ndim else steps
        rows = moveaxis(x, each, -1)
        slopes = diff(rows) / steps
        middle = (rows[..., 2:] - rows[..., :-2]) / (2 * steps[1:] if steps.ndim else 2 * steps)
        if steps.ndim:
            # Only between unequal steps does the element itself count.
            later = steps[1:] / (steps[1:] + steps[:-1])
            weighted = slopes[..., :-1] * later + slopes[..., 1:] * (1 - later)
            middle = where(steps[1:] == steps[:-1], middle, weighted)
        found.append(moveaxis(_functions.concat([slopes[..., :1], middle, slopes[..., -1:]], -1), -1, each))
    return found[0] if len(found) == 1 else tuple(found)


def trapezoid(y: Data, x: Data = None, dx: Data = 1.0, axis: int = -1) -> Tensor:
    y = moveaxis(asarray(y, "float32"), axis, -1)
    if x is not None:
        x = asarray(x, "float32")
        dx = diff(x if x.ndim == 1 else moveaxis(x, axis, -1))
    total: Tensor = ((y[..., 1:] + y[..., :-1]) * dx).sum(-1) * 0.5
    return total


def interp(x: Data, xp: Data, fp: Data, left: Data = None, right: Data = None) -> Tensor:
    """Straight lines between the points (`xp`, `fp`), of which `xp` rises."""
    x, xp, fp = (asarray(each, "float32") for each in (x, xp, fp))
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(f"interp() takes two vectors of one length, not shapes {xp.shape} and {fp.shape}.")
    after = xp.search_sorted(x, right=True)
    x0, y0, x1, y1 = (each[at.clamp(0, len(xp) - 1)] for at in (after - 1, after) for each in (xp, fp))
    inside = where(x == x0, y0, y0 + (y1 - y0) * ((x - x0) / where(x1 == x0, 1, x1 - x0)))
    inside = where(x > xp[-1], fp[-1] if right is None else right, inside)
    return where(x < xp[0], fp[0] if left is None else left, inside)


def polyval(p: Data, x: Data) -> Tensor:
    x = asarray(x)
    return functools.reduce(
        lambda total, each: total * x + each, asarray(p), _functions.zeros(x.shape, x.dtype)
    )


def convolve(a: Data, v: Data, mode: str = "full") -> Tensor:
    vectors: tuple[Tensor, Tensor] = atleast_1d(a, v)
    short, long = sorted(vectors, key=len)
    if (short.ndim, long.ndim) != (1, 1) or not short.size:
        raise ValueError(f"Shapes {long.shape} and {short.shape} are not two vectors with elements.")
    count = len(short)
    widths = {"full": (count - 1, count - 1), "same": (count // 2, (count - 1) // 2), "valid": (0, 0)}
    if mode not in widths:
        raise ValueError(f'mode is "full", "same" or "valid", not {mode!r}.')
    padded, weights = pad(long, widths[mode]), short[::-1]
    if "float" in long.dtype + short.dtype:
        image, kernel = (each.cast("float32").reshape(1, 1, 1, -1) for each in (padded, weights))
        return image.conv2d(kernel).flatten()
    # A convolution is in floats, which would round large integers.
    windows = padded[_create.arange(len(padded) - count + 1)[:, None] + _create.arange(count)] * weights
    return windows.sum(1).cast(windows.dtype)


def correlate(a: Data, v: Data, mode: str = "valid") -> Tensor:
    a, v = atleast_1d(a, v)
    return convolve(a, v[::-1], mode) if len(a) >= len(v) else convolve(a[::-1], v, mode)[::-1]
