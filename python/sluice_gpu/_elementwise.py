"""The table's element-wise operations, as methods."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _create
from ._base import Base

if TYPE_CHECKING:
    from ._create import Data
    from ._tensor import Tensor


class ElementWise(Base):
    # From the table of operations, by `npm run docs`:

    def add(self, other: Data) -> Tensor:
        """The sum, element by element. Like every operation on two operands, it broadcasts."""
        return self._op("add", _create.operand(other, self))

    def sub(self, other: Data) -> Tensor:
        """This minus `other`."""
        return self._op("sub", _create.operand(other, self))

    def mul(self, other: Data) -> Tensor:
        """The product, element by element."""
        return self._op("mul", _create.operand(other, self))

    def div(self, other: Data) -> Tensor:
        """This divided by `other`. It gives float32, also of integers."""
        return self._op("div", _create.operand(other, self))

    def maximum(self, other: Data) -> Tensor:
        """The larger of each pair. NaN wins, as in NumPy."""
        return self._op("maximum", _create.operand(other, self))

    def minimum(self, other: Data) -> Tensor:
        """The smaller of each pair. NaN wins, as in NumPy."""
        return self._op("minimum", _create.operand(other, self))

    def equal(self, other: Data) -> Tensor:
        """Bool: true where this equals `other`. NaN equals nothing."""
        return self._op("equal", _create.operand(other, None))

    def less(self, other: Data) -> Tensor:
        """Bool: true where this is less than `other`."""
        return self._op("less", _create.operand(other, None))

    def greater(self, other: Data) -> Tensor:
        """Bool: true where this is greater than `other`."""
        return self._op("greater", _create.operand(other, None))

    def neg(self) -> Tensor:
        """−x. It is refused for bool."""
        return self._op("neg")

    def abs(self) -> Tensor:
        """The absolute value."""
        return self._op("abs")

    def exp(self) -> Tensor:
        """e to the power x."""
        return self._op("exp")

    def log(self) -> Tensor:
        """The natural logarithm: −Infinity at 0, and NaN below."""
        return self._op("log")

    def sqrt(self) -> Tensor:
        """The square root, and NaN below 0."""
        return self._op("sqrt")

    def rsqrt(self) -> Tensor:
        """1 / √x."""
        return self._op("rsqrt")

    def sin(self) -> Tensor:
        """The sine, of radians."""
        return self._op("sin")

    def cos(self) -> Tensor:
        """The cosine, of radians."""
        return self._op("cos")

    def tanh(self) -> Tensor:
        """The hyperbolic tangent."""
        return self._op("tanh")

    def erf(self) -> Tensor:
        """The Gauss error function."""
        return self._op("erf")

    def floor(self) -> Tensor:
        """Rounds down. Floats stay floats."""
        return self._op("floor")

    def ceil(self) -> Tensor:
        """Rounds up. Floats stay floats."""
        return self._op("ceil")

    def relu(self) -> Tensor:
        """max(x, 0). NaN stays NaN."""
        return self._op("relu")

    def sigmoid(self) -> Tensor:
        """1 / (1 + exp(−x))."""
        return self._op("sigmoid")

    def silu(self) -> Tensor:
        """x · sigmoid(x), also called swish."""
        return self._op("silu")

    # End of the table.
