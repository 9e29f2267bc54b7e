"""A run's timeline, joined with the user's calls."""

import os
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from veclane.io.names import printable
from veclane.isa.ops import Opcode
from veclane.isa.program import Origin, Program

from ..recorder.timeline import LIMITS, Span, Timeline
from ..source import full_place


class Call(NamedTuple):
    """The commands of one kind from one line of the user's code."""

    origin: Origin
    """Only its op, file and line, which are the same in each turn of a loop."""
    opcode: Opcode

    @property
    def op(self) -> str:
        """With the kind of command, where the call's name does not give it."""
        is_named = self.origin.op in (self.opcode.op.method, "reset_mask")
        return printable(self.origin.op) + f" ({self.opcode.name.lower()})" * (not is_named)

    @property
    def place(self) -> str:
        return os.path.basename(full_place(self.origin))


class Entry:
    """One command, or all of one call's."""

    def __init__(self, call: Call, spans: list[Span]) -> None:
        self.call, self.spans = call, spans
        totals = map(sum, zip(*(span.spent for span in spans), strict=True))
        self.spent = dict(zip(LIMITS, totals, strict=True))
        self.cycles = sum(self.spent.values())
        self.limits = (+Counter(self.spent)).most_common()
        """What it spent any cycles on, from the most to the fewest."""
        self.waited = sum(len(span.wait) for span in spans)

    def record(self) -> dict[str, Any]:
        origin, opcode = self.call
        return {
            "op": origin.op,
            "file": origin.file,
            "line": origin.line,
            "unit": opcode.unit.name.lower(),
            "cycles": self.cycles,
            "limit": self.limits[0][0] if self.limits else None,
            "spent": self.spent,
            "waited": self.waited,
        }


class Profile:
    def __init__(self, timeline: Timeline, program: Program) -> None:
        self.timeline = timeline
        self.calls = [
            Call(Origin(origin.op, origin.file, origin.line), command.head.opcode)
            for origin, command in zip(program.origins, program.commands, strict=True)
        ]

    def command(self, span: Span) -> Entry:
        return Entry(self.calls[span.number], [span])

    def lines(self) -> list[Entry]:
        """In the order of their first commands."""
        spans = defaultdict(list)
        for span in self.timeline.spans.values():
            spans[self.calls[span.number]].append(span)
        return [Entry(call, each) for call, each in spans.items()]

    def blocker(self, spans: list[Span]) -> Call | None:
        """The call that those commands waited for longest."""
        waits = Counter[Call]()
        for span in spans:
            if span.blocker is not None and span.blocker < len(self.calls):
                waits[self.calls[span.blocker]] += len(span.wait)
        return max(waits, key=waits.__getitem__, default=None)

    def command_record(self, span: Span) -> dict[str, Any]:
        times = {"waited_for": span.blocker, "start": span.start, "end": span.end}
        return {"command": span.number, **self.command(span).record(), **times}

    def command_records(self) -> list[dict[str, Any]]:
        return list(map(self.command_record, self.timeline.spans.values()))

    def line_records(self) -> list[dict[str, Any]]:
        return [entry.record() | {"commands": len(entry.spans)} for entry in self.lines()]
