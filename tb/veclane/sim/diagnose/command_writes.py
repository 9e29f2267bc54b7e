"""Comparing the bytes that one command wrote with those that the golden model writes."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import numpy as np

from veclane.model.state import State

from ..recorder.timeline import Span
from ..recorder.writes import Write
from .reference import ModelStep, byte_addresses, read_bytes

#: Stands for a byte with an X in it.
UNKNOWN = -1
#: No element crosses a multiple of this.
_WIDEST_ELEMENT = 8


class WriteError(Enum):
    WRONG_VALUE = auto()
    """The command wrote a wrong value to a byte of its results."""
    WRONG_ADDRESS = auto()
    """It changed a byte outside its results."""
    MISSING = auto()
    """It left a byte of its results unwritten."""
    OUT_OF_ORDER = auto()
    """It wrote the right value, and then an earlier command wrote over it."""


@dataclass(frozen=True)
class WrongByte:
    error: WriteError
    address: int
    write: Write | None
    """For a missing byte, a write of its word, if there was one."""


class CommandWrites:
    """What a command did to its memory, as if all commands before it had been right.

    The arrays run over ``addresses``: every element that it wrote, or should have written.
    """

    def __init__(
        self, step: ModelStep, state: State, span: Span, writes: list[Write], running: list[Self]
    ) -> None:
        """``state`` is the model's after the step. ``running`` are unfinished earlier commands."""
        self.step, self.span, self.writes = step, span, writes
        self.last_cycle = max([span.end or span.start, *(write.cycle for write in writes[-1:])])
        places, values, write_numbers = _last_written(writes)
        elements = np.union1d(step.written // _WIDEST_ELEMENT, places // _WIDEST_ELEMENT)
        self.addresses = byte_addresses(elements * _WIDEST_ELEMENT, _WIDEST_ELEMENT)
        by_model, by_lane = (np.searchsorted(self.addresses, at) for at in (step.written, places))

        self.is_result = np.zeros(self.addresses.size, bool)
        self.is_result[by_model] = True
        self._write_numbers = np.full(self.addresses.size, -1)
        self._write_numbers[by_lane] = write_numbers
        self.cycles = np.array([*(write.cycle for write in writes), -1])[self._write_numbers]
        """When it last wrote each byte, or -1."""

        self.expected = read_bytes(state, step.unit, self.addresses)
        self._own = self.expected.astype(np.int16)
        self._own[by_model] = step.old_values
        self._own[by_lane] = values
        self.actual = self._own.copy()
        """Its own values, except where an earlier command wrote later."""
        for earlier in (each for each in running if each.step.writes_gm == step.writes_gm):
            _, mine, theirs = np.intersect1d(self.addresses, earlier.addresses, True, True)
            cycles = self.cycles[mine]
            late = self.is_result[mine] & (cycles >= 0) & (cycles < earlier.cycles[theirs])
            self.actual[mine[late]] = earlier._own[theirs[late]]

    @property
    def is_wrong(self) -> np.ndarray:
        return self.actual != self.expected

    def first_wrong_byte(self, among: np.ndarray | bool = True) -> WrongByte | None:
        """A wrong write comes before a missing one, which is often its other half."""
        wrong = np.flatnonzero(self.is_wrong & among)
        if not wrong.size:
            return None
        written = wrong[self.cycles[wrong] >= 0]
        if not written.size:
            address, value = int(self.addresses[wrong[0]]), int(self.expected[wrong[0]])
            return WrongByte(WriteError.MISSING, address, self._unstrobed_write(address, value))
        at = written[np.argmin(self.cycles[written])]
        if self._own[at] == self.expected[at]:
            error = WriteError.OUT_OF_ORDER
        else:
            error = WriteError.WRONG_VALUE if self.is_result[at] else WriteError.WRONG_ADDRESS
        return WrongByte(error, int(self.addresses[at]), self.writes[self._write_numbers[at]])

    def has_right_results_in(self, write: Write) -> bool:
        """If so, the write's address is the intended one, and only its strobes can be wrong."""
        offsets = self.addresses - write.address
        in_word = (offsets >= 0) & (offsets < len(write.data))
        return bool((in_word & self.is_result & ~self.is_wrong).any())

    def _unstrobed_write(self, address: int, value: int) -> Write | None:
        """Of the writes of its word, the one that was most likely meant to have the byte."""
        words = [write for write in self.writes if write.byte(address)]
        meant = [write for write in words if write.byte(address) == (False, f"{value:02x}")]
        return next(reversed(meant or words), None)


def _last_written(writes: list[Write]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The address of each byte that was written, its last value, and the number of that write."""
    size = len(writes[0].data) if writes else 8
    values = np.frombuffer(b"".join(write.data for write in writes), np.uint8).astype(np.int16)
    for n, write in enumerate(writes):
        for offset in write.unknown_bytes():
            values[n * size + offset] = UNKNOWN
    strobes = b"".join(write.strobes.to_bytes(size // 8, "little") for write in writes)
    strobed = np.flatnonzero(np.unpackbits(np.frombuffer(strobes, np.uint8), bitorder="little"))
    addresses = byte_addresses(np.array([write.address for write in writes], np.int64), size)
    latest_first = strobed[::-1]
    places, first = np.unique(addresses[latest_first], return_index=True)
    return places, values[latest_first[first]], latest_first[first] // size
