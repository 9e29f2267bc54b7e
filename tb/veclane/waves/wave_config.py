"""What a viewer is to show of one dump, whichever viewer it is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit

from .dump import Signal
from .lane import Lane, ResetInterval
from .layout import COMMANDS, GROUPS, TABLES, Row

#: Cycles in view around a chosen one.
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
class WaveConfig:
    """Times are in the dump's own units.

    A marker or the cursor stands just before a cycle's edge, so as to show what the edge samples.
    """

    groups: dict[str, list[tuple[Row, Signal]]]
    tables: Mapping[str, Mapping[int, str]]
    markers: list[Marker]
    cursor: int
    viewport: range
    whole: range

    def nearest_markers(self, most: int) -> list[Marker]:
        nearest = sorted(self.markers, key=lambda marker: abs(marker.time - self.cursor))
        return sorted(nearest[:most])


def wave_config(lane: Lane, focus: int | None, first: Unit | None, named: str | None) -> WaveConfig:
    """With all of the commands in view, or else the cycle ``focus``.

    The unit ``first`` follows the overview, which gains the signal ``named`` if neither has it.
    """
    intervals = lane.reset_intervals()
    markers = sorted(marker for interval in intervals for marker in _markers(interval))
    whole = range(int(intervals[0].times[0]), int(intervals[-1].times[-1]) + 1)
    if focus is None:
        cursor = markers[0].time if markers else whole.start
        viewport = _busy_times(intervals) or whole
    else:
        cursor, viewport = _close_up(intervals, focus)
    overview = next(iter(GROUPS))
    leading = [overview, first.name.title()] if first else [overview]
    found = {
        name: [(row, signal) for row in GROUPS[name] if (signal := lane.find(row.signal))]
        for name in dict.fromkeys([*leading, *GROUPS])
    }
    visible = {row.signal for name in leading for row, _ in found[name]}
    if named and named not in visible and (signal := lane.find(named)):
        listed = (row.table for rows in GROUPS.values() for row in rows if row.signal == named)
        found[overview].append((Row(signal.name, named, next(listed, None)), signal))
    groups = {name: rows for name, rows in found.items() if rows}
    tables = dict(TABLES)
    for unit, table in COMMANDS.items():
        signals = (signal for rows in groups.values() for row, signal in rows if row.table == table)
        numbers = sorted(number for signal in signals for number in signal.distinct())
        tables[table] = {number: str(number) for number in numbers} | _command_names(markers, unit)
    return WaveConfig(groups, tables, markers, cursor, viewport, whole)


def _markers(interval: ResetInterval) -> Iterator[Marker]:
    """Where each command starts, or is refused."""
    jobs = [f"dispatcher.{unit.name.lower()}__job__" for unit in Unit]
    skipped = "dispatcher.completions.0.valid"
    number, opcode = "dispatcher.number", "decoder.head.opcode"
    needed = (skipped, number, opcode, *(job + end for job in jobs for end in ("valid", "ready")))
    if not all(map(interval.lane.find, needed)):
        return
    skips = np.flatnonzero(interval.high(skipped))
    starts = np.concatenate([skips, *map(interval.transfers, jobs)])
    numbers, opcodes = interval.values(number, starts), interval.values(opcode, starts)
    for time, n, code in zip(interval.times[starts].tolist(), numbers, opcodes, strict=True):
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


def _busy_times(intervals: list[ResetInterval]) -> range | None:
    """From the first cycle in which the lane is busy to the last."""
    busy = "counters.busy"
    if not intervals[0].lane.find(busy):
        return None
    times = np.concatenate([interval.times[interval.high(busy)] for interval in intervals])
    if len(times) < 2:
        return None
    first, last = int(times[0]), int(times[-1])
    margin = int((last - first) * _MARGIN)
    return range(max(first - margin, 0), last + margin + 1)


def _close_up(intervals: list[ResetInterval], cycle: int) -> tuple[int, range]:
    for interval in reversed(intervals):
        if 0 <= (index := cycle - interval.first_cycle) < len(interval.times):
            start = max(index - _CLOSE_UP // 2, 0)
            near = interval.times[start : start + _CLOSE_UP].tolist()
            return int(interval.times[index]) - 1, range(near[0] - 1, near[-1] + 1)
    last = intervals[-1]
    held = f"{last.first_cycle} to {last.last_cycle}"
    raise ValueError(f"{last.lane.dump.path} has no cycle {cycle}: it holds {held}")
