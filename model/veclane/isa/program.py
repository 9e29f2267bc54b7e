"""What a kernel hands to a back end, and what a back end hands back."""

from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

from .command import Command
from .faults import Fault
from .sparse import SparseMemory


@dataclass(frozen=True)
class TensorInfo:
    """Where one of a kernel's tensors lies, dense and in row-major order."""

    memory: Literal["gm", "ub"]
    address: int
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def place(self) -> range:
        return range(self.address, self.address + self.size * self.dtype.itemsize)

    def __str__(self) -> str:
        return f"{self.memory.title()}Tensor(shape={self.shape}, dtype={self.dtype})"


@dataclass(frozen=True)
class IndexView:
    """Where in GM the indices of a whole-array op lie. The strides count bytes."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    name: str
    """What the op calls that argument."""

    def position(self, address: int) -> tuple[int, ...]:
        """The coordinates of the element at ``address``."""
        axes = [(s, n) for n, s in enumerate(self.strides) if s and self.shape[n] > 1]
        lowest = self.address + sum(s * (self.shape[n] - 1) for s, n in axes if s < 0)
        position, offset = [0] * len(self.shape), address - lowest
        # Slicing keeps each stride longer than all the shorter axes reach together.
        for stride, axis in sorted(axes, key=lambda pair: -abs(pair[0])):
            steps, offset = divmod(offset, abs(stride))
            position[axis] = steps if stride > 0 else self.shape[axis] - 1 - steps
        return tuple(position)


@dataclass(frozen=True)
class Origin:
    """The call in the user's code that recorded a command."""

    op: str
    file: str
    line: int
    indices: IndexView | None = None
    """For a whole-array op that checks its indices, so that a fault can name one."""


@dataclass(frozen=True)
class Image:
    """The contents of both memories."""

    ub: bytes
    """The buffer from address 0 to the end of its last tensor."""
    gm: SparseMemory


@dataclass(frozen=True)
class BusError:
    """GM bytes that fail. ``place`` is whole bus words, of the widest bus that it is used on."""

    place: range = range(0)
    response: int = 0
    """The AXI response to any access: 2 is SLVERR, and 3 is DECERR."""


@dataclass(frozen=True)
class Program:
    """Commands, each with its origin, and the memories that they start from."""

    commands: tuple[Command, ...]
    origins: tuple[Origin, ...]
    image: Image
    bus_error: BusError = BusError()
    tensors: tuple[TensorInfo, ...] = ()
    """In the order of `Kernel.tensors`."""
    gm_end: int = 0
    """One past the last byte of GM that is allocated."""


@dataclass(frozen=True)
class FaultRecord:
    """The earliest faulting command."""

    cause: Fault
    command: int
    address: int | None
    """An address outside the allocation, or for INDEX_RANGE the index's place in ``aux``."""
