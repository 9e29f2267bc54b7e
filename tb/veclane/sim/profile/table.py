"""The profile as a few rows of text."""

from typing import NamedTuple

from veclane.isa.ops import Unit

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
    spans, notes = profile.timeline.spans.values(), []
    if len(spans) <= MOST_ROWS:
        entries = list(map(profile.command, spans))
        header = ["Command", "op", "source", "start", "cycles", "limited by", "waited first"]
        rows = [_command_row(entry) for entry in entries]
    else:
        lines = profile.lines()
        costliest = sorted(lines, key=lambda entry: -entry.cycles)
        entries = [entry for entry in lines if entry in costliest[:MOST_ROWS]]
        header = ["Commands", "op", "source", "cycles", "each", "limited by", "waited first"]
        rows = [_line_row(profile, entry) for entry in entries]
        if rest := [entry.cycles for entry in costliest[MOST_ROWS:]]:
            notes.append(f"Left out: {len(rest):,} more lines, with {sum(rest):,} cycles.")

    shown = {name for entry in entries for name, _ in entry.limits[:_LIMITS_SHOWN]}
    notes += [f"{name}: {meaning}" for name, meaning in LIMITS.items() if name in shown]
    if cycles:
        busy = {unit: sum(sum(span.spent) for span in spans if span.unit is unit) for unit in Unit}
        shares = (f"{unit.name.lower()} {n / cycles:.0%}" for unit, n in busy.items())
        notes.append(f"Units were busy: {', '.join(shares)}.")
    return Table(header, rows, "><<>><<", entries, notes)


def _command_row(entry: Entry) -> list[str]:
    [span] = entry.spans
    return _row(entry, str(span.number), [span.start, entry.cycles], f"command {span.blocker}")


def _line_row(profile: Profile, entry: Entry) -> list[str]:
    count, blocker = len(entry.spans), profile.blocker(entry.spans) or entry.call
    whom = blocker.op if blocker.place == entry.call.place else blocker.place
    return _row(entry, f"{count:,}", [entry.cycles, round(entry.cycles / count)], whom)


def _row(entry: Entry, first: str, figures: list[int], waited_for: str) -> list[str]:
    shares = (f"{name} {spent / entry.cycles:.0%}" for name, spent in entry.limits[:_LIMITS_SHOWN])
    waited = f"{entry.waited:,} for {waited_for}" if entry.waited else ""
    call = entry.call
    return [first, call.op, call.place, *(f"{n:,}" for n in figures), ", ".join(shares), waited]
