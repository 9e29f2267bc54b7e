"""A byte-addressed memory in which untouched pages cost nothing."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

PAGE_BYTES = 4096

Bytes = NDArray[np.uint8]


class SparseMemory:
    """Pages of bytes, by page number. A missing page reads as zeros."""

    def __init__(self, pages: dict[int, bytearray] | None = None) -> None:
        self.pages = {} if pages is None else pages

    def copy(self) -> "SparseMemory":
        return SparseMemory({number: page.copy() for number, page in self.pages.items()})

    def read(self, address: int, size: int) -> Bytes:
        """A copy of ``size`` bytes. The system commits no memory for its missing pages."""
        data = np.zeros(size, np.uint8)
        for number, in_page, in_data in _pieces(address, size):
            if (page := self.pages.get(number)) is not None:
                data[in_data] = np.frombuffer(page, np.uint8)[in_page]
        return data

    def write(self, address: int, data: Bytes) -> None:
        """Store bytes. Zeros never create a page."""
        for number, in_page, in_data in _pieces(address, data.size):
            if number in self.pages or data[in_data].any():
                page = self.pages.setdefault(number, bytearray(PAGE_BYTES))
                page[in_page] = data[in_data].tobytes()


def _pieces(address: int, size: int) -> Iterator[tuple[int, slice, slice]]:
    done = 0
    while done < size:
        number, offset = divmod(address + done, PAGE_BYTES)
        length = min(PAGE_BYTES - offset, size - done)
        yield number, slice(offset, offset + length), slice(done, done + length)
        done += length
