"""A kernel's accesses through plain pointers, which are scalar loads and stores too.

The program reads and writes its own copy of GM and UB. `Pointers` brings the bytes of that copy up
to date before each access, and passes on what a store left there.
"""

from collections.abc import Iterator
from math import gcd

from veclane.isa.program import Origin
from veclane.isa.types import DType
from veclane.launch import OutOfBounds, Unsupported

from . import scalars
from .arguments import Global, Local, Scalar
from .channel import Channel
from .core import Core, unsigned

#: The most that one scalar load or store moves.
_WORD_BYTES = 8


class Pointers:
    """``window`` is the range of the program's addresses that stands for UB.

    ``contents`` has the program's copy of each allocation, by its address, and is kept up to date.
    """

    def __init__(
        self, core: Core, channel: Channel, window: range, contents: dict[int, bytearray]
    ) -> None:
        self._core, self._channel, self._window, self._contents = core, channel, window, contents
        self._origins: dict[tuple[int, int], Origin] = {}

    def access(self, address: int, size: int, is_store: int) -> None:
        self._origins[address, size] = self._core.origin
        read, data = scalars.peek if is_store else scalars.load, bytearray()
        for word in self._words(address, size):
            data += read(self._core, word, 0).to_bytes(word.dtype.itemsize, "little")
        self._channel.write(address, bytes(data))
        self._note(address, data)

    def stored(self, address: int, size: int) -> None:
        """This follows the `access`, some way further into the program."""
        self._core.origin = self._origins[address, size]
        data, done = self._channel.read(address, size), 0
        for word in self._words(address, size):
            bits = int.from_bytes(data[done : done + word.dtype.itemsize], "little")
            scalars.store(self._core, word, 0, Scalar(word.dtype, bits))
            done += word.dtype.itemsize
        self._note(address, data)

    def require_no_unseen_store(self) -> None:
        """The end of the launch would undo it."""
        for address, known in self._contents.items():
            if self._channel.read(address, len(known)) != known:
                raise Unsupported(
                    "the kernel wrote to GM from code that veclane did not compile, such as "
                    "strcpy: use DataCopy, SetValue, a pointer, memcpy or memset"
                )

    def _note(self, address: int, data: bytes | bytearray) -> None:
        if address not in self._window:
            start = self._core.gm.owner("the pointer", address)
            self._contents[start][address - start : address - start + len(data)] = data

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
