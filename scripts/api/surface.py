"""Lists the public names and signatures of `sluice_gpu`, and finds what a list has lost since another."""

import ast
import importlib
import inspect
import sys
from collections.abc import Iterator
from typing import Any
from unittest.mock import Mock

HEADING = "# The module sluice_gpu as it was released. Written by `npm run api:record`."
# These have no name in the module, but users get them as results.
RESULTS = ["_profile.Entry", "_base.TopK", "_ufuncs.Ufunc"]
# What Python adds to a class, or calls only to make and unmake its objects.
NOT_API = {
    "__del__",
    "__init__",
    "__new__",
    "__reduce__",
    "__annotate_func__",
    "__getnewargs__",
    "__replace__",
}


def describe() -> str:
    """A line for each name. That of a function has its parameters and their defaults."""
    sys.modules["_sluice_gpu_js"] = Mock()
    module = importlib.import_module("sluice_gpu")
    found = {name: each for name, each in sorted(vars(module).items()) if not name.startswith("_")}
    for file, name in (path.split(".") for path in RESULTS):
        found[name] = getattr(getattr(module, file), name)
    return "\n".join([HEADING, *(line for item in found.items() for line in _lines(*item)), ""])


def _lines(name: str, value: Any) -> Iterator[str]:
    if inspect.ismodule(value):
        yield from (line for key in value.__all__ for line in _lines(f"{name}.{key}", getattr(value, key)))
        return
    if inspect.isfunction(value) or inspect.ismethod(value):
        bare = [each.replace(annotation=each.empty) for each in inspect.signature(value).parameters.values()]
        yield f"{name}{inspect.Signature(bare)}"
        return
    yield name
    if not inspect.isclass(value):
        return
    ours = [base for base in value.__mro__ if base.__module__.startswith("sluice_gpu")]
    for key in sorted({key for base in ours for key in [*vars(base), *inspect.get_annotations(base)]}):
        member = getattr(value, key, None)
        if not key.startswith("_"):
            yield from _lines(f"{name}.{key}", member)
        elif key.endswith("__") and key not in NOT_API and inspect.isfunction(member):
            # An operator's parameters are Python's to name.
            yield f"{name}.{key}"


def find_losses(record: str, current: str) -> list[str]:
    """A line for each loss. Additions give none."""
    olds, nows = (
        {line.partition("(")[0]: line for line in text.splitlines() if line != HEADING}
        for text in (record, current)
    )
    return [
        f"{old} has become {nows[name]}" if name in nows else f"{name} is gone"
        for name, old in olds.items()
        if name not in nows or not _takes_every_call(old, nows[name])
    ]


def _takes_every_call(old: str, now: str) -> bool:
    if "(" not in old or "(" not in now:
        return old == now
    olds, nows = _parameters(old), _parameters(now)
    for name, (place, default) in olds.items():
        if name not in nows or place not in (None, nows[name][0]) or default not in (None, nows[name][1]):
            return False
    return all(default is not None for name, (_, default) in nows.items() if name not in olds)


def _parameters(line: str) -> dict[str, tuple[int | None, str | None]]:
    """By name: its place unless it is only a keyword, and its default if it has one."""
    function = ast.parse(f"def f{line[line.index('(') :]}: pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    given = function.args
    given.args[:0] = given.posonlyargs
    defaults = [None] * (len(given.args) - len(given.defaults)) + [*given.defaults, *given.kw_defaults]
    found: dict[str, tuple[int | None, str | None]] = {
        each.arg: (at if at < len(given.args) else None, ast.unparse(default) if default else None)
        for at, (each, default) in enumerate(zip(given.args + given.kwonlyargs, defaults, strict=True))
    }
    if given.vararg:
        found["*"] = (len(given.args), "()")
    return found
