"""NumPy's reductions and statistics."""

from __future__ import annotations

import builtins
import math
from numbers import Integral, Real
from typing import Any

from . import _create, _functions, _math
from ._base import Axes
from ._create import Data, asarray, where
from ._deferred import Deferred
from ._host import Pending, can_run_sync
from ._shapes import along, atleast_1d, atleast_2d, axes_of, diagonal, listed, moveaxis
from ._tensor import Tensor

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "average", "bincount", "corrcoef", "count_nonzero", "cov",
    "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "histogram", "histogram2d",
    "histogram_bin_edges", "max", "mean",
    "median", "min", "nanmax", "nanmean", "nanmin", "nanstd", "nansum", "nanvar", "percentile", "prod", "ptp",
    "quantile", "std", "sum", "trace", "var",
]  # fmt: skip


def sum(
    a: Data,
    axis: Axes = None,
    dtype: object = None,
    *,
    keepdims: bool = False,
    initial: Data = None,
    where: Data = True,
) -> Tensor:
    return _math.add.reduce(a, axis, dtype, None, keepdims, initial, where)


def prod(
    a: Data,
    axis: Axes = None,
    dtype: object = None,
    *,
    keepdims: bool = False,
    initial: Data = None,
    where: Data = True,
) -> Tensor:
    return _math.multiply.reduce(a, axis, dtype, None, keepdims, initial, where)


def max(
    a: Data, axis: Axes = None, *, keepdims: bool = False, initial: Data = None, where: Data = True
) -> Tensor:
    return _math.maximum.reduce(a, axis, None, None, keepdims, initial, where)


def min(
    a: Data, axis: Axes = None, *, keepdims: bool = False, initial: Data = None, where: Data = True
) -> Tensor:
    return _math.minimum.reduce(a, axis, None, None, keepdims, initial, where)


amax, amin = max, min


def all(a: Data, axis: Axes = None, *, keepdims: bool = False, where: Data = True) -> Tensor:
    return _math.logical_and.reduce(a, axis, None, None, keepdims, None, where)


def any(a: Data, axis: Axes = None, *, keepdims: bool = False, where: Data = True) -> Tensor:
    return _math.logical_or.reduce(a, axis, None, None, keepdims, None, where)


def argmax(a: Data, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    return asarray(a).argmax(axis, keepdims)


def argmin(a: Data, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    return asarray(a).argmin(axis, keepdims)


def ptp(a: Data, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    x = asarray(a)
    return x.max(axis, keepdims) - x.min(axis, keepdims)


def count_nonzero(a: Data, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    return asarray(a).cast("bool").sum(axis, keepdims)


def trace(a: Data, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: object = None) -> Tensor:
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype=dtype)


def _count(x: Tensor, axis: Axes, keepdims: bool, where: Data) -> Tensor:
    return asarray(where).broadcast_to(x.shape).sum(axis, keepdims)


def mean(
    a: Data, axis: Axes = None, dtype: object = None, *, keepdims: bool = False, where: Data = True
) -> Tensor:
    x = asarray(a)
    if where is True:
        return x.mean(axis, keepdims, dtype=dtype)
    return asarray(
        sum(x, axis, "float32", keepdims=keepdims, where=where) / _count(x, axis, keepdims, where), dtype
    )


def var(
    a: Data,
    axis: Axes = None,
    dtype: object = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Data = True,
    correction: float = 0,
) -> Tensor:
    """The variance. `correction` is the array API standard's name for `ddof`."""
    if ddof and correction:
        raise ValueError("Give ddof or correction, which are the same, and not both.")
    x, ddof = asarray(a), ddof or correction
    if where is True:
        return asarray(x.variance(axis, keepdims, ddof), dtype)
    # Left out before the square, through which a NaN would reach every gradient.
    apart = _create.where(where, x - mean(x, axis, keepdims=True, where=where), 0)
    squares = (apart**2).sum(axis, keepdims)
    return asarray(squares / (_count(x, axis, keepdims, where) - ddof).maximum(0), dtype)


def std(
    a: Data,
    axis: Axes = None,
    dtype: object = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Data = True,
    correction: float = 0,
) -> Tensor:
    return asarray(
        _math.root(var(a, axis, ddof=ddof, keepdims=keepdims, where=where, correction=correction)), dtype
    )


def average(
    a: Data, axis: Axes = None, weights: Data = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """The weighted mean. Weights that sum to zero give NaN."""
    x = asarray(a, "float32")
    weights = _functions.ones(x.shape) if weights is None else asarray(weights, "float32")
    if weights.shape != x.shape:
        axes = axes_of(x, axis)
        if axis is None or weights.shape != tuple(x.shape[each] for each in axes):
            raise ValueError(f"Weights of shape {weights.shape} do not fit axis {axis} of shape {x.shape}.")
        weights = moveaxis(
            weights.reshape(weights.shape + (1,) * (x.ndim - len(axes))), range(len(axes)), axes
        )
    total = weights.broadcast_to(x.shape).sum(axis, keepdims)
    result = (x * weights).sum(axis, keepdims) / total
    return (result, total) if returned else result


def nansum(a: Data, axis: Axes = None, dtype: object = None, *, keepdims: bool = False) -> Tensor:
    x = asarray(a)
    return sum(x, axis, dtype, keepdims=keepdims, where=~x.is_nan())


def nanmean(a: Data, axis: Axes = None, dtype: object = None, *, keepdims: bool = False) -> Tensor:
    x = asarray(a)
    return mean(x, axis, dtype, keepdims=keepdims, where=~x.is_nan())


def nanvar(
    a: Data, axis: Axes = None, dtype: object = None, *, ddof: float = 0, keepdims: bool = False
) -> Tensor:
    x = asarray(a)
    found = var(x, axis, ddof=ddof, keepdims=keepdims, where=~x.is_nan())
    return asarray(where(_count(x, axis, keepdims, ~x.is_nan()) > ddof, found, math.nan), dtype)


def nanstd(
    a: Data, axis: Axes = None, dtype: object = None, *, ddof: float = 0, keepdims: bool = False
) -> Tensor:
    return asarray(_math.root(nanvar(a, axis, ddof=ddof, keepdims=keepdims)), dtype)


def nanmax(a: Data, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    x = asarray(a)
    if "float" not in x.dtype:
        return x.max(axis, keepdims)
    return where(
        x.is_nan().all(axis, keepdims), math.nan, where(x.is_nan(), -math.inf, x).max(axis, keepdims)
    )


def nanmin(a: Data, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    x = asarray(a)
    return -nanmax(-x, axis, keepdims=keepdims) if "float" in x.dtype else x.min(axis, keepdims)


def cumsum(a: Data, axis: int | None = None, dtype: object = None) -> Tensor:
    return _math.add.accumulate(*along(a, axis), dtype)


def cumprod(a: Data, axis: int | None = None, dtype: object = None) -> Tensor:
    return _math.multiply.accumulate(*along(a, axis), dtype)


def _cumulative(ufunc: Any, x: Data, axis: int | None, dtype: object, initial: bool | None) -> Tensor:
    x = atleast_1d(x)
    if axis is None and x.ndim > 1:
        raise ValueError(f"A tensor of shape {x.shape} needs an axis to accumulate along.")
    axis = x._axis(axis or 0)
    totals: Tensor = ufunc.accumulate(x, axis, dtype)
    if initial is None:
        return totals
    first = asarray(initial).broadcast_to((*x.shape[:axis], 1, *x.shape[axis + 1 :]))
    return _functions.concat([first, totals], axis)


def cumulative_sum(
    x: Data, /, *, axis: int | None = None, dtype: object = None, include_initial: bool = False
) -> Tensor:
    return _cumulative(_math.add, x, axis, dtype, False if include_initial else None)


def cumulative_prod(
    x: Data, /, *, axis: int | None = None, dtype: object = None, include_initial: bool = False
) -> Tensor:
    return _cumulative(_math.multiply, x, axis, dtype, True if include_initial else None)


def _quantiles(a: Data, q: Data, whole: int, axis: Axes, method: str, keepdims: bool) -> Tensor:
    x = asarray(a)
    axes = axes_of(x, axis)
    count = math.prod(x.shape[each] for each in axes)
    rest = [side for at, side in enumerate(x.shape) if at not in axes]
    kept = [1 if at in axes else side for at, side in enumerate(x.shape)] if keepdims else rest
    fractions = [each / whole for each in _create.numbers(q, "Give the quantiles as `await q.tolist()`.")]
    shape = (*([] if isinstance(q, Real) else asarray(q).shape), *kept)
    if not builtins.all(0 <= each <= 1 for each in fractions):
        raise ValueError(f"Quantiles lie from 0 to {whole}, and these are {q}.")
    roundings: dict[str, Any] = {"lower": math.floor, "higher": math.ceil, "nearest": round}
    if method not in ("linear", "midpoint", *roundings):
        raise TypeError(f"quantile on tensors does not have the method {method!r}.")
    if not count:
        return _functions.full(shape, math.nan)
    ordered = moveaxis(x, axes, range(len(axes))).reshape(count, math.prod(rest))._op("sort", 0)
    places = [each * (count - 1) for each in fractions]
    if method in roundings:
        found = ordered.take(list(map(roundings[method], places)))
    else:
        low, high = (
            ordered.take(list(map(each, places))).cast("float32") for each in (math.floor, math.ceil)
        )
        share = asarray([0.5 if method == "midpoint" else each % 1 for each in places])[:, None]
        found = where(low == high, low, low * (1 - share) + high * share)
    # NaN sorts last.
    return where(ordered[-1].is_nan(), ordered[-1], found).reshape(shape)


def quantile(
    a: Data, q: Data, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    """`method` is "linear", "lower", "higher", "nearest" or "midpoint"."""
    return _quantiles(a, q, 1, axis, method, keepdims)


def percentile(
    a: Data, q: Data, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    return _quantiles(a, q, 100, axis, method, keepdims)


def median(a: Data, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    return _quantiles(a, 0.5, 1, axis, "linear", keepdims)


def cov(m: Data, y: Data = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> Tensor:
    given = [asarray(each, "float32") for each in ([m] if y is None else [m, y])]
    if builtins.any(each.ndim > 2 for each in given):
        raise ValueError("cov() takes vectors and matrices.")
    x = _functions.concat([each.T if each.ndim == 2 and not rowvar else atleast_2d(each) for each in given])
    x = x - x.mean(1, True)
    return (x @ x.T / builtins.max(x.shape[1] - (int(not bias) if ddof is None else ddof), 0)).squeeze()


def corrcoef(x: Data, y: Data = None, rowvar: bool = True) -> Tensor:
    products = cov(x, y, rowvar)
    if not products.ndim:
        return products / products
    spread = diagonal(products).sqrt()
    return (products / spread[:, None] / spread).clamp(-1, 1)


def bincount(x: Data, /, weights: Data = None, minlength: int = 0) -> Tensor:
    """How often each integer occurs. The largest is read; `x.bincount(length)` reads nothing."""
    x, weights = asarray(x), None if weights is None else asarray(weights, "float32").copy()
    if "float" in x.dtype and x.size:
        raise TypeError(f"bincount() takes integers, not {x.dtype}.")
    if x.ndim != 1 or minlength < 0 or weights is not None and weights.shape != x.shape:
        raise ValueError(
            f"bincount() takes a vector, weights of its shape, and a length from 0 up. It got {x!r}."
        )
    numbers: Tensor = x.cast("uint32" if x.dtype == "uint32" else "int32")
    ends = _functions.stack([numbers.min(), numbers.max()]) if x.size else None

    async def count(reading: Pending[list[int]] | None) -> Tensor:
        lowest, highest = await reading if reading else (0, -1)
        if lowest < 0:
            raise ValueError(f"bincount() takes no negative number, and got {lowest}.")
        return numbers.bincount(builtins.max(highest + 1, minlength), weights)

    counts = Deferred(
        lambda: count(None if ends is None else ends.tolist()), int if weights is None else float
    )
    return counts.copy() if can_run_sync() else counts


def histogram_bin_edges(a: Data, bins: Data = 10, range: Any = None) -> Tensor:
    """`bins` is a count or the edges. Nothing is read."""
    if isinstance(bins, str):
        raise TypeError(f"histogram on tensors takes a count of bins or their edges, not the rule {bins!r}.")
    if not isinstance(bins, Integral):
        numbers = [] if isinstance(bins, Tensor) else _create.numbers(bins, "")
        if asarray(bins).ndim != 1 or numbers != sorted(numbers):
            raise ValueError("The edges of bins are a vector that rises.")
        return asarray(bins, copy=True)
    x, count = asarray(a), int(bins)
    if count < 1:
        raise ValueError(f"A histogram cannot have {count} bins.")
    ends = listed(range) if range is not None else [x.min(), x.max()] if x.size else [0, 1]
    if builtins.all(isinstance(each, Real) for each in ends):
        low, high = map(float, ends)
        if not -math.inf < low <= high < math.inf:
            raise ValueError(f"A histogram's range is finite and rises, and {range} does not.")
        low, high = (low - 0.5, high + 0.5) if low == high else (low, high)
        return asarray([*(at * ((high - low) / count) + low for at in builtins.range(count)), high])
    first, last = (asarray(each, "float32") for each in ends)
    first, last = first - (first == last) * 0.5, last + (first == last) * 0.5
    places = _create.arange(count + 1)
    scaled = places * (last - first)
    # A quotient on the GPU may miss a whole number, and an edge then take an integer's count to the next bin.
    whole = (scaled / count).round()
    return where(places == count, last, first + where(whole * count == scaled, whole, scaled / count))


def _binned(x: Tensor, bins: Data, range: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Each element's bin, which is -1 before the first and their count past the last; the edges; the widths."""
    # Edges are float32, so integers such as Unix times are counted from the end of their range that is nearest to 0.
    origin: Data = None
    if isinstance(bins, Integral) and x.dtype in ("int32", "uint32") and x.size:
        least, most = (0, 2**32) if x.dtype == "uint32" else (-(2**31), 2**31)
        if range is None:
            origin = x.min().maximum(0) + x.max().minimum(0)
        elif builtins.all(isinstance(end, Real) and least <= float(end) < most for end in listed(range)):
            low, high = map(float, listed(range))
            origin = int(builtins.max(low, 0) + builtins.min(high, 0))
            range = (low - origin, high - origin) if low <= high else range
    x = x if origin is None else x - origin
    edges = histogram_bin_edges(x, bins, range)
    places = where(x == edges[-1], len(edges) - 1, edges.search_sorted(x, right=True)) - 1
    return places, edges if origin is None else edges + origin, edges[1:] - edges[:-1]


def histogram(
    a: Data, bins: Data = 10, range: Any = None, density: bool | None = None, weights: Data = None
) -> tuple[Tensor, Tensor]:
    """The counts and the edges of the bins, of which the last includes its end. Nothing is read."""
    x = asarray(a)
    if weights is not None and (weights := asarray(weights)).shape != x.shape:
        raise ValueError(f"Weights of shape {weights.shape} do not fit a tensor of shape {x.shape}.")
    places, edges, widths = _binned(x.flatten(), bins, range)
    counts = places.bincount(len(widths), None if weights is None else weights.flatten())
    return counts / widths / counts.sum() if density else counts, edges


def histogram2d(
    x: Data, y: Data, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Data = None
) -> tuple[Tensor, Tensor, Tensor]:
    """float32 counts of the points (`x`, `y`), and the edges along each. `bins` may differ for the two."""
    x, y = asarray(x), asarray(y)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError(
            f"histogram2d() takes two vectors of one length, not shapes {x.shape} and {y.shape}."
        )
    both = (bins, bins) if isinstance(bins, Integral) or len(bins) != 2 else bins
    ranges = (None, None) if range is None else range
    (rows, down, heights), (columns, across, widths) = map(_binned, (x, y), both, ranges)
    # A border of bins takes what lies outside.
    shape = len(down) + 1, len(across) + 1
    places = (rows + 1) * shape[1] + columns + 1
    counts = places.bincount(math.prod(shape), weights).reshape(shape)[1:-1, 1:-1].cast("float32")
    if density:
        counts = counts / heights[:, None] / widths / counts.sum()
    return counts, down.cast("float32"), across.cast("float32")
