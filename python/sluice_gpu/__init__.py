"""GPU arrays and WGSL kernels for Pyodide, on the Sluice context that JavaScript gave to `installPython`.

A function with one of NumPy's names does what NumPy's does.
"""

import builtins as _builtins
import typing as _typing

# isort: off
from ._tensor import Tensor as Tensor

# isort: on
from . import _aliases as _aliases
from . import _dispatch as _dispatch
from . import _dtypes
from . import fft as fft
from . import linalg as linalg
from . import random as random
from ._canvas import Canvas as Canvas
from ._canvas import bind_canvas as bind_canvas
from ._context import stats as stats
from ._context import sync as sync
from ._create import arange as arange
from ._create import compact as compact
from ._create import from_pixels as from_pixels
from ._create import tensor as tensor
from ._creation import *
from ._dtypes import *
from ._errors import SluiceError as SluiceError
from ._files import load_gguf as load_gguf
from ._files import load_safetensors as load_safetensors
from ._files import save_safetensors as save_safetensors
from ._functions import rand as rand
from ._functions import randn as randn
from ._kernel import Kernel as Kernel
from ._kernel import kernel as kernel
from ._math import *
from ._numerics import *
from ._packed import PackedMatrix as PackedMatrix
from ._products import *
from ._profile import Profile as Profile
from ._profile import profile as profile
from ._searching import *
from ._sequence import *
from ._shapes import *
from ._statistics import *
from ._training import *

__array_api_version__ = _dtypes.API_VERSIONS[-1]
__array_namespace_info__ = _dtypes.Info

if not _typing.TYPE_CHECKING:
    # `from sluice_gpu import *` leaves Python's own `sum`, `max` and `bool` alone.
    __all__ = [name for name in dir() if not name.startswith("_") and not hasattr(_builtins, name)]
