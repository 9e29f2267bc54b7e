"""Every write of a run, by the command that made it. Addresses, strobes and data are in hex.

``P CYCLE UNIT ADDRESS STROBES DATA``
    The buffer takes a word from a unit's port.
``U<UNIT> CYCLE ORDINAL RAM ROW STROBES DATA``
    One of the buffer's RAMs is written, by the unit's ORDINAL-th command, from 1. DATA is what
    the row holds afterwards, and STROBES has any byte that changed without one too.
``A CYCLE ADDRESS LEN``, ``W CYCLE STROBES DATA``
    The memory takes a write's address, or a beat.
``E CYCLE BEATS``
    The writer has queued the last beat of a command, and so many in all.
"""

from collections.abc import Iterator
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.isa.ops import Unit

from .record import lines, numbers

#: The ports through which units write to the buffer.
UB_PORTS = {Unit.VECTOR: "vector.dst", Unit.READER: "reader.tile"}
_BUS = ("m_axi_awaddr", "m_axi_wstrb", "m_axi_wdata")


class Write(NamedTuple):
    """One word on its way into a memory."""

    cycle: int
    address: int
    strobes: int
    digits: str
    """The data in hex, with an x wherever it is unknown."""
    signals: tuple[str, ...]
    """Those that carry its address, strobes and data, by their names in waves."""
    address_cycle: int
    """On the bus, the address has a cycle of its own."""

    def byte(self, address: int) -> tuple[bool, str] | None:
        """The strobe and the digits that it has for an address, if that is in its word."""
        offset = address - self.address
        if not 0 <= 2 * offset < len(self.digits):
            return None
        end = len(self.digits) - 2 * offset
        return bool(self.strobes >> offset & 1), self.digits[end - 2 : end]


def writes_by_command(record: Path, unit: Unit, config: Config) -> Iterator[list[Write]]:
    """The writes of each of a unit's commands in order, and then empty lists without end."""
    writes = _to_gm(record, config) if unit is Unit.WRITER else _to_ub(record, unit, config)
    groups = groupby(writes, itemgetter(0))
    ordinal, group = next(groups, (None, ()))
    for wanted in count(1):
        found: list[Write] = []
        while ordinal is not None and ordinal <= wanted:
            found += (write for _, write in group)
            ordinal, group = next(groups, (None, ()))
        yield found


def at_port(record: Path, unit: Unit, write: Write) -> Write | None:
    """The word that a unit gave the buffer, for a write to one of its RAMs."""
    wanted = [str(write.cycle - 1), str(unit.value)]
    for _, *words, digits in lines(record, "P"):
        if words[:2] == wanted:
            signals = tuple(f"{UB_PORTS[unit]}__payload.{n}" for n in ("address", "strobe", "data"))
            address, strobes = numbers(words[2:], 16)
            return Write(write.cycle - 1, address, strobes, digits, signals, write.cycle - 1)
    return None


def _to_ub(record: Path, unit: Unit, config: Config) -> Iterator[tuple[int, Write]]:
    rams, row_bytes = ram_count(config), ram_bytes(config)
    ports = ("wr_addr", "wr_en", "wr_data")
    signals = [tuple(f"buffer.ram_{n}.{port}" for port in ports) for n in range(rams)]
    for _, *words, digits in lines(record, f"U{unit.value}"):
        (cycle, ordinal, ram), (row, strobes) = numbers(words[:3]), numbers(words[3:], 16)
        address = (row * rams + ram) * row_bytes
        yield ordinal, Write(cycle, address, strobes, digits, signals[ram], cycle)


def _to_gm(record: Path, config: Config) -> Iterator[tuple[int, Write]]:
    endings = (int(beats) for _, _, beats in lines(record, "E"))
    ordinal, ending = 1, next(endings, None)
    beats = zip(_beat_addresses(record, config), lines(record, "W"), strict=False)
    for sent, ((asked, address), (_, cycle, strobes, digits)) in enumerate(beats):
        while ending is not None and ending <= sent:
            ordinal, ending = ordinal + 1, next(endings, None)
        yield ordinal, Write(int(cycle), address, numbers([strobes], 16)[0], digits, _BUS, asked)


def _beat_addresses(record: Path, config: Config) -> Iterator[tuple[int, int]]:
    for _, cycle, *request in lines(record, "A"):
        address, last = numbers(request, 16)
        for beat in range(last + 1):
            yield int(cycle), address + beat * config.bus_bytes
