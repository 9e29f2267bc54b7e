"""The arithmetic operations, and the types that each takes."""

from enum import IntEnum

from .types import DType

ALL_TYPES = tuple(DType)
INTEGERS = tuple(dtype for dtype in DType if dtype.is_integer)
#: The floats that the lane can round to.
ROUNDED_FLOATS = (DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32)
CAST_TYPES = (DType.BOOL, *INTEGERS, *ROUNDED_FLOATS)

#: The one NaN of each type that arithmetic gives: positive and quiet, with an empty payload.
CANONICAL_NAN = {
    DType.FLOAT16: 0x7E00,
    DType.BFLOAT16: 0x7FC0,
    DType.FLOAT32: 0x7FC0_0000,
    DType.FLOAT64: 0x7FF8_0000_0000_0000,
}


class Operation(IntEnum):
    """What ``elementwise`` computes."""

    ADD = 0
    SUB = 1
    MIN = 2
    MAX = 3
    MUL = 4
    AND = 5
    OR = 6
    XOR = 7

    @property
    def types(self) -> tuple[DType, ...]:
        match self:
            case Operation.ADD | Operation.SUB:
                return *INTEGERS, *ROUNDED_FLOATS
            case Operation.MUL:
                return tuple(dtype for dtype in Operation.ADD.types if dtype.itemsize <= 4)
            case Operation.MIN | Operation.MAX:
                return *Operation.ADD.types, DType.FLOAT64
            case _:
                return DType.BOOL, *INTEGERS


class Reduce(IntEnum):
    """How a scatter combines a value with the element that GM holds."""

    NONE = 0
    ADD = 1
    MIN = 2
    MAX = 3

    @property
    def operation(self) -> Operation:
        """Of any member but NONE."""
        return Operation[self.name]

    @property
    def types(self) -> tuple[DType, ...]:
        return self.operation.types if self else ALL_TYPES
