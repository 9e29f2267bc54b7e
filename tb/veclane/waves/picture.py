"""What a viewer is to show of one dump, whichever viewer it is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit

from .dump import Signal
from .lane import Lane, Stretch
from .layout import COMMANDS, GROUPS, TABLES, Row
from .salvage import UnreadableDump

#: Cycles in sight around a chosen one.
_CLOSE_UP = 40
#: The share of the commands' time that is left free on each side.
_MARGIN = 0.05


class Marker(NamedTuple):
    time: int
    number: int
    opcode: Opcode | None

    @property
    def label(self) -> str:
        return f"{self.number} {self.opcode.name if self.opcode else Fault.MALFORMED.name}"


@dataclass(frozen=True)
class Picture:
    """Times are in the dump's own units.

    A marker or the cursor stands just before a cycle's edge, so as to show what the edge samples.
    """

    groups: dict[str, list[tuple[Row, Signal]]]
    tables: Mapping[str, Mapping[int, str]]
    markers: list[Marker]
    cursor: int
    sight: range
    whole: range

    def nearest_markers(self, most: int) -> list[Marker]:
        nearest = sorted(self.markers, key=lambda marker: abs(marker.time - self.cursor))
        return sorted(nearest[:most])


def picture(lane: Lane, focus: int | None, first: Unit | None, named: str | None) -> Picture:
    """With all of the commands in sight, or else the cycle ``focus``.

    The unit ``first`` follows the overview, which gains the signal ``named`` if neither has it.
    """
    stretches = list(lane.stretches())
    if not stretches:
        raise UnreadableDump(f"{lane.dump.path} has no cycle in which the lane is out of reset")
    markers = sorted(marker for stretch in stretches for marker in _markers(stretch))
    whole = range(int(stretches[0].times[0]), int(stretches[-1].times[-1]) + 1)
    if focus is None:
        cursor, sight = markers[0].time if markers else whole.start, _work(stretches) or whole
    else:
        cursor, sight = _close_up(stretches, focus)
    overview = next(iter(GROUPS))
    leading = [overview, first.name.title()] if first else [overview]
    found = {
        name: [(row, signal) for row in GROUPS[name] if (signal := lane.find(row.signal))]
        for name in dict.fromkeys([*leading, *GROUPS])
    }
    in_sight = {row.signal for name in leading for row, _ in found[name]}
    found[overview] += [each for each in _rows_of(lane, named) if each[0].signal not in in_sight]
    groups = {name: rows for name, rows in found.items() if rows}
    tables = dict(TABLES)
    for unit, table in COMMANDS.items():
        signals = (signal for rows in groups.values() for row, signal in rows if row.table == table)
        numbers = sorted(number for signal in signals for number in signal.distinct())
        tables[table] = {number: str(number) for number in numbers} | _command_names(markers, unit)
    return Picture(groups, tables, markers, cursor, sight, whole)


def _rows_of(lane: Lane, named: str | None) -> Iterator[tuple[Row, Signal]]:
    """In a path below the lane, any dot may be the one that ends the scope's name."""
    parts = named.split(".") if named else []
    for n in range(len(parts)):
        scope, name = ".".join(parts[:n]), ".".join(parts[n:])
        if signal := lane.find(path := f"{scope}:{name}" if scope else name):
            listed = (row for rows in GROUPS.values() for row in rows if row.signal == path)
            yield Row(name, path, next((row.table for row in listed), None)), signal


def _markers(stretch: Stretch) -> Iterator[Marker]:
    """Where each command starts, or is refused."""
    jobs = [f"dispatcher:{unit.name.lower()}__job__" for unit in Unit]
    skipped, number, opcode = (
        "dispatcher:completions.0.valid",
        "dispatcher:number",
        "decoder:head.opcode",
    )
    needed = (skipped, number, opcode, *(job + end for job in jobs for end in ("valid", "ready")))
    if not all(map(stretch.lane.find, needed)):
        return
    starts = np.concatenate([np.flatnonzero(stretch.high(skipped)), *map(stretch.transfers, jobs)])
    numbers, opcodes = stretch.values(number, starts), stretch.values(opcode, starts)
    for time, n, code in zip(stretch.times[starts].tolist(), numbers, opcodes, strict=True):
        if n is not None:
            yield Marker(time - 1, n, Opcode(code) if code in list(Opcode) else None)


def _command_names(markers: list[Marker], unit: Unit | None) -> dict[int, str]:
    """An idle unit shows the number of the lane's next command, which may not be its own.

    Numbers start again after a fault or a reset, so one may stand for different ops.
    """
    labels = defaultdict(set)
    for marker in markers:
        is_shown = unit is None or (marker.opcode and marker.opcode.unit is unit)
        labels[marker.number].add(marker.label if is_shown else "-")
    return {number: min(names) for number, names in labels.items() if len(names) == 1}


def _work(stretches: list[Stretch]) -> range | None:
    """From the first cycle in which the lane is busy to the last."""
    busy = "counters:busy"
    if not stretches[0].lane.find(busy):
        return None
    times = np.concatenate([stretch.times[stretch.high(busy)] for stretch in stretches])
    if len(times) < 2:
        return None
    first, last = int(times[0]), int(times[-1])
    margin = int((last - first) * _MARGIN)
    return range(max(first - margin, 0), last + margin + 1)


def _close_up(stretches: list[Stretch], cycle: int) -> tuple[int, range]:
    for stretch in reversed(stretches):
        if 0 <= (index := cycle - stretch.first_cycle) < len(stretch.times):
            start = max(index - _CLOSE_UP // 2, 0)
            near = stretch.times[start : start + _CLOSE_UP].tolist()
            return int(stretch.times[index]) - 1, range(near[0] - 1, near[-1] + 1)
    last = stretches[-1]
    raise ValueError(
        f"{last.lane.dump.path} has no cycle {cycle}: it holds {last.first_cycle} to "
        f"{last.first_cycle + len(last.times) - 1}"
    )
