"""GPU arrays and WGSL kernels for Pyodide, on the Sluice context that JavaScript gave to `installPython`."""

from ._canvas import Canvas, bind_canvas
from ._context import stats, sync
from ._create import arange, compact, from_pixels, load_safetensors, tensor, where
from ._errors import SluiceError
from ._functions import concat, einsum, eye, full, linspace, ones, rand, randn, stack, zeros
from ._kernel import Kernel, kernel
from ._profile import Profile, profile
from ._sequence import Sequence, keep, label, record
from ._tensor import Tensor

__all__ = [
    "Canvas",
    "Kernel",
    "Profile",
    "Sequence",
    "SluiceError",
    "Tensor",
    "arange",
    "bind_canvas",
    "compact",
    "concat",
    "einsum",
    "eye",
    "from_pixels",
    "full",
    "keep",
    "kernel",
    "label",
    "linspace",
    "load_safetensors",
    "ones",
    "profile",
    "rand",
    "randn",
    "record",
    "stack",
    "stats",
    "sync",
    "tensor",
    "where",
    "zeros",
]
