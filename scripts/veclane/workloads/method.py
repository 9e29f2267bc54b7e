"""The choices that turn a source of indices into work for the lane."""

from dataclasses import dataclass

import numpy as np

from veclane.io.names import choose
from veclane.isa.config import Config
from veclane.isa.types import BLOCK_BYTES, DType

INDEX_BYTES = 4
#: The length of a built-in pattern, unless another is asked for.
PATTERN_LENGTH = 16_384
#: The indices that the largest buffer holds.
_MOST_LENGTH = 1 << 21
_MOST_ROW = 1 << 14
_LEAST_WINDOW = 256
_TYPES = {dtype.name.lower(): dtype for dtype in DType if dtype is not DType.BOOL}


@dataclass(frozen=True)
class Method:
    """How a stream of indices is measured. It says nothing of the design or the simulator."""

    length: int | None = None
    """Take the first so many indices of each stream, and not the whole file."""
    dtype: str = "float32"
    """The table's type."""
    row: int = 1
    """The elements in each row of the table. An index names a row."""
    whole: bool = False
    """Run a whole job, from GM to GM. Otherwise the indices and the data are in UB."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "dtype", choose("dtype", self.dtype, _TYPES))
        if self.length is not None and not 1 <= self.length <= _MOST_LENGTH:
            raise ValueError(f"length must be from 1 to {_MOST_LENGTH:,}, not {self.length:,}")
        if not 1 <= self.row <= _MOST_ROW:
            raise ValueError(f"row must be from 1 to {_MOST_ROW:,}, not {self.row:,}")

    @property
    def element_type(self) -> np.dtype:
        return _TYPES[self.dtype].numpy

    @property
    def row_bytes(self) -> int:
        return self.row * _TYPES[self.dtype].itemsize

    @property
    def window(self) -> int:
        """The indices in a window of a long file: one command's worth on the default hardware.

        A whole job takes longer to fill and drain, so its windows are twice as long.
        """
        return max(self.capacity(Config()), _LEAST_WINDOW) * (2 if self.whole else 1)

    def capacity(self, config: Config) -> int:
        """The indices that UB holds, each with its row."""
        most = config.ub_bytes // (INDEX_BYTES + self.row_bytes)
        # The rows start on a block of their own, after the indices.
        whole_blocks = most - most % (BLOCK_BYTES // INDEX_BYTES)
        return whole_blocks or min(most, (config.ub_bytes - BLOCK_BYTES) // self.row_bytes)
