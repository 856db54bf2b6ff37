"""Record and replay, and the other calls that run a body."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import CoroutineType, ModuleType
from typing import Any, Generic, Literal, TypeVar

from ._aliases import FOLDER
from ._complex import Complex
from ._host import Handle, Pending, attempt, call, describe, js, settle
from ._packed import PackedMatrix
from ._tensor import Tensor

__all__ = ["Sequence", "keep", "label", "prepare", "record"]

T = TypeVar("T")


class Sequence(Handle, Generic[T]):
    """Work that was recorded once. It keeps alive everything it uses."""

    result: T
    """What the body returned. Its tensors are refilled by each submit."""

    @property
    def status(self) -> Literal["idle", "submitted", "complete", "failed"]:
        """`"idle"` until the first submit, `"submitted"` while any is pending, and then how they ended."""
        return describe(self._id, "status")  # type: ignore[no-any-return]

    def submit(self) -> None:
        """Adds the work to the batch, any number of times, also while an earlier submit is pending."""
        call(self._id, "submit")

    def wait(self) -> Pending[None]:
        """Waits for every submit so far."""
        return settle(attempt(js.wait, self._id))


class _Body(Generic[T]):
    """A function for JavaScript to call, whose result and exception never leave Python."""

    result: T

    def __init__(self, function: Callable[..., T], finish: Callable[[T], Iterable[Handle]]) -> None:
        self.function, self.finish = function, finish
        self.raised: list[BaseException] = []

    def __call__(self, *given: object) -> str | None:
        """The ids of the tensors that it gives, or None if it raised."""
        try:
            self.result = result = self.function(*given)
            # A read of ours has started already, and any other coroutine would run after the body's end.
            if isinstance(result, CoroutineType) and not result.cr_code.co_filename.startswith(FOLDER):
                result.close()
                raise TypeError("The body must be synchronous: await outside it.")
            return _ids(self.finish(result))
        except BaseException as error:  # noqa: BLE001
            self.raised.append(error)
            return None

    def checked(self, outcome: Any) -> Any:
        if self.raised:
            raise self.raised.pop()
        return outcome


def record(body: Callable[[], T]) -> Sequence[T]:
    """Stores the work that `body` asks for, and runs none of it. Of its tensors, those that it returns or keeps stay."""
    # Kept, a result lives as long as Python holds it, and not only as long as its sequence.
    run = _Body(body, lambda result: _within(keep(result)))
    sequence: Sequence[T] = Sequence._own(run.checked(attempt(js.record, run)))
    sequence.result = run.result
    return sequence


def keep(value: T) -> T:
    """In a recorded body, lets a tensor, or all those within `value`, outlive it. It gives `value`."""
    attempt(js.keep, _ids(_within(value)))
    return value


def label(name: str, body: Callable[[], T]) -> T:
    """Puts `name` before the labels of the body's dispatches in profiles, and before its errors."""
    run = _Body(body, _computable)
    run.checked(attempt(js.label, name, run))
    return run.result


def prepare(body: Callable[[], object], *, tune: bool = False) -> Pending[None]:
    """Compiles what `body` runs or returns, and changes no data. `tune` also picks kernels by timing them."""
    run = _Body(body, _computable)
    return settle(run.checked(attempt(js.prepare, run, bool(tune))))


def _ids(tensors: Iterable[Handle]) -> str:
    return json.dumps([tensor._id for tensor in tensors])


def _computable(value: object) -> list[Tensor]:
    """Not those that would have to read their size."""
    return [each for each in _within(value) if isinstance(each, Tensor) and each._is_plain]


def _within(value: object) -> Iterator[Tensor | PackedMatrix]:
    queue, seen = [value], set()
    for each in queue:
        if id(each) in seen:
            continue
        seen.add(id(each))
        if isinstance(each, Complex):
            queue += [each._real, each._imag]
        elif isinstance(each, Tensor | PackedMatrix):
            yield each
        elif isinstance(each, Mapping):
            queue += each.values()
        elif isinstance(each, list | tuple):
            queue += each
        elif not isinstance(each, type | ModuleType):
            slots = [name for base in type(each).__mro__ for name in vars(base).get("__slots__", ())]
            queue += [*getattr(each, "__dict__", {}).values(), *(getattr(each, name, None) for name in slots)]
