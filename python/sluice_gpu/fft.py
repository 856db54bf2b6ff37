"""Fourier transforms, as in `numpy.fft`. They give complex tensors, where the methods give a last axis of 2."""

from __future__ import annotations

from collections.abc import Sequence

from . import _create, _functions
from ._base import Axes
from ._complex import Complex, is_complex, parts
from ._create import Data, asarray
from ._data import check_device
from ._shapes import axes_of, moveaxis, roll
from ._tensor import Tensor

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft",
    "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

Sides = Sequence[int] | None
# The power of the length that a forward transform divides by.
_NORMS = {None: 0, "backward": 0, "ortho": 0.5, "forward": 1}


def _tensor(a: Data) -> Tensor:
    return Complex(*parts(a)) if is_complex(a) and not isinstance(a, Tensor) else asarray(a)


def _transform(method: str, a: Data, n: int | None, axis: int, norm: str | None) -> Tensor:
    if norm not in _NORMS:
        raise ValueError(f'norm is "backward", "ortho" or "forward", not {norm!r}.')
    x = moveaxis(_tensor(a), axis, -1)
    signal = x.cast("float32") if method == "rfft" else _functions.stack(parts(x), -1)
    result: Tensor = getattr(signal, method)(n)
    if _NORMS[norm]:
        length = result.shape[-1] if method == "irfft" else n or x.shape[-1]
        result = result * length ** (_NORMS[norm] * (1 if method[0] == "i" else -1))
    return moveaxis(result if method == "irfft" else Complex.of(result), -1, axis)


def fft(a: Data, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    return _transform("fft", a, n, axis, norm)


def ifft(a: Data, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    return _transform("ifft", a, n, axis, norm)


def rfft(a: Data, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    return _transform("rfft", a, n, axis, norm)


def irfft(a: Data, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    return _transform("irfft", a, n, axis, norm)


def _opposite(norm: str | None) -> str:
    return {"backward": "forward", "forward": "backward"}.get(norm or "backward", str(norm))


def hfft(a: Data, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    return irfft(_tensor(a).conj(), n, axis, _opposite(norm))


def ihfft(a: Data, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    return rfft(a, n, axis, _opposite(norm)).conj()


def _transforms(method: str, a: Data, s: Sides, axes: Sides, norm: str | None) -> Tensor:
    """`method` along the last of the axes, and its complex kin along the others."""
    x = _tensor(a)
    axes = range(-len(s) if s else -x.ndim, 0) if axes is None else axes
    sides = (
        [None] * len(axes)
        if s is None
        else [x.shape[axis] if n == -1 else n for n, axis in zip(s, axes, strict=True)]
    )
    steps = [(method.replace("r", ""), n, axis) for n, axis in zip(sides, axes, strict=True)]
    steps[-1:] = [(method, *step[1:]) for step in steps[-1:]]
    for each, n, axis in steps if method == "irfft" else reversed(steps):
        x = _transform(each, x, n, axis, norm)
    return x


def fftn(a: Data, s: Sides = None, axes: Sides = None, norm: str | None = None) -> Tensor:
    return _transforms("fft", a, s, axes, norm)


def ifftn(a: Data, s: Sides = None, axes: Sides = None, norm: str | None = None) -> Tensor:
    return _transforms("ifft", a, s, axes, norm)


def rfftn(a: Data, s: Sides = None, axes: Sides = None, norm: str | None = None) -> Tensor:
    return _transforms("rfft", a, s, axes, norm)


def irfftn(a: Data, s: Sides = None, axes: Sides = None, norm: str | None = None) -> Tensor:
    return _transforms("irfft", a, s, axes, norm)


def fft2(a: Data, s: Sides = None, axes: Sides = (-2, -1), norm: str | None = None) -> Tensor:
    return fftn(a, s, axes, norm)


def ifft2(a: Data, s: Sides = None, axes: Sides = (-2, -1), norm: str | None = None) -> Tensor:
    return ifftn(a, s, axes, norm)


def rfft2(a: Data, s: Sides = None, axes: Sides = (-2, -1), norm: str | None = None) -> Tensor:
    return rfftn(a, s, axes, norm)


def irfft2(a: Data, s: Sides = None, axes: Sides = (-2, -1), norm: str | None = None) -> Tensor:
    return irfftn(a, s, axes, norm)


def fftfreq(n: int, d: float = 1.0, *, dtype: object = None, device: object = None) -> Tensor:
    check_device(device)
    return asarray(((_create.arange(n) + n // 2) % n - n // 2) * (1 / (n * d)), dtype)


def rfftfreq(n: int, d: float = 1.0, *, dtype: object = None, device: object = None) -> Tensor:
    check_device(device)
    return asarray(_create.arange(n // 2 + 1) * (1 / (n * d)), dtype)


def _shifted(x: Tensor, axes: Axes, sign: int) -> Tensor:
    listed = axes_of(x, axes)
    return roll(x, [sign * (x.shape[axis] // 2) for axis in listed], listed)


def fftshift(x: Data, axes: Axes = None) -> Tensor:
    return _shifted(_tensor(x), axes, 1)


def ifftshift(x: Data, axes: Axes = None) -> Tensor:
    return _shifted(_tensor(x), axes, -1)
