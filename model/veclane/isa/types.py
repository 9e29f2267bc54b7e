"""Element types, and the sizes that the vendor's ops are defined in."""

from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

#: UB tensors start on multiples of this.
BLOCK_BYTES = 32
#: A repeat of ``compares`` is this many blocks.
REPEAT_BLOCKS = 8
REPEAT_BYTES = REPEAT_BLOCKS * BLOCK_BYTES
#: The mask register has a bit for each 16-bit element of a repeat.
MASK_BITS = REPEAT_BYTES // 2
MAX_REPEATS = 255
#: The vendor wants each row of the mask of ``select`` to be a multiple of this.
MASK_ROW_ELEMENTS = 16
MAX_RANK = 5
MAX_BOUNDARY = 1 << 32


class Family(IntEnum):
    """How an element's bits are read: the high two bits of a `DType`."""

    UNSIGNED = 0
    SIGNED = 1
    FLOAT = 2
    BFLOAT = 3


class DType(IntEnum):
    """An element type. The low two bits are log2 of its size, and the high two its `Family`."""

    UINT8 = 0b00_00
    UINT16 = 0b00_01
    UINT32 = 0b00_10
    UINT64 = 0b00_11
    INT8 = 0b01_00
    INT16 = 0b01_01
    INT32 = 0b01_10
    INT64 = 0b01_11
    FLOAT16 = 0b10_01
    FLOAT32 = 0b10_10
    FLOAT64 = 0b10_11
    BOOL = 0b11_00
    """A byte, which is true unless it is 0. It has the code that an 8-bit bfloat would."""
    BFLOAT16 = 0b11_01

    @cached_property
    def itemsize(self) -> int:
        return 1 << (self & 0b11)

    @property
    def family(self) -> Family:
        return Family(self >> 2)

    @property
    def is_integer(self) -> bool:
        return self.family in (Family.UNSIGNED, Family.SIGNED)

    @property
    def is_float(self) -> bool:
        return not self.is_integer and self is not DType.BOOL

    @property
    def is_mask(self) -> bool:
        """Whether the mask of ``select`` may have this type."""
        return not self.is_float and self.itemsize <= 4

    @cached_property
    def numpy(self) -> np.dtype:
        if self is not DType.BFLOAT16:
            return np.dtype(self.name.lower())
        # Imported late: it takes most of a second, which every start of Icarus would pay.
        import ml_dtypes

        return np.dtype(ml_dtypes.bfloat16)

    @staticmethod
    def of(dtype: DTypeLike) -> "DType":
        """The lane's type for a NumPy type."""
        dtype = np.dtype(dtype)
        for member in DType:
            if member.numpy == dtype:
                return member
        names = ", ".join(member.name.lower() for member in DType)
        raise TypeError(f"type {dtype} is not supported: use {names}")
