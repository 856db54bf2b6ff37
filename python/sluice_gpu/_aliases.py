"""Warns where a write in place reaches other names than it would in NumPy.

NumPy's slices are views and its scalars never change, while every tensor is a copy that can. A tensor has one of
these classes only after such a write, so that the others pay nothing for it.
"""

from __future__ import annotations

import sys
import warnings
import weakref
from typing import Any

from ._host import Handle
from ._tensor import Tensor

FOLDER = __file__.removesuffix("_aliases.py")
_slot: Any = vars(Handle)["_id"]


def _warn(message: str) -> None:
    """At the user's line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(FOLDER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, level)


class Unread(Tensor):
    """A slice that has been written to, until it is next used. If it never is, the write was meant for the whole."""

    @property
    def _id(self) -> int:  # type: ignore[override]
        self.__class__ = Tensor  # type: ignore[assignment]
        return self._id

    def __del__(self) -> None:
        self.dispose()
        if self._whole and self._whole() is not None:
            _warn(
                "A write to a slice, a transpose or a reshape of a tensor was lost: these are copies, not views. "
                "Write to the tensor itself, as in `x[i, j] = v` or `x[i] *= k`."
            )


class Superseded(Tensor):
    """A scalar as its other names see it after `+=`, which gave its own name an heir."""

    @property
    def _id(self) -> int:  # type: ignore[override]
        _warn(
            "This tensor of shape () was changed through another name, by += or the like, where NumPy's scalar "
            "would have kept its value. Write `t = t + dt`, or make it with sg.array() if the change is meant."
        )
        return int(_slot.__get__(self))

    def __del__(self) -> None:
        pass


class _Line:
    """Keeps a scalar's latest heir, which owns the storage, alive for those that it has superseded."""

    heir: Tensor


def heir_of(scalar: Tensor) -> Tensor:
    earlier = vars(scalar).get("_earlier")
    line = earlier and earlier() or _Line()
    line.heir = heir = Tensor._own(scalar._id)
    vars(heir).update(vars(scalar), _earlier=weakref.ref(line))
    vars(scalar)["_line"] = line
    scalar.__class__ = Superseded
    return heir
