"""What commands act on: the unified buffer, the mask register and global memory.

Elements are handled as unsigned integers of their size, so that data moves as bits.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import DTypeLike, NDArray

from veclane.isa.config import Config
from veclane.isa.faults import FAULT_MEANINGS, Fault
from veclane.isa.ops import Source
from veclane.isa.program import Image
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import MASK_BITS, DType

Addresses = NDArray[np.uint64]


class CommandFault(Exception):
    """A command cannot run. It has changed nothing."""

    def __init__(self, cause: Fault, addresses: Sequence[int] = ()) -> None:
        super().__init__(FAULT_MEANINGS[cause])
        self.cause = cause
        self.addresses = addresses
        """Every value that FAULT_ADDRESS may then hold."""


def raw(dtype: DType) -> np.dtype:
    """The unsigned type that carries the bits of a ``dtype``."""
    return np.dtype(f"<u{dtype.itemsize}")


class Buffer:
    """The unified buffer. Naming an operand that reaches past its end is a UB_RANGE fault."""

    def __init__(self, size: int, contents: bytes) -> None:
        if len(contents) > size:
            raise ValueError(f"the image needs {len(contents)} bytes of UB, but ub_bytes={size}")
        self.bytes = np.zeros(size, np.uint8)
        self.bytes[: len(contents)] = np.frombuffer(contents, np.uint8)

    def tensor(self, address: int, count: int, dtype: DTypeLike) -> np.ndarray:
        """A writable view of ``count`` elements."""
        end = address + count * np.dtype(dtype).itemsize
        if count and end > self.bytes.size:
            raise CommandFault(Fault.UB_RANGE)
        return self.bytes[address:end].view(dtype)

    def source(self, kind: Source, word: int, count: int, dtype: DType) -> np.ndarray:
        """The bits of a source's ``count`` elements. A scalar stands for each of them."""
        if kind is Source.TENSOR:
            return self.tensor(word, count, raw(dtype))
        if kind is Source.ELEMENT:
            scalar = self.tensor(word, 1, raw(dtype))[0]
        else:
            scalar = np.uint64(word).astype(raw(dtype))
        return np.broadcast_to(scalar, count)

    def bits(self, address: int, count: int) -> NDArray[np.bool_]:
        """``count`` bits that are packed least significant first."""
        packed = self.tensor(address, (count + 7) // 8, np.uint8)
        return np.unpackbits(packed, count=count, bitorder="little").astype(bool)


class GlobalMemory:
    """Sparse GM, read and written at many addresses at once.

    The pages in use are the frames of one array, so that an access is a single NumPy index.
    Frame 0 stays zero, and stands for every missing page.
    """

    def __init__(self, contents: SparseMemory, broken: range) -> None:
        self.elements_moved = 0
        self._broken = broken
        self._frame_of = {page: frame for frame, page in enumerate(contents.pages, start=1)}
        self._frames = np.zeros((1 + len(contents.pages), PAGE_BYTES), np.uint8)
        for page, frame in self._frame_of.items():
            self._frames[frame] = np.frombuffer(contents.pages[page], np.uint8)

    def read(self, addresses: Addresses, dtype: np.dtype) -> np.ndarray:
        """The element at each address, which is a multiple of its size."""
        values = self.fetch(addresses, dtype)
        self.elements_moved += addresses.size
        return values

    def fetch(self, addresses: Addresses, dtype: np.dtype) -> np.ndarray:
        """As `read`, for elements that do not go to UB."""
        self._access(addresses, Fault.BUS_READ)
        frames, offsets = self._locate(addresses)
        return self._frames.view(dtype)[frames, offsets // dtype.itemsize]

    def write(self, addresses: Addresses, values: np.ndarray) -> None:
        """Store each value at its address. Of several at one address, the last wins."""
        self._access(addresses, Fault.BUS_WRITE)
        self.elements_moved += addresses.size
        # NumPy leaves open which duplicate an assignment keeps, so it is given none.
        addresses, last = np.unique(addresses[::-1], return_index=True)
        values = values[::-1][last]

        self._create(np.unique(addresses[values != 0] // PAGE_BYTES).tolist())
        frames, offsets = self._locate(addresses)
        self._frames.view(values.dtype)[frames, offsets // values.itemsize] = values

    def contents(self) -> SparseMemory:
        return SparseMemory(
            {page: bytearray(self._frames[frame].data) for page, frame in self._frame_of.items()}
        )

    def _access(self, addresses: Addresses, error: Fault) -> None:
        broken = self._broken
        if broken and ((addresses >= broken.start) & (addresses < broken.stop)).any():
            raise CommandFault(error)

    def _locate(self, addresses: Addresses) -> tuple[NDArray[np.intp], Addresses]:
        pages, which = np.unique(addresses // PAGE_BYTES, return_inverse=True)
        frames = np.fromiter(map(self._frame_of.get, pages.tolist(), repeat(0)), np.intp)
        return frames[which], addresses % PAGE_BYTES

    def _create(self, pages: list[int]) -> None:
        used = 1 + len(self._frame_of)
        for page in pages:
            self._frame_of.setdefault(page, 1 + len(self._frame_of))
        if (needed := 1 + len(self._frame_of)) > len(self._frames):
            grown = np.zeros((2 * needed, PAGE_BYTES), np.uint8)
            grown[:used] = self._frames[:used]
            self._frames = grown


class State:
    """All that one command can leave for the next."""

    def __init__(self, image: Image, config: Config, broken: range) -> None:
        self.config = config
        self.ub = Buffer(config.ub_bytes, image.ub)
        self.gm = GlobalMemory(image.gm, broken)
        self.mask = (1 << MASK_BITS) - 1
