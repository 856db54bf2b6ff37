"""Quantised weights, and the GGUF files that hold them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import _create, _indexing, _tensor
from ._host import Handle, Pending, adopt, describe, make


class PackedMatrix(Handle):
    """Quantised weights, which stay packed on the GPU. `linear` and `take` read them in place."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(describe(self._id, "shape"))

    @property
    def format(self) -> str:
        """Its format's name in GGUF, such as "Q4_K"."""
        return str(describe(self._id, "format"))

    @property
    def byte_length(self) -> int:
        return int(describe(self._id, "byteLength"))

    def take(self, rows: _create.Data) -> _tensor.Tensor:
        """The rows that integers name, as float32."""
        places = rows if isinstance(rows, _tensor.Tensor) else _indexing._indices(rows, 0, self.shape[0])
        return _tensor.Tensor._own(make(self._id, "take", places))

    def unpack(self) -> _tensor.Tensor:
        """All its weights, as float32."""
        return _tensor.Tensor._own(make(self._id, "unpack"))

    def __repr__(self) -> str:
        return f"PackedMatrix({self.format}, shape={self.shape})"


class Gguf(NamedTuple):
    metadata: dict[str, Any]
    tensors: dict[str, _tensor.Tensor | PackedMatrix]


def weight(data: _create.Data) -> _tensor.Tensor | PackedMatrix:
    return data if isinstance(data, PackedMatrix) else _create.as_tensor(data)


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
        tensors = {
            name: (PackedMatrix if packed else _tensor.Tensor)._own(id) for name, id, packed in loaded[1]
        }
        return Gguf({key: _restored(value) for key, value in loaded[0]}, tensors)

    return adopt(_create.start_loading("gguf", source, headers, filter), own)
