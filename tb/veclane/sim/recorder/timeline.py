"""When each command ran, and what the lane spent its cycles on.

``S CYCLE UNIT NUMBER WAITED UNTIL BLOCKER``
    A command starts. It has waited so many cycles for an earlier one, up to cycle UNTIL.
``D CYCLE UNIT SPENT...``
    The unit's oldest command completes. It has spent so many cycles on each of `LIMITS`.
``K CYCLE NUMBER``
    A command that is empty or refused completes without a unit.
``F CYCLE GENERATOR``
    An address generator first shows a fault: a GM address or an index that is out of range.
``U CYCLE UNIT LIMIT SPENT...``
    At the end, the unit's oldest command is unfinished, and in that one of `LIMITS`.
``H CYCLE UNIT NUMBER BLOCKING HEAD SLOTS``
    At the end, the dispatcher holds a command. BLOCKING has a bit for each slot of the unit's
    scoreboard with which it conflicts. The oldest command is in slot HEAD.
``T CYCLE SUMS...``
    The sum of each of `SAMPLED` since the last such line.
"""

from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veclane.isa.ops import Unit
from veclane.isa.registers import CYCLE_CLASSES

from .record import lines, numbers, require_complete

#: Each cycle of a busy unit counts in the first of these that applies.
LIMITS = {
    "work": "the unit processed elements",
    "bank": "a bank conflict in UB or in the write combiner stalled the unit",
    "queue": "the limit on outstanding AXI transactions was reached",
    "bus": "an AXI beat was transferred, but completed no request",
    "memory": "the unit waited for a response from the memory",
    "generator": "the other memory unit had the shared address generator",
    "setup": "pipelines filled or drained",
}
SAMPLED = (*CYCLE_CLASSES, "read_beats", "write_beats", "open_reads", "open_writes")


class Stuck(NamedTuple):
    cycle: int
    limit: str
    """Which of `LIMITS` applied in that cycle."""


class Held(NamedTuple):
    """A command that was in the dispatcher when the simulation ended."""

    number: int
    cycle: int
    conflicts: tuple[int, ...]
    """The running commands that it must not overlap."""
    full: tuple[Unit, ...]
    """The units that could take no other command."""


class Span(NamedTuple):
    """One command's time in the lane. Cycles are numbered from the end of reset."""

    number: int
    unit: Unit | None
    start: int
    end: int | None = None
    """None if it never completed."""
    wait: range = range(0)
    """The cycles before its start in which it conflicted with a running command."""
    blocker: int | None = None
    """The last command that it waited for."""
    spent: tuple[int, ...] = (0,) * len(LIMITS)
    """How many of its own cycles count in each of `LIMITS`."""
    stuck: Stuck | None = None
    """If it was its unit's oldest command when the simulation ended."""

    @property
    def own_cycles(self) -> range:
        """Those in which it was its unit's oldest command. No two of one unit overlap."""
        stop = (self.stuck.cycle if self.stuck else self.end or self.start) + 1
        return range(stop - sum(self.spent), stop)


@dataclass(frozen=True, eq=False)
class Timeline:
    spans: dict[int, Span]
    """By number and in order. After a fault, the commands that never started have none."""
    period: int
    samples: np.ndarray
    """Row n has the sums of `SAMPLED` over ``period`` cycles, from cycle ``n * period`` on."""
    last_cycle: int
    """The last in which the lane was busy."""
    generator_faults: dict[str, int]
    """The cycle in which each address generator first showed a fault."""
    held: Held | None = None

    def sampled(self, *names: str) -> np.ndarray:
        return self.samples[:, [SAMPLED.index(name) for name in names]]


def read_timeline(record: Path, *, commands: int, samples: int) -> Timeline:
    """Read the record of a simulator that has exited. Raises `OSError` if it is incomplete.

    What a broken lane reports of commands that it was never given is left out.
    """
    require_complete(record)
    spans: dict[int, Span] = {}
    running: dict[int, deque[Span]] = {unit: deque() for unit in Unit}
    generator_faults, sums, held = {}, [], None
    for kind, *words in lines(record, *"SDKFTUH"):
        if kind == "F":
            generator_faults[words[1]] = int(words[0])
            continue
        match kind, *numbers(words):
            case "T", *row:
                sums.append(row)
            case "S", cycle, unit, number, waited, until, blocker:
                span = Span(number, Unit(unit), cycle)
                if waited:
                    span = span._replace(wait=range(until + 1 - waited, until + 1), blocker=blocker)
                running[unit].append(spans.setdefault(number, span))
            case "D", cycle, unit, *spent if running[unit]:
                span = running[unit].popleft()
                spans[span.number] = span._replace(end=cycle, spent=tuple(spent))
            case "K", cycle, number:
                spans[number] = Span(number, None, cycle, cycle)
            case "U", cycle, unit, limit, *spent if running[unit]:
                span, stuck = running[unit][0], Stuck(cycle, list(LIMITS)[limit])
                spans[span.number] = span._replace(spent=tuple(spent), stuck=stuck)
            case "H", cycle, unit, number, blocking, head, slots if number < commands:
                held = held or Held(number, cycle, (), ())
                others = enumerate((span.number for span in running[unit]), head)
                conflicts = [other for n, other in others if blocking >> n % slots & 1]
                held = held._replace(
                    conflicts=(*held.conflicts, *(n for n in conflicts if n < commands)),
                    full=held.full + (Unit(unit),) * (len(running[unit]) >= slots),
                )
    held = None if held is None or held.number in spans else held
    given = {number: spans[number] for number in sorted(spans) if number < commands}
    return Timeline(given, *_in_equal_periods(sums, samples), generator_faults, held)


def _in_equal_periods(rows: list[list[int]], most: int) -> tuple[int, np.ndarray, int]:
    """The recorder's periods grow as it goes, and each divides the last."""
    table = np.array(rows, np.int64).reshape(-1, 1 + len(SAMPLED))
    last_cycle = int(table[:, 0].max(initial=0))
    period = 1 << (last_cycle // most).bit_length()
    samples = np.zeros((last_cycle // period + 1, len(SAMPLED)), np.int64)
    np.add.at(samples, table[:, 0] // period, table[:, 1:])
    return period, samples, last_cycle
