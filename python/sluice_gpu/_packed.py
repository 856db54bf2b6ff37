"""Quantised weights."""

from __future__ import annotations

from . import _create, _indexing, _tensor
from ._host import Handle, describe, make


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


def weight(data: _create.Data) -> _tensor.Tensor | PackedMatrix:
    return data if isinstance(data, PackedMatrix) else _create.as_tensor(data)
