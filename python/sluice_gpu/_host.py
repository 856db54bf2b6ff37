"""Calls into JavaScript, where js/python/host.ts answers. Objects cross as integer ids."""

import asyncio
import json
import operator
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NoReturn, Self, TypeAlias, TypeVar

from ._errors import failure

try:
    import _sluice_gpu_js as js
    from pyodide.ffi import JsException, JsProxy, can_run_sync, run_sync
except ImportError:
    raise ImportError(
        'sluice_gpu runs in Pyodide, after JavaScript has called installPython from "sluice-gpu/python".'
    ) from None

__all__ = ["JsProxy", "can_run_sync", "js"]

T = TypeVar("T")
Pending: TypeAlias = Coroutine[Any, Any, T]
"""Work that has been asked for already, in program order. Awaiting it gives the result."""

CONTEXT = 0
# Twice the numbers of the largest uniform, and well within the arguments that a JavaScript call can take.
_MOST_VALUES = 32_768
# Pyodide makes a BigInt of a larger integer, where the runtime wants a number.
_LARGEST_NUMBER = 2**53 - 1

# Each look-up on a JavaScript object makes a new proxy.
_call, _make, _describe, _free = js.call, js.make, js.describe, js.free

effects = 0
"""How many calls may have written to a tensor. While it stays the same, so does every tensor."""
gradients = 0
"""How many calls that take a gradient are open."""


class Handle:
    """Owns an object of the runtime, and frees it when Python lets go."""

    __slots__ = ("__weakref__", "_id")
    _id: int

    def __init__(self, *_: object, **__: object) -> None:
        self._id = CONTEXT
        raise TypeError(f"A {type(self).__name__} comes from a function of sluice_gpu, not from its class.")

    @classmethod
    def _own(cls, id: int) -> Self:
        handle = object.__new__(cls)
        handle._id = id
        return handle

    def dispose(self) -> None:
        """Frees it now, whatever still refers to it. Work already asked for is not affected."""
        _free(self._id)

    __del__ = dispose

    def __reduce__(self) -> NoReturn:
        # A second owner of the id would free the object under the first.
        raise TypeError(f"A {type(self).__name__} lives on the GPU, and cannot be pickled.")


def flatten(arguments: Iterable[Any], values: list[object]) -> str:
    """Appends the arguments' plain values, and gives the signature that js/python/arguments.ts reads."""
    signature = ""
    for argument in arguments:
        kind = type(argument)
        if isinstance(argument, Handle):
            signature += "#"
            values.append(argument._id)
        elif kind is float or kind is bool or argument is None or kind is str:
            signature += "v"
            values.append(argument)
        elif kind is int:
            signature += "v"
            values.append(argument if abs(argument) <= _LARGEST_NUMBER else float(argument))
        else:
            signature += _flatten_other(argument, values)
    return signature


def _flatten_other(argument: Any, values: list[object]) -> str:
    if isinstance(argument, list | tuple | range):
        if len(values) + len(argument) > _MOST_VALUES:
            raise failure("limit", f"a call takes at most {_MOST_VALUES} numbers. Pass them as a tensor.")
        return f"[{flatten(argument, values)}."
    if isinstance(argument, JsProxy):
        values.append(argument)
        return "v"
    if isinstance(argument, Mapping):
        return f"{{{flatten((part for item in argument.items() for part in item), values)}."
    if isinstance(argument, Integral):
        return flatten([operator.index(argument)], values)
    if isinstance(argument, Real):
        return flatten([float(argument)], values)
    if isinstance(argument, str):
        return flatten([str.__str__(argument)], values)
    if hasattr(argument, "tolist"):
        return flatten([argument.tolist()], values)
    raise TypeError(f"A value of type {type(argument).__name__} cannot be passed to the GPU runtime.")


def _translated(error: Any) -> Exception:
    """What is not the runtime's own failure, such as that of a `fetch`, stays a `JsException`."""
    ours = getattr(error, "name", None) == "SluiceError"
    return failure(error.code, error.message) if ours else error


def attempt(function: Callable[..., Any], *values: object) -> Any:
    try:
        return function(*values)
    except JsException as error:
        raise _translated(error) from None


async def settle(promise: Awaitable[Any]) -> Any:
    try:
        return await promise
    except JsException as error:
        raise _translated(error) from None


def waited(start: Callable[[], Pending[T]], advice: str, kind: type[Exception] = TypeError) -> T:
    """The result with no `await`, where Pyodide can suspend. Elsewhere it raises, with what to write."""
    if not can_run_sync():
        raise kind(f"This needs values that are on the GPU, and Python cannot wait for them here. {advice}")
    pending, raised = start(), list[Exception]()

    async def caught() -> Any:
        try:
            return await pending
        except Exception as error:  # noqa: BLE001
            # Pyodide would keep an exception that came through it, and with that the callers' tensors.
            raised.append(error)

    result: T = run_sync(caught())
    if raised:
        raise raised.pop()
    return result


def call(id: int, method: str, *arguments: object) -> None:
    global effects
    effects += 1
    values: list[object] = []
    signature = flatten(arguments, values) if arguments else ""
    try:
        _call(id, method, signature, *values)
    except JsException as error:
        raise _translated(error) from None


def make(id: int, method: str, *arguments: object) -> int:
    """Calls a method that makes an object, and gives that object's id."""
    values: list[object] = []
    signature = flatten(arguments, values)
    # `attempt`, written out: every operation on a tensor comes through here.
    try:
        made: int = _make(id, method, signature, *values)
    except JsException as error:
        raise _translated(error) from None
    return made


def describe(id: int, property: str) -> Any:
    return json.loads(attempt(_describe, id, property))


def adopt(promise: Any, own: Callable[[Any], T]) -> Pending[T]:
    """Gives owners to the ids that a promise brings as JSON, even if nobody waits for them any more."""
    owned = promise.then(lambda text: own(json.loads(text)))
    return settle(asyncio.shield(owned))
