"""The timeline in the JSON trace event format, which Perfetto opens. A microsecond is a cycle.

A unit's track has a slice for each command, with its profile and source line as arguments. The
dispatcher's has one for each wait, and for each command that is empty or refused.
"""

import json
import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from veclane.io.atomic import atomic_write
from veclane.io.names import printable
from veclane.isa.ops import Unit
from veclane.isa.registers import CYCLE_CLASSES

from ..recorder.timeline import Timeline
from ..source import source_text
from .entries import Profile

#: A run of fewer cycles is traced cycle by cycle. A longer one is cut into at most as many periods.
TRACE_SAMPLES = 1 << 16
#: A counter is a mean over at least this many cycles.
_COUNTER_CYCLES = 16

_PROCESS = 1
_TRACKS = ("dispatcher", *(unit.name.lower() for unit in Unit), "stalls")
#: None has the number of the process, which would mark it as the main thread.
_THREADS = {track: thread for thread, track in enumerate(_TRACKS, _PROCESS + 1)}
#: Each counter's name, its sum in the timeline, and its scale.
_COUNTERS = (
    ("reads in flight", "open_reads", 1),
    ("writes in flight", "open_writes", 1),
    ("read bus use (%)", "read_beats", 100),
    ("write bus use (%)", "write_beats", 100),
)
_START = b'{"traceEvents": ['

Event = dict[str, Any]


def write_trace(profile: Profile, path: str | os.PathLike[str], title: str) -> None:
    timeline = profile.timeline
    parts = (_names(title), _commands(profile), _stalls(timeline), _counters(timeline))
    with atomic_write(path) as file:
        file.write(_START)
        for n, event in enumerate(event for part in parts for event in part):
            file.write(b",\n"[n == 0 :] + json.dumps(event | {"pid": _PROCESS}).encode())
        file.write(b"\n]}\n")


def is_trace(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_START)) == _START


def _slice(track: str, name: str, cycles: range, args: dict[str, Any]) -> Event:
    place = {"tid": _THREADS[track], "ts": cycles.start, "dur": len(cycles)}
    return {"ph": "X", "name": name, "cat": track, **place, "args": args}


def _names(title: str) -> Iterator[Event]:
    yield {"ph": "M", "name": "process_name", "args": {"name": f"{title}: 1 us is a cycle"}}
    for track, thread in _THREADS.items():
        yield {"ph": "M", "name": "thread_name", "tid": thread, "args": {"name": track}}


def _commands(profile: Profile) -> Iterator[Event]:
    """Slices of a track may not overlap, so each starts when its command is the unit's oldest."""
    sources = {call: source_text(call.origin) for call in set(profile.calls)}
    for span in profile.timeline.spans.values():
        call = profile.calls[span.number]
        name = f"{call.op} {call.place}"
        text = {"op": call.op, "file": printable(call.origin.file), "source": sources[call]}
        record = profile.command_record(span) | text
        args = {key: value for key, value in record.items() if value is not None}
        if span.stuck:
            args["stuck_in"] = span.stuck.limit
        if span.unit:
            name += " (unfinished)" * (span.end is None)
            yield _slice(span.unit.name.lower(), name, span.own_cycles, args)
        else:
            yield _slice("dispatcher", name, range(span.start, span.start + 1), args)
        if blocker := profile.blocker([span]):
            args = {"command": span.number, "waited_for": span.blocker}
            name = f"{call.place} waits for {blocker.op} {blocker.place}"
            yield _slice("dispatcher", name, span.wait, args)


def _stalls(timeline: Timeline) -> Iterator[Event]:
    """Each period has the class of most of its cycles, and ``args`` count them all."""
    classes, period = timeline.sampled(*CYCLE_CLASSES), timeline.period
    leaders = np.where(classes.any(axis=1), classes.argmax(axis=1), -1).tolist()
    first = 0
    for leader, run in groupby(leaders):
        stop = first + len(list(run))
        if leader >= 0:
            counts = zip(CYCLE_CLASSES, classes[first:stop].sum(axis=0).tolist(), strict=True)
            cycles = range(first * period, min(stop * period, timeline.last_cycle + 1))
            args = {name: count for name, count in counts if count}
            yield _slice("stalls", list(CYCLE_CLASSES)[leader], cycles, args)
        first = stop


def _counters(timeline: Timeline) -> Iterator[Event]:
    step = max(1, _COUNTER_CYCLES // timeline.period)
    firsts = np.arange(0, len(timeline.samples), step)
    edges = np.append(firsts * timeline.period, timeline.last_cycle + 1)
    for name, column, scale in _COUNTERS:
        means = scale * np.add.reduceat(timeline.sampled(column)[:, 0], firsts) / np.diff(edges)
        shown = None
        for cycle, value in zip(edges.tolist(), [*means.round(2).tolist(), 0.0], strict=True):
            if value != shown:
                yield {"ph": "C", "name": name, "ts": cycle, "args": {"mean": (shown := value)}}
