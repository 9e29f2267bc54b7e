"""The fields of each floating-point format."""

from dataclasses import dataclass

from amaranth import Value

from veclane.isa.types import DType


@dataclass(frozen=True)
class Format:
    """Its methods take a value whose highest bits hold the float."""

    dtype: DType
    exponent_bits: int
    fraction_bits: int

    @property
    def bits(self) -> int:
        return 8 * self.dtype.itemsize

    @property
    def precision(self) -> int:
        """Bits in a significand, with the hidden one."""
        return self.fraction_bits + 1

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def max_exponent(self) -> int:
        """The exponent field of the largest finite numbers."""
        return 2 * self.bias

    @property
    def infinity(self) -> int:
        return self.max_exponent + 1 << self.fraction_bits

    def exponent(self, value: Value) -> Value:
        return value[-1 - self.exponent_bits : -1]

    def fraction(self, value: Value) -> Value:
        return value[-self.bits :][: self.fraction_bits]

    def is_nan(self, value: Value) -> Value:
        return self.exponent(value).all() & self.fraction(value).any()


HALF = Format(DType.FLOAT16, 5, 10)
BFLOAT = Format(DType.BFLOAT16, 8, 7)
SINGLE = Format(DType.FLOAT32, 8, 23)
DOUBLE = Format(DType.FLOAT64, 11, 52)
FORMATS = {each.dtype: each for each in (HALF, BFLOAT, SINGLE, DOUBLE)}
