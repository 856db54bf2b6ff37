"""Canvas: a place to draw tensors, with no readback."""

from collections.abc import Sequence
from typing import Literal

from ._create import Data, as_tensor
from ._host import CONTEXT, Handle, call, make


class Canvas(Handle):
    """A bound canvas. Each draw submits what is pending first."""

    __slots__ = ()

    def draw(
        self,
        image: Data,
        *,
        range: Sequence[float] | None = None,
        colormap: Literal["gray", "viridis"] = "gray",
    ) -> None:
        """Draws shape (h, w), (h, w, 3) or (h, w, 4). `range` defaults to 0–1, and to 0–255 for uint8."""
        call(self._id, "draw", as_tensor(image), {"range": range, "colormap": colormap})

    def clear(self) -> None:
        """Makes the canvas transparent."""
        call(self._id, "clear")


def bind_canvas(canvas: object) -> Canvas:
    """Takes JavaScript's `HTMLCanvasElement` or `OffscreenCanvas`."""
    return Canvas._own(make(CONTEXT, "bindCanvas", canvas))
