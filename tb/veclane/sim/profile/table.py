"""The profile as a few rows of text."""

from typing import NamedTuple

from ..recorder.timeline import LIMITS
from .entries import Entry, Profile

#: A longer kernel has a row for each source line, and only the costliest of those.
MOST_ROWS = 20
_LIMITS_SHOWN = 2


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    align: str
    """``<`` or ``>`` for each column."""
    entries: list[Entry]
    """That of each row."""
    notes: list[str]


def tabulate(profile: Profile, cycles: int) -> Table:
    """``cycles`` are those of the whole run."""
    if len(profile.timeline.spans) <= MOST_ROWS:
        entries = list(profile.commands())
        header = ["Command", "op", "source", "start", "cycles", "limited by", "waited first"]
        rows = [_command_row(entry) for entry in entries]
        return Table(header, rows, "><<>><<", entries, _notes(profile, entries, cycles))

    lines = profile.lines()
    ranks = sorted(range(len(lines)), key=lambda n: -lines[n].cycles)
    entries, rest = [lines[n] for n in sorted(ranks[:MOST_ROWS])], ranks[MOST_ROWS:]
    header = ["Commands", "op", "source", "cycles", "each", "limited by", "waited first"]
    rows = [_line_row(profile, entry) for entry in entries]
    more = (
        f"Left out: {len(rest):,} more lines, with {sum(lines[n].cycles for n in rest):,} cycles."
    )
    notes = [more] * bool(rest) + _notes(profile, entries, cycles)
    return Table(header, rows, "><<>><<", entries, notes)


def _command_row(entry: Entry) -> list[str]:
    [span] = entry.spans
    waited = f"{span.waited:,} for command {span.blocker}" if span.waited else ""
    figures = [f"{span.start:,}", f"{entry.cycles:,}"]
    return [str(span.number), entry.call.op, entry.call.place, *figures, _limits(entry), waited]


def _line_row(profile: Profile, entry: Entry) -> list[str]:
    count, blocker = len(entry.spans), profile.blocker(entry)
    waited = ""
    if blocker:
        whom = blocker.op if blocker.place == entry.call.place else blocker.place
        waited = f"{entry.waited:,} for {whom}"
    figures = [f"{entry.cycles:,}", f"{entry.cycles / count:,.0f}"]
    return [f"{count:,}", entry.call.op, entry.call.place, *figures, _limits(entry), waited]


def _limits(entry: Entry) -> str:
    shares = (f"{name} {spent / entry.cycles:.0%}" for name, spent in entry.limits[:_LIMITS_SHOWN])
    return ", ".join(shares)


def _notes(profile: Profile, entries: list[Entry], cycles: int) -> list[str]:
    shown = {name for entry in entries for name, _ in entry.limits[:_LIMITS_SHOWN]}
    notes = [f"{name}: {meaning}" for name, meaning in LIMITS.items() if name in shown]
    if cycles:
        busy = (f"{unit.name.lower()} {n / cycles:.0%}" for unit, n in profile.busy().items())
        notes.append(f"Units were busy: {', '.join(busy)}.")
    return notes
