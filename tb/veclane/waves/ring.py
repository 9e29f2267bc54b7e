"""Finding the reads that fetch commands from the ring, by following its registers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from veclane.isa.command import Head
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import REGISTER_BITS, RING_COUNT_MODULUS

from . import buses
from .events import FaultEvent, RegisterAccess, Transaction
from .lane import Beat, ResetInterval

_DATA = "m_axi_rdata"
_RANK = Head.layout()["rank"]


@dataclass
class _Ring:
    low: int = 0
    high: int = 0
    mask: int = 0
    tail: int = 0
    asked: int = 0
    left: int = 0
    """The bytes still to come of the command that is being fetched."""

    def take(self, write: RegisterAccess) -> None:
        value = write.value or 0
        match write.register:
            case "RING_BASE_LOW":
                self.low = value
            case "RING_BASE_HIGH":
                self.high = value
            case "RING_MASK":
                self.mask = value
                self.empty()
            case "RING_TAIL":
                self.tail = value % RING_COUNT_MODULUS

    def empty(self) -> None:
        self.tail = self.asked = self.left = 0

    @property
    def next_address(self) -> int:
        return (self.high << REGISTER_BITS | self.low) & ~self.mask | self.asked & self.mask


def fetched_beats(
    interval: ResetInterval, writes: list[RegisterAccess], faults: list[FaultEvent]
) -> Iterator[Beat]:
    """As they would have come on the stream. The dump must hold the ring's set-up."""
    lane, ring = interval.lane, _Ring()
    if not lane.find(_DATA) or not any(write.register == "RING_TAIL" for write in writes):
        return
    size = lane["s_axis_cmd_tdata"].width // 8
    accepted = [write for write in writes if write.response != "SLVERR"]
    events = [*accepted, *faults, *buses.transactions(interval, "read")]
    for event in sorted(events, key=lambda event: event.cycle):
        if isinstance(event, RegisterAccess):
            ring.take(event)
        elif isinstance(event, FaultEvent):
            ring.empty()
        elif event.end is not None and ring.asked != ring.tail:
            word, offset = divmod(ring.next_address, lane.bus_bytes)
            if (event.address, event.beats) != (word * lane.bus_bytes, 1):
                continue
            value = _data(interval, event, offset, size)
            if not ring.left and value is not None:
                ring.left = (2 + (value >> _RANK.offset) % (1 << _RANK.width)) * RECORD_BYTES
            ring.asked = (ring.asked + size) % RING_COUNT_MODULUS
            ring.left = 0 if value is None or ring.asked == ring.tail else ring.left - size
            yield Beat(event.end, value, not ring.left)


def _data(interval: ResetInterval, read: Transaction, offset: int, size: int) -> int | None:
    assert read.end is not None
    [word] = interval.values(_DATA, np.array([read.end - interval.first_cycle]))
    if word is None or read.response != "OKAY":
        return None
    return (word >> 8 * offset) % (1 << 8 * size)
