"""A kernel's accesses through plain pointers, which are scalar loads and stores too.

The program reads and writes its own copy of GM and UB. `Pointers` brings the bytes of that copy up
to date before each access, and passes on what a store left there.
"""

from collections.abc import Iterator
from math import gcd

from veclane.isa.program import Origin
from veclane.isa.types import DType
from veclane.launch import OutOfBounds

from . import scalars
from .arguments import Global, Local, Scalar
from .channel import Channel
from .core import Core, unsigned

#: The most that one scalar load or store moves.
_WORD_BYTES = 8


class Pointers:
    """``window`` is the range of the program's addresses that stands for UB."""

    def __init__(self, core: Core, channel: Channel, window: range) -> None:
        self._core, self._channel, self._window = core, channel, window
        self._origins: dict[tuple[int, int], Origin] = {}

    def access(self, address: int, size: int, is_store: int) -> None:
        self._origins[address, size] = self._core.origin
        read, data = scalars.peek if is_store else scalars.load, bytearray()
        for word in self._words(address, size):
            data += read(self._core, word, 0).to_bytes(word.dtype.itemsize, "little")
        self._channel.write(address, bytes(data))

    def stored(self, address: int, size: int) -> None:
        """This follows the `access`, some way further into the program."""
        self._core.origin = self._origins[address, size]
        data, done = self._channel.read(address, size), 0
        for word in self._words(address, size):
            bits = int.from_bytes(data[done : done + word.dtype.itemsize], "little")
            scalars.store(self._core, word, 0, Scalar(word.dtype, bits))
            done += word.dtype.itemsize

    def _words(self, address: int, size: int) -> Iterator[Local | Global]:
        """The fewest aligned words that make up an access."""
        end, in_ub = address + size, address in self._window
        if not in_ub:
            self._core.gm.locate("the pointer", Global(DType.UINT8, address, 0, 0), range(size))
        elif end - self._window.start > self._core.ub_used:
            raise OutOfBounds("the pointer is outside the kernel's buffers in UB")
        while address < end:
            fits = 1 << (end - address).bit_length() - 1
            dtype = unsigned(gcd(address, fits, _WORD_BYTES))
            if in_ub:
                yield Local(dtype, address - self._window.start, self._core.ub_used)
            else:
                yield Global(dtype, address, 0, 0)
            address += dtype.itemsize
