"""A run's timeline, joined with the user's calls."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from veclane.isa.ops import Opcode, Unit
from veclane.isa.program import Origin, Program

from ..recorder.timeline import LIMITS, Span, Timeline
from ..source import printable, short_place


class Call(NamedTuple):
    """The commands of one kind from one line of the user's code."""

    origin: Origin
    """Only its op, file and line, which are the same in each turn of a loop."""
    opcode: Opcode

    @property
    def op(self) -> str:
        """A whole-array op records commands of several kinds."""
        is_whole = self.origin.op.startswith("ops.")
        return printable(self.origin.op) + f" ({self.opcode.name.lower()})" * is_whole

    @property
    def place(self) -> str:
        return short_place(self.origin)


@dataclass(frozen=True)
class Entry:
    """One command, or all of one call's."""

    call: Call
    spans: list[Span]

    @property
    def spent(self) -> dict[str, int]:
        totals = map(sum, zip(*(span.spent for span in self.spans), strict=True))
        return dict(zip(LIMITS, totals, strict=True))

    @property
    def cycles(self) -> int:
        return sum(sum(span.spent) for span in self.spans)

    @property
    def limits(self) -> list[tuple[str, int]]:
        """What it spent any cycles on, from the most to the fewest."""
        return (+Counter(self.spent)).most_common()

    @property
    def waited(self) -> int:
        return sum(span.waited for span in self.spans)


class Profile:
    def __init__(self, timeline: Timeline, program: Program) -> None:
        self.timeline = timeline
        opcodes = (command.head.opcode for command in program.commands)
        shared: dict[Call, Call] = {}
        origins = (Origin(origin.op, origin.file, origin.line) for origin in program.origins)
        calls = map(Call, origins, opcodes)
        self.calls = [shared.setdefault(call, call) for call in calls]

    def commands(self) -> Iterator[Entry]:
        for span in self.timeline.spans.values():
            yield Entry(self.calls[span.number], [span])

    def lines(self) -> list[Entry]:
        """In the order of their first commands."""
        spans: dict[Call, list[Span]] = {}
        for span in self.timeline.spans.values():
            spans.setdefault(self.calls[span.number], []).append(span)
        return [Entry(call, each) for call, each in spans.items()]

    def blocker(self, entry: Entry) -> Call | None:
        """The call that an entry waited for longest."""
        waits = Counter[Call]()
        for span in entry.spans:
            if span.blocker is not None and span.blocker < len(self.calls):
                waits[self.calls[span.blocker]] += span.waited
        return max(waits, key=waits.__getitem__, default=None)

    def busy(self) -> dict[Unit, int]:
        """The cycles in which each unit had a command."""
        cycles = dict.fromkeys(Unit, 0)
        for span in self.timeline.spans.values():
            if span.unit:
                cycles[span.unit] += sum(span.spent)
        return cycles

    def command_records(self) -> list[dict[str, Any]]:
        return [command_record(entry) for entry in self.commands()]

    def line_records(self) -> list[dict[str, Any]]:
        return [_record(entry) | {"commands": len(entry.spans)} for entry in self.lines()]


def own_cycles(span: Span) -> range:
    """Those in which it was its unit's oldest command. No two of one unit overlap."""
    end = span.start if span.end is None else span.end
    return range(end + 1 - sum(span.spent), end + 1)


def command_record(entry: Entry) -> dict[str, Any]:
    [span] = entry.spans
    times = {"start": span.start, "end": span.end}
    return {"command": span.number, **_record(entry), "waited_for": span.blocker, **times}


def _record(entry: Entry) -> dict[str, Any]:
    origin, opcode = entry.call
    return {
        "op": origin.op,
        "file": origin.file,
        "line": origin.line,
        "unit": opcode.unit.name.lower(),
        "cycles": entry.cycles,
        "limit": next((limit for limit, _ in entry.limits), None),
        "spent": entry.spent,
        "waited": entry.waited,
    }
