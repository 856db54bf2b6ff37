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

    def floor_div(self, other: Data) -> Tensor:
        """This divided by `other`, and rounded down. Integers stay integers, and give 0 for a divisor of
        0.
        """
        return self._op("floorDiv", _create.operand(other, self))

    def mod(self, other: Data) -> Tensor:
        """The exact remainder of that division, with the sign of `other`. Integers give 0 for a divisor of
        0.
        """
        return self._op("mod", _create.operand(other, self))

    def atan2(self, other: Data) -> Tensor:
        """The angle from −π to π of the point whose y is this and whose x is `other`."""
        return self._op("atan2", _create.operand(other, self))

    def maximum(self, other: Data) -> Tensor:
        """The larger of each pair. NaN wins, as in NumPy."""
        return self._op("maximum", _create.operand(other, self))

    def minimum(self, other: Data) -> Tensor:
        """The smaller of each pair. NaN wins, as in NumPy."""
        return self._op("minimum", _create.operand(other, self))

    def equal(self, other: Data) -> Tensor:
        """Bool: true where this equals `other`. NaN equals nothing."""
        return self._op("equal", _create.operand(other, None))

    def not_equal(self, other: Data) -> Tensor:
        """Bool: true where this does not equal `other`, and so wherever either is NaN."""
        return self._op("notEqual", _create.operand(other, None))

    def less(self, other: Data) -> Tensor:
        """Bool: true where this is less than `other`."""
        return self._op("less", _create.operand(other, None))

    def less_equal(self, other: Data) -> Tensor:
        """Bool: true where this is at most `other`."""
        return self._op("lessEqual", _create.operand(other, None))

    def greater(self, other: Data) -> Tensor:
        """Bool: true where this is greater than `other`."""
        return self._op("greater", _create.operand(other, None))

    def greater_equal(self, other: Data) -> Tensor:
        """Bool: true where this is at least `other`."""
        return self._op("greaterEqual", _create.operand(other, None))

    def logical_and(self, other: Data) -> Tensor:
        """Bool: true where neither is zero."""
        return self._op("logicalAnd", _create.operand(other, self))

    def logical_or(self, other: Data) -> Tensor:
        """Bool: true where either is not zero."""
        return self._op("logicalOr", _create.operand(other, self))

    def logical_xor(self, other: Data) -> Tensor:
        """Bool: true where just one of the two is zero."""
        return self._op("logicalXor", _create.operand(other, self))

    def bitwise_and(self, other: Data) -> Tensor:
        """The bits that both have. Like every operation on bits, it is refused for floats."""
        return self._op("bitwiseAnd", _create.operand(other, self))

    def bitwise_or(self, other: Data) -> Tensor:
        """The bits that either has."""
        return self._op("bitwiseOr", _create.operand(other, self))

    def bitwise_xor(self, other: Data) -> Tensor:
        """The bits that just one of the two has."""
        return self._op("bitwiseXor", _create.operand(other, self))

    def shift_left(self, other: Data) -> Tensor:
        """Moves the bits up by `other` places. A count that is negative, or 32 or more, gives 0."""
        return self._op("shiftLeft", _create.operand(other, self))

    def shift_right(self, other: Data) -> Tensor:
        """Moves the bits down, and keeps the sign. A count that is negative, or 32 or more, gives 0 or −1."""
        return self._op("shiftRight", _create.operand(other, self))

    def logical_not(self) -> Tensor:
        """Bool: true where it is zero."""
        return self._op("logicalNot")

    def bitwise_not(self) -> Tensor:
        """Turns every bit over. Of bool it is the logical not."""
        return self._op("bitwiseNot")

    def is_nan(self) -> Tensor:
        """Bool: true where it is NaN."""
        return self._op("isNaN")

    def is_finite(self) -> Tensor:
        """Bool: true where it is neither NaN nor infinite."""
        return self._op("isFinite")

    def neg(self) -> Tensor:
        """−x. It is refused for bool."""
        return self._op("neg")

    def abs(self) -> Tensor:
        """The absolute value."""
        return self._op("abs")

    def sign(self) -> Tensor:
        """−1, 0 or 1, in its own type. NaN stays NaN."""
        return self._op("sign")

    def square(self) -> Tensor:
        """x · x."""
        return self._op("square")

    def reciprocal(self) -> Tensor:
        """1 / x. It gives float32, also of integers."""
        return self._op("reciprocal")

    def exp(self) -> Tensor:
        """e to the power x."""
        return self._op("exp")

    def expm1(self) -> Tensor:
        """exp(x) − 1, which keeps its digits near 0."""
        return self._op("expm1")

    def log(self) -> Tensor:
        """The natural logarithm: −Infinity at 0, and NaN below."""
        return self._op("log")

    def log1p(self) -> Tensor:
        """log(1 + x), which keeps its digits near 0."""
        return self._op("log1p")

    def log2(self) -> Tensor:
        """The logarithm to base 2. It is exact for powers of 2."""
        return self._op("log2")

    def log10(self) -> Tensor:
        """The logarithm to base 10."""
        return self._op("log10")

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

    def tan(self) -> Tensor:
        """The tangent, of radians."""
        return self._op("tan")

    def asin(self) -> Tensor:
        """The inverse sine, from −π/2 to π/2, and NaN outside −1 to 1."""
        return self._op("asin")

    def acos(self) -> Tensor:
        """The inverse cosine, from 0 to π, and NaN outside −1 to 1."""
        return self._op("acos")

    def atan(self) -> Tensor:
        """The inverse tangent, from −π/2 to π/2."""
        return self._op("atan")

    def sinh(self) -> Tensor:
        """The hyperbolic sine."""
        return self._op("sinh")

    def cosh(self) -> Tensor:
        """The hyperbolic cosine."""
        return self._op("cosh")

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

    def trunc(self) -> Tensor:
        """Rounds towards zero. Floats stay floats."""
        return self._op("trunc")

    def relu(self) -> Tensor:
        """max(x, 0). NaN stays NaN."""
        return self._op("relu")

    def sigmoid(self) -> Tensor:
        """1 / (1 + exp(−x))."""
        return self._op("sigmoid")

    def silu(self) -> Tensor:
        """x · sigmoid(x), also called swish."""
        return self._op("silu")

    def softplus(self) -> Tensor:
        """log(1 + exp(x)), which does not overflow."""
        return self._op("softplus")

    def hard_sigmoid(self) -> Tensor:
        """x / 6 + 1/2, kept within 0 and 1."""
        return self._op("hardSigmoid")

    def hard_swish(self) -> Tensor:
        """x times its hard sigmoid."""
        return self._op("hardSwish")

    # End of the table.
