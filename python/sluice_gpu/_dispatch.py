"""Answers NumPy's functions and ufuncs, when they get a tensor, with ours of the same name."""

import importlib
import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from . import _creation, _searching
from ._ufuncs import Ufunc, filled

_MODULES = {"numpy": "", "numpy.linalg": ".linalg", "numpy.fft": ".fft"}
# The module's own two give float32 for whole numbers, where NumPy's give integers.
_OWN_RULES: dict[str, Callable[..., Any]] = {
    "numpy.full": _creation.full_inferred,
    "numpy.where": _searching.where_inferred,
}
_UFUNC_DEFAULTS = {"order": "K", "subok": True}
_COMPARISONS = {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}


def _ours(module: str, name: str) -> Any:
    if module not in _MODULES:
        return None
    return getattr(importlib.import_module(f"{__name__.rpartition('.')[0]}{_MODULES[module]}"), name, None)


def _lacking(name: str) -> TypeError:
    return TypeError(
        f"{name} is not available on tensors, and they are not copied to the CPU unasked. "
        "To run it there, pass it `await tensor.numpy()`."
    )


def _is_default(value: object, default: object) -> bool:
    return (
        value is default or type(value) is type(default) and isinstance(value, str | int) and value == default
    )


class _Route(NamedTuple):
    name: str
    ours: Callable[..., Any]
    takes: set[str] | None
    """The keywords that ours takes, or None for any."""
    defaults: dict[str, object]
    """NumPy's."""

    def __call__(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        options = {
            key: each for key, each in options.items() if not _is_default(each, self.defaults.get(key, self))
        }
        # Every tensor is in that order.
        if options.get("order") == "C":
            del options["order"]
        refused = [key for key in options if self.takes is not None and key not in self.takes]
        out = options.pop("out") if "out" in refused else None
        for key in refused:
            if key != "out":
                raise TypeError(f"{self.name} on tensors does not take the argument {key!r}.")
        return filled(self.name, self.ours(*arguments, **options), out)


def _route(name: str, ours: Callable[..., Any], defaults: dict[str, Any]) -> _Route:
    parameters = inspect.signature(ours).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    return _Route(name, ours, None if takes_any else set(parameters), defaults)


@cache
def _ufunc_route(name: str, method: str) -> _Route:
    ours = _ours("numpy", name)
    label = f"The ufunc {name}" + f".{method}" * (method != "__call__")
    if ours is None or method != "__call__" and not (isinstance(ours, Ufunc) and hasattr(ours, method)):
        raise _lacking(label)
    return _route(label, ours if method == "__call__" else getattr(ours, method), _UFUNC_DEFAULTS)


def call_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if ufunc.__name__ in _COMPARISONS:
        # A scalar on the left of a comparison arrives as an array, and only as a number is it exact beside any dtype.
        inputs = tuple(each[()] if type(each).__name__ == "ndarray" else each for each in inputs)
    if len(out := options.get("out", ())) == 1:
        options["out"] = out[0]
    return _ufunc_route(ufunc.__name__, method)(inputs, options)


@cache
def _function_route(function: Any) -> tuple[_Route, list[str | None]]:
    """With it, for each of NumPy's positional parameters, the keyword that ours takes it by, if it is optional."""
    name = f"{function.__module__}.{function.__name__}"
    ours = _OWN_RULES.get(name) or _ours(function.__module__, function.__name__)
    if ours is None:
        raise _lacking(name)
    try:
        theirs = list(inspect.signature(function).parameters.values())
    except ValueError:
        # Before NumPy 2.4, those written in C do not tell.
        theirs = []
    keywords = [
        each.name if each.kind == each.POSITIONAL_OR_KEYWORD and each.default is not each.empty else None
        for each in theirs
    ]
    return _route(name, ours, {each.name: each.default for each in theirs}), keywords


def call_function(function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    route, keywords = _function_route(function)
    named = {key: each for key, each in zip(keywords, arguments, strict=False) if key}
    return route(arguments[: len(arguments) - len(named)], named | options)
