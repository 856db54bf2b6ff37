"""Profile: where the GPU's time went."""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ._errors import SluiceError
from ._host import attempt, js, settle


class Entry(NamedTuple):
    label: str
    calls: int
    ms: float


@dataclass(frozen=True)
class Profile:
    """`str()` gives the entries as a table."""

    available: bool
    """False when the device could not time the work, which ran all the same."""
    entries: list[Entry]
    """By kernel label, slowest first."""
    total_ms: float
    dropped: int
    """Dispatches whose timestamps were unusable, and are in no entry."""
    _table: str = field(repr=False)
    _trace: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self._table

    def to_chrome_trace(self) -> dict[str, Any]:
        """Every dispatch, to save as JSON for Perfetto or `chrome://tracing`."""
        return self._trace


async def profile(body: Callable[[], object]) -> Profile:
    """Times each dispatch made by `body`, which may be an async function."""
    profiling = attempt(js.beginProfile)
    try:
        if profiling.began and inspect.isawaitable(result := body()):
            await result
    except BaseException:
        # The body's own failure is the one to tell.
        with suppress(SluiceError):
            await settle(profiling.finish())
        raise
    found = json.loads(await settle(profiling.finish()))
    entries = [Entry(**entry) for entry in found["entries"]]
    return Profile(
        found["available"], entries, found["totalMs"], found["dropped"], found["table"], found["trace"]
    )
