"""The profile and the timeline as HTML, with no script and of a bounded size."""

from collections.abc import Iterator, Mapping
from itertools import cycle, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veclane.io.templates import render
from veclane.isa.ops import Unit
from veclane.isa.registers import CYCLE_CLASSES

from ..dram.usage import describe_usage
from ..recorder.timeline import Timeline
from ..source import source_text
from .entries import Call, Profile
from .table import tabulate

#: Of the time axis, in pixels.
_WIDTH = 800
#: Commands that start within so many pixels are drawn together.
_LEAST_BAR = 2
_CALL_COLOURS = ("#3b6fb6", "#b8562b", "#2f8558", "#8a55b0", "#a8385f", "#1f7f8c", "#8a7420")
_CLASS_COLOURS = ("#5fae7d", "#c0504d", "#a06cc4", "#6d9fdc", "#e5a13c", "#b4b4b4")


class Shape(NamedTuple):
    path: str
    """In SVG's syntax, for a track whose height is 1."""
    colour: str
    tip: str


def html(profile: Profile, cycles: int, dram: Mapping[str, float]) -> str:
    timeline, table = profile.timeline, tabulate(profile, cycles)
    table.notes.extend(describe_usage(dram))
    colours = dict(zip(dict.fromkeys(profile.calls), cycle(_CALL_COLOURS)))
    legend = dict(zip(CYCLE_CLASSES, _CLASS_COLOURS, strict=True))
    scale = _WIDTH / (timeline.last_cycle + 1)

    tracks = {unit.name.lower(): list(_bars(profile, unit, colours, scale)) for unit in Unit}
    stacked = zip(legend.items(), timeline.sampled(*legend).cumsum(axis=1).T, strict=True)
    areas = [Shape(_area(timeline, sums, scale), colour, name) for (name, colour), sums in stacked]
    tracks["stalls"] = areas[::-1]
    for way in ("read", "write"):
        area = _area(timeline, timeline.sampled(f"{way}_beats")[:, 0], scale)
        tracks[f"{way} bus"] = [Shape(area, "gray", f"{way} beats")]
    return render(
        Path(__file__).with_name("notebook.html.j2"),
        cycles=cycles,
        commands=len(timeline.spans),
        table=table,
        keys=[(colours[entry.call], source_text(entry.call.origin)) for entry in table.entries],
        width=_WIDTH,
        tracks=tracks,
        legend=legend,
        ticks=[(tick, round(tick * scale, 1)) for tick in _ticks(timeline.last_cycle)],
    )


def _bars(profile: Profile, unit: Unit, colours: dict[Call, str], scale: float) -> Iterator[Shape]:
    spans = (span for span in profile.timeline.spans.values() if span.unit is unit and span.end)
    for _, near in groupby(spans, lambda span: span.own_cycles.start * scale // _LEAST_BAR):
        group = list(near)
        longest = max(group, key=lambda span: sum(span.spent))
        call, start = profile.calls[longest.number], group[0].own_cycles.start
        pixels = sum(sum(span.spent) for span in group) * scale
        # A wide bar leaves a gap before the next one.
        width = max(pixels - 1 if pixels > 3 * _LEAST_BAR else pixels, 0.5)
        others = f" and {len(group) - 1:,} more" if group[1:] else ""
        tip = f"command {longest.number}{others}: {call.op} at {call.place}"
        path = f"M{start * scale:.1f} 0v1h{width:.1f}v-1Z"
        yield Shape(path, colours[call], f"{tip}, cycles {start:,} to {group[-1].end:,}")


def _area(timeline: Timeline, sums: np.ndarray, scale: float) -> str:
    """An SVG path under each period's mean, where 1 is a height of 1."""
    edges = np.append(np.arange(sums.size) * timeline.period, timeline.last_cycle + 1)
    steps = zip(1 - sums / np.diff(edges), edges[1:] * scale, strict=True)
    return "M0 1" + "".join(f"V{y:.2f}H{x:.1f}" for y, x in steps) + "V1Z"


def _ticks(last: int) -> range:
    steps = (digit * 10**power for power in range(len(str(last))) for digit in (1, 2, 5))
    return range(0, last + 1, next((step for step in steps if last <= 8 * step), last))
