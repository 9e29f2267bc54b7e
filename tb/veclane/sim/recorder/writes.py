"""Every write of a run, by the command that made it. Addresses, strobes and data are in hex.

``P<PORT> CYCLE ADDRESS STROBES DATA``
    The buffer takes a word from one of its ports.
``U<PORT> CYCLE ORDINAL RAM ROW STROBES DATA``
    One of the buffer's RAMs is written, by the ORDINAL-th command of the port's unit, from 1. DATA
    is what the row holds afterwards, and STROBES has any byte that changed without one too.
``A CYCLE ADDRESS LEN``, ``W CYCLE STROBES DATA``
    The memory takes a write's address, or a beat.
``E CYCLE BEATS``
    The writer has queued the last beat of a command, and so many in all.
"""

from collections.abc import Iterator
from heapq import merge
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from veclane.isa.config import Config, has_loader, ram_bytes, ram_count
from veclane.isa.ops import Unit

from .record import lines, numbers

#: The buffer's write ports, each with its unit and that unit's name for it.
_UB_PORTS = {
    "vector_dst": (Unit.VECTOR, "vector.dst"),
    "loader_tile": (Unit.READER, "reader.direct_tile"),
    "reader_tile": (Unit.READER, "reader.tile"),
}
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
    port: str | None = None
    """The port of the buffer that it came through."""

    def byte(self, address: int) -> tuple[bool, str] | None:
        """The strobe and the digits that it has for an address, if that is in its word."""
        offset = address - self.address
        if not 0 <= 2 * offset < len(self.digits):
            return None
        end = len(self.digits) - 2 * offset
        return bool(self.strobes >> offset & 1), self.digits[end - 2 : end]


def ub_ports(config: Config) -> dict[str, tuple[Unit, str]]:
    return {
        name: port
        for name, port in _UB_PORTS.items()
        if name != "loader_tile" or has_loader(config)
    }


def writes_by_command(record: Path, unit: Unit, config: Config) -> Iterator[list[Write]]:
    """The writes of each of a unit's commands in order, and then empty lists without end."""
    ports = (_to_ub(record, name, config) for name, (of, _) in _UB_PORTS.items() if of is unit)
    writes = _to_gm(record, config) if unit is Unit.WRITER else merge(*ports, key=itemgetter(0))
    groups = groupby(writes, itemgetter(0))
    ordinal, group = next(groups, (None, ()))
    for wanted in count(1):
        found: list[Write] = []
        while ordinal is not None and ordinal <= wanted:
            found += (write for _, write in group)
            ordinal, group = next(groups, (None, ()))
        yield found


def port_signal(port: str) -> str:
    return _UB_PORTS[port][1]


def at_port(record: Path, write: Write) -> Write | None:
    """The word that a unit gave the buffer, if this is a write to one of its RAMs."""
    if not (port := write.port):
        return None
    for _, cycle, *words, digits in lines(record, f"P{port}"):
        if int(cycle) == write.cycle - 1:
            fields = ("address", "strobe", "data")
            signals = tuple(f"{port_signal(port)}__payload.{field}" for field in fields)
            address, strobes = numbers(words, 16)
            return Write(int(cycle), address, strobes, digits, signals, int(cycle), port)
    return None


def _to_ub(record: Path, port: str, config: Config) -> Iterator[tuple[int, Write]]:
    rams, row_bytes = ram_count(config), ram_bytes(config)
    pins = ("wr_addr", "wr_en", "wr_data")
    signals = [tuple(f"buffer.ram_{n}.{pin}" for pin in pins) for n in range(rams)]
    for _, *words, digits in lines(record, f"U{port}"):
        (cycle, ordinal, ram), (row, strobes) = numbers(words[:3]), numbers(words[3:], 16)
        address = (row * rams + ram) * row_bytes
        yield ordinal, Write(cycle, address, strobes, digits, signals[ram], cycle, port)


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
