"""Kernel: a user's WGSL, ready to run."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ._host import Handle, Pending, adopt, attempt, call, describe, flatten, js

Size: TypeAlias = int | Sequence[int]
Bindings: TypeAlias = Mapping[str, object]
"""By WGSL variable name: a tensor, or for a uniform a number, a sequence or a dict."""


class Kernel(Handle):
    """A compiled entry point."""

    __slots__ = ()

    @property
    def workgroup_size(self) -> tuple[int, ...]:
        return tuple(describe(self._id, "workgroupSize"))

    @property
    def bindings(self) -> list[dict[str, Any]]:
        """What the shader declares, each with its `name`, `group`, `binding` and `kind`, as in JavaScript."""
        return list(describe(self._id, "bindings"))

    def run(self, bindings: Bindings, threads: Size) -> None:
        """Runs at least this many threads, rounded up to whole workgroups."""
        call(self._id, "run", bindings, threads)

    def dispatch(self, bindings: Bindings, workgroups: Size) -> None:
        call(self._id, "dispatch", bindings, workgroups)


def kernel(
    wgsl: str,
    *,
    entry_point: str | None = None,
    constants: Mapping[str, float] | None = None,
    label: str | None = None,
) -> Pending[Kernel]:
    """Compiles WGSL without blocking the page. `constants` gives values to `override` declarations."""
    values: list[object] = []
    signature = flatten([wgsl, {"entryPoint": entry_point, "constants": constants, "label": label}], values)
    return adopt(attempt(js.kernel, signature, *values), Kernel._own)
