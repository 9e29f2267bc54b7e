"""The host's side of a command ring."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from veclane.isa.command import Command, MemoryBody
from veclane.isa.config import Config
from veclane.isa.program import Program
from veclane.isa.registers import MAX_RING_BYTES, MIN_RING_BYTES, REGISTER_BITS, RING_COUNT_MODULUS
from veclane.isa.sparse import PAGE_BYTES, SparseMemory

_TRIES = 1000


class Ring:
    """``size`` bytes of GM at ``address``. ``tail`` counts the bytes that have been put in."""

    def __init__(self, address: int, size: int, rng: random.Random | None = None) -> None:
        self.address, self.size, self.tail = address, size, 0
        self._rng, self._written = rng or random.Random(0), SparseMemory()

    @staticmethod
    def beside(program: Program, config: Config, *, seed: bytes, least: int = 0) -> "Ring":
        """In pages that the program does not use. Most are too small for it, and so wrap.

        It has at ``least`` so many bytes, which is a power of two.
        """
        rng, limit = random.Random(seed), 1 << config.address_bits
        total = sum(len(command.encode()) for command in program.commands)
        size = (1 << total.bit_length()) >> rng.randrange(4)
        size = min(max(size, least, MIN_RING_BYTES), MAX_RING_BYTES)
        bodies = [c.body for c in program.commands if isinstance(c.body, MemoryBody)]
        used = [range(b.allocation_start, b.allocation_end) for b in bodies]
        used = [place for place in used if place.stop < limit] + [program.bus_error.place]
        used += [range(n * PAGE_BYTES, (n + 1) * PAGE_BYTES) for n in program.image.gm.pages]
        span = max(size, PAGE_BYTES)
        for _ in range(_TRIES):
            start = rng.randrange(0, limit, span)
            if not any(place.start < start + span and start < place.stop for place in used):
                return Ring(start + rng.randrange(0, span, size), size, rng)
        raise ValueError(f"the kernel leaves no room in GM for a ring of {size} bytes")

    def settings(self) -> dict[str, int]:
        """What to write to the registers, to start with this ring empty."""
        high, low = divmod(self.address, 1 << REGISTER_BITS)
        return {"RING_BASE_LOW": low, "RING_BASE_HIGH": high, "RING_MASK": self.size - 1}

    def room(self, head: int) -> int:
        return self.size - (self.tail - head) % RING_COUNT_MODULUS

    def batches(self, commands: Sequence[Command]) -> Iterator[bytes]:
        """Runs of whole commands that each fit the ring."""
        batch, most = b"", 0
        for packet in (command.encode() for command in commands):
            if len(batch) + len(packet) > most:
                if batch:
                    yield batch
                batch, most = b"", self._rng.choice([self.size // 4, self.size // 2, self.size])
            batch += packet
        if batch:
            yield batch

    def put(self, gm: SparseMemory, data: bytes) -> None:
        offset, values = self.tail % self.size, np.frombuffer(data, np.uint8)
        before, after = np.split(values, [self.size - offset])
        for memory in gm, self._written:
            memory.write(self.address + offset, before)
            memory.write(self.address, after)
        self.tail = (self.tail + len(data)) % RING_COUNT_MODULUS

    def remove_from(self, gm: SparseMemory) -> None:
        """A page that the lane has changed stays, so that a comparison finds it."""
        for number, page in self._written.pages.items():
            if gm.pages.get(number) == page:
                del gm.pages[number]
