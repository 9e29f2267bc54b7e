"""Holding what one command wrote against what it should have written."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from veclane.isa.ops import Unit
from veclane.model.state import State

from ..recorder.timeline import Span
from ..recorder.writes import Write
from .effects import Effect, bytes_of, read

#: Stands for a byte with an X in it.
UNKNOWN = -1
#: No element crosses a multiple of this.
_WIDEST_ELEMENT = 8


class Kind(Enum):
    VALUE = auto()
    """It wrote a wrong value to one of its results."""
    STRAY = auto()
    """It changed a byte that is none of its results."""
    MISSING = auto()
    """It left a byte of its results unwritten."""
    EARLY = auto()
    """It wrote the right value, and then an earlier command wrote over it."""


@dataclass(frozen=True)
class Flaw:
    """A command's first wrong byte."""

    kind: Kind
    address: int
    write: Write | None
    """For a missing byte, a write of its word, if there was one."""


class Deed:
    """What a command did to its memory, as if all before it had gone right.

    The arrays run over ``addresses``: every element that it wrote, or should have written.
    """

    def __init__(
        self,
        effect: Effect,
        state: State,
        span: Span,
        writes: list[Write],
        earlier: Iterable["Deed"],
    ) -> None:
        """``state`` is what the model leaves, and ``earlier`` are those that it may overtake."""
        self.effect, self.span, self.writes = effect, span, writes
        self.last_cycle = max([span.end or span.start, *(write.cycle for write in writes[-1:])])
        places, values, which = _last_written(writes)
        elements = np.union1d(effect.written // _WIDEST_ELEMENT, places // _WIDEST_ELEMENT)
        self.addresses = bytes_of(elements * _WIDEST_ELEMENT, _WIDEST_ELEMENT)
        due, done = (np.searchsorted(self.addresses, each) for each in (effect.written, places))

        self.expected = read(state, effect.unit, self.addresses)
        self.own = self.expected.astype(np.int16)
        self.own[due] = effect.old
        self.own[done] = values
        self.is_due = np.zeros(self.addresses.size, bool)
        self.is_due[due] = True
        self._which = np.full(self.addresses.size, -1)
        self._which[done] = which
        self.cycles = np.array([*(write.cycle for write in writes), -1])[self._which]
        """When it last wrote each byte, or -1."""

        self.actual = self.own.copy()
        """With what earlier commands wrote too late."""
        for other in earlier:
            if other.writes_gm == self.writes_gm:
                self._take_late_writes(other)

    @property
    def writes_gm(self) -> bool:
        return self.effect.unit is Unit.WRITER

    @property
    def wrong(self) -> np.ndarray:
        return self.actual != self.expected

    def flaw(self, among: np.ndarray | bool = True) -> Flaw | None:
        """A wrong write comes before a missing one, which is often its other half."""
        wrong = np.flatnonzero(self.wrong & among)
        if not wrong.size:
            return None
        written = wrong[self.cycles[wrong] >= 0]
        if not written.size:
            address, value = int(self.addresses[wrong[0]]), int(self.expected[wrong[0]])
            return Flaw(Kind.MISSING, address, self._unstrobed(address, value))
        at = written[np.argmin(self.cycles[written])]
        if self.own[at] == self.expected[at]:
            kind = Kind.EARLY
        else:
            kind = Kind.VALUE if self.is_due[at] else Kind.STRAY
        return Flaw(kind, int(self.addresses[at]), self.writes[self._which[at]])

    def _take_late_writes(self, other: "Deed") -> None:
        _, mine, theirs = np.intersect1d(self.addresses, other.addresses, True, True)
        late = (
            self.is_due[mine]
            & (self.cycles[mine] >= 0)
            & (self.cycles[mine] < other.cycles[theirs])
        )
        self.actual[mine[late]] = other.own[theirs[late]]

    def _unstrobed(self, address: int, value: int) -> Write | None:
        """Of the writes of its word, the one that was most likely meant to have the byte."""
        words = [write for write in self.writes if write.byte(address)]
        meant = [write for write in words if write.byte(address) == (False, f"{value:02x}")]
        return next(reversed(meant or words), None)


def _last_written(writes: list[Write]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The address of each byte that was written, its last value, and the number of that write."""
    size = len(writes[0].digits) // 2 if writes else 8
    values = np.frombuffer(b"".join(write.data for write in writes), np.uint8).astype(np.int16)
    for n, write in enumerate(writes):
        for offset in write.unknown_bytes():
            values[n * size + offset] = UNKNOWN
    strobes = b"".join(write.strobes.to_bytes(size // 8, "little") for write in writes)
    strobed = np.flatnonzero(np.unpackbits(np.frombuffer(strobes, np.uint8), bitorder="little"))
    addresses = bytes_of(np.array([write.address for write in writes], np.int64), size)
    latest_first = strobed[::-1]
    places, first = np.unique(addresses[latest_first], return_index=True)
    return places, values[latest_first[first]], latest_first[first] // size
