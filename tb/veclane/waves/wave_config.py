"""What a viewer is to show of one dump, whichever viewer it is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit

from .dump import Signal
from .lane import Lane, ResetInterval
from .layout import COMMAND_NUMBERS, DECIMAL, GROUPS, TABLES

#: Cycles in view around a chosen one.
_CLOSE_UP = 40


class Trace(NamedTuple):
    """A row of the viewer."""

    label: str
    path: str
    signal: Signal
    is_decimal: bool
    table: str
    """The name of the table ``names``."""
    names: dict[int, str]
    """Those of its values, if they are codes."""


class Marker(NamedTuple):
    time: int
    number: int
    opcode: Opcode | None

    @property
    def label(self) -> str:
        return f"{self.number} {self.opcode.name if self.opcode else Fault.MALFORMED.name}"


class WaveConfig:
    """With the whole run in view, or else the cycle ``focus``. Times are in the dump's units.

    The unit ``first`` follows the overview, which gains the signal ``named`` if neither has it.
    A marker or the cursor stands just before a cycle's edge, so as to show what the edge samples.
    """

    def __init__(
        self, lane: Lane, focus: int | None, first: Unit | None, named: str | None
    ) -> None:
        intervals = lane.reset_intervals()
        self.lane = lane
        self.markers = sorted(marker for interval in intervals for marker in _markers(interval))
        self.whole = range(int(intervals[0].times[0]), int(intervals[-1].times[-1]) + 1)
        if focus is None:
            self.cursor = self.markers[0].time if self.markers else self.whole.start
            self.viewport = self.whole
        else:
            self.cursor, self.viewport = _close_up(intervals, focus)

        leading = ["Overview", first.name.title()] if first else ["Overview"]
        rows = {name: GROUPS[name] for name in [*leading, *GROUPS]}
        if named and not any(path == named for name in leading for _, path in rows[name]):
            rows["Overview"] = [*rows["Overview"], (named, named)]
        self.groups = {
            name: traces
            for name, group in rows.items()
            if (traces := [self._trace(label, path) for label, path in group if lane.find(path)])
        }

    def nearest_markers(self, most: int) -> list[Marker]:
        nearest = sorted(self.markers, key=lambda marker: abs(marker.time - self.cursor))
        return sorted(nearest[:most])

    def _trace(self, label: str, path: str) -> Trace:
        signal = self.lane[path]
        if path in COMMAND_NUMBERS:
            unit = COMMAND_NUMBERS[path]
            table = f"{unit.name.lower()}_commands" if unit else "commands"
            names = {number: str(number) for number in sorted(signal.distinct())}
            return Trace(label, path, signal, True, table, names | self._command_names(unit))
        for table, (ending, names) in TABLES.items():
            if re.search(f"({ending})$", path):
                return Trace(label, path, signal, True, table, names)
        return Trace(label, path, signal, bool(re.search(f"({DECIMAL})$", path)), "", {})

    def _command_names(self, unit: Unit | None) -> dict[int, str]:
        """An idle unit shows the number of the lane's next command, which may not be its own.

        Numbers start again after a fault or a reset, so one may stand for different ops.
        """
        labels = defaultdict(set)
        for marker in self.markers:
            is_shown = unit is None or (marker.opcode and marker.opcode.unit is unit)
            labels[marker.number].add(marker.label if is_shown else "-")
        return {number: min(names) for number, names in labels.items() if len(names) == 1}


def _markers(interval: ResetInterval) -> Iterator[Marker]:
    """Where each command starts, or is refused."""
    jobs = [f"dispatcher.{unit.name.lower()}__job__" for unit in Unit]
    skipped = "dispatcher.completions.0.valid"
    number, opcode = "dispatcher.number", "dispatcher.vector__job__payload.opcode"
    needed = (skipped, number, opcode, *(job + end for job in jobs for end in ("valid", "ready")))
    if not all(map(interval.lane.find, needed)):
        return
    skips = np.flatnonzero(interval.high(skipped))
    starts = np.concatenate([skips, *map(interval.transfers, jobs)])
    numbers, opcodes = interval.values(number, starts), interval.values(opcode, starts)
    for time, n, code in zip(interval.times[starts].tolist(), numbers, opcodes, strict=True):
        if n is not None:
            yield Marker(time - 1, n, Opcode(code) if code in list(Opcode) else None)


def _close_up(intervals: list[ResetInterval], cycle: int) -> tuple[int, range]:
    for interval in reversed(intervals):
        if 0 <= (index := cycle - interval.first_cycle) < len(interval.times):
            start = max(index - _CLOSE_UP // 2, 0)
            near = interval.times[start : start + _CLOSE_UP].tolist()
            return int(interval.times[index]) - 1, range(near[0] - 1, near[-1] + 1)
    last = intervals[-1]
    held = f"{last.first_cycle} to {last.last_cycle}"
    raise ValueError(f"{last.lane.dump.path} has no cycle {cycle}: it holds {held}")
