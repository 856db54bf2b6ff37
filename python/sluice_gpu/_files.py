"""Loading and saving safetensors files, and loading GGUF files."""

import json
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ._host import JsProxy, Pending, adopt, attempt, flatten, js, settle
from ._packed import PackedMatrix
from ._tensor import Tensor
from ._training import _named


class Gguf(NamedTuple):
    metadata: dict[str, Any]
    tensors: dict[str, Tensor | PackedMatrix]


def load_safetensors(
    source: Any, *, headers: Mapping[str, str] | None = None, filter: Callable[[str], object] | None = None
) -> Pending[dict[str, Tensor]]:
    """Loads a URL given as a string, a `Path`, bytes, or JavaScript's `Response`, `Blob` or stream."""
    loading = _start("safetensors", source, headers, filter)
    return adopt(loading, lambda pairs: {name: Tensor._own(id) for name, id in pairs})


def _start(
    kind: str, source: Any, headers: Mapping[str, str] | None, filter: Callable[[str], object] | None
) -> Any:
    # JavaScript would take any proxy as true, such as that of a NumPy boolean.
    options = json.dumps(dict(headers or {})), None if filter is None else lambda name: bool(filter(name))
    if isinstance(source, PathLike):
        source = Path(source).read_bytes()
    if isinstance(source, str | JsProxy):
        return attempt(js.load, kind, source, *options)
    return attempt(js.loadBytes, kind, memoryview(source).cast("B"), *options)


def _restored(value: Any) -> Any:
    """A number that JSON has no way to write comes as text, under the name of its type."""
    if isinstance(value, dict):
        return int(value["bigint"]) if "bigint" in value else float(value["number"])
    return list(map(_restored, value)) if isinstance(value, list) else value


def load_gguf(
    source: Any, *, headers: Mapping[str, str] | None = None, filter: Callable[[str], object] | None = None
) -> Pending[Gguf]:
    """Loads a GGUF file from what `load_safetensors` takes. Quantised tensors stay packed."""

    def own(loaded: Any) -> Gguf:
        tensors = {name: (PackedMatrix if packed else Tensor)._own(id) for name, id, packed in loaded[1]}
        return Gguf({key: _restored(value) for key, value in loaded[0]}, tensors)

    return adopt(_start("gguf", source, headers, filter), own)


def save_safetensors(tensors: object, *, metadata: Mapping[str, str] | None = None) -> Pending[bytes]:
    """A safetensors file of the tensors as they are at this call. Their names are the keys on the way, joined by dots."""

    async def finish(saving: Any) -> bytes:
        return bytes((await settle(saving)).to_bytes())

    values: list[object] = []
    return finish(attempt(js.save, flatten([_named(tensors), {"metadata": metadata}], values), *values))
