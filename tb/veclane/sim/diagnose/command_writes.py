"""Comparing the bytes that one command wrote with those that the golden model writes."""

from enum import Enum
from typing import NamedTuple, Self

import numpy as np

from veclane.model.state import State

from ..recorder.timeline import Span
from ..recorder.writes import Write
from .reference import ModelStep, byte_addresses, read_bytes

#: Stands for a byte with an X in it.
UNKNOWN = -1
#: No element crosses a multiple of this.
_WIDEST_ELEMENT = 8
#: The value of each character as a digit. That of an X makes its byte negative.
_DIGITS = np.full(256, -256, np.int16)
_DIGITS[list(b"0123456789abcdef")] = range(16)


class WriteError(Enum):
    """Each is a place in `Write.signals`, and what that signal did."""

    WRONG_ADDRESS = 0, "pointed outside the results"
    WRONG_STROBE = 1, "enabled a byte outside the results"
    MISSING = 1, "did not enable the element"
    WRONG_VALUE = 2, "carried the wrong value"
    OUT_OF_ORDER = 2, "carried the right value, too early"


class WrongByte(NamedTuple):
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
        self.is_wrong = self.actual != self.expected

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
        write = self.writes[self._write_numbers[at]]
        in_word = np.isin(self.addresses - write.address, range(len(write.digits) // 2))
        if self._own[at] == self.expected[at]:
            error = WriteError.OUT_OF_ORDER
        elif self.is_result[at]:
            error = WriteError.WRONG_VALUE
        elif (in_word & self.is_result & ~self.is_wrong).any():
            error = WriteError.WRONG_STROBE
        else:
            error = WriteError.WRONG_ADDRESS
        return WrongByte(error, int(self.addresses[at]), write)

    def _unstrobed_write(self, address: int, value: int) -> Write | None:
        """Of the writes of its word, the one that was most likely meant to have the byte."""
        words = [write for write in self.writes if write.byte(address)]
        meant = [write for write in words if write.byte(address) == (False, f"{value:02x}")]
        return next(reversed(meant or words), None)


def _last_written(writes: list[Write]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The address of each byte that was written, its last value, and the number of that write."""
    size = len(writes[0].digits) // 2 if writes else 8
    digits = _DIGITS[np.frombuffer("".join(w.digits[::-1] for w in writes).encode(), np.uint8)]
    values = np.maximum(digits[::2] + 16 * digits[1::2], UNKNOWN)
    strobes = b"".join(write.strobes.to_bytes(size // 8, "little") for write in writes)
    strobed = np.flatnonzero(np.unpackbits(np.frombuffer(strobes, np.uint8), bitorder="little"))
    addresses = byte_addresses(np.array([write.address for write in writes], np.int64), size)
    latest_first = strobed[::-1]
    places, first = np.unique(addresses[latest_first], return_index=True)
    return places, values[latest_first[first]], latest_first[first] // size
